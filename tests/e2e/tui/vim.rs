//! The `vim` keymap. Its editing is compared with Neovim's in `cocode-text`.

use cocode_testkit::project::Project;
use cocode_testkit::pty::keys::{ESC, ctrl, paste};
use cocode_testkit::pty::{Pty, find};

use super::place;
use crate::project;

const BLOCK_CURSOR: &str = "\x1b[2 q";
const BAR_CURSOR: &str = "\x1b[6 q";

fn in_vim(content: &str) -> (Project, Pty) {
    let project = project();
    project.configure("[editor]\nkeymap = 'vim'").write("a.txt", content);
    let mut pty = project.tui(&["a.txt"]);
    pty.wait_for(" NORMAL ").wait_for(" 1:1 ");
    (project, pty)
}

fn has_cursor(pty: &Pty, shape: &str) -> bool {
    let output = String::from_utf8_lossy(pty.received());
    output.contains(shape)
        && output.rfind(shape) == output.rfind(BLOCK_CURSOR).max(output.rfind(BAR_CURSOR))
}

#[test]
fn the_mode_shows_in_the_status_line_and_the_cursor() {
    let (project, mut pty) = in_vim("one two\nthree\n");
    assert!(has_cursor(&pty, BLOCK_CURSOR));
    pty.send("2d").wait_for(" NORMAL 2d ");
    pty.send(format!("{ESC}wcw한글")).wait_for("one 한글").wait_for(" INSERT ");
    assert!(has_cursor(&pty, BAR_CURSOR));
    // Esc and `j` in one read look like Alt+J. Then the input method is still on: `dd`, `u`.
    pty.send("\x1bjㅇㅇ").wait_for_no("three").send("ㅕ").wait_for("three");
    assert!(has_cursor(&pty, BLOCK_CURSOR));
    pty.send(ctrl('r')).wait_for_no("three").send(format!("0{}", paste("dd ")));

    let (row, column) = place(pty.send(":ㅈ"), ":ㅈ");
    assert_eq!(pty.screen().cursor_position(), (row, column + 3));
    assert_eq!(pty.send("ㅂ\r").wait_for_exit(), 0);
    assert_eq!(project.read("a.txt"), "dd one 한글\n");
}

#[test]
fn a_block_and_the_matches_of_a_search_are_marked() {
    let (_project, mut pty) = in_vim("abcd\nefgh\nijkl\n");
    let (row, column) = place(&mut pty, "ijkl");
    let colour = move |screen: &cocode_testkit::pty::Screen, up: u16, right: u16| {
        screen.cell(row - up, column + right).unwrap().bgcolor()
    };
    let plain = colour(pty.screen(), 0, 0);
    pty.send(format!("l{}jjl", ctrl('v'))).wait_for(" 3:3 ").wait_for(" V-BLOCK ");
    let is_marked = [0, 1, 2, 3].map(|right| colour(pty.screen(), 1, right) != plain);
    assert_eq!(is_marked, [false, true, true, false]);
    pty.send("dgg/l").wait_for("/l").wait_until("a match", |screen| colour(screen, 0, 1) != plain);
    pty.send("\rgg:noh\r")
        .wait_for(" 1:2 ")
        .wait_until("no match", |screen| colour(screen, 0, 1) == plain);
}

#[test]
fn files_splits_and_macros_across_them() {
    let (project, mut pty) = in_vim("one\n");
    project.write("b.txt", "two\n");
    pty.send(":vs b.txt\r").wait_until("both", |screen| {
        find(screen, "one").zip(find(screen, "two")).is_some_and(|(left, right)| left.1 < right.1)
    });
    pty.send(format!("qqA!{ESC}:w\r{}wq@q", ctrl('w'))).wait_for("one!");
    pty.send("x:q\r").wait_for("b.txt has unsaved changes").send(ESC);
    pty.send(":nope\r").wait_for("`:nope` is not a command");
    assert_eq!(pty.send(":q!\r:q\r").wait_for_exit(), 0);
    assert_eq!((project.read("a.txt"), project.read("b.txt")), ("one!\n".into(), "two!\n".into()));
}

#[test]
fn the_clipboard_and_other_actions_work_on_the_selection() {
    let (project, mut pty) = in_vim("a\nb\nc\n");
    pty.send("\"+yyG\"+pggVj").command("Toggle comment").wait_for("# b");
    assert_eq!(pty.send(format!("{ESC}ZZ")).wait_for_exit(), 0);
    assert_eq!(project.read("a.txt"), "# a\n# b\nc\na\n");
}
