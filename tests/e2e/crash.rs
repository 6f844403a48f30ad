//! The engine dies at every step of an edit, an approval and a rollback.

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::{Project, eventually, paths};
use serde_json::json;

use crate::project;

/// Runs a task command on a new engine that dies at its nth crash point. `false` if it got past.
fn crashes(project: &mut Project, point: u32, arguments: &[&str]) -> bool {
    project.cocode(&["engine", "stop"]);
    let mut engine = project.start_engine(&format!("export COCODE_CRASH_AT={point}"));
    project.try_task(arguments);
    project.cocode(&["engine", "stop"]);
    !engine.wait().unwrap().success()
}

/// A repository with a submodule's `.git` file, and folders to move.
fn repository() -> Project {
    let project = project();
    project.write("lib/a/one.dart", "1").write("lib/a/two.dart", "2").write("lib/b.dart", "3");
    project.write("test/a_test.dart", "4").write("test/b_test.dart", "5");
    project
        .write("vendor/sub/.git", "gitdir: ../../.git/modules/sub\n")
        .write(".git/modules/sub/HEAD", "x");
    project
}

fn assert_no_leftovers(project: &Project) {
    assert_eq!(project.path(".cocode/tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn an_edit_is_all_or_nothing() {
    let edits = [
        Reply::write("lib/b.dart", "new"),
        Reply::call("move_file", json!({"from": "lib/a", "to": "lib/c/d"})),
    ];
    for edit in edits {
        let mut outcomes = Vec::new();
        for point in 1.. {
            let (mut project, server) =
                (repository(), ModelServer::start([edit.clone(), Reply::say("Done.")]));
            let before = project.add_agent(&server, Api::OpenAi).tree();
            if !crashes(&mut project, point, &["run", "edit", "--checks", "none"]) {
                break;
            }
            let task = project.task(&["show", "1"]);
            assert!(task["reason"].as_str().unwrap().starts_with("interrupted"), "{task}");
            let recorded = !paths(&task, "snapshots").is_empty();
            assert_eq!(recorded, project.tree() != before, "at point {point}");
            outcomes.push(recorded);
            project.task(&["rollback", "1"]);
            assert_eq!(project.tree(), before, "at point {point}");
            assert_no_leftovers(&project);
        }
        assert!(
            outcomes.len() >= 6 && outcomes.contains(&true) && outcomes.contains(&false),
            "{outcomes:?}"
        );
    }
}

#[test]
fn a_rollback_of_many_files_is_all_or_nothing_even_if_recovery_crashes_too() {
    let mut project = repository();
    let before = project.tree();
    project.exec("rm -r lib/a; echo x >> lib/b.dart; mkdir lib/new; echo y > lib/new/c.dart; echo z > lib/d.dart");
    let (after, mut outcomes) = (project.tree(), Vec::new());
    for point in 1.. {
        if !crashes(&mut project, point, &["rollback", "1"]) {
            break;
        }
        let mut recovery = project.command(project.binary());
        recovery.args(["task", "list"]).env("COCODE_CRASH_AT", "2").output().unwrap();
        project.cocode(&["engine", "stop"]);

        let rolled_back = project.task(&["show", "1"])["status"] == "rolled_back";
        assert_eq!(project.tree(), *if rolled_back { &before } else { &after }, "at point {point}");
        assert_no_leftovers(&project);
        outcomes.push(rolled_back);
        if rolled_back {
            project.task(&["redo", "1"]);
        }
    }
    assert!(
        outcomes.len() >= 10 && outcomes.contains(&true) && outcomes.contains(&false),
        "{outcomes:?}"
    );
    assert_eq!(project.tree(), before);
}

#[test]
fn an_approval_is_all_or_nothing() {
    for point in 1.. {
        let edits = ["test/a_test.dart", "test/b_test.dart"].map(|path| Reply::write(path, "new"));
        let (mut project, server) =
            (repository(), ModelServer::start(edits.into_iter().chain([Reply::say("Done.")])));
        project.add_agent(&server, Api::OpenAi).task(&["run", "edit", "--checks", "none"]);
        if !crashes(&mut project, point, &["approve", "1"]) {
            return assert!(point > 7);
        }
        let waiting = project.task(&["show", "1"])["pending_approval_kind"] == "test_change";
        let tests = project.read("test/a_test.dart") + &project.read("test/b_test.dart");
        assert_eq!(tests, if waiting { "45" } else { "newnew" }, "at point {point}");
    }
}

#[test]
fn recovery_leaves_alone_what_the_person_wrote_after_the_crash() {
    let mut project = repository();
    project.exec("echo x > lib/a/one.dart; echo y > lib/b.dart");
    // The fifth point lies between the two files.
    assert!(crashes(&mut project, 5, &["rollback", "1"]));
    assert_eq!(project.read("lib/a/one.dart") + &project.read("lib/b.dart"), "1y\n");
    project.write("lib/b.dart", "mine");
    assert_eq!(project.task(&["show", "1"])["status"], "awaiting_approval");
    assert_eq!(project.read("lib/a/one.dart") + &project.read("lib/b.dart"), "x\nmine");
}

#[test]
fn what_a_command_wrote_under_a_lease_is_recovered() {
    let project = repository();
    let before = project.configure("[sandbox]\nlevel = 'open'").tree();
    project.task(&[
        "run",
        "--detach",
        "--exec",
        "echo x > lib/b.dart; rm lib/a/one.dart; echo > ready; sleep 600",
    ]);
    eventually(|| project.path("ready").exists().then_some(()));
    project.kill_engine();
    let task = project.task(&["show", "1"]);
    assert_eq!((&task["status"], paths(&task, "snapshots").len()), (&json!("failed"), 3));
    project.task(&["rollback", "1"]);
    assert_eq!(project.tree(), before);
}
