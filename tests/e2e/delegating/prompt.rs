use cocode_testkit::dart::Package;
use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::pty::find;
use cocode_testkit::pty::keys::{ENTER, ESC, F3, TAB, UP, ctrl, paste};

use crate::project;

#[test]
fn a_pasted_stack_trace_is_one_unsent_draft_that_survives_closing() {
    let (mut project, server) = (project(), ModelServer::start([Reply::say("Done.")]));
    let trace: Vec<_> =
        (0..50).map(|number| format!("#{number} main (file.dart:{number})")).collect();
    let mut tui = project.add_agent(&server, Api::OpenAi).tui(&[]);
    tui.send(ctrl('n')).send("Fix").send(ctrl('j')).send(paste(&trace.join("\r\n")));
    tui.wait_for("#49 main").send(ESC).wait_for_no("#49 main");
    assert!(!project.path(".cocode").exists());

    tui.send(ctrl('n')).wait_for("#49 main").send(F3).send(ENTER).wait_for("needs you");
    let task = project.task(&["show", "1"]);
    assert_eq!(task["prompt"], format!("Fix\n{}", trace.join("\n")));
    assert_eq!(task["completion_mode"], "verify");
    tui.send(ctrl('n')).wait_for("when you approve").send(UP).wait_for("#48 main");
}

#[test]
fn files_complete_and_the_selection_is_attached() {
    let (mut project, server) = (project(), ModelServer::start([Reply::say("Done.")]));
    project.write("lib/장바구니.dart", "").write("lib/a.dart", "int a = 1;\nint b = 2;\n");
    let mut tui = project.add_agent(&server, Api::OpenAi).tui(&["lib/a.dart:2"]);
    tui.wait_for("int b").send(ctrl('l')).send(ctrl('n')).wait_for("lib/a.dart:2-2");
    tui.send("한글 @장바").wait_for("@ lib/장바구니.dart");
    let (row, column) = find(tui.screen(), "한글 @장바").unwrap();
    assert_eq!(tui.screen().cursor_position(), (row, column + 10));

    tui.send(TAB).send(ENTER).wait_for("needs you");
    let prompt = "한글 @lib/장바구니.dart\n\nSelected in lib/a.dart:2-2:\n```\nint b = 2;\n```";
    assert!(server.requests()[0].mentions(prompt));
}

#[test]
fn the_problem_at_the_caret_is_attached() {
    let (mut project, server) = (project(), ModelServer::start([Reply::say("Done.")]));
    Package::new("shop").file("lib/a.dart", "\nint a = oops;\n").write(&project.root);
    let mut tui = project.add_agent(&server, Api::OpenAi).tui(&["lib/a.dart:2"]);
    tui.wait_for("Undefined name").send(ctrl('n')).wait_for("lib/a.dart:2: Undefined name 'oops'.");
    tui.send("Fix it\r").wait_for("Done.");
    let prompt = "Fix it\n\nThe analyzer says of lib/a.dart:2:\nUndefined name 'oops'.";
    assert!(server.requests()[0].mentions(prompt));
}

#[test]
fn a_prompt_typed_while_the_last_one_starts_is_its_own() {
    let project = project();
    let mut tui = project.tui(&[]);
    tui.send([&ctrl('n'), "echo one\r", &ctrl('n'), "echo two"].concat());
    tui.wait_for("1 task needs you").send(ENTER).wait_for("2 tasks need you");
    assert_eq!(project.task(&["show", "2"])["prompt"], "echo two");
}

#[test]
fn a_prompt_that_the_engine_does_not_take_comes_back() {
    let project = project();
    project.write(".cocode", "a file in the way");
    let mut tui = project.tui(&[]);
    tui.send(ctrl('n')).send("echo kept\r").wait_for("engine").wait_for_no("echo kept");
    tui.send(ctrl('n')).wait_for("echo kept");
}

#[test]
fn a_prompt_that_the_engine_has_not_answered_outlives_the_window() {
    let project = project();
    project.task(&["run", "--detach", "--checks", "none", "--exec", "sleep 600"]);
    let engine = project.engine_pid().unwrap();
    let mut tui = project.tui(&[]);
    tui.wait_for("sleep 600").send(ctrl('n')).send("echo kept").wait_for("echo kept");
    project.shell(&format!("kill -STOP {engine}"));
    tui.send(ENTER).wait_for_no("echo kept").catch_up().signal("HUP").wait_for_exit();
    project.shell(&format!("kill -KILL {engine}"));
    project.tui(&[]).wait_for("sleep 600").send(ctrl('n')).wait_for("echo kept");
}

#[test]
fn neither_another_window_nor_a_recalled_prompt_displaces_a_draft() {
    let project = project();
    project.exec("echo earlier");
    let mut windows = [(); 2].map(|()| project.tui(&[]));
    for (tui, text) in windows.iter_mut().zip(["from the first", "from the second"]) {
        tui.wait_for("echo earlier").send(ctrl('n')).send(text).wait_for(text);
        tui.send(UP).wait_for_no(text);
    }
    windows.iter_mut().for_each(|tui| _ = tui.signal("HUP").wait_for_exit());
    let mut tui = project.tui(&[]);
    tui.send(ctrl('n')).wait_for("from the first").wait_for("from the second");
}

#[test]
fn output_that_came_while_its_pane_was_hidden_shows_with_the_pane() {
    let project = project();
    project.write("a.txt", "");
    let line = "echo fir''st; until [ -e go ]; do sleep 0.05; done; echo sec''ond; sleep 600";
    project.task(&["run", "Talk", "--detach", "--checks", "none", "--exec", line]);
    let mut tui = project.tui(&["a.txt"]);
    tui.wait_for("first").command("Zoom").wait_for_no("first");
    project.write("go", "");
    tui.send("typed").wait_for("typed").command("Zoom").wait_for("second");
}
