use cocode_testkit::dart::{self, Package};
use cocode_testkit::project::{Project, eventually};
use cocode_testkit::pty::Pty;
use cocode_testkit::pty::keys::{self, END, ENTER, ctrl};

use super::{Pointing, WIDE, f, without_analysis};

/// Prints the label whenever it changes, with a count that only a restart resets.
const MAIN: &str = "import 'dart:async';
import 'package:shop/label.dart';

void main(List<String> arguments) {
  const flavor = String.fromEnvironment('FLUTTER_APP_FLAVOR');
  print('given $arguments ${const String.fromEnvironment('API')} $flavor.');
  var (last, count) = ('', 0);
  Timer.periodic(const Duration(milliseconds: 20), (_) {
    if (label() != last) print('shows ${last = label()} #${++count}');
  });
  trace();
}
";

fn shop(main: &str) -> Package {
    let label =
        format!("String label() => 'one';\n{WIDE} void trace() => print(StackTrace.current);\n");
    Package::new("shop").file(main, MAIN).file("lib/label.dart", &label)
}

fn save_label(tui: &mut Pty, code: &str) {
    tui.command("Focus the editor").go_to_line(1).send(ctrl('l'));
    tui.send(keys::paste(&format!("String label() => {code};\n"))).send(ctrl('s'));
}

#[track_caller]
fn quit_and_leave_nothing_running(mut tui: Pty, project: &Project) {
    assert_eq!(tui.send(ctrl('q')).wait_for_exit(), 0);
    if cfg!(target_os = "linux") {
        eventually(|| super::processes(project, "bin/dart").is_empty().then_some(()));
    }
}

#[test]
fn a_dart_program_runs_and_reloads() {
    let project = without_analysis(shop("bin/shop.dart"));
    project.write(
        ".vscode/launch.json",
        r#"{"configurations": [ // ours
          {"name": "Staging", "type": "dart", "program": "bin/shop.dart",
           "args": ["한"], "toolArgs": ["--dart-define=API=stage"],},
        ]}"#,
    );
    let mut tui = project.tui_program(&["lib/label.dart"]).size(140, 50).start();
    tui.wait_for("label()").command("Run: start").wait_for("What to run").wait_for("bin/shop.dart");
    tui.send(ENTER).wait_for("given [한] stage .").wait_for("shows one #1");
    tui.click("package:shop/label.dart:2").wait_for_caret_at("current);");

    save_label(&mut tui, "'two'");
    tui.wait_for("shows two #2").wait_for("Hot reload took");
    save_label(&mut tui, "oops");
    tui.wait_for("Hot reload failed").wait_for("Undefined name 'oops'");
    tui.send(END).wait_for(" reload failed ").click("lib/label.dart:1:").wait_for_caret_at("oops;");
    save_label(&mut tui, "'three'");
    tui.wait_for("shows three #3").command("hot restart").wait_for("shows three #1");

    tui.command("Focus the editor").send(keys::CTRL_HOME).send(ctrl('l'));
    tui.send(keys::paste("import 'dart:developer';\nString label() => '${debugger()}';\n"));
    tui.send(ctrl('s')).wait_for("Paused").send(ctrl('z')).wait_for("'three';");

    tui.command("DevTools").wait_for("DevTools: http://127.0.0.1:").wait_for("?uri=ws%3A");
    tui.command("Run: stop").wait_for("Staging has ended");

    tui.command("Run: start").wait_for("shows three #1");
    quit_and_leave_nothing_running(tui, &project);
}

#[test]
fn the_app_follows_a_linked_task_and_a_rollback_but_no_half_made_turn() {
    let project = without_analysis(shop("bin/shop.dart"));
    project.configure("[sandbox]\nlevel = 'open'");
    let mut tui = project.tui_program(&["bin/shop.dart"]).size(160, 50).start();
    tui.wait_for("label()").command("Run: start").wait_for("shows one #1");

    let go_on = project.home.join("go on");
    let relabel =
        |label| format!("echo \"String label() => '{label}'; void trace() {{}}\" > lib/label.dart");
    let script = format!(
        "{}; until [ -e {go_on:?} ]; do sleep 0.05; done; {}",
        relabel("half"),
        relabel("whole")
    );
    tui.send(ctrl('n')).wait_for("is not linked").send(f(5)).wait_for("after each turn");
    tui.send(keys::paste(&script)).send(ENTER).wait_for_no("New task");
    eventually(|| project.read("lib/label.dart").contains("half").then_some(()));
    tui.wait_for("Stop").command("Focus the editor").send(ctrl('s')).wait_for("Saved");
    tui.send(END).wait_for("reload waits for task 1");
    std::fs::write(go_on, "").unwrap();
    tui.wait_for("shows whole #2").wait_for("Hot reload took");
    let task = project.task(&["wait", "1"]);
    let mut checks = task["verification_log"].as_array().unwrap().iter();
    assert!(checks.any(|it| it["method"] == "hot_reload" && it["result"] == "passed"), "{task}");

    tui.command("clear the log").wait_for_no("shows whole");
    project.task(&["rollback", "1"]);
    tui.wait_for("shows one #3");
}

#[test]
fn a_dart_program_reads_input_and_prints_any_bytes() {
    let main = "import 'dart:convert';
import 'dart:io';

void main() {
  stdout.add([...utf8.encode('장바구니\\n' * 20000), 0xff, ...'lat' 'in\\n'.codeUnits]);
  stdout.flush().then((_) {
    for (String? line; (line = stdin.readLineSync(encoding: utf8)) != null;) print('<$line>');
    print('no ' 'more');
    ProcessSignal.sigterm.watch().first.then((_) => Future.delayed(Duration(seconds: 1), () => exitCode = 3));
    print('wait' 'ing');
  });
}
";
    let project = without_analysis(Package::new("shop").file("bin/shop.dart", main));
    let mut tui = project.tui_program(&["bin/shop.dart"]).size(140, 50).start();
    tui.wait_for("void main").command("Run: start").wait_for("latin");
    tui.command("line of input").send("한 줄").send(ENTER).wait_for("<한 줄>");
    tui.command("end the program's input").wait_for("no more");
    tui.command("line of input").send(ENTER).wait_for("No Dart program that takes input");
    if cfg!(unix) {
        // It takes its time, and ends by running out of work.
        tui.wait_for("waiting").command("Run: stop").wait_for("Exited (3).").wait_for("has ended");
        let killed =
            "import 'dart:io';\nvoid main() => Process.killPid(pid, ProcessSignal.sigkill);";
        project.write("bin/shop.dart", killed);
        tui.wait_for("killPid").command("Run: start").wait_for("Exited (-9).");
    }
}

fn with_flutter(package: Package) -> Project {
    let mut project = without_analysis(package.depends_on("flutter", "{sdk: flutter}"));
    let sdk = project.home.join("flutter");
    dart::install_flutter(&sdk);
    project.env.insert("FLUTTER_ROOT".into(), sdk.into());
    project
}

#[test]
fn an_integration_test_asks_for_a_device_and_a_web_app_only_for_a_reload() {
    let test = "import 'package:test/test.dart';\nvoid main() => test('opens', () {});\n";
    let package = shop("lib/main.dart").with_runner().file("integration_test/a_test.dart", test);
    let project = with_flutter(package);
    let files = ["lib/label.dart", "integration_test/a_test.dart"];
    let mut tui = project.tui_program(&files).size(140, 50).start();
    tui.wait_for("'opens'").command("tests in this file").wait_for("web-javascript");
    tui.send("chrome").send(ENTER).wait_for("on Chrome in debug mode").wait_for("Tests: 1 passed");

    tui.click("label.dart  ").wait_for("label()").command("Run: start").wait_for("shows one #1");
    save_label(&mut tui, "oops");
    tui.wait_for("Asked for a hot reload");
    let stopped = project.path(".dart_tool/stopped");
    std::fs::remove_file(&stopped).ok();
    tui.command("Run: stop").wait_for("on Chrome has ended");
    assert!(stopped.exists());
}

#[test]
fn a_flutter_app_runs_on_the_chosen_device() {
    let project = with_flutter(shop("lib/main.dart"));
    let mut tui = project.tui_program(&["lib/label.dart"]).size(140, 50).start();
    tui.wait_for("label()")
        .command("Run: set options")
        .send("--flavor dev --dart-define 'API=a b'");
    tui.send(ENTER)
        .command("Run: start")
        .wait_for("android-arm64")
        .wait_for("3/3")
        .send("pixel")
        .send(ENTER);
    tui.wait_for("on Pixel 9 in debug mode").wait_for("given [] a b dev.").wait_for("shows one #1");

    save_label(&mut tui, "'two'");
    tui.wait_for("Reloaded 1 of 2 libraries").wait_for("shows two #2");
    save_label(&mut tui, "oops");
    tui.wait_for("Undefined name 'oops'").wait_for("Hot reload failed");
    tui.command("hot restart").wait_for("Hot restart failed");
    save_label(&mut tui, "'three'");
    tui.wait_for("shows three").command("hot restart").wait_for("Restarted application");
    tui.wait_for("Hot restart took");
    quit_and_leave_nothing_running(tui, &project);
    eventually(|| project.path(".dart_tool/stopped").exists().then_some(()));
}

#[test]
fn tests_run_by_caret_and_by_file_and_a_saved_pubspec_is_resolved() {
    let body = format!(
        "group('합계 (1)', () {{\n    {WIDE} test('adds', () => expect(total(), 3));\n    \
         test('adds more', () => expect(total(), 4));\n  }});"
    );
    let project = without_analysis(
        Package::new("shop")
            .file("lib/cart.dart", "int total() {\n  return 3;\n}\n")
            .test("cart", &body),
    );
    let mut tui = project.tui(&["pubspec.yaml", "test/cart_test.dart"]);
    tui.click("test('adds',").command("run the test at").wait_for("Tests: 1 passed");
    assert!(!tui.text().contains("failed"), "{tui:?}");
    tui.command("tests in this file").wait_for("Tests: 1 passed, 1 failed");
    tui.wait_for("✖ 합계 (1) adds more  test/cart_test.dart:7");
    tui.send(keys::CTRL_HOME).command("next failure").wait_for("Failed: 합계 (1) adds more");
    tui.send(keys::HOME).wait_for_caret_at("test('adds more'");

    tui.send(f(9))
        .command("debug the test at")
        .wait_for("Paused: breakpoint")
        .wait_for("cart_test.dart:7");
    tui.command("remove all breakpoints").send(f(5)).wait_for("Tests: 1 failed");

    Package::new("extra").in_folder(".extra").write(&project.root);
    tui.click("pubspec.yaml  ").wait_for("publish_to").send(keys::CTRL_END);
    tui.send(keys::paste("  extra: {path: .other}\n")).send(ctrl('s')).wait_for("pub get failed");
    tui.click("other}")
        .send(ctrl('d'))
        .send("extra")
        .send(ctrl('s'))
        .wait_for("Got the dependencies");
    assert!(project.read(".dart_tool/package_config.json").contains(".extra"));
}
