//! A history that the first release wrote. Every later build must open it and roll it back.
//!
//! Never make the fixture again: a later format gets a fixture of its own.

use cocode_testkit::project::Project;
use serde_json::Value;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

fn workspace() -> Project {
    let project = crate::project();
    project.shell(&format!(
        "cp -R '{FIXTURE}/after/.' .; ln -s cart.txt lib/link
         mkdir .cocode; cp -R '{FIXTURE}/history' .cocode"
    ));
    project
}

/// Later builds may add fields.
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(key, then)| assert_holds(&now[key], then, &format!("{at}.{key}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, at));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

#[test]
fn its_tasks_read_as_they_did() {
    let then = std::fs::read(format!("{FIXTURE}/tasks.json")).unwrap();
    assert_holds(&workspace().task(&["list"]), &serde_json::from_slice(&then).unwrap(), "tasks");
}

#[test]
fn its_tasks_roll_back_to_the_first_bytes_and_come_back() {
    let project = workspace();
    let (after, tasks) = (project.tree(), project.task(&["list"]));
    let in_effect = tasks.as_array().unwrap().iter().filter(|task| task["status"] != "rolled_back");
    let mut ids: Vec<_> = in_effect.map(|task| task["id"].to_string()).collect();
    ids.sort();
    for id in ids.iter().rev() {
        assert_ne!(project.task(&["diff", id])["patch"], "");
        project.task(&["rollback", id]);
    }
    project.shell(&format!("diff -r -x .cocode . '{FIXTURE}/before'; test -x run"));
    ids.iter().for_each(|id| _ = project.task(&["redo", id]));
    assert_eq!(
        project.tree().into_keys().collect::<Vec<_>>(),
        after.into_keys().collect::<Vec<_>>()
    );
    project.shell(&format!("diff -r -x .cocode -x link . '{FIXTURE}/after'"));
}
