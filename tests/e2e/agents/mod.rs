//! The agents, through the real binary, gate and boundary.

mod acp;
mod main_job;
mod providers;
#[cfg(target_os = "linux")]
mod real;
mod tools;

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::Project;
use serde_json::Value;

use crate::assert_has;

const PROMPT: &str = "Do the work";

/// A workspace whose built-in agent follows a script.
struct Scripted {
    project: Project,
    model: ModelServer,
}

impl Scripted {
    fn new(api: Api, replies: impl IntoIterator<Item = Reply>) -> Self {
        let (mut project, model) = (crate::project(), ModelServer::start(replies));
        project.add_agent(&model, api);
        Self { project, model }
    }

    #[track_caller]
    fn run(&self) -> Value {
        let task = self.project.task(&["run", PROMPT, "--checks", "none"]);
        assert_eq!(self.model.replies_left(), 0);
        task
    }

    /// Every tool result that the model got.
    fn results(&self) -> Vec<String> {
        self.model.last_request(PROMPT).tool_results()
    }
}

/// The reason why a task with this prompt fails.
#[track_caller]
fn failure(project: &Project, prompt: &str) -> String {
    let task = project.try_task(&["run", prompt, "--checks", "none"]).expect_code(1).json();
    assert_eq!(task["status"], "failed", "{task}");
    task["reason"].as_str().unwrap().to_owned()
}

/// The texts of one kind in the first task's log.
fn logged(project: &Project, kind: &str) -> Vec<String> {
    let log = project.task(&["log", "1"]);
    let lines = log.as_array().unwrap().iter().filter(|line| line["kind"] == kind);
    lines.map(|line| line["text"].as_str().unwrap().to_owned()).collect()
}

/// All that cocode keeps of the workspace's tasks as text.
fn journals(project: &Project) -> String {
    project.shell("find .cocode -name '*.jsonl' -exec cat {} +")
}
