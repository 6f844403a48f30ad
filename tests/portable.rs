//! The main job through the real binary, with nothing that needs Unix. This is the suite that
//! Windows runs, so each shell line suits both sh and cmd or comes in both forms.

use cocode_testkit::model::{Api, Hold, ModelServer, Reply};
use cocode_testkit::project::{Project, eventually, paths};
use serde_json::Value;

fn project() -> Project {
    let project = Project::new(env!("CARGO_BIN_EXE_cocode"));
    project.cocode(&["trust", "--open"]).expect_code(0);
    project
}

fn sh_or_cmd<'a>(sh: &'a str, cmd: &'a str) -> &'a str {
    if cfg!(windows) { cmd } else { sh }
}

/// Runs the built-in agent through these tool calls.
fn delegate(project: &mut Project, calls: impl IntoIterator<Item = Reply>) -> Value {
    let model = ModelServer::start(calls.into_iter().chain([Reply::say("Done.")]));
    project.add_agent(&model, Api::Anthropic).task(&["run", "Edit.", "--checks", "none"])
}

#[test]
fn an_agents_edits_are_reviewed_and_undone() {
    let mut project = project();
    // Past Windows' old limit of 260. Wine still has that limit for folders.
    let long = format!("{}{}한글.dart", "a_long_folder/".repeat(8), "a_long_name_".repeat(15));
    let before = project.write("lib/a.dart", "one\r\ntwo\r\n").write("test/a.dart", "old").tree();
    let calls = [
        Reply::edit("lib/a.dart", "two", "2"),
        Reply::write(&long, "new"),
        Reply::edit("test/a.dart", "old", "weak"),
    ];
    let task = delegate(&mut project, calls);
    assert_eq!(paths(&task, "snapshots"), ["lib/a.dart", &long]);
    assert_eq!([project.read("lib/a.dart"), project.read("test/a.dart")], ["one\r\n2\r\n", "old"]);
    project.task(&["approve", "1"]);
    assert_eq!(project.read("test/a.dart"), "weak");
    assert!(project.cocode(&["task", "diff", "1"]).text().contains("+++ b/lib/a.dart"));

    project.cocode(&["engine", "stop"]).expect_code(0);
    project.task(&["rollback", "1"]);
    assert_eq!(project.tree(), before);
}

#[test]
fn a_commands_changes_are_recorded_and_undone() {
    let project = project();
    for name in ["a b", "gone", "case", "locked"] {
        project.write(name, "old\n");
    }
    let before = project.tree();
    let task = project.exec(sh_or_cmd(
        r#"echo new >"a b" && rm gone && mv case x && mv x CASE && echo new >locked && chmod a-w locked"#,
        r#"echo new>"a b" && del gone && ren case x && ren x CASE && echo new>locked && attrib +r locked"#,
    ));
    assert!(
        ["a b", "gone", "CASE"].iter().all(|it| paths(&task, "snapshots").contains(it)),
        "{task}"
    );
    let after = project.tree();
    project.task(&["rollback", "1"]);
    assert_eq!(project.tree(), before);
    project.task(&["redo", "1"]);
    assert_eq!(project.tree(), after);
}

#[test]
fn no_other_spelling_gets_round_a_protection() {
    let mut project = project();
    let (test, git) = ("integration_test/a.dart", ".git/config");
    project.write(test, "mine").write(git, "mine");
    let mut spellings =
        ["INTEGRATION_TEST/A.dart", "integration_teſt/a.dart", ".GIT/config", ".git./config"]
            .map(String::from)
            .to_vec();
    if cfg!(windows) {
        let short = r#"for %f in (integration_test\a.dart .git\config) do @echo %~sf>>..\short"#;
        project.exec(short);
        spellings.extend(project.read("../short").lines().map(String::from));
    }
    delegate(&mut project, spellings.iter().map(|path| Reply::write(path, "agent")));
    assert_eq!([project.read(test), project.read(git)], ["mine"; 2], "{spellings:?}");
}

#[test]
fn a_decomposed_name_is_the_same_file_as_its_composed_form() {
    let mut project = project();
    let decomposed = "\u{1112}\u{1161}\u{11ab}.txt";
    project.write(decomposed, "old");
    let task = delegate(&mut project, [Reply::edit("한.txt", "old", "new")]);
    assert_eq!((paths(&task, "snapshots"), &*project.read(decomposed)), (vec![decomposed], "new"));
}

#[test]
fn the_engine_outlives_the_command_that_started_it_and_holds_none_of_its_pipes() {
    let (mut project, hold) = (project(), Hold::default());
    let model = ModelServer::start([Reply::say("Done.").held(&hold)]);
    project
        .add_agent(&model, Api::Anthropic)
        .task(&["run", "Wait.", "--checks", "none", "--detach"]);
    hold.wait_until_reached();
    assert_eq!(project.task(&["show", "1"])["status"], "running");
    hold.release();
    assert_eq!(project.task(&["wait", "1"])["status"], "awaiting_approval");
}

#[test]
fn a_stop_ends_a_script_and_what_it_started() {
    let project = project();
    project.write("loop.bat", ":again\r\n@echo x>>log\r\n@goto again\r\n");
    let line =
        sh_or_cmd("sh -c 'while :; do echo x >>log; sleep 0.02; done'; :", "cmd /c loop.bat");
    let before = project.tree();
    project.task(&["run", "--detach", "--checks", "none", "--exec", line]);
    eventually(|| project.path("log").exists().then_some(()));
    project.task(&["stop", "1"]);
    project.task(&["rollback", "1"]);
    project.cocode(&["engine", "stop"]).expect_code(0);
    assert_eq!(project.tree(), before);
}

#[cfg(windows)]
#[test]
fn a_file_that_another_program_holds_is_named_and_nothing_changes() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_WRITE: u32 = 3;
    let project = project();
    let before = project.write("a", "old").write("b", "old").tree();
    project.exec("echo new>a && echo new>b");
    let after = project.tree();
    let held = std::fs::File::options()
        .read(true)
        .share_mode(SHARE_READ_AND_WRITE)
        .open(project.path("b"));
    let refused = project.cocode(&["task", "rollback", "1"]).expect_code(1);
    assert!(refused.stderr.contains("close the program"), "{refused:?}");
    assert_eq!(project.tree(), after);
    drop(held.unwrap());
    project.task(&["rollback", "1"]);
    assert_eq!(project.tree(), before);
}
