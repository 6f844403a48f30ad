//! Floods and large files, for an engine and a client with little memory.

use std::process::Child;

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::{Project, paths};
use serde_json::json;

use super::{at_each_level, refusal};
use crate::assert_has;

/// 512 MiB of heap and stacks, whatever the number of cores.
const CAP: &str = "ulimit -d 524288; export RAYON_NUM_THREADS=4";

#[track_caller]
fn assert_survived(project: &Project, mut engine: Child) {
    project.cocode(&["engine", "stop"]);
    assert!(engine.wait().unwrap().success());
}

#[test]
fn a_flooding_acp_agent_fails_its_task_and_nothing_else() {
    let update = |update| {
        let params = json!({"sessionId": "s1", "update": update});
        format!(r"{}\n", json!({"jsonrpc": "2.0", "method": "session/update", "params": params}))
    };
    let long = "#".to_owned() + &"x".repeat(60_000);
    let chunk =
        |kind| update(json!({"sessionUpdate": kind, "content": {"type": "text", "text": long}}));
    let entry = json!({"content": long[..4000], "priority": "low", "status": "pending"});
    let draft =
        json!({"sessionUpdate": "tool_call", "toolCallId": "#", "title": "", "rawInput": {}});
    let request = json!({"jsonrpc": "2.0", "id": "#", "method": "_vendor/extra", "params": {}});
    let floods = [
        (chunk("agent_message_chunk"), "said over 32 MiB"),
        (update(json!({"sessionUpdate": "plan", "entries": [entry]})), "said over 32 MiB"),
        (update(draft), "limits.tool_calls"),
        (format!(r"{request}\n"), "does not read"),
        (long.clone(), "over 128 MiB"),
    ];
    let project = crate::project();
    project.configure(&cocode_testkit::acp::table(&[]));
    let engine = project.start_engine(CAP);
    for (id, (flood, reason)) in (1..).zip(floods) {
        project.task(&["run", &format!("flood {flood}"), "--checks", "none", "--detach"]);
        let task = project.task_when(&id.to_string(), |task| task["status"] == "failed");
        assert_has(task["reason"].as_str().unwrap(), reason);
    }
    assert_eq!(paths(&project.exec("echo 1 > a"), "snapshots"), ["a"]);
    assert_survived(&project, engine);
}

#[test]
fn endless_output_is_not_kept_and_can_be_stopped() {
    let model =
        ModelServer::start([Reply::run("head -c 700000000 /dev/zero"), Reply::say("Done.")]);
    let mut project = crate::project();
    let engine = project.add_agent(&model, Api::OpenAi).start_engine(CAP);
    project.task(&["run", "--exec", "yes", "--detach"]);
    project.task_when("1", |task| task["status"] == "running");
    assert_eq!(project.task(&["stop", "1"])["status"], "stopped");
    project.task(&["run", "Print", "--checks", "none"]);
    assert_has(&model.last_request("Print").tool_results()[0], "bytes left out");
    assert_survived(&project, engine);
}

#[test]
fn a_file_larger_than_memory_is_kept_named_in_the_diff_and_restored() {
    for project in at_each_level() {
        project.shell("echo start > big; truncate -s 600M big");
        let engine = project.start_engine(CAP);
        project.exec("echo more >> big; head -c 3000000 /dev/zero | tr '\\0' '\\n' > lines; head -c 9000000 /dev/zero | tr '\\0' x > line");
        let binary = project.binary().display();
        project.shell(&format!("{CAP}; '{binary}' task diff 1 > ../patch"));
        let headings = project.shell("grep -a '^Binary\\|^GIT\\|^@@' ../patch");
        assert_eq!(
            headings,
            "Binary files a/big and b/big differ\n@@ -0,0 +1,1 @@\nGIT binary patch\n"
        );
        project.task(&["rollback", "1"]);
        assert_eq!(project.shell("ls; head -c 6 big; stat -c %s big"), "big\nstart\n629145600\n");
        assert_survived(&project, engine);
    }
}

#[test]
fn folders_nested_past_the_limit_are_refused_by_name() {
    let project = crate::project();
    project.configure("[sandbox]\nlevel = 'leased'").write(&("deep/".repeat(250) + "a"), "");
    let said = refusal(&project, &["run", "--exec", "touch b"]);
    assert_has(&said, "deep: folders nest over 200 deep");
    assert!(!project.path("b").exists());
}
