//! The main job in a real Dart package: delegate, analyse, read the diff, roll back.

use cocode_testkit::dart::Package;
use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::{Project, paths};

use super::{PROMPT, assert_has};

const CART: &str =
    "import 'dart:math';\r\n\r\n// 장바구니\r\nList<int> cart = new List.empty();\r\n";

fn shop() -> Project {
    let project = crate::project();
    Package::new("shop")
        .file("analysis_options.yaml", "linter:\n  rules: [unnecessary_new]\n")
        .file("lib/cart.dart", CART)
        .write(&project.root);
    project.shell("dart pub get --offline");
    project
}

fn delegate_review_and_roll_back(project: &Project, how: &[&str]) {
    let before = project.tree();
    let task = project.task(&[&["run", PROMPT, "--checks", "analyze"], how].concat());
    assert_eq!(task["pending_approval_kind"], "completion", "{task:#}");
    assert_ne!(task["confinement"], "open");
    let checks = task["verification_log"].as_array().unwrap();
    let analysis = checks.iter().rfind(|check| check["method"] == "analyze").unwrap();
    assert_eq!(analysis["result"], "passed", "{task:#}");
    assert_eq!(
        project.read("lib/cart.dart").trim_start(),
        "// 장바구니\r\nList<int> cart = List.empty();\r\n"
    );

    let diff = project.task(&["diff", "1"]);
    assert_eq!(paths(&diff, "files"), ["lib/cart.dart"]);
    assert_has(diff["patch"].as_str().unwrap(), "\n-import 'dart:math';\r\n");
    assert_has(diff["patch"].as_str().unwrap(), "\n+List<int> cart = List.empty();\r\n");

    assert_eq!(project.task(&["rollback", "1"])["status"], "rolled_back");
    assert_eq!(project.tree(), before);
}

#[test]
fn dart_fix() {
    delegate_review_and_roll_back(&shop(), &["--exec", "dart fix --apply"]);
}

#[test]
fn the_built_in_agent_on_each_provider() {
    for api in [Api::Anthropic, Api::OpenAi] {
        let model = ModelServer::start([
            Reply::read("lib/cart.dart"),
            Reply::edit("lib/cart.dart", "import 'dart:math';\n\n", ""),
            Reply::edit("lib/cart.dart", "new List", "List"),
            Reply::say("Done."),
        ]);
        let mut project = shop();
        delegate_review_and_roll_back(project.add_agent(&model, api), &[]);
    }
}
