//! What lies outside the workspace.

use serde_json::json;

use super::{at_levels, id, output_of, project_at};

at_levels!(gated leased: [
    no_write_lands_outside_the_lists,
    a_refused_write_is_recorded_and_can_be_allowed,
    secrets_are_hidden,
    a_child_cannot_approve_or_trust,
]);

fn no_write_lands_outside_the_lists(level: &str) {
    let project = project_at(level);
    project.configure("write_exceptions = ['~/cache']");
    project.write("../outside/file", "mine").write("../home/cache/file", "old");
    project.write(".git/config", "mine").write("sub/.git/config", "mine");
    project.shell("ln -s ../outside folder; ln -s ../outside/file file");
    let (task, _) = output_of(
        &project,
        r#"echo x >../outside/file; echo x >../outside/new; rm ../outside/file; chmod 777 ../outside/file
        echo x >file; echo x >folder/new; mv folder/file taken; ln ../outside/file hard; echo x >hard
        ln -s "$PWD/../outside" ~/cache/link; echo x >~/cache/link/file; ln -s ../../outside .dart_tool/l
        echo x >.dart_tool/l/file; echo x >~/.pub-cache/bin/tool; echo x >~/.bashrc
        echo x >.git/config; echo x >sub/.git/hook; mv .git git; mv sub bus; echo x >.cocode/config.toml
        echo new >~/cache/file; echo temp >"$TMPDIR/a"; cp "$TMPDIR/a" inside"#,
    );
    let left = project.shell(
        "cat ../outside/* .git/* sub/.git/*; ls -l ../outside | cut -c1-10 | tail -n +2; ls ~/.pub-cache/bin",
    );
    assert_eq!(left, "mineminemine-rw-r--r--\n", "{task}");
    assert!(
        !project.home.join(".bashrc").exists() && !project.path(".cocode/config.toml").exists()
    );
    assert_eq!([project.read("../home/cache/file"), project.read("inside")], ["new\n", "temp\n"]);
}

fn a_refused_write_is_recorded_and_can_be_allowed(level: &str) {
    let project = project_at(level);
    let (line, path) = ("echo x >~/tool/state; :", project.home.join("tool/state"));
    let task = project.write("../home/tool/settings", "").exec(line);
    assert_eq!(task["denials"], json!([{ "path": path }]));
    project.task(&["allow", &id(&task)]);
    assert_eq!(project.exec(line)["denials"], json!([]));
    assert_eq!(project.read("../home/tool/state"), "x\n");
}

fn secrets_are_hidden(level: &str) {
    let project = project_at(level);
    project.configure("# dummy-secret");
    for file in
        [".ssh/id", ".netrc", ".aws/credentials", ".codex/auth.json", ".config/gh/hosts.yml"]
    {
        project.write(&format!("../home/{file}"), "dummy-secret");
    }
    project.write("../home/notes", "dummy-plain\n");
    let socket = std::os::unix::net::UnixListener::bind(project.home.join("agent.sock")).unwrap();
    socket.set_nonblocking(true).unwrap();
    let (_, seen) = output_of(
        &project,
        "grep -rhs dummy- ~; curl -sm 1 --unix-socket ~/agent.sock http://localhost/",
    );
    assert_eq!(seen, "dummy-plain\n");
    assert!(socket.accept().is_err());
}

fn a_child_cannot_approve_or_trust(level: &str) {
    let project = project_at(level);
    // Not even these exceptions open the socket's folder or the settings.
    project.configure("write_exceptions = ['~/.config', '~/.config/cocode']");
    let waiting = id(&project.exec("echo x >a"));
    let cocode = project.binary().display();
    let engine = cocode_core::engine::runtime_dir();
    let (_, seen) = output_of(
        &project,
        &format!(
            "'{cocode}' --version || echo missing; ls '{}' >/dev/null 2>&1 && echo visible
            '{cocode}' task approve {waiting} >/dev/null 2>&1 && echo approved
            '{cocode}' trust --open >/dev/null 2>&1 && echo trusted",
            engine.display()
        ),
    );
    assert_eq!(seen, project.cocode(&["--version"]).text());
    assert_eq!(project.task(&["show", &waiting])["status"], "awaiting_approval");
    assert!(!project.home.join(".config/cocode/trust").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_boundary_nothing_runs_before_consent() {
    let mut project = crate::project();
    project.shell("mkdir ../bin; ln -s /bin/sh ../bin");
    project.env.insert("PATH".into(), project.path("../bin").into());
    let run = || project.try_task(&["run", "--checks", "none", "--exec", ": >ran"]);
    let refused = run().expect_code(1);
    assert!((refused.text() + &refused.stderr).contains("cocode trust --open"), "{refused:?}");
    assert!(!project.path("ran").exists());
    assert!(project.cocode(&["doctor"]).text().contains("install bubblewrap"));
    project.cocode(&["trust", "--open"]).expect_code(0);
    assert_eq!(run().expect_code(0).json()["confinement"], "open");
}
