use cocode_testkit::project::eventually;
use cocode_testkit::pty::MouseProtocolMode;
use cocode_testkit::pty::keys::*;

use super::*;

fn drafts(project: &Project) -> String {
    project.shell("cat \"$COCODE_HOME\"/workspaces/*/drafts/*.draft 2>/dev/null || true")
}

#[track_caller]
fn assert_terminal_is_restored(pty: &Pty) {
    let screen = pty.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
    let output = String::from_utf8_lossy(pty.received());
    for (on, off) in [("[>5u", "[<u"), ("[?1004h", "[?1004l"), ("[?7l", "[?7h"), ("[6 q", "[0 q")] {
        assert!(output.rfind(on) < output.rfind(off), "{on}");
    }
    assert!(pty.is_line_by_line());
}

/// A debug build panics on `USR2`.
#[test]
fn a_signal_or_a_panic_restores_the_terminal_and_keeps_unsaved_text() {
    for signal in ["TERM", "HUP", "USR2"] {
        let (project, mut pty) = editing("a.txt", "saved\n");
        assert_ne!(pty.send("un").wait_for("unsaved").signal(signal).wait_for_exit(), 0);
        assert_terminal_is_restored(&pty);
        assert_eq!(pty.text().contains("cocode crashed"), signal == "USR2");
        assert_eq!(project.read("a.txt"), "saved\n");

        let mut pty = project.tui(&[]);
        save(pty.wait_for("Recovered the unsaved text of a.txt"));
        assert_eq!(project.read("a.txt"), "unsaved\n");
        quit(pty);
        assert_eq!(drafts(&project), "");
    }
}

#[test]
fn suspending_restores_the_terminal_and_resuming_redraws() {
    let (_project, mut pty) = editing("a.txt", "text\n");
    pty.signal("TSTP").wait_until("the shell's screen", |screen| !screen.alternate_screen());
    eventually(|| pty.is_stopped().then_some(()));
    assert_terminal_is_restored(&pty);
    pty.signal("CONT").wait_for("text").send("my ").wait_for("my text");
}

#[test]
fn text_survives_a_kill_and_never_silently_replaces_newer_work() {
    let (project, mut pty) = editing("a.txt", "saved\n");
    for word in ["first ", "second "] {
        pty.send(paste(word));
        eventually(|| drafts(&project).contains(word).then_some(()));
    }
    // A second window leaves the draft of a running one alone.
    let mut other = project.tui(&["a.txt"]);
    other.send("x").wait_for("xsaved").send([&ctrl('q'), "2"].concat()).wait_for_exit();
    pty.signal("KILL").wait_for_exit();
    project.write("a.txt", "newer work\n");

    let mut pty = project.tui(&["a.txt"]);
    pty.wait_for("first second saved").send(ctrl('s')).wait_for("Overwrite it");
    assert!(!pty.text().contains("Merge"));
    assert_eq!(project.read("a.txt"), "newer work\n");
    pty.send([ESC, &ctrl('q'), "2"].concat()).wait_for_exit();
    assert_eq!(drafts(&project), "");
}

#[test]
fn files_carets_and_layout_come_back() {
    let project = project();
    project
        .write("lib/a.txt", crate::numbered_lines(300))
        .write("b.txt", "bee")
        .write("gone.txt", "");
    let mut pty = project.tui(&["gone.txt", "lib/a.txt:200"]);
    pty.command("Tree: show the current").command("Split the editor side");
    pty.send([&ctrl('p'), "b.txt\r", END, &ctrl('t')].concat()).wait_for("Terminal");
    assert_eq!(pty.command("Quit").wait_for_exit(), 0);
    project.shell("rm gone.txt");
    quit(project.tui(&[".git/COMMIT_EDITMSG"]));

    let mut pty = project.tui(&[]);
    pty.wait_for("line 200")
        .wait_for("bee")
        .wait_for(" 1:4 ")
        .wait_for("Terminal")
        .wait_for("▾ lib");
    assert!(!pty.text().contains("gone.txt"));
}
