use cocode_testkit::model::{ModelServer, Reply};
use cocode_testkit::project::{Project, eventually};
use cocode_testkit::pty::keys::{
    DELETE, DOWN, END, ENTER, ESC, F2, F3, F4, F5, RIGHT, TAB, UP, ctrl,
};
use cocode_testkit::pty::{Pty, find};
use expect_test::expect_file;

use super::{choose, run_agent};
use crate::{numbered_lines, project};

const CART: &str = "class Cart {\n  final items = <int>[];\n\n  // 합계\n  int get total => items.fold(0, (sum, it) => sum + it);\n}\n";

fn reviewing(project: &Project, size: (u16, u16)) -> Pty {
    let mut tui = project.tui_program(&[]).size(size.0, size.1).start();
    tui.wait_for("needs you").send(ESC).send(ctrl('r')).wait_for("Review of task 1 · ");
    tui
}

fn coupons() -> Project {
    let mut project = project();
    project.configure("[sandbox]\nlevel = 'open'");
    project
        .write("lib/cart.dart", CART)
        .write("test/cart_test.dart", "void main() {\n  expect(total, 3);\n}\n");
    let replies = vec![
        Reply::read("lib/cart.dart"),
        Reply::edit(
            "lib/cart.dart",
            "sum + it);",
            "sum + it) - coupon.clamp(0, 100); // 쿠폰\x1b[2J",
        ),
        Reply::write("lib/cart.g.dart", "// Generated.\n"),
        Reply::read("test/cart_test.dart"),
        Reply::edit("test/cart_test.dart", "3", "2"),
        Reply::say("The total now takes off the coupon, so the test expects less."),
    ];
    run_agent(&mut project, "Add coupons", replies);
    project
}

#[test]
fn screens() {
    let project = coupons();
    let mut tui = reviewing(&project, (80, 24));
    tui.wait_for("cart.g.dart");
    expect_file!["screens/review-80x24.txt"].assert_eq(&tui.text());
    tui.send(F3).wait_for("Attempt 0");
    expect_file!["screens/timeline-80x24.txt"].assert_eq(&tui.text());

    let mut tui = reviewing(&project, (160, 50));
    let is_split = |screen: &_| {
        find(screen, "total, 3").zip(find(screen, "total, 2")).is_some_and(|(a, b)| a.0 == b.0)
    };
    tui.send(F4).wait_until("both sides on one row", is_split).wait_for("▸ test");
    expect_file!["screens/review-160x50.txt"].assert_eq(&tui.text());

    let cell = |screen: &cocode_testkit::pty::Screen, text: &str, skip: u16| {
        let (row, column) = find(screen, text).unwrap();
        screen.cell(row, column + skip).unwrap().clone()
    };
    tui.wait_until("colours", |screen| {
        cell(screen, "get total", 0).fgcolor() != cell(screen, "get total", 4).fgcolor()
    });
    assert_ne!(
        cell(tui.screen(), "total, 2", 7).bgcolor(),
        cell(tui.screen(), "total, 2", 0).bgcolor()
    );
    tui.resize(1, 1).send(ctrl('n')).resize(3, 2).send(ESC).resize(80, 24).wait_for("STAGED TEST");
}

/// A task that changes lines 5 and 30, and whose agent has one more reply.
fn two_hunks() -> (Project, ModelServer) {
    let mut project = project();
    project.write("a.txt", numbered_lines(60));
    let edits = [("line 5\n", "five\n"), ("line 30\n", "thirty\n")]
        .map(|(old, new)| Reply::edit("a.txt", old, new));
    let replies =
        [Reply::read("a.txt")].into_iter().chain(edits).chain(["Done.", "Noted."].map(Reply::say));
    let server = run_agent(&mut project, "Spell out", replies.collect());
    (project, server)
}

#[test]
fn a_hunk_is_rejected_and_brought_back_and_a_line_is_edited() {
    let (project, _server) = two_hunks();
    let mut tui = reviewing(&project, (120, 36));
    tui.wait_for("+ thirty")
        .send(RIGHT.repeat(2))
        .send(DELETE)
        .wait_for_no("+ thirty")
        .wait_for("+ five");
    assert_eq!(project.read("a.txt"), numbered_lines(60).replace("line 5\n", "five\n"));
    tui.send(ctrl('z')).wait_for("+ thirty");

    tui.send(END).send(UP.repeat(3)).send(ENTER).wait_for("30:1").send("!").send(ctrl('s'));
    eventually(|| project.read("a.txt").contains("\n!thirty\n").then_some(()));
}

#[test]
fn comments_go_back_to_the_agent() {
    let (project, server) = two_hunks();
    let mut tui = reviewing(&project, (120, 36));
    tui.wait_for("+ five")
        .send(DOWN.repeat(6))
        .send(F2)
        .send("대문자로\r")
        .wait_for("» 대문자로")
        .send(F5);
    choose(&mut tui, "Revise");
    tui.wait_for("1 comment").send("Nearly.\r").wait_for("Noted.").wait_for_no("» 대문자로");
    assert!(server.requests().pop().unwrap().mentions("Nearly.\n\na.txt:5\n> five\n대문자로"));
    tui.send(F3).wait_for("Attempt 1");
}

#[test]
fn the_timeline_shows_one_edit_and_rolls_back_to_it() {
    let (project, _server) = two_hunks();
    let mut tui = reviewing(&project, (120, 36));
    tui.send(F3).wait_for("1 M a.txt").send(DOWN.repeat(3)).send(ENTER);
    choose(&mut tui, "Show this edit");
    tui.wait_for("Snapshot 1 of task 1")
        .wait_for("+ five")
        .wait_for_no("thirty")
        .send(ESC)
        .send(ENTER);
    choose(&mut tui, "Roll back to here");
    tui.wait_for("undone");
    assert_eq!(project.read("a.txt"), numbered_lines(60).replace("line 5\n", "five\n"));
}

#[test]
fn a_conflict_shows_both_sides_and_merges() {
    let (project, _server) = two_hunks();
    project.write("a.txt", project.read("a.txt").replace("line 50\n", "mine\n"));
    let mut tui = reviewing(&project, (120, 50));
    tui.wait_for("+ five")
        .send(DELETE)
        .wait_for("Conflict in task 1")
        .wait_for("Nothing was changed");
    tui.wait_for("by this task")
        .wait_for("by someone else")
        .wait_for("+ mine")
        .send(TAB)
        .send(ENTER);
    choose(&mut tui, "Merge");
    tui.wait_for("None of this task's edits");
    assert_eq!(project.read("a.txt"), numbered_lines(60).replace("line 50\n", "mine\n"));
}

#[test]
fn a_task_with_no_edits_says_why_it_cannot_be_rolled_back() {
    let mut project = project();
    run_agent(&mut project, "Look", vec![Reply::say("All is well.")]);
    let mut tui = reviewing(&project, (80, 24));
    tui.wait_for("This task changed no file.").wait_for("0 files");
    expect_file!["screens/no-edits-80x24.txt"].assert_eq(&tui.text());
    tui.send(F5);
    choose(&mut tui, "Roll back");
    tui.wait_for_no("Cancel");
    assert_eq!(project.task(&["show", "1"])["status"], "awaiting_approval");
}

#[test]
fn a_task_that_made_only_a_folder_can_be_rolled_back() {
    let project = project();
    project.exec("mkdir assets");
    let mut tui = reviewing(&project, (80, 24));
    tui.wait_for("This task changed only folders").wait_for("A assets/").send(F5);
    choose(&mut tui, "Roll back");
    choose(tui.wait_for("in 1 folder?"), "Roll back");
    eventually(|| (!project.path("assets").exists()).then_some(()));
}

#[test]
fn a_completed_task_is_committed() {
    let (project, _server) = two_hunks();
    project.shell("git init -q; git config user.name Test; git config user.email test@example.com");
    let mut tui = reviewing(&project, (120, 36));
    choose(tui.send(F5), "Approve");
    choose(tui.wait_for("[Commit]").send(F5), "Commit");
    tui.wait_for("Commit message").send(ENTER).wait_for("Committed 1 file");
    assert_eq!(project.shell("git log --format=%s"), "Spell out\n");
}

#[test]
fn approving_after_a_rejected_hunk_offers_to_check_again() {
    let project = project();
    project.write("a.json", "[1]").write("b.json", "[1]");
    project.task(&["run", "--exec", "echo [2] >a.json; echo [2] >b.json"]);
    let mut tui = reviewing(&project, (120, 36));
    tui.wait_for("+ [2]").send(DELETE).wait_for("changed since its checks ran").send(F5);
    choose(&mut tui, "Approve");
    tui.wait_for("Approve anyway").send(ENTER).wait_for_no("changed since its checks ran");
    assert_eq!(project.task(&["wait", "1"])["status"], "awaiting_approval");
}

#[test]
fn unsent_comments_and_prompts_outlive_the_window() {
    let (project, server) = two_hunks();
    let mut tui = reviewing(&project, (120, 36));
    tui.wait_for("+ five").send(DOWN.repeat(6)).send(F2).send("대문자로\r");
    tui.send(ctrl('n')).send("Half a thought").wait_for("Half a thought");
    tui.signal("HUP").wait_for_exit();

    let mut tui = reviewing(&project, (120, 36));
    choose(tui.wait_for("» 대문자로").send(F5), "Revise");
    tui.wait_for("1 comment").send(ENTER).wait_for("Noted.");
    assert!(server.requests().pop().unwrap().mentions("a.txt:5\n> five\n대문자로"));
    assert_eq!(tui.send(ctrl('q')).wait_for_exit(), 0);

    let mut tui = reviewing(&project, (120, 36));
    assert!(!tui.wait_for("+ five").text().contains("» 대문자로"));
    tui.send(ctrl('n')).wait_for("Half a thought");
}

#[test]
fn a_failed_check_leads_to_its_output() {
    let project = project();
    project.task(&["run", "--exec", "echo [ >a.json"]);
    let mut tui = reviewing(&project, (120, 36));
    tui.wait_for("+ [").send(F2).wait_for("takes no comments");
    assert!(tui.text().contains("│ > echo [") && !tui.text().contains("│ · echo ["));
    choose(tui.send(F5).wait_for("the edits stay"), "Failures");
    tui.wait_for("Checks of task 1");
}
