//! Steps in which the user acts on a task, or looks at it.

use cocode_core::entry::Hash;
use cocode_testkit::project::paths;
use cucumber::{given, then, when};
use serde_json::Value;

use crate::world::{World, quoted};

#[when(regex = r"^the user (approve|reject|stop|skip)s task (\w+)$")]
fn decides(world: &mut World, command: String, name: String) {
    world.order(&command, &name, &[]);
}

#[when(expr = "the user rolls task {word} back to its start")]
fn rolls_back(world: &mut World, name: String) {
    world.order("rollback", &name, &[]);
}

#[when(expr = "the user rolls task {word} back to snapshot {word}")]
fn rolls_back_to(world: &mut World, name: String, number: String) {
    world.order("rollback", &name, &["--to", &number]);
}

#[when("cocode is closed and opened again")]
fn restarts(world: &mut World) {
    world.tree_before = world.project.tree();
    world.project.cocode(&["engine", "stop"]).expect_code(0);
}

#[given(expr = "task {word} has reached {word}")]
fn has_reached(world: &mut World, name: String, status: String) {
    world.project.task_when(&world.id(&name), |task| task["status"] == status);
}

#[then(regex = r"^task (\w+) is (queued|running|completed|failed|stopped|rejected|rolled_back)$")]
fn has_status(world: &mut World, name: String, status: String) {
    has_field(world, "status".into(), name.clone(), status);
    has_field(world, "pending_approval_kind".into(), name, "none".into());
}

#[then(regex = r"^task (\w+) awaits approval of (?:its|a) (completion|test change)$")]
fn awaits(world: &mut World, name: String, kind: String) {
    has_field(world, "status".into(), name.clone(), "awaiting_approval".into());
    has_field(world, "pending_approval_kind".into(), name, kind.replace(' ', "_"));
}

#[then(regex = r#"^the ([a-z_]+) of (\w+) is "?(\w+)"?$"#)]
fn has_field(world: &mut World, field: String, name: String, expected: String) {
    let task = world.task(&name);
    assert_eq!(task[field].to_string().trim_matches('"'), expected, "{task:#}");
}

#[then(expr = "the user is told of {word} that {string}")]
fn is_told(world: &mut World, name: String, text: String) {
    let shown = world.project.cocode(&["task", "show", &world.id(&name)]).text();
    assert!(shown.contains(&text), "{shown}");
}

#[then(regex = r"^the diff of (\w+) adds (.+) to (.+)$")]
fn diff_adds(world: &mut World, name: String, lines: String, files: String) {
    let diff = world.project.task(&["diff", &world.id(&name)]);
    assert_eq!(paths(&diff, "files"), quoted(&files));
    let patch = diff["patch"].as_str().unwrap();
    assert!(quoted(&lines).iter().all(|line| patch.contains(&format!("\n+{line}\n"))), "{patch}");
}

#[then(expr = "task {word} has an empty diff")]
fn diff_is_empty(world: &mut World, name: String) {
    assert_eq!(world.project.cocode(&["task", "diff", &world.id(&name)]).expect_code(0).text(), "");
}

fn column(task: &Value, list: &str, key: &str, keep: impl Fn(&Value) -> bool) -> String {
    let items = task[list].as_array().unwrap().iter().filter(|item| keep(item));
    items.map(|item| item[key].to_string().replace('"', "")).collect::<Vec<_>>().join(", ")
}

#[then(expr = "the snapshots of {word} in effect are {string}")]
fn in_effect(world: &mut World, name: String, numbers: String) {
    assert_eq!(
        column(&world.task(&name), "snapshots", "sequence_no", |s| s["undone"] == false),
        numbers
    );
}

#[then(expr = "the snapshots of {word} belong to the attempts {string}")]
fn attempts(world: &mut World, name: String, numbers: String) {
    let task = world.task(&name);
    assert_eq!(column(&task, "snapshots", "attempt_no", |s| s["path"] == "lib/a.dart"), numbers);
    assert_eq!(column(&task, "snapshots", "path", |s| s["undone"] == true), "");
}

#[then(expr = "snapshot {int} of {word} takes {string} from {string} to {string}")]
fn snapshot(
    world: &mut World,
    number: usize,
    name: String,
    path: String,
    base: String,
    result: String,
) {
    let hash = |text: String| Value::from(Hash::of((text + "\n").as_bytes()).to_string());
    let snapshot = &world.task(&name)["snapshots"][number - 1];
    assert_eq!((&snapshot["path"], &snapshot["attempt_no"]), (&path.into(), &0.into()));
    assert_eq!(
        (&snapshot["base_content_hash"], &snapshot["result_content_hash"]),
        (&hash(base), &hash(result))
    );
    assert!(snapshot["time"].is_string());
}

#[then(expr = "the {word} results of {word} are {string}")]
fn has_results(world: &mut World, method: String, name: String, results: String) {
    assert_eq!(
        column(&world.task(&name), "verification_log", "result", |c| c["method"] == method),
        results
    );
}

#[then(expr = "every failed check of {word} is a {string}")]
fn failure_classes(world: &mut World, name: String, class: String) {
    let classes = column(&world.task(&name), "verification_log", "failure_class", |c| {
        c["result"] == "failed"
    });
    assert!(classes.split(", ").all(|found| found == class), "{classes}");
}

#[then(expr = "{string} is shown as the only conflict")]
fn conflict(world: &mut World, path: String) {
    assert_eq!((world.last.code, paths(&world.last.json(), "conflicts")), (3, vec![path.as_str()]));
}

#[given(expr = "task {word} waits for {string}")]
#[then(expr = "task {word} waits for {string}")]
fn waits(world: &mut World, name: String, path: String) {
    let waiting =
        |task: &Value| task["waiting_for"].as_str().is_some_and(|what| what.contains(&path));
    assert_eq!(world.project.task_when(&world.id(&name), waiting)["status"], "running");
}

#[then(expr = "task {word} holds the lock of {string}")]
fn holds_lock(world: &mut World, name: String, path: String) {
    assert_eq!(world.task(&name)["edit_locks"], Value::from([path]));
}

#[then(expr = "task {word} holds no lock")]
fn holds_no_lock(world: &mut World, name: String) {
    assert_eq!(world.task(&name)["edit_locks"], Value::Array(Vec::new()));
}
