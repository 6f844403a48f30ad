use std::io;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Confined, Gate, Level};
use crate::cost::Cost;
use crate::path::WsPath;

/// A back end that does a task's work. One value serves a task's turn and its retries.
#[async_trait]
pub trait Agent: Send {
    /// Whether it can act on the output of failed checks.
    fn can_retry(&self) -> bool;

    /// Works until it has nothing more to do. No child may outlive the turn.
    async fn turn(&mut self, input: TurnInput, turn: Arc<dyn Turn>) -> Result<(), AgentError>;
}

pub struct TurnInput {
    /// The prompt, a report of failed checks, or the user's request to revise.
    pub message: String,
    /// The task's log before this turn, for an agent that has no memory of it.
    pub earlier: Vec<LogEntry>,
    /// What was last given to [`Turn::remember`].
    pub remembered: Option<String>,
}

/// Why a turn did not end normally. It becomes the failed task's reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AgentError {
    /// The transport closed, or the back end refuses to serve.
    #[error("the agent is unresponsive: {0}")]
    Unresponsive(String),
    #[error("{0}")]
    Failed(String),
}

impl From<io::Error> for AgentError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A line of a task's log. Never keys, tool output or check output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum LogEntry {
    User(String),
    Agent(String),
    /// A summary of one tool call, such as `edit_file lib/a.dart`.
    Tool(String),
    /// cocode's own remark, such as a back-off or a compaction.
    Notice(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Input that was not read from the provider's cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    pub(crate) fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }

    /// What counts against the budget: all but the reads from the cache.
    pub fn counted(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

/// Keeps the idle clock paused until it is dropped.
pub type Working = Box<dyn Send + Sync>;

/// The engine's side of one turn. Every call counts as a sign of life.
#[async_trait]
pub trait Turn: Send + Sync {
    fn gate(&self) -> Arc<dyn Gate>;

    fn level(&self) -> Level;

    /// Whether tools may read this resolved path outside the workspace.
    fn may_read(&self, path: &Path) -> bool;

    /// A boundary to run children in. It may wait for the lease.
    async fn confine(&self) -> io::Result<Box<dyn Confined>>;

    /// The checker's current complaints about these files, or about all if there are none.
    async fn diagnostics(&self, paths: &[WsPath]) -> io::Result<String>;

    /// A sign of life with nothing to show, such as thinking.
    fn alive(&self);

    /// More of the agent's current message. A tool call, a notice or the turn's end closes it.
    fn say(&self, text: &str);

    fn notice(&self, text: &str);

    /// Raw output of a command. It is shown, and kept in memory only.
    fn output(&self, bytes: &[u8]);

    /// Logs and counts a tool call. Fails past the limit of calls.
    fn tool(&self, summary: &str) -> Result<Working, AgentError>;

    /// Adds to the task's token count. Fails past its budget.
    fn spend(&self, usage: Usage) -> Result<(), AgentError>;

    /// What the agent itself says that its session has cost so far.
    fn bill(&self, total: Cost);

    /// Keeps a short note that is no secret, such as a session id, for later turns.
    fn remember(&self, note: &str);

    /// Asks the user for a permission. The task's clocks pause until the answer.
    async fn ask(&self, question: &str) -> bool;

    /// Resolves when the task is stopped. The turn is dropped a moment later.
    async fn cancelled(&self);
}
