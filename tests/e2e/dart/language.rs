use cocode_testkit::dart::Package;
use cocode_testkit::project::{Project, eventually};
use cocode_testkit::pty::keys::{self, END, ENTER, ESC, TAB, ctrl};
use cocode_testkit::pty::{self, Pty};

use super::{Pointing, WIDE, f, resolved};

const ALT_ENTER: &str = "\x1b[13;3u";

fn shop(main: &str) -> Project {
    let cart = format!(
        "/// Adds **up** the items.\r\n{WIDE} int total(List<int> items, int off) => items.length - off;\r\n\r\n\
         class Box {{\r\n  Box({{Object? child}});\r\n}}\r\n\r\nclass Crate implements Box {{}}\r\n"
    );
    resolved(Package::new("shop").file("lib/cart.dart", &cart).file("bin/main.dart", main))
}

/// Saves again if a loaded machine made the save go ahead without the formatter.
#[track_caller]
fn save_until(tui: &mut Pty, project: &Project, expected: &str) {
    let is_saved = |_| {
        tui.command("Redraw the screen").wait_for_no("Saved").send(ctrl('s')).wait_for("Saved");
        project.read("bin/main.dart") == expected
    };
    if !(0..5).any(is_saved) {
        assert_eq!(project.read("bin/main.dart"), expected);
    }
}

#[test]
fn code_is_checked_explained_and_navigated() {
    let project = shop(&format!(
        "import 'package:shop/cart.dart';\n\nvoid main() {{\n  {WIDE} print(total([1], oops));\n  \
         Box(\n    child: Box(),\n  );\n}}\n"
    ));
    let mut tui = project.tui(&["bin/main.dart"]);
    tui.wait_for("oops));  Undefined name 'oops'.").wait_for("); // Box");
    let (row, column) = pty::find(tui.screen(), "oops))").unwrap();
    let underlined =
        (column - 1..column + 5).map(|x| tui.screen().cell(row, x).unwrap().underline());
    assert_eq!(underlined.collect::<Vec<_>>(), [false, true, true, true, true, false]);

    tui.command("Focus the problems").wait_for("Problems 1").wait_for("bin/main.dart:4");
    tui.send(ENTER).wait_for_caret_at("oops))");
    tui.send(keys::CTRL_HOME).send(f(8)).send(ctrl('d')).send("0").wait_for("No problems");
    tui.command("parameters of this call").wait_for("total(List<int> items, int off)");
    let is_bold = |tui: &Pty, text| {
        let (row, column) = pty::find(tui.screen(), text).unwrap();
        tui.screen().cell(row, column).unwrap().bold()
    };
    assert!(is_bold(&tui, "int off") && !is_bold(&tui, "List<int>"));
    tui.send(ESC).wait_for_no("int off");

    tui.click("total([1]")
        .send(f(7))
        .wait_for("Adds up the items.")
        .send(ESC)
        .wait_for_no("Adds up");
    tui.send(f(12)).wait_for_caret_at("total(List<int> items, int off) =>");
    tui.command("list the references").wait_for("bin/main.dart:4  /*").wait_for("2/2");
    tui.send("main").send(ENTER).wait_for_caret_at("total([1]");
    tui.send(ctrl('o')).wait_for_caret_at("total(List<int> items, int off) =>");
    tui.command("symbol in this file").wait_for("Symbols in the file").send("Box").send(ENTER);
    tui.wait_for_caret_at("Box {").command("list the implementations").wait_for_caret_at("Crate");
    tui.command("symbol in the workspace").send("main").wait_for("main()  ").send(ENTER);
    tui.wait_for_caret_at("void main");

    // An agent's edits and their rollback reach the server, in an open file and in a closed one.
    tui.send(ctrl('s')).wait_for("Saved");
    project.exec("echo 'int a = one;' >> lib/cart.dart; echo 'int b = two;' > lib/closed.dart");
    tui.wait_for("Undefined name 'one'").wait_for("Undefined name 'two'");
    project.task(&["rollback", "1"]);
    tui.wait_for_no("Undefined name");

    if cfg!(target_os = "linux") {
        let servers = super::processes(&project, "--client-id=cocode");
        project.shell(&format!("kill -KILL {}", servers.join(" ")));
        tui.wait_for("crashed").send("unsaved ").wait_for("Problems 2");
        tui.send(ctrl('z'))
            .send(ctrl('z'))
            .wait_for("Problems  Run")
            .send(ctrl('q'))
            .wait_for_exit();
        eventually(|| super::processes(&project, "--client-id=cocode").is_empty().then_some(()));
    }
}

#[test]
fn code_is_completed_refactored_and_formatted() {
    let project = shop(&format!("import 'dart:io';\n\nvoid main() {{\n  {WIDE}\n}}\n"));
    // Each sign in its name means something in a URI.
    let test = "test/a #%41[한]_test.dart";
    let mut tui = project.write(test, "void main() {\n  \n}\n").tui(&[test, "bin/main.dart"]);
    tui.wait_for("Unused import").go_to_line(4).send(END).send(" tota");
    tui.wait_for("package:shop/cart.dart").send(ENTER).wait_for("total(items, off)");
    tui.wait_for("total(List<int> items, int off)")
        .send("[1]")
        .send(TAB)
        .send("2")
        .send(END)
        .send(";");
    tui.wait_for("import 'package:shop/cart.dart';").wait_for("*/ total([1], 2);");

    tui.send(ENTER).send("'한😀'.toUpperC").wait_for("toUpperCase() → String").send(TAB).send(";");
    tui.wait_for(".toUpperCase();")
        .send(ENTER)
        .send("Random();")
        .wait_for("'Random' isn't defined");
    tui.click("Random();").send(ALT_ENTER).wait_for("Code actions").send("dart:math'").send(ENTER);
    tui.wait_for("import 'dart:math';").command("organise the imports").wait_for_no("dart:io");

    tui.click("2);")
        .send(ctrl('d'))
        .send(ALT_ENTER)
        .wait_for("Code actions")
        .send("Extract Method")
        .send(ENTER);
    tui.wait_for("Extract Method as")
        .send("discount")
        .send(ENTER)
        .wait_for("int get discount => 2;");

    tui.click("total([1]").send(keys::F2).wait_for("Rename to").send("2 x").send(ENTER);
    tui.wait_for("must not contain").send(keys::F2).wait_for("Rename to").send("sum").send(ENTER);
    tui.wait_for("Edited and saved 2 files");
    let cart = project.read("lib/cart.dart");
    assert!(
        cart.contains("int sum(List<int> items, int off) => items.length - off;\r\n"),
        "{cart}"
    );

    tui.click("Random();").send("      ").wait_for("│ │ Random").command("format the file");
    tui.wait_for_no("│ │ Random").send(END).send("print( 1 );");
    let expected = format!(
        "import 'dart:math';\n\nimport 'package:shop/cart.dart';\n\nvoid main() {{\n  {WIDE} \
         sum([1], discount);\n  '한😀'.toUpperCase();\n  Random();\n  print(1);\n}}\n\nint get discount => 2;\n"
    );
    save_until(&mut tui, &project, &expected);

    tui.wait_for("print(1);").click("_test.dart  ").wait_for_no("print(1);");
    tui.go_to_line(2).send(END).send("test").wait_for("… test").send(TAB).send("adds");
    tui.wait_for("import 'package:test/test.dart';").wait_for("test('adds', () {");
    assert_eq!(tui.send(ctrl('s')).wait_for("Saved a #").send(ctrl('q')).wait_for_exit(), 0);
}

/// The only `dart` is a script that answers `initialize`, and then runs `rest`.
#[cfg(unix)]
fn with_scripted_server(rest: &str) -> Project {
    let mut project = crate::project();
    Package::new("shop").file("lib/a.dart", "").write(&project.root);
    let script = r#"#!/bin/sh
        PATH=/usr/bin:/bin
        say() { printf 'Content-Length: %s\r\n\r\n%s' ${#1} "$1"; }
        read -r _ && say '{"jsonrpc": "2.0", "id": 1, "result": {}}'"#;
    std::fs::write(project.home.join("dart"), format!("{script}\n{rest}\n")).unwrap();
    project.shell("chmod +x ~/dart; : > ~/log");
    project.env.insert("PATH".into(), project.home.clone().into());
    project
}

#[cfg(unix)]
#[test]
fn a_server_that_keeps_crashing_is_left_off_until_it_is_asked_for() {
    let project = with_scripted_server("printf x >> ~/log; echo 'Out of memory' >&2");
    let starts = || std::fs::read(project.home.join("log")).unwrap().len();
    let mut tui = project.tui(&["lib/a.dart"]);
    tui.wait_for("keeps crashing: Out of memory");
    assert_eq!(starts(), 5);
    tui.send("typing.").wait_for("typing.").wait_for("no analysis");
    tui.command("restart the language server").wait_for("keeps crashing");
    assert_eq!(starts(), 10);
}

#[cfg(unix)]
#[test]
fn a_server_is_refused_what_is_unknown_and_is_told_to_shut_down() {
    let project = with_scripted_server(
        r#"say '{"jsonrpc": "2.0", "id": 7, "method": "$/odd"}'; cat >> ~/log"#,
    );
    let hears = |text: &str| {
        eventually(|| std::fs::read_to_string(project.home.join("log")).unwrap().find(text))
    };
    let mut tui = project.tui(&["lib/a.dart"]);
    hears(r#""id":7,"error":{"code":-32601"#);
    hears("didOpen");
    tui.command("restart the language server");
    assert!(hears(r#""method":"shutdown"}"#) < hears(r#""method":"exit"}"#));
}

#[test]
fn a_repositorys_analyzer_plugin_runs_only_once_it_is_trusted() {
    let project = crate::project();
    let proof = project.home.join("plugin ran");
    let plugin = format!("import 'dart:io';\nvoid main(_, __) => File({proof:?}).createSync();\n");
    Package::new("lints").in_folder(".lints").write(&project.root);
    let runner = Package::new("runner").in_folder(".lints/tools/analyzer_plugin");
    runner.file("bin/plugin.dart", &plugin).write(&project.root);
    let shop =
        Package::new("shop").depends_on("lints", "{path: .lints}").file("lib/a.dart", "int a = b;");
    shop.file("analysis_options.yaml", "analyzer:\n  plugins:\n    - lints\n").write(&project.root);
    project.shell("dart pub get --offline");

    let mut tui = project.tui(&["lib/a.dart"]);
    tui.wait_for("Undefined name 'b'").wait_for_no("analysing");
    // The server copies a plugin to its state folder as the first step of running it.
    assert_eq!(project.shell("find ~ -name plugin.dart"), "");
    project.cocode(&["trust"]).expect_code(0);
    tui.command("restart the language server");
    eventually(|| proof.exists().then_some(()));
    assert_ne!(project.shell("find ~ -name plugin.dart"), "");
}
