use cocode_testkit::dart::Package;
use cocode_testkit::model::{Api, Hold, ModelServer, Reply};
use cocode_testkit::project::{Project, paths};
use cocode_testkit::pty::Pty;
use cocode_testkit::pty::keys::{DOWN, ENTER, F2, F5, HOME, LEFT, ctrl};

use super::{choose, press, run_agent};
use crate::project;

fn shop() -> Project {
    let project = project();
    let cart = "import 'dart:math';\nint total(int a, int b) => a + b;\n";
    Package::new("shop").file("lib/cart.dart", cart).write(&project.root);
    project.shell("dart pub get --offline");
    project
}

fn review_and_roll_back(project: &Project, start: impl FnOnce(&mut Pty)) {
    let (before, mut tui) = (project.tree(), project.tui(&[]));
    start(tui.send(ctrl('n')).wait_for("New task"));
    tui.wait_for("1 task needs you").wait_for("✓ analyze passed").wait_for("1 file +0 −1");
    tui.wait_for("– no tests to run")
        .wait_for("– no linked app to hot reload")
        .wait_for("confined (");
    assert_ne!(project.tree(), before);

    tui.send(ENTER).wait_for("M lib/cart.dart").wait_for("− import 'dart:math';").send(F5);
    choose(&mut tui, "Roll back");
    tui.wait_for("Undo the edits of task 1 in 1 file?").send(ENTER);
    tui.wait_for("None of this task's edits is in effect.").wait_for("rolled back");
    assert_eq!(project.tree(), before);
}

#[test]
fn with_no_agent_the_dialog_offers_dart_fix() {
    review_and_roll_back(&shop(), |tui| {
        tui.wait_for("No agent is set up").wait_for("dart format .").send(DOWN).send(ENTER);
    });
}

#[test]
fn the_built_in_agent_on_each_provider() {
    for api in [Api::Anthropic, Api::OpenAi] {
        let edit = Reply::edit("lib/cart.dart", "import 'dart:math';\n", "");
        let server = ModelServer::start([Reply::read("lib/cart.dart"), edit, Reply::say("Done.")]);
        let mut project = shop();
        review_and_roll_back(project.add_agent(&server, api), |tui| {
            tui.send("안 쓰는 import 정리\r").wait_for("edit_file lib/cart.dart");
        });
        assert!(server.requests()[0].mentions("안 쓰는 import 정리"));
    }
}

#[test]
fn a_task_outlives_its_terminal() {
    let (mut project, hold) = (project(), Hold::default());
    let server =
        ModelServer::start([Reply::write("a.txt", "late\n").held(&hold), Reply::say("Done.")]);
    let mut tui = project.add_agent(&server, Api::OpenAi).tui(&[]);
    tui.send(ctrl('n')).send("Write late\r").wait_for("running");
    hold.wait_until_reached();
    tui.signal("HUP").wait_for_exit();
    hold.release();
    project.task(&["wait", "1"]);

    let mut tui = project.tui(&[]);
    tui.wait_for("1 task needs you").send(ctrl('r')).wait_for("+ late").send(F5);
    choose(&mut tui, "Approve");
    tui.wait_for("✓ completed");
}

#[test]
fn a_window_sees_a_task_of_the_command_line_and_stops_it() {
    let mut project = project();
    let server = ModelServer::start([
        Reply::write("a.txt", "a"),
        Reply::say("Thinking it over").then_hang(),
    ]);
    let mut tui = project.add_agent(&server, Api::Anthropic).tui(&[]);
    project.task(&["run", "Ponder", "--detach"]);
    tui.wait_for("Thinking it over").wait_for("⊘").send(ctrl('u'));
    press(&mut tui, "Stop", 1);
    tui.wait_for("stopped").wait_for_no("⊘");
    assert_eq!(project.read("a.txt"), "a");
}

#[test]
fn a_window_learns_that_the_engine_died() {
    let mut project = project();
    let server = ModelServer::start([Reply::hang()]);
    let mut tui = project.add_agent(&server, Api::Anthropic).tui(&[]);
    tui.send(ctrl('n')).send("Hang\r").wait_for("running");
    project.shell(&format!("kill -KILL {}", project.engine_pid().unwrap()));
    tui.wait_for("failed").wait_for("interrupted");
}

#[test]
fn rejecting_keeps_the_edits_until_they_are_rolled_back() {
    let mut project = project();
    run_agent(&mut project, "Add", vec![Reply::write("a.txt", "a"), Reply::say("Done.")]);
    let mut tui = project.tui(&[]);
    tui.wait_for("needs you").send(ctrl('u'));
    press(&mut tui, "Reject", 3);
    tui.wait_for("rejected").wait_for_no("[Reject]").send(LEFT);
    assert_eq!(project.read("a.txt"), "a");
    press(&mut tui, "Roll back", 1);
    tui.wait_for("Undo the edits").send(ENTER).wait_for("[Redo]");
    assert!(project.tree().is_empty());
}

#[test]
fn unsaved_text_holds_back_the_agent_and_the_save_is_not_the_tasks() {
    let mut project = project();
    let edit = || [Reply::read("a.txt"), Reply::edit("a.txt", "two", "2")];
    let server = ModelServer::start(edit().into_iter().chain(edit()).chain([Reply::say("Done.")]));
    project.write("a.txt", "one\ntwo\n");
    let mut tui = project.add_agent(&server, Api::Anthropic).tui(&["a.txt"]);
    tui.wait_for("two").send("mine ").send(ctrl('n')).send("Digits\r");
    tui.wait_for("waits for you to save a.txt").send(ctrl('s')).wait_for("[Approve]");
    assert_eq!(project.read("a.txt"), "mine one\n2\n");
    project.task(&["rollback", "1"]);
    assert_eq!(project.read("a.txt"), "mine one\ntwo\n");
}

#[test]
fn a_save_or_a_move_during_a_lease_makes_no_snapshot() {
    let project = project();
    project
        .write("a.txt", "one\n")
        .write("lib/deep/c.txt", "c")
        .configure("[sandbox]\nlevel = 'leased'");
    let mut tui = project.tui(&["a.txt"]);
    let line = "echo b >b.txt; echo started; until grep -q mine a.txt; do sleep 0.05; done";
    project.task(&["run", "Wait", "--detach", "--checks", "none", "--exec", line]);
    tui.wait_for("started").wait_for("▸ lib").send(ctrl('e')).send(HOME).send(F2).send("2\r");
    tui.wait_for("lib2").send(ctrl('e')).send("mine ").send(ctrl('s'));
    assert_eq!(paths(&project.task(&["wait", "1"]), "snapshots"), ["b.txt"]);
}
