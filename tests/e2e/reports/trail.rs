//! Statistics, costs and the audit trail.

use cocode_testkit::model::Reply;
use serde_json::json;

use super::{assert_has, date, days_ago, json, text, with_agent};

#[test]
fn a_failed_task_has_statistics_and_each_retry_in_its_log() {
    let (project, model) = with_agent();
    project.configure("[limits]\nretries = 2");
    let turn = |content| [Reply::write("a.json", content), Reply::say("Done.")];
    model.script("Break", ["{", "{{", "{{{"].into_iter().flat_map(turn));
    let task = project.try_task(&["run", "Break it", "--checks", "analyze"]).expect_code(1).json();

    let statistics = &task["statistics"];
    assert_eq!(statistics["files"], json!([{"path": "a.json", "edits": 3}]));
    assert_eq!(statistics["tool_calls"], 3);
    assert!(
        statistics["duration_ms"].as_u64() > Some(0) && statistics["tokens"].as_u64() > Some(0)
    );
    assert_eq!(statistics["cost"], json!([]));
    assert_has(&text(&project, &["task", "show", "1"]), "3 edits in 1 file, 3 tool calls");

    project.task(&["rollback", "1"]);
    project.cocode(&["engine", "stop"]);
    let log = project.task(&["log", "1"]);
    let lines = |kinds: &[&str]| {
        let lines = log.as_array().unwrap().iter();
        let lines = lines.filter(|line| kinds.iter().any(|kind| line["kind"] == *kind));
        Vec::from_iter(
            lines.map(|line| format!("{} {}", line["attempt_no"], line["text"].as_str().unwrap())),
        )
    };
    assert_eq!(
        lines(&["edit", "retry", "escalation"]),
        [
            "0 A a.json (snapshot 1)",
            "1 retry 1: the agent gets the failed checks",
            "1 M a.json (snapshot 2)",
            "2 retry 2: the agent gets the failed checks",
            "2 M a.json (snapshot 3)",
            "2 left to you: integrity failed, and no retry is left",
        ]
    );
    let moves = lines(&["status"]);
    assert_eq!(
        (moves.len(), &*moves[0], &*moves[7]),
        (8, "0 queued -> running", "2 failed -> rolled_back")
    );
}

#[test]
fn the_time_after_a_crash_is_not_counted_as_work() {
    let project = crate::project();
    project.task(&["run", "--exec", "sleep 600", "--detach"]);
    project.task_when("1", |task| task["status"] == "running");
    project.kill_engine();
    date(&project, 1, days_ago(2));
    let task = project.task(&["show", "1"]);
    assert_eq!(
        (&task["status"], &task["statistics"]["duration_ms"]),
        (&json!("failed"), &json!(0))
    );
}

#[test]
fn cost_comes_from_the_price_of_the_configured_model() {
    let (project, model) = super::with_agent();
    project.configure("price = { input = 2.5, output = 0 }");
    model.script("Count", [(); 2].map(|()| Reply::say("Done.").input_tokens(100_000)));
    let cost = |more: &[&str]| {
        project.task(&[&["run", "Count"], more].concat())["statistics"]["cost"].clone()
    };
    assert_eq!(cost(&[]), json!([{"amount": 0.25, "currency": "USD"}]));
    assert_eq!(cost(&["--model", "another"]), json!([]));
    json(&project, &["config", "set", "agents.openai.price.input", "9"]);
    project.cocode(&["engine", "stop"]);
    assert_has(&text(&project, &["task", "show", "1"]), "0.25 USD");
}

#[test]
fn an_acp_agent_reports_its_own_cost() {
    let project = crate::project();
    project.configure(&cocode_testkit::acp::table(&[]));
    let task = project.task(&["run", "--agent", "scripted", "cost 0.5\ncost 1.25"]);
    assert_eq!(task["statistics"]["cost"], json!([{"amount": 1.25, "currency": "EUR"}]));
}
