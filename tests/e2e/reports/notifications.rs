//! Only stand-in programs are on PATH under the notifiers' names; no desktop is reached.

use cocode_testkit::project::{Project, eventually};

use super::{assert_has, json};

/// It writes one line for each call to `~/notified`, with `|` after each argument.
fn stand_in(project: &Project, path: &str, mark: &str) {
    let script =
        format!("#!/bin/sh\nprintf '%s\\n' \"{mark}$(printf '%s|' \"$@\")\" >> ~/notified\n");
    project.write(path, script).shell(&format!("chmod +x {path}"));
}

fn project() -> Project {
    let mut project = crate::project();
    for name in ["notify-send", "osascript"] {
        stand_in(&project, &format!("../home/bin/{name}"), "");
        stand_in(&project, &format!("bin/{name}"), "from the workspace: ");
    }
    let own = [project.path("bin"), project.home.join("bin")];
    let path =
        std::env::join_paths(own.into_iter().chain(std::env::split_paths(&project.env["PATH"])));
    project.env.insert("PATH".into(), path.unwrap());
    project.env.remove("COCODE_NOTIFICATIONS");
    project
}

/// The nth notification, which must be the last.
fn notification(project: &Project, number: usize) -> String {
    let lines = eventually(|| {
        let text = std::fs::read_to_string(project.home.join("notified")).ok()?;
        Some(text).filter(|text| text.matches('\n').count() >= number)
    });
    assert_eq!(lines.lines().count(), number, "{lines}");
    lines.lines().last().unwrap().to_owned()
}

#[test]
fn the_engine_tells_of_a_task_that_needs_the_user_or_fails() {
    let project = project();
    project.task(&["run", "--detach", "--exec", "true"]);
    let first = notification(&project, 1);
    assert!(!first.contains("from the workspace"), "{first}");
    assert_has(&first, "|--|Task 1 needs you in project|true: it made no edit|");

    project.cocode(&["task", "run", "--exec", "exit 7", "--", "-u $(touch x) <b>\\n\x1b[2J"]);
    let second = notification(&project, 2);
    assert_has(&second, "|Task 2 has failed in project|-u $(touch x) ");
    assert!(!second.contains('\x1b') && !project.path("x").exists());
    if cfg!(target_os = "linux") {
        assert_has(&second, "&lt;b&gt;\\\\n");
    }
}

#[test]
fn a_question_is_told_and_what_the_user_did_or_turned_off_is_not() {
    let mut project = project();
    project.configure(&cocode_testkit::acp::table(&[]));
    project.task(&["run", "--exec", "sleep 600", "--detach"]);
    project.task(&["stop", "1"]);
    json(&project, &["config", "set", "notifications.desktop", "false"]);
    project.exec("true");
    let own = ["notifications.desktop", "true", "notifications.command", "['own', 'first']"];
    stand_in(&project, "../home/bin/own", "own: ");
    json(&project, &[&["config", "set"], &own[..]].concat());
    project.env.insert("COCODE_NOTIFICATIONS".into(), "off".into());
    project.exec("true");
    project.env.remove("COCODE_NOTIFICATIONS");

    let open = ["sandbox.level", "open"];
    json(&project, &[&["config", "set"], &open[..]].concat());
    project.task(&["run", "--agent", "scripted", "--detach", "ask Publish it"]);
    let told = notification(&project, 1);
    assert_has(&told, "own: first|Task 4 needs you in project|ask Publish it: asks: Publish it");
}
