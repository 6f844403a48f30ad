use cocode_testkit::project::eventually;
use cocode_testkit::pty::keys::*;

use super::*;

/// A zoomed terminal pane whose shell is ready.
fn shell(project: &Project) -> Pty {
    let mut pty = project.tui(&[]);
    pty.send(ctrl('t')).command("Zoom").send("echo rea''dy\r").wait_for("ready");
    pty
}

#[test]
fn tabs_hold_separate_shells() {
    let project = project();
    let mut pty = shell(&project);
    pty.command("Terminal: open a new tab").wait_for("Terminal 2/2").wait_for_no("ready");
    pty.send("exit\r").wait_for("ready").wait_for_no("Terminal 2/2");
}

#[test]
fn the_scrollback_is_searched_copied_and_followed() {
    let project = project();
    project.write("app/lib/a.dart", crate::numbered_lines(20));
    let mut pty = shell(&project);
    pty.send("echo at lib/a.dart:$((6+6)):3; seq 1000 1200\r").wait_for("1199");
    pty.command("Terminal: search").send("dart:12").wait_for("lines up");
    pty.send(ESC).command("Terminal: copy the selection").wait_for("Copied");
    assert!(String::from_utf8_lossy(pty.received()).contains("\x1b]52;c;ZGFydDoxMg=="));
    let link = place(&mut pty, "lib/a.dart:12:3");
    pty.send(click(link)).wait_for("line 12").wait_for(" 12:3 ");
}

#[test]
fn the_window_shrinks_to_nothing_and_back_while_output_streams() {
    let (_project, mut pty) = editing("a.txt", "한글 text\n");
    pty.send(ctrl('t') + "while :; do echo 한글 str''eam; done\r").wait_for("한글 stream");
    for (columns, rows) in [(1, 1), (2, 3), (9, 2), (30, 5)] {
        let frames =
            |pty: &Pty| pty.received().windows(8).filter(|bytes| bytes == b"\x1b[?2026l").count();
        let before = frames(&pty);
        pty.resize(columns, rows).send([F1, "한", ESC].concat());
        eventually(|| (frames(pty.catch_up()) > before).then_some(()));
    }
    pty.resize(100, 30).send(ctrl('c')).wait_for("한글 text");
    pty.send("clear; echo do''ne\r").wait_for("done").wait_for_no("stream");
}

#[test]
fn vim_and_less_work_inside() {
    let project = project();
    project.write("long.txt", crate::numbered_lines(300));
    let mut pty = shell(&project);
    pty.send("vim --clean new.txt\r").wait_for("[New]");
    pty.send(["i", &paste("  한\n글"), LEFT, "!", ESC, ":wq\r"].concat()).wait_for("ready");
    assert_eq!(project.read("new.txt"), "  한\n!글\n");
    pty.send("less long.txt\r").wait_for("line 30").send(PAGE_DOWN).wait_for("line 60");
    pty.send("q").wait_for("ready");
}

#[test]
fn htop_and_fish_work_inside() {
    let project = project();
    let mut pty = shell(&project);
    let quit_label = place(pty.send("htop -p $$\r"), "F10Quit");
    pty.send(click(quit_label)).wait_for("ready");
    // With this folder there, fish does not start indexing manual pages in the background.
    project
        .write("../home/.local/share/fish/generated_completions/none", "")
        .write("unusual-name", "");
    pty.send("fish\r")
        .wait_for("Welcome to fish")
        .send("ls ./unus\t")
        .wait_for("ls ./unusual-name");
}
