//! Steps about the checks: the packages and apps that they run on, and what they record.

use cocode_testkit::dart::{Package, RunningApp};
use cocode_testkit::model::Reply;
use cucumber::{given, then, when};
use serde_json::Value;

use crate::world::World;

const APP: &str = "import 'dart:async';\nimport 'package:shop/a.dart';\n\
    void main() {\n  print('ready');\n  \
    Timer.periodic(Duration(milliseconds: 50), (_) => print('the answer is ${answer()}'));\n}\n";

#[given("a tested Dart package")]
fn tested_package(world: &mut World) {
    Package::new("shop")
        .file("lib/a.dart", "int answer() => 42;\n")
        .test("a", "test('answers', () => expect(answer(), 42));")
        .write(&world.project.root);
}

#[given(expr = "a package {string} that uses it")]
fn dependent(world: &mut World, name: String) {
    Package::new(&name)
        .in_folder(&name)
        .depends_on("shop", "{path: ..}")
        .file("lib/use.dart", "import 'package:shop/a.dart';\nint get value => answer();\n")
        .write(&world.project.root);
}

#[given(expr = "a Dart package whose app is running and linked to task {word}")]
fn running_app(world: &mut World, name: String) {
    let package = Package::new("shop").file("lib/a.dart", "int answer() => 0;\n");
    package.file("bin/main.dart", APP).write(&world.project.root);
    let app = RunningApp::start(&world.project.root, &world.project.home, "bin/main.dart");
    world.planned(&name).options.extend(["--vm-service".into(), app.vm_service.clone()]);
    world.app = Some(app);
}

#[given(expr = "the person has removed {string}")]
fn removed(world: &mut World, path: String) {
    std::fs::remove_file(world.project.path(&path)).unwrap();
}

#[given(expr = "the test command is {string}")]
fn test_command(world: &mut World, line: String) {
    world.project.configure(&format!("[checks]\ntest = '{line}'"));
}

#[given(expr = "task {word} is checked in full and may complete by itself")]
fn checked_in_full(world: &mut World, name: String) {
    let options = ["--checks", "build,test,hot_reload,analyze", "--mode", "verify"];
    world.planned(&name).options.extend(options.map(String::from));
}

#[given(expr = "the agent of {word} ends its turn")]
fn ends_turn(world: &mut World, name: String) {
    world.planned(&name).script.push(Reply::say("Done."));
}

#[given(
    expr = "task {word} breaks the library, and has pub's configuration name a good copy of it"
)]
fn tampers(world: &mut World, name: String) {
    // The command fails unless the forgery does fool the test runner.
    let script = r#"dart pub get
        mkdir .dart_tool/good && cp -r lib pubspec.yaml .dart_tool/good
        echo 'int answer() => 0;' > lib/a.dart
        forged=$(sed 's|"\.\./"|"good/"|' .dart_tool/package_config.json)
        echo "$forged" > .dart_tool/package_config.json
        dart --packages=.dart_tool/package_config.json .vendor/test/bin/test.dart"#;
    world.planned(&name).options.extend(["--exec".into(), format!("set -e; {script}")]);
}

#[when(expr = "the user has task {word} checked again")]
fn checks_again(world: &mut World, name: String) {
    world.order("verify", &name, &[]);
}

fn records<'a>(task: &'a Value, method: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
    task["verification_log"].as_array().unwrap().iter().filter(move |one| one["method"] == method)
}

/// Each item is a method, then its last failure class, `no_target` code, `passed` or `not run`.
#[then(expr = "the checks of {word} are {string}")]
fn last_results(world: &mut World, name: String, expected: String) {
    let task = world.task(&name);
    let found = expected.split(", ").map(|item| {
        let method = item.split(' ').next().unwrap();
        let last = records(&task, method).next_back().unwrap_or(&Value::Null);
        let words =
            ["failure_class", "no_target", "result"].iter().find_map(|key| last[key].as_str());
        format!("{method} {}", words.unwrap_or("not run"))
    });
    assert_eq!(found.collect::<Vec<_>>().join(", "), expected, "{task:#}");
}

#[then(expr = "the {word} records of {word} are {string}")]
fn all_records(world: &mut World, method: String, name: String, expected: String) {
    let task = world.task(&name);
    let found = records(&task, &method).map(|one| {
        let [attempt, count, exit] = ["attempt_no", "count", "exit_code"].map(|key| &one[key]);
        format!("attempt {attempt} {}, count {count}, exit {exit}", one["result"].as_str().unwrap())
    });
    assert_eq!(found.collect::<Vec<_>>().join("; "), expected);
}

#[then(expr = "the user is not told of {word} that {string}")]
fn is_not_told(world: &mut World, name: String, text: String) {
    let shown = world.project.cocode(&["task", "show", &world.id(&name)]).expect_code(0).text();
    assert!(!shown.contains(&text), "{shown}");
}

#[then(expr = "history holds {string}, and nowhere {string}")]
fn history_holds(world: &mut World, kept: String, raw: String) {
    let search = |text| format!("grep -rq '{text}' .cocode/history");
    world.project.shell(&format!("{} && ! {}", search(kept), search(raw)));
}

#[then(expr = "the app prints {string}")]
fn app_prints(world: &mut World, text: String) {
    world.app.as_mut().expect("an app is running").wait_for(&text);
}

#[then(expr = "the time limit of the checks is {string}")]
fn time_limit(world: &mut World, time: String) {
    assert_eq!(world.project.cocode(&["doctor", "--json"]).json()["limits"]["verification"], time);
}

#[then(expr = "cocode refuses its settings, saying {string}")]
fn refuses_settings(world: &mut World, text: String) {
    let ran = world.project.cocode(&["task", "run", "--exec", "true"]).expect_code(1);
    assert!(ran.stderr.contains(&text), "{}", ran.stderr);
}
