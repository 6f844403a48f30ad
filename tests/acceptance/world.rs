//! What a scenario has set up: a project, a scripted model, and tasks by name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cocode_testkit::dart::RunningApp;
use cocode_testkit::echo::EchoServer;
use cocode_testkit::model::{Api, Hold, ModelServer, Reply};
use cocode_testkit::project::{Project, Ran};
use cocode_testkit::pty::Pty;
use serde_json::Value;

#[derive(cucumber::World)]
#[world(init = Self::new)]
pub struct World {
    /// The TUI, once a step has started it.
    pub pty: Option<Pty>,
    pub project: Project,
    pub model: ModelServer,
    pub app: Option<RunningApp>,
    pub tasks: BTreeMap<String, Planned>,
    pub hosts: BTreeMap<String, EchoServer>,
    /// The result of the user's last command.
    pub last: Ran,
    /// The workspace before the user's last command.
    pub tree_before: BTreeMap<PathBuf, String>,
}

/// A task that steps describe before it is started.
#[derive(Default)]
pub struct Planned {
    pub id: Option<String>,
    pub options: Vec<String>,
    pub script: Vec<Reply>,
    /// The scripted ACP agent takes its steps from the prompt.
    pub acp_steps: String,
    pub hold: Hold,
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\n{}", self.last.text(), self.last.stderr)
    }
}

impl World {
    fn new() -> Self {
        let (mut project, model) =
            (Project::new(env!("CARGO_BIN_EXE_cocode")), ModelServer::start([]));
        project.add_agent(&model, Api::Anthropic);
        project.add_agent(&model, Api::OpenAi);
        let (tasks, hosts, last, tree_before) = Default::default();
        Self { pty: None, project, model, app: None, tasks, hosts, last, tree_before }
    }

    pub fn planned(&mut self, name: &str) -> &mut Planned {
        self.tasks.entry(name.to_owned()).or_default()
    }

    pub fn id(&self, name: &str) -> String {
        self.tasks[name].id.clone().expect("the task has been started")
    }

    pub fn prompt(name: &str) -> String {
        format!("Do task {name}.")
    }

    /// Starts the task as planned and returns at once. It has no checks unless a step gave it some.
    pub fn start(&mut self, name: &str) {
        let prompt = Self::prompt(name) + &self.planned(name).acp_steps;
        let Planned { options, script, .. } = self.planned(name);
        let (options, script) = (options.clone(), std::mem::take(script));
        self.model.script(&prompt, script);
        let mut arguments = vec!["run", &prompt, "--detach"];
        arguments.extend(options.iter().map(String::as_str));
        if !arguments.contains(&"--checks") {
            arguments.extend(["--checks", "none"]);
        }
        self.planned(name).id = Some(self.project.try_task(&arguments).json()["id"].to_string());
    }

    /// `cocode task COMMAND ID OPTIONS`, as the user.
    pub fn order(&mut self, command: &str, name: &str, options: &[&str]) {
        self.tree_before = self.project.tree();
        self.last = self.project.try_task(&[&[command, &self.id(name)], options].concat());
    }

    pub fn task(&self, name: &str) -> Value {
        self.project.task(&["show", &self.id(name)])
    }
}

/// The texts in double quotes in a step's list.
pub fn quoted(list: &str) -> Vec<&str> {
    list.split('"').skip(1).step_by(2).collect()
}
