use cocode_testkit::pty::keys::*;

use super::*;

fn shop() -> Project {
    let project = project();
    project
        .write(".gitignore", "build/\n")
        .write("build/cart.dart", "total\n")
        .write("logo.png", "\0total");
    project.write("lib/cart.dart", "\u{feff}int total = 0;\r\nf(total, total);\r\n");
    project.write("test/cart_test.dart", "// 합계\ng(total);\n");
    project
}

#[test]
fn a_name_typed_ahead_opens_the_best_file() {
    let project = shop();
    project.write("lib/\u{1112}\u{1161}\u{11ab}.dart", "decomposed");
    let mut pty = project.tui(&[]);
    pty.send([&ctrl('p'), "cart\rX"].concat()).wait_for("Xint total");
    pty.send([&ctrl('p'), "한\r"].concat()).wait_for("decomposed").wait_for("한.dart");
}

#[test]
fn a_search_covers_unsaved_text_and_leads_to_the_match() {
    let project = shop();
    let mut pty = project.tui(&["lib/cart.dart"]);
    pty.send(["total ", F4, "total"].concat()).wait_for(" 5 matches in 2 files");
    pty.send([DOWN, DOWN, ENTER].concat()).wait_for("합계").wait_for(" 2:3 ");
    pty.send([F4, F9, r"total\);$"].concat()).wait_for(" 2 matches in 2 files");
    pty.send("(").wait_for("unclosed group");
}

#[test]
fn a_replacement_changes_only_the_matches_and_can_be_undone() {
    let project = shop();
    let mut pty = project.tui(&[]);
    pty.send([F4, "total", TAB, "$sum"].concat()).wait_for(" 4 matches in 2 files");
    pty.send(F5).wait_for("Replace and save").send("2").wait_for("Replaced 4 matches in 2 files");
    assert_eq!(project.read("lib/cart.dart"), "\u{feff}int $sum = 0;\r\nf($sum, $sum);\r\n");
    assert_eq!(project.read("test/cart_test.dart"), "// 합계\ng($sum);\n");
    assert_eq!(project.read("build/cart.dart"), "total\n");
    pty.send(ctrl('z')).wait_for("total");
}

#[test]
fn the_find_bar_outlives_the_text_that_it_started_in() {
    let (project, mut pty) = editing("a.txt", "one two three four");
    pty.send([END, &ctrl('f')].concat()).wait_for("Find");
    project.write("a.txt", "한글");
    pty.wait_for("한글").send("글").wait_for("1 of 1");
}
