//! The command line's contract with scripts, and the engine's life.

use std::process::Stdio;

use cocode_testkit::project::{eventually, paths};
use serde_json::json;

use crate::project;

#[test]
fn reading_commands_make_no_state_folder() {
    let project = project();
    assert_eq!(project.task(&["list"]), json!([]));
    assert_eq!(project.engine_pid(), None);
    assert!(project.try_task(&["show", "1"]).expect_code(1).json()["error"].is_string());
    let doctor = project.cocode(&["doctor", "--json"]).expect_code(0).json();
    assert_eq!(
        (&doctor["limits"]["verification"], &doctor["limits"]["retries"]),
        (&json!("10m"), &json!(3))
    );
    assert!(!project.path(".cocode").exists());
}

#[test]
fn exit_codes_tell_success_failure_and_usage_apart() {
    let project = project();
    let failed =
        project.try_task(&["run", "--exec", "echo oops >&2; echo 1 > a; exit 7"]).expect_code(1);
    assert!(failed.stderr.contains("oops"), "{}", failed.stderr);
    assert_eq!(
        (&failed.json()["status"], paths(&failed.json(), "snapshots")),
        (&json!("failed"), vec!["a"])
    );
    project.try_task(&["wait", "1"]).expect_code(1);
    project.try_task(&["show", "1"]).expect_code(0);
    assert!(project.try_task(&["approve", "1"]).expect_code(1).stderr.contains("task 1 is failed"));
    for usage in [
        &["run"][..],
        &["run", " "],
        &["run", "x", "--checks", "lint"],
        &["rollback", "1", "--merge", "--force"],
    ] {
        project.try_task(usage).expect_code(2);
    }
}

#[test]
fn the_workspace_is_found_from_below_and_is_never_home() {
    let project = project();
    project.write("pubspec.yaml", "name: outer\n").write("packages/a/pubspec.yaml", "name: a\n");
    let task = project.task(&[
        "run",
        "-C",
        "packages/a",
        "--checks",
        "none",
        "--exec",
        "echo 1 > packages/a/x",
    ]);
    assert_eq!(paths(&task, "snapshots"), ["packages/a/x"]);
    project.task(&["rollback", "1", "-C", "packages/a", "--file", "x"]);
    assert!(!project.path("packages/a/x").exists());

    let refused = project
        .try_task(&["run", "-C", project.home.to_str().unwrap(), "--exec", "true"])
        .expect_code(1);
    assert!(
        refused.stderr.contains("too wide") && !project.home.join(".cocode").exists(),
        "{}",
        refused.stderr
    );
}

#[test]
fn a_task_outlives_the_command_that_started_it_and_the_engine_then_ends() {
    let project = project();
    let mut start = project.command(project.binary());
    start.args([
        "task",
        "run",
        "--checks",
        "none",
        "--exec",
        "until test -e go; do sleep 0.05; done; echo 1 > done",
    ]);
    let mut client = start.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| (project.task(&["list"])[0]["status"] == "running").then_some(()));
    client.kill().and_then(|()| client.wait()).unwrap();
    project.write("go", "");
    assert_eq!(project.task(&["wait", "1"])["status"], "awaiting_approval");
    assert_eq!(project.read("done"), "1\n");

    // Asking the engine would keep it alive, so its lock is watched instead.
    std::fs::File::open(project.path(".cocode/engine.lock")).unwrap().lock().unwrap();
    assert_eq!(project.engine_pid(), None);
    assert_eq!(project.task(&["approve", "1"])["status"], "completed");
}

#[test]
fn commands_that_start_together_share_one_engine() {
    let project = project();
    let start = |n| project.exec(&format!("echo {n} > file{n}"))["id"].as_u64().unwrap();
    let mut ids = std::thread::scope(|scope| {
        [1, 2, 3, 4, 5, 6].map(|n| scope.spawn(move || start(n))).map(|t| t.join().unwrap())
    });
    ids.sort_unstable();
    assert_eq!(ids, [1, 2, 3, 4, 5, 6]);
    let tasks = project.task(&["list"]);
    assert!(
        tasks.as_array().unwrap().iter().all(|task| paths(task, "snapshots").len() == 1),
        "{tasks}"
    );
}

#[test]
fn tasks_past_the_limit_queue_and_engine_stop_stops_them_all() {
    let project = project();
    project.configure("[limits]\ntasks = 1").task(&["run", "--detach", "--exec", "sleep 600"]);
    project.task_when("1", |task| task["status"] == "running");
    assert_eq!(project.task(&["run", "--detach", "--exec", "true"])["status"], "queued");
    assert_eq!(project.cocode(&["engine", "stop", "--json"]).json(), json!({"pid": null}));
    assert!(
        project.task(&["list"]).as_array().unwrap().iter().all(|task| task["status"] == "stopped")
    );
}

#[test]
fn a_workspaces_settings_count_only_once_it_is_trusted() {
    let project = project();
    project.write(".cocode/config.toml", "[limits]\nretries = 9\n");
    let retries = || project.cocode(&["doctor", "--json"]).json()["limits"]["retries"].clone();
    assert_eq!(retries(), 3);
    assert!(project.try_task(&["run", "--exec", "true"]).stderr.contains("cocode trust"));
    project.cocode(&["trust"]).expect_code(0);
    assert_eq!(retries(), 9);
    project.cocode(&["trust", "--revoke"]).expect_code(0);
    assert_eq!(retries(), 3);
}

#[test]
fn names_and_output_cannot_drive_the_terminal() {
    let project = project();
    let ran = project.cocode(&[
        "task",
        "run",
        "\x1b[2J",
        "--checks",
        "none",
        "--exec",
        r"printf '\033[31m\n' | tee $(printf 'a\033\342\200\256b')",
    ]);
    let json = project.try_task(&["show", "1"]);
    for text in [ran.text(), ran.stderr, project.cocode(&["task", "log", "1"]).text(), json.text()]
    {
        assert!(
            !text.contains(['\x1b', '\u{202e}'])
                && (text.contains('␛') || text.contains("\\u001b")),
            "{text}"
        );
    }
    assert_eq!(paths(&json.json(), "snapshots"), ["a\x1b\u{202e}b"]);
}

#[test]
fn a_mistyped_command_is_not_taken_for_a_new_file() {
    let refused = project().cocode(&["tsak", "list"]).expect_code(1);
    assert!(refused.stderr.contains("try `cocode task`"), "{}", refused.stderr);
}

#[test]
fn completions_and_manual_pages_know_the_commands() {
    let project = project();
    project.write("script", project.cocode(&["completions", "bash"]).expect_code(0).text());
    let complete = "source ./script; COMP_WORDS=(cocode task rollb); COMP_CWORD=2; _cocode cocode rollb task; echo $COMPREPLY";
    assert_eq!(project.shell(&format!("bash -c '{complete}'")), "rollback\n");
    project.cocode(&["man", "pages"]).expect_code(0);
    crate::assert_has(&project.read("pages/cocode-task-rollback.1"), "\\-\\-merge");
}
