//! No process outlives its task or its engine.

use cocode_testkit::project::{Project, eventually, paths};

use super::{at_levels, pause, project_at, start, until_paused};

at_levels!(gated leased open: [
    a_timeout_ends_a_grandchild_that_keeps_writing,
    what_a_command_leaves_running_ends_with_it,
    nothing_outlives_a_killed_engine,
]);

/// Starts a writer that has left the command's session, where the OS lets cocode follow it.
/// Its command line names the project, so that it can be found.
fn runaway(project: &Project) -> String {
    let detach = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let (script, name) = ("while :; do echo x >>log; sleep 0.02; done", project.root.display());
    format!("({detach} sh -c '{script}' {name}/runaway &); until [ -s log ]; do sleep 0.01; done")
}

fn is_running(project: &Project) -> bool {
    project.shell("ps -axwwo args").contains(&format!("{}/runaway", project.root.display()))
}

fn a_timeout_ends_a_grandchild_that_keeps_writing(level: &str) {
    let project = project_at(level);
    let before = project.configure("[limits]\nturn = '2s'").tree();
    let line = format!("{}; sleep 600", runaway(&project));
    let task =
        project.try_task(&["run", "--checks", "none", "--exec", &line]).expect_code(1).json();
    assert!(task["reason"].as_str().unwrap().contains("limits.turn"), "{task}");
    assert!(!is_running(&project));
    project.task(&["rollback", "1"]);
    assert_eq!(project.tree(), before);
}

fn what_a_command_leaves_running_ends_with_it(level: &str) {
    let project = project_at(level);
    let task = project.exec(&runaway(&project));
    assert!(!is_running(&project));
    assert_eq!(paths(&task, "snapshots").last(), Some(&"log"));
}

fn nothing_outlives_a_killed_engine(level: &str) {
    let project = project_at(level);
    let line = format!("{}; echo $TMPDIR >temp; {}", runaway(&project), pause("started"));
    let task = start(&project, &line);
    until_paused(&project, "started");
    let temp = eventually(|| std::fs::read_to_string(project.path("temp")).ok());
    let mount = format!("/mount-{}-", project.engine_pid().unwrap());
    let is_mounted = || project.shell("mount").contains(&mount);
    assert_eq!((is_running(&project), is_mounted()), (true, level == "gated"));

    project.kill_engine();
    let is_left = || is_running(&project) || is_mounted() || std::fs::exists(temp.trim()).unwrap();
    eventually(|| (!is_left()).then_some(()));
    assert_eq!(project.task(&["show", &task])["status"], "failed");
}
