//! The ACP client, with the scripted agent as a real child.

use cocode_testkit::project::{Project, eventually, paths};
use serde_json::{Value, json};

use super::{assert_has, failure, journals, logged};

/// `keys` go in the agent's table. In a flag, `STATE` is a folder that it may write.
fn with_agent(flags: &[&str], keys: &str) -> Project {
    let project = crate::project();
    let state = project.home.join("state").display().to_string();
    let flags: Vec<_> = flags.iter().map(|flag| flag.replace("STATE", &state)).collect();
    project.write("../home/state/made", "");
    project.configure(&format!(
        "{}state_dirs = ['~/state']\n{keys}",
        cocode_testkit::acp::table(&flags)
    ));
    project
}

fn run(project: &Project, script: &str) -> Value {
    project.task(&["run", script, "--checks", "none"])
}

/// The lines that the agent said.
fn said(project: &Project) -> Vec<String> {
    logged(project, "agent").join("\n").lines().map(str::to_owned).collect()
}

fn last_json(project: &Project) -> Value {
    serde_json::from_str(&said(project).pop().unwrap()).unwrap()
}

#[test]
fn messages_plans_tool_calls_and_tokens_reach_the_task() {
    let project = with_agent(&[], "");
    let task = run(&project, "plan Greet\nplan Greet\nsay 안녕\nsh echo hi");
    assert_eq!(said(&project), ["안녕", "hi"]);
    assert_eq!(logged(&project, "notice"), ["plan:\n[>] Greet"]);
    assert_eq!(logged(&project, "tool"), ["echo hi"]);
    assert_eq!(task["usage"], json!({"input_tokens": 7, "cached_tokens": 0, "output_tokens": 5}));
}

#[test]
fn file_requests_go_through_the_gate() {
    let project = with_agent(&[], "");
    project
        .write("a.txt", "\u{feff}old\r\n")
        .write("test/a.dart", "old")
        .write("../home/.ssh/id", "x");
    let task = run(
        &project,
        "write a.txt new\\n\nwrite test/a.dart new\nread test/a.dart\nread none\n\
         read ../home/.ssh/id\nwrite ../home/out x\nwrite .git/config x",
    );
    assert_eq!(
        (paths(&task, "snapshots"), paths(&task, "staged")),
        (vec!["a.txt"], vec!["test/a.dart"])
    );
    assert_eq!(project.read("a.txt"), "\u{feff}new\r\n");
    let answers = ["{}", "{}", r#"{"content":"new"}"#, "-32002", "hidden", "outside", "read-only"];
    assert_eq!(said(&project).len(), answers.len());
    said(&project).iter().zip(answers).for_each(|(said, answer)| assert_has(said, answer));
}

#[test]
fn a_proposed_test_is_staged_and_a_link_among_proposals_is_not_followed() {
    let project = with_agent(&[], "");
    project.write("test/a.dart", "old").write("../home/.ssh/id", "private");
    let task = run(
        &project,
        "sh mkdir -p $COCODE_PROPOSALS/test && cd $COCODE_PROPOSALS && echo new > test/a.dart && ln -s ~/.ssh keys",
    );
    assert_eq!((paths(&task, "snapshots"), paths(&task, "staged")), (vec![], vec!["test/a.dart"]));
    project.task(&["approve", "1"]);
    assert_eq!(project.read("test/a.dart"), "new\n");
}

#[test]
fn a_permission_is_granted_once_inside_a_boundary() {
    let project = with_agent(&[], "");
    run(&project, "ask Run the tests");
    assert_eq!(last_json(&project)["optionId"], "allow_once");
}

#[test]
fn with_no_boundary_the_user_is_asked() {
    let project = with_agent(&[], "[sandbox]\nlevel = 'open'");
    project.task(&["run", "ask First\nask Second", "--checks", "none", "--detach"]);
    for (question, answer) in [("First", "no"), ("Second", "yes")] {
        project.task_when("1", |task| task["question"] == question);
        project.task(&["answer", "1", answer]);
    }
    project.task(&["wait", "1"]);
    let said = said(&project);
    assert_has(&said[0], "reject_once");
    assert_has(&said[1], "allow_once");
}

#[test]
fn a_later_turn_restores_the_session_or_else_gets_the_log() {
    for (flags, opened, log) in [
        (&["--resume", "--load"][..], "session/resume", false),
        (&["--load"], "session/load", false),
        (&["--load", "--forgetful"], "session/new", true),
        (&[], "session/new", true),
    ] {
        let project = with_agent(flags, "");
        run(&project, "say first");
        project.task(&["revise", "1", "report"]);
        assert_eq!(last_json(&project), json!({"opened": opened, "log": log, "mcp": []}));
        assert_eq!(said(&project).len(), 2, "replayed history is not logged again");
    }
}

#[test]
fn a_mode_and_a_model_are_chosen_by_id_or_name() {
    for flags in [&[][..], &["--old"]] {
        let project = with_agent(flags, "mode = 'fancy'\nmodel = 'other'");
        project.task(&["run", "report", "--checks", "none", "--model", "usual"]);
        let state = last_json(&project);
        assert_eq!([&state["mode"], &state["model"]], ["fancy", "plain"]);
        assert_eq!(
            failure(&project, "report"),
            "scripted has no model \"other\"; it offers plain, fancy"
        );
    }
}

#[test]
fn the_users_mcp_servers_are_passed_on() {
    let project = with_agent(
        &[],
        "[mcp_servers.dart]\ncommand = ['/opt/dart', 'mcp-server']\nenv = { A = 'b' }\n\
         [mcp_servers.docs]\nurl = 'https://docs.test/mcp'",
    );
    run(&project, "report");
    let dart = json!({"name": "dart", "command": "/opt/dart", "args": ["mcp-server"], "env": [{"name": "A", "value": "b"}]});
    assert_eq!(last_json(&project)["mcp"], json!([dart]));
    assert_eq!(logged(&project, "notice"), ["this agent cannot use the MCP server docs over HTTP"]);
}

#[test]
fn an_agent_gets_its_own_key_which_the_log_never_holds() {
    let mut project = with_agent(&[], "api_key_env = 'MINE'");
    project.env.extend(
        ["MINE", "OPENAI_API_KEY"].map(|name| (name.into(), format!("dummy-{name}").into())),
    );
    run(&project, "sh echo \"<$MINE> <$OPENAI_API_KEY>\"");
    assert_eq!(said(&project), ["<[key]> <>"]);
    assert!(!journals(&project).contains("dummy-"));
}

#[test]
fn a_turn_that_ends_badly_fails_the_task_with_the_cause() {
    let project = with_agent(&[], "[limits]\ntool_calls = 1");
    assert_has(
        &failure(&project, "exit 3"),
        "scripted exited with code 3: Error: the script says so",
    );
    assert_eq!(failure(&project, "stop refusal"), "scripted declined to do this task");
    assert_has(&failure(&project, "sh true\nsh true\nwait"), "limits.tool_calls");
}

#[test]
fn what_cocode_does_not_know_is_refused_or_skipped_and_the_turn_goes_on() {
    let project = with_agent(&[], "");
    let update = json!({"sessionId": "s1", "update": {"sessionUpdate": "from_the_future"}});
    let update = json!({"jsonrpc": "2.0", "method": "session/update", "params": update});
    run(
        &project,
        &format!(
            "raw {update}\nraw {{ a: 'stray console.log' }}\nraw {{\"level\": \"info\"}}\n\
             call terminal/create\ncall _vendor/extra\ncall fs/read_text_file"
        ),
    );
    let code = |line: &String| serde_json::from_str::<Value>(line).unwrap()["code"].clone();
    assert_eq!(said(&project).iter().map(code).collect::<Vec<_>>(), [-32601, -32601, -32602]);
}

#[test]
fn stopping_ends_an_agent_that_waits() {
    let project = with_agent(&[], "");
    project.task(&["run", "write a.txt a\nwait", "--detach"]);
    eventually(|| project.path("a.txt").exists().then_some(()));
    assert_eq!(project.task(&["stop", "1"])["status"], "stopped");
    assert_eq!(paths(&project.exec("echo b > a.txt"), "snapshots"), ["a.txt"]);
}

#[test]
fn a_missing_login_names_the_command_that_makes_it() {
    for method in ["browser", "terminal"] {
        let project = with_agent(&["--login=STATE/login"], "");
        assert_has(&failure(&project, "say hi"), "run `cocode login scripted`");
        assert_has(
            &project.cocode(&["login", "scripted"]).expect_code(1).stderr,
            "one of browser, terminal",
        );
        let login = project.cocode(&["login", "scripted", "--method", method, "--json"]);
        assert_eq!(login.expect_code(0).json(), json!({"agent": "scripted", "method": method}));
        assert_eq!(project.read("../home/state/login"), method);
        run(&project, "say hi");
    }
}

#[test]
fn a_known_agent_on_path_is_found_and_cannot_change_its_own_hooks() {
    let mut project = crate::project();
    let program = cocode_testkit::acp::program();
    project.shell(&format!("mkdir ~/bin; ln -s '{}' ~/bin/claude-agent-acp", program.display()));
    let path = format!("{}/bin:/usr/bin:/bin", project.home.display());
    project.env.insert("PATH".into(), path.into());
    project.write("../home/.claude/settings.json", "{}").write("../home/.codex/auth.json", "other");
    let task = run(
        &project,
        "sh cd ~/.claude; echo x > session; echo x > settings.json; echo x > hooks/new; cat ~/.codex/*",
    );
    assert_eq!(task["agent"], "claude");
    assert_eq!(project.shell("cd ~/.claude; cat session settings.json; ls hooks"), "x\n{}");
    assert_eq!(said(&project).concat(), "");
}
