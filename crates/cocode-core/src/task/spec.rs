//! What is fixed when a task is created.

use serde::{Deserialize, Serialize};

use crate::contract::Contract;
use crate::settings::AgentKind;
use crate::verification::Method;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskSpec {
    pub prompt: String,
    pub backend: Backend,
    pub mode: CompletionMode,
    pub checks: Vec<Method>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<Contract>,
}

impl TaskSpec {
    /// The first message to the agent.
    pub(crate) fn opening(&self) -> String {
        match &self.contract {
            Some(contract) => format!("{}\n\n{contract}", self.prompt),
            None => self.prompt.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Agent { name: String, kind: AgentKind, model: Option<String> },
    Command(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CompletionMode {
    /// A person approves.
    #[default]
    Approve,
    /// Passing the checks completes the task.
    Verify,
}
