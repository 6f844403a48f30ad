use cocode_testkit::project::eventually;
use cocode_testkit::pty::keys::*;

use super::*;

#[test]
fn a_clean_file_follows_the_disk_as_one_undoable_change() {
    let (project, mut pty) = editing("lib/a.txt", "before\n");
    project.shell("echo after > lib/new; mv lib/new lib/a.txt");
    pty.wait_for("after").send(ctrl('z')).wait_for("before");
}

#[test]
fn a_clash_is_asked_about_and_can_be_merged() {
    let (project, mut pty) = editing("a.txt", "1\n2\n3\n4\n");
    pty.send("mine ").wait_for("mine 1");
    project.write("a.txt", "1\n2\n3\ntheirs\n");
    pty.wait_for("Changed on disk").send(ctrl('s')).wait_for("Merge both");
    assert_eq!(project.read("a.txt"), "1\n2\n3\ntheirs\n");
    pty.send("1").wait_for("Saved");
    assert_eq!(project.read("a.txt"), "mine 1\n2\n3\ntheirs\n");
}

#[test]
fn quitting_asks_about_unsaved_text() {
    let (project, mut pty) = editing("a.txt", "\u{feff}a\r\n");
    pty.send(["b\r", &ctrl('q')].concat()).wait_for("has unsaved changes");
    assert_eq!(pty.send(ENTER).wait_for_exit(), 0);
    assert_eq!(project.read("a.txt"), "\u{feff}b\r\na\r\n");
}

#[test]
fn another_encoding_is_named_and_then_kept() {
    let project = project();
    project.write("a.txt", b"\xc7\xd1\r\n").write("a.png", b"\x89PNG\0");
    let before = project.tree();
    project
        .tui(&["a.png"])
        .wait_for("it is a binary file")
        .send(["x", &ctrl('s'), &ctrl('q')].concat())
        .wait_for_exit();
    assert_eq!(project.tree(), before);

    let mut pty = project.tui(&["a.txt"]);
    pty.wait_for("it is not UTF-8 text").command("Reopen with an encoding").send("euc-kr\r");
    save(pty.send([END, "글"].concat()));
    assert_eq!(std::fs::read(project.path("a.txt")).unwrap(), b"\xc7\xd1\xb1\xdb\r\n");
    quit(pty);
    project.tui(&[]).wait_for("한글");
}

#[test]
fn the_tree_is_live_and_creates_moves_and_deletes() {
    let project = project();
    let mut pty = project.tui(&[]);
    project.write("taken.txt", "kept");
    pty.wait_for("taken.txt").send("+lib/a.txt\rtext");
    save(&mut pty);
    let rename = |name: &str| [F2, &ctrl('u'), name, ENTER].concat();
    pty.send(ctrl('e') + &rename("taken.txt")).wait_for("it exists already");
    pty.send(rename("src/b.txt")).wait_for_no("a.txt").wait_for("b.txt");
    assert_eq!([project.read("src/b.txt"), project.read("taken.txt")], ["text", "kept"]);
    pty.send(DELETE).wait_for("Delete src/b.txt?").send("1").wait_for_no("b.txt");
    eventually(|| (!project.path("src/b.txt").exists()).then_some(()));
}

#[test]
fn git_marks_follow_the_text_and_the_index() {
    let project = project();
    project.write("a.txt", "one\ntwo\nthree\n");
    commit(&project);
    project.write("new.txt", "");
    let marked = |name: &'static str, mark: &'static str| {
        move |screen: &cocode_testkit::pty::Screen| {
            screen.rows(0, 25).any(|row| row.contains(name) && row.trim_end().ends_with(mark))
        }
    };
    let mut pty = project.tui(&["a.txt"]);
    pty.wait_for("trunk").wait_until("untracked", marked("new.txt", " U"));
    pty.send(["x", CTRL_END, "four\r"].concat()).wait_for("▍xone").wait_for("▎four");
    pty.send(CTRL_HOME).command("Git: revert").wait_for_no("xone");
    save(&mut pty);
    pty.wait_until("modified", marked("a.txt", " M"));
    project.shell("git add a.txt");
    pty.wait_for_no("▎four");
}

#[test]
fn looking_at_a_repository_runs_and_changes_nothing_in_it() {
    let project = project();
    project.write("a.txt", "one\n").write(".gitattributes", "*.txt filter=own\n");
    commit(&project);
    project.shell("git config filter.own.clean 'touch ran; cat'; git config filter.own.required true; git config core.fsmonitor 'touch ran'");
    project.write("a.txt", "two\n");
    let before = project.tree();
    let mut pty = project.tui(&["a.txt"]);
    pty.wait_for("trunk").wait_for("▍two");
    assert_eq!(project.tree(), before);
}

#[test]
fn a_long_file_shrinks_on_disk_behind_a_zoomed_pane() {
    let (project, mut pty) = editing("a.dart", ("한".repeat(2000) + "\n").repeat(9));
    pty.wait_for("한한").send(ctrl('e')).command("Zoom").wait_for_no("한한");
    project.write("a.dart", "short").write("sentinel", "");
    pty.wait_for("sentinel").command("Revert the file").send(ctrl('e')).wait_for("short");
}

#[test]
fn a_tab_follows_a_file_that_is_moved_and_keeps_its_unsaved_text() {
    let (project, mut pty) = editing("lib/a.txt", "one\n");
    pty.send("mine ").wait_for("mine one");
    project.shell("cp lib/a.txt copy.txt; mkdir -p far/away; mv lib/a.txt far/away/b.txt");
    pty.wait_for("lib/a.txt is now far/away/b.txt").wait_for_no("Deleted on disk").send(END);
    project.shell("mv far near");
    save(pty.wait_for("is now near/away/b.txt"));
    assert_eq!(
        [project.read("near/away/b.txt"), project.read("copy.txt")],
        ["mine one\n", "one\n"]
    );
    assert!(!project.path("lib/a.txt").exists() && !project.path("far").exists());
}

#[test]
fn a_tab_follows_a_tasks_renames_and_their_rollback() {
    let (project, mut pty) = editing("a.txt", "one\n");
    let line = "mv a.txt b.txt; echo two >>b.txt; mv b.txt c.txt";
    project.task(&["run", "--checks", "none", "--exec", line]);
    pty.wait_for(" c.txt ×").wait_for("2  two").wait_for_no("Deleted on disk");
    project.task(&["rollback", "1"]);
    pty.wait_for(" a.txt ×").wait_for_no("2  two").wait_for_no("Deleted on disk");
}

#[test]
fn a_tab_stays_with_a_file_that_a_task_moves_aside_and_writes_anew() {
    let (project, mut pty) = editing("a.txt", "one\n");
    let line = "mv a.txt a.bak; sleep 0.3; echo two >a.txt";
    project.task(&["run", "--checks", "none", "--exec", line]);
    pty.wait_for("1  two").wait_for(" a.txt ×");
}

#[test]
fn a_deleted_file_keeps_its_tab_and_can_be_saved_again() {
    let (project, mut pty) = editing("a.txt", "one\n");
    project.shell("cp a.txt copy.txt; rm a.txt");
    save(pty.wait_for("Deleted on disk").send("mine "));
    assert_eq!([project.read("a.txt"), project.read("copy.txt")], ["mine one\n", "one\n"]);
}

#[test]
fn the_tree_shows_the_file_of_the_command_line() {
    let project = project();
    project.write("lib/src/a.txt", "").write("lib/src/b.txt", "").write("test/c.txt", "");
    let mut pty = project.tui(&["lib/src/b.txt"]);
    pty.wait_for("▾ src").wait_for("▸ test").send([&ctrl('e'), DELETE].concat());
    pty.wait_for("Delete lib/src/b.txt?");
}
