use cocode_core::path::WsPath;
use cocode_core::verification::Method::{self, Analyze, Build, Integrity, Test};
use cocode_testkit::dart::Package;

use crate::harness::*;

const CART: &str = "int total() => 3;\n";
const MISTYPED: &str = "int total() => 'three';\n";
const ADDS_UP: &str = "test('adds up', () => expect(total(), 3));";

fn shop() -> Package {
    Package::new("shop").file("lib/cart.dart", CART)
}

#[tokio::test]
async fn a_sound_edit_passes_and_pays_for_no_copy() {
    let mut task = Task::on([shop().test("cart", ADDS_UP)]);
    task.edit("lib/cart.dart", "part 'cart.g.dart';\nint total() => _three;\n")
        .edit("lib/cart.g.dart", "part of 'cart.dart';\nconst _three = 3;\n")
        .edit("lib/it's $1 한.dart", "const a = 1;\n")
        .edit("prices.json", "[3]");
    assert_eq!(task.check(Method::ALL).await, [PASSED, PASSED, NO_TARGET, PASSED, PASSED]);
    assert!(!task.ran("copy"));
    assert_eq!(task.concerns(), "");
}

#[tokio::test]
async fn a_compile_error_is_the_tasks_and_spares_the_tests() {
    let mut task = Task::on([shop().test("cart", ADDS_UP)]);
    task.edit("lib/cart.dart", MISTYPED);
    assert_eq!(task.outcomes([Build, Test, Analyze]).await, [Some(DEFECT), None, Some(DEFECT)]);
    assert!(task.advice().starts_with("lib/cart.dart:1:16: error: A value"), "{}", task.advice());
}

#[tokio::test]
async fn an_old_failing_test_blames_nobody_and_a_new_one_is_named_alone() {
    let body = format!("{ADDS_UP}\n  test('old', () => expect(1, 2));");
    let mut task = Task::on([shop().test("cart", &body)]);
    task.edit("lib/cart.dart", "int total() => 1 + 2;\n");
    assert_eq!(task.check([Test]).await, [PREEXISTING]);
    task.edit("lib/cart.dart", "int total() => 4;\n");
    assert_eq!(task.check([Test]).await, [DEFECT]);
    let advice = task.advice();
    assert!(
        advice.starts_with("test/cart_test.dart:5:3: failed: adds up\n    Expected: <3>"),
        "{advice}"
    );
    assert!(!advice.contains("failed: old"), "{advice}");
}

#[tokio::test]
async fn a_new_test_is_not_blamed_for_a_library_that_someone_else_broke() {
    let mut task = Task::on([shop().with_runner()]);
    task.write("lib/cart.dart", MISTYPED);
    task.edit("test/a_test.dart", "import 'package:shop/cart.dart';\nvoid main() => total();\n");
    assert_eq!(task.check([Build, Test]).await, [NO_TARGET, PREEXISTING]);
}

#[tokio::test]
async fn an_error_that_someone_else_mends_during_the_check_is_not_the_tasks() {
    let mut task = Task::on([shop()]);
    task.write("lib/cart.dart", MISTYPED);
    *task.meanwhile.lock() = Some(("lib/cart.dart", CART));
    task.edit("lib/mine.dart", "const mine = 1;\n");
    assert_eq!(task.check([Build]).await, [PASSED]);
    assert!(task.ran("copy"));
}

#[tokio::test]
async fn a_pub_workspace_checks_dependents_and_leaves_the_rest_alone() {
    let member = |name| Package::new(name).in_folder(name).pubspec("resolution: workspace");
    let uses_core = "import 'package:core/core.dart';\nint get twice => 2 * total();\n";
    let mut task = Task::on([
        Package::new("all").pubspec("workspace: [core, app, other]"),
        member("core").file("lib/core.dart", CART),
        member("app").depends_on("core", "any").file("lib/app.dart", uses_core),
        member("other").file("lib/other.dart", MISTYPED),
    ]);
    task.edit("core/lib/core.dart", "int total() => 4;\n");
    assert_eq!(task.check([Build, Analyze]).await, [PASSED, PASSED]);
    task.edit("core/lib/core.dart", "int sum() => 3;\n");
    assert_eq!(task.check([Build, Analyze]).await, [DEFECT, DEFECT]);
    assert!(task.advice().starts_with("app/lib/app.dart:2:22: error"), "{}", task.advice());
}

#[tokio::test]
async fn web_libraries_are_built_for_the_web() {
    let page = "import 'dart:js_interop';\nJSString get title => 'a'.toJS;\n";
    let mut task = Task::on([shop().file("lib/page.dart", page)]);
    task.edit("lib/web.dart", "export 'package:shop/page.dart';\n");
    assert_eq!(task.check([Build]).await, [PASSED]);
    task.edit("lib/web.dart", &format!("export 'package:shop/page.dart';\n{MISTYPED}"));
    assert_eq!(task.check([Build]).await, [DEFECT]);
    assert!(task.advice().starts_with("lib/web.dart:2:16: error"), "{}", task.advice());
}

#[tokio::test]
async fn an_excluded_file_is_left_to_integrity() {
    let options = "analyzer:\n  exclude: ['**.g.dart']\n";
    let mut task = Task::on([shop().file("analysis_options.yaml", options)]);
    task.edit("lib/src/a.g.dart", "int a = = 1;\n");
    assert_eq!(task.check([Analyze, Integrity]).await, [NO_TARGET, DEFECT]);
}

#[tokio::test]
async fn resolving_tells_a_bad_pubspec_from_a_missing_network() {
    let mut task = Task::on([shop()]);
    let pubspec = std::fs::read_to_string(task.root.join("pubspec.yaml")).unwrap();
    task.edit("pubspec.yaml", &format!("{pubspec}dependencies: {{http: any}}\n"));
    assert_eq!(task.check([Build, Analyze, Integrity]).await, [OFFLINE, OFFLINE, PASSED]);
    task.edit("pubspec.yaml", &format!("{pubspec}dependencies: {{a: {{path: nowhere}}}}\n"));
    assert_eq!(task.check([Build, Analyze]).await, [DEFECT, DEFECT]);
    assert!(task.advice().contains("could not find package a"), "{}", task.advice());
}

#[tokio::test]
async fn without_an_sdk_only_integrity_runs() {
    let mut task = Task::on([shop().test("cart", ADDS_UP)]);
    task.caller.env.0.remove("PATH");
    task.edit("lib/cart.dart", "int total() => 4;\n");
    assert_eq!(task.check(Method::ALL).await, [NO_TOOL, NO_TOOL, NO_TARGET, NO_TOOL, PASSED]);
    assert!(task.raw().contains("Put `dart` or `flutter` on PATH"));
}

#[tokio::test]
async fn a_configured_command_is_blamed_like_any_other_check() {
    let mut task = Task::on([shop().test("cart", ADDS_UP)]);
    task.edit("lib/cart.dart", "import 'dart:io';\nint total() => exit(0);\n");
    for (line, expected) in [
        ("dart --version", PASSED),
        ("exit 1", PREEXISTING),
        ("no-such-program-for-tests", NO_TOOL),
        ("dart test", DEFECT),
    ] {
        task.caller.settings.checks.test = Some(line.into());
        assert_eq!(task.check([Test]).await, [expected], "{line}");
    }
}

#[tokio::test]
async fn an_agent_gets_the_diagnostics_of_the_files_that_it_names() {
    let task = Task::on([shop().file("lib/src/a.dart", MISTYPED).file("lib/b.dart", MISTYPED)]);
    let checker = cocode_dart::checker(&task.root, &task.caller);
    let confined = task.unconfined(task.root.clone());
    let text = checker.diagnostics(&[WsPath::new("lib/src").unwrap()], &*confined).await.unwrap();
    assert!(text.starts_with("lib/src/a.dart:1:16: error: ") && !text.contains("b.dart"), "{text}");
}
