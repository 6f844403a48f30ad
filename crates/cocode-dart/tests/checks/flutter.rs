//! Flutter's paths, against a stand-in that follows flutter_tools.

use cocode_core::verification::Method::{Analyze, Build, Test};
use cocode_testkit::dart::{Package, install_flutter};

use crate::harness::*;

const IMPORT: &str = "import 'package:flutter/widgets.dart';\n";

fn app() -> Task {
    Task::on([Package::new("app")
        .in_folder("app")
        .depends_on("flutter", "{sdk: flutter}")
        .file("lib/home.dart", &format!("{IMPORT}String title() => text('a');\n"))
        .test("home", "test('has a title', () => expect(title(), 'a'));")])
}

#[tokio::test]
async fn a_flutter_package_is_checked_by_the_flutter_that_fvm_pins() {
    let mut task = app();
    install_flutter(&task.home.join("fvm/versions/3.44.0"));
    task.write(".fvmrc", r#"{"flutter": "3.44.0"}"#);
    task.edit(
        "app/lib/home.dart",
        &format!("{IMPORT}String title() => text('A').toLowerCase();\n"),
    );
    assert_eq!(task.check([Build, Test, Analyze]).await, [PASSED; 3]);
    assert!(task.ran("build bundle --debug --no-pub"));

    task.edit("app/lib/home.dart", &format!("{IMPORT}String title() => text(1);\n"));
    for method in [Build, Test] {
        assert_eq!(task.check([method]).await, [DEFECT]);
        assert!(task.advice().starts_with("app/lib/home.dart:2:24: error"), "{}", task.advice());
    }
}

#[tokio::test]
async fn a_missing_android_sdk_is_no_defect() {
    let mut task = app();
    install_flutter(&task.home.join("flutter"));
    task.caller
        .env
        .0
        .insert("FLUTTER_ROOT".into(), task.home.join("flutter").display().to_string());
    task.edit("app/hook/build.dart", "void main() {}\n");
    assert_eq!(task.check([Build]).await, [NO_TOOL]);
    assert!(task.raw().contains("Android SDK could not be found"), "{}", task.raw());
}

#[tokio::test]
async fn dart_alone_cannot_verify_a_flutter_package() {
    let mut task = app();
    task.edit("app/lib/home.dart", "String title() => 'a';\n");
    assert_eq!(task.check([Build, Test, Analyze]).await, [NO_TOOL; 3]);
    assert!(task.raw().contains("This needs Flutter"));
}
