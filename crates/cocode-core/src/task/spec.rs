//! What is fixed when a task is created.

use serde::{Deserialize, Serialize};

use crate::contract::Contract;
use crate::plan::Plan;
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
}

impl TaskSpec {
    /// With every check, and a person's approval.
    pub fn new(prompt: impl Into<String>, backend: Backend) -> Self {
        Self {
            prompt: prompt.into(),
            backend,
            mode: CompletionMode::default(),
            checks: Method::ALL.into(),
            contract: None,
            plan: None,
        }
    }

    /// The first message to the agent.
    pub(crate) fn opening(&self) -> String {
        let (contract, plan) = (self.contract.as_ref(), self.plan.as_ref());
        let parts =
            contract.map(Contract::to_string).into_iter().chain(plan.map(Plan::orientation));
        parts.fold(self.prompt.clone(), |message, part| message + "\n\n" + &part)
    }
}

/// A prompt's first line.
pub fn title(prompt: &str) -> &str {
    prompt.trim().lines().next().unwrap_or_default()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Agent { name: String, kind: AgentKind, model: Option<String> },
    Command(String),
}

impl Backend {
    pub fn name(&self) -> &str {
        match self {
            Self::Agent { name, .. } => name,
            Self::Command(_) => "command",
        }
    }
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
