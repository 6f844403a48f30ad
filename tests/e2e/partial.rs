//! Taking part of a task: rejecting a hunk or a file.

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::{Project, paths};

use crate::{numbered_lines, project};

fn with(changes: &[(usize, &str)]) -> String {
    let change = |text: String, (line, to): &(usize, &str)| {
        text.replace(&format!("line {line}\n"), &format!("{to}\n"))
    };
    changes.iter().fold(numbered_lines(60), change)
}

/// A task that changes lines 5 and 30 of `path`.
fn two_hunks(path: &str) -> Project {
    let mut project = project();
    project.write(path, with(&[]));
    let write = Reply::write(path, &with(&[(5, "five"), (30, "thirty")]));
    let server = ModelServer::start([Reply::read(path), write, Reply::say("Done.")]);
    project.add_agent(&server, Api::Anthropic).task(&["run", "Spell out", "--checks", "none"]);
    project
}

fn diff(project: &Project) -> String {
    project.cocode(&["task", "diff", "1"]).expect_code(0).text()
}

#[test]
fn a_rejected_hunk_leaves_the_diff_and_the_rest_still_rolls_back() {
    let project = two_hunks("a.txt");
    let beyond = project.try_task(&["rollback", "1", "--file", "a.txt", "--hunk", "3"]);
    assert!(beyond.expect_code(1).stderr.contains("it has 2"));

    project.task(&["rollback", "1", "--file", "a.txt", "--hunk", "1"]);
    assert_eq!(project.read("a.txt"), with(&[(30, "thirty")]));
    assert!(diff(&project).contains("+thirty") && !diff(&project).contains("five"));

    project.task(&["rollback", "1"]);
    assert_eq!(project.read("a.txt"), with(&[]));
    project.task(&["redo", "1"]);
    assert_eq!(project.task(&["redo", "1"])["status"], "awaiting_approval");
    assert_eq!(project.read("a.txt"), with(&[(5, "five"), (30, "thirty")]));
    project.task(&["rollback", "1"]);
    assert_eq!(project.read("a.txt"), with(&[]));
}

#[test]
fn a_hunk_is_not_taken_by_number_from_a_comparison_that_ran_out_of_time() {
    let (project, mut random) = (project(), fastrand::Rng::with_seed(1));
    let mut noise = || String::from_iter((0..400_000).map(|_| format!("{}\n", random.u8(..20))));
    let after = noise();
    project.write("a.txt", noise()).write("b.txt", &after).exec("cp b.txt a.txt");
    let refused = project.try_task(&["rollback", "1", "--file", "a.txt", "--hunk", "1"]);
    assert!(refused.expect_code(1).stderr.contains("roll back the whole file"));
    assert!(project.read("a.txt") == after);
}

#[test]
fn a_hunk_in_a_file_that_the_person_changed_needs_a_merge() {
    let project = two_hunks("a.txt");
    project.write("a.txt", with(&[(5, "five"), (30, "thirty"), (50, "mine")]));
    project.try_task(&["rollback", "1", "--file", "a.txt", "--hunk", "2"]).expect_code(3);
    project.task(&["rollback", "1", "--file", "a.txt", "--hunk", "2", "--merge"]);
    assert_eq!(project.read("a.txt"), with(&[(5, "five"), (50, "mine")]));
    assert!(!diff(&project).contains("mine") && !diff(&project).contains("thirty"));
    project.task(&["rollback", "1", "--merge"]);
    assert_eq!(project.read("a.txt"), with(&[(50, "mine")]));
}

#[test]
fn approval_applies_only_what_is_left_of_a_staged_change() {
    let path = "test/a_test.dart";
    let project = two_hunks(path);
    assert!(paths(&project.task(&["rollback", "1", "--file", path]), "staged").is_empty());
    assert_eq!(paths(&project.task(&["redo", "1"]), "staged"), [path]);
    project.task(&["rollback", "1", "--file", path, "--hunk", "2"]);
    assert_eq!(project.read(path), with(&[]));

    project.task(&["approve", "1"]);
    assert_eq!(project.read(path), with(&[(5, "five")]));
    project.try_task(&["redo", "1"]).expect_code(1);
}
