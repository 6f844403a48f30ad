//! `task diff` gives a patch that real git takes.

use crate::{numbered_lines, project};

#[test]
fn git_applies_the_diff_of_every_kind_of_change() {
    let project = project();
    project
        .write("text", numbered_lines(40))
        .write("no end", "a\nb")
        .write("crlf", "a\r\nb\rc\r\n")
        .write("image", b"\0\x01\x02");
    project
        .write("gone", "1\n")
        .write("run.sh", "x\n")
        .write("to_link", "1\n")
        .write("euc", b"\xc7\xd1\nold\n")
        .write("emptied", "1\n");
    project.shell("git init -q");
    project.exec(
        r#"sed -e 's/^line 3$/three/' -e '/^line 20$/d' text > t; echo end >> t; mv t text; printf 'a\nc' > 'no end'
        printf 'a\r\nb\rd\r\n' > crlf; head -c 999 /dev/urandom >> image; rm gone to_link; ln -s text to_link; chmod +x run.sh
        printf '\307\321\nnew\n' > euc; : > emptied; : > empty; mkdir 한글; echo 1 > '한글/a "b".dart'; printf '\0' > zero"#,
    );
    let (after, patch) =
        (project.tree(), project.cocode(&["task", "diff", "1"]).expect_code(0).stdout);
    project.task(&["rollback", "1"]);
    assert_eq!(project.cocode(&["task", "diff", "1"]).stdout, b"");
    project.write("../change.patch", patch).shell("git apply ../change.patch");
    assert_eq!(project.tree(), after);
}

#[test]
fn staged_changes_come_first_and_are_marked() {
    let project = project();
    project.write("a.dart", "1\n").write("test/a_test.dart", "1\n").shell("git init -q");
    project.exec("echo 2 > a.dart; echo 2 > test/a_test.dart");
    let patch = project.cocode(&["task", "diff", "1"]).text();
    assert!(patch.starts_with("Staged, not applied: test/a_test.dart\ndiff --git"), "{patch}");
    project.task(&["rollback", "1"]);
    project.write("../change.patch", patch).shell("git apply ../change.patch");
    assert_eq!(project.read("a.dart") + &project.read("test/a_test.dart"), "2\n2\n");
}
