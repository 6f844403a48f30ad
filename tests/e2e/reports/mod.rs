//! Plans, the briefing, reports, notifications, pruning and settings, through the real binary.

mod brief;
mod gc;
mod notifications;
mod plans;
mod screens;
mod search;
mod settings;
mod trail;
mod without_engine;

use std::time::{Duration, SystemTime};

use cocode_testkit::model::{Api, ModelServer};
use cocode_testkit::project::Project;
use serde_json::Value;

use crate::{assert_has, journal};

/// A workspace whose only agent, `openai`, follows the server's scripts.
fn with_agent() -> (Project, ModelServer) {
    let (mut project, model) = (crate::project(), ModelServer::start([]));
    project.add_agent(&model, Api::OpenAi);
    (project, model)
}

#[track_caller]
fn json(project: &Project, arguments: &[&str]) -> Value {
    project.cocode(&[arguments, &["--json"]].concat()).expect_code(0).json()
}

#[track_caller]
fn text(project: &Project, arguments: &[&str]) -> String {
    project.cocode(arguments).expect_code(0).text()
}

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().expect("a list").iter().map(|item| item[field].clone()).collect()
}

/// Makes all that happened to a task have happened at `time`.
fn date(project: &Project, id: u32, time: SystemTime) {
    project.cocode(&["engine", "stop"]);
    let dated = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record["time"] = humantime::format_rfc3339(time).to_string().into();
        format!("{record}\n")
    };
    project.write(&journal(id), project.read(&journal(id)).lines().map(dated).collect::<String>());
}

fn days_ago(days: u64) -> SystemTime {
    SystemTime::now() - Duration::from_hours(24 * days)
}
