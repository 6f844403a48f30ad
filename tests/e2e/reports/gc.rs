use cocode_testkit::model::Reply;
use cocode_testkit::project::Project;
use serde_json::json;

use super::{assert_has, column, date, days_ago, journal, json, text, with_agent};

/// Task 1 is completed, 2 awaits approval and 3 is completed. 2 starts from what 1 left.
fn three_tasks() -> Project {
    let project = crate::project();
    project.write("a", "zero\n");
    for line in ["echo one > a", "echo two > a", "echo three > b"] {
        project.exec(line);
    }
    project.task(&["approve", "1"]);
    project.task(&["approve", "3"]);
    project
}

fn blobs(project: &Project) -> usize {
    project.path(".cocode/history/blobs").read_dir().unwrap().count()
}

#[test]
fn gc_prunes_old_finished_tasks_and_says_what_is_lost() {
    let project = three_tasks();
    date(&project, 1, days_ago(31));
    date(&project, 2, days_ago(31));
    let files = project.tree();
    assert_eq!(
        column(&json(&project, &["gc", "--all", "--dry-run"])["pruned"], "id"),
        json!([1, 3])
    );
    assert_eq!(blobs(&project), 4);

    let said = text(&project, &["gc"]);
    assert_has(
        &said,
        "This can no longer be undone:\n   1  echo one > a: its edits of 1 file\nKept 1",
    );
    assert_eq!(blobs(&project), 3);
    assert_has(&project.try_task(&["rollback", "1"]).expect_code(1).stderr, "`cocode gc`");

    json(&project, &["gc", "--all"]);
    assert_eq!((blobs(&project), project.tree()), (2, files));
    project.cocode(&["engine", "stop"]);
    json(&project, &["gc", "--all"]);
    assert_eq!(project.exec("true")["id"], 4);
    project.task(&["rollback", "2"]);
    assert_eq!(project.read("a"), "one\n");
}

#[test]
fn a_crash_at_any_point_of_gc_leaves_each_task_whole_or_gone() {
    let mut project = three_tasks();
    project.cocode(&["engine", "stop"]);
    project.shell("cp -a .cocode/history ../history");
    for point in 1.. {
        project.shell("rm -r .cocode/history; cp -a ../history .cocode/history");
        project.env.insert("COCODE_CRASH_AT".into(), point.to_string().into());
        let has_crashed = project.cocode(&["gc", "--all"]).code != 0;
        project.env.remove("COCODE_CRASH_AT");
        project.cocode(&["engine", "stop"]);
        let ids = column(&project.task(&["list"]), "id");
        assert!(ids.as_array().unwrap().contains(&json!(2)));
        for id in ids.as_array().unwrap() {
            project.task(&["diff", &id.to_string()]);
        }
        json(&project, &["gc", "--all"]);
        assert_eq!(blobs(&project), 2);
        project.cocode(&["engine", "stop"]);
        if !has_crashed {
            assert_eq!(point, 5, "two journals and two blobs go");
            break;
        }
    }
}

#[test]
fn gc_spares_a_damaged_journals_content_and_waits_for_running_tasks() {
    let project = three_tasks();
    project.cocode(&["engine", "stop"]);
    let sound = project.read(&journal(3));
    project.write(&journal(3), format!("damage\n{sound}"));
    json(&project, &["gc", "--all"]);
    project.cocode(&["engine", "stop"]);
    project.write(&journal(3), sound);
    assert_has(&text(&project, &["task", "diff", "3"]), "+three");

    project.task(&["run", "--exec", "sleep 600", "--detach"]);
    assert_has(&project.cocode(&["gc", "--all"]).expect_code(1).stderr, "task 4 is at work");
}

#[test]
fn gc_keeps_the_progress_of_an_open_plan() {
    let (project, model) = with_agent();
    project.write("PLAN.md", "## Tasks\n- Say one\n- Say two\n");
    model.script("Say", [Reply::say("One."), Reply::say("Two.")]);
    json(&project, &["plan", "PLAN.md", "--start"]);
    project.task(&["approve", "2"]);
    assert_eq!(json(&project, &["gc", "--all"])["pruned"], json!([]));
    project.task(&["approve", "1"]);
    assert_eq!(column(&json(&project, &["gc", "--all"])["pruned"], "id"), json!([1, 2]));
}
