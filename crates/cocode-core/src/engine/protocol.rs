//! What clients and the engine say to each other: one JSON value a line, request then reply.

use std::io;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::locks::Resource;
use crate::path::WsPath;
use crate::plan::Plan;
use crate::report::{Query, Summary};
use crate::rollback::{Conflict, Strategy, Target};
use crate::settings::Caller;
use crate::task::{LogLine, Status, Task, TaskId, TaskSpec};
use crate::verification::Method;

/// The number after the `+` goes up whenever a type that is sent changes.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+4");

/// The engine's first line. It and [`Request::Quit`] never change, so that any client can
/// tell, and stop, an engine of another version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub pid: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Quit { even_if_busy: bool },
    Start { spec: TaskSpec, vm_service: Option<String>, caller: Caller },
    StartPlan { plan: Plan, template: TaskSpec, restart: bool, caller: Caller },
    Resumed(Plan),
    Command(TaskId, Command),
    List,
    Show { id: TaskId, check_staleness: bool },
    Changes { since: u64 },
    Follow(TaskId, Cursor),
    CheckOutput(TaskId),
    Audit(TaskId),
    Search(Query),
    Prune { before: SystemTime, dry_run: bool },
    Unsaved(Vec<WsPath>),
    Saving(Vec<WsPath>),
}

#[derive(Serialize, Deserialize)]
pub enum Command {
    /// With `since`, it is refused if the task has moved on from the state that the user saw.
    Approve {
        caller: Caller,
        since: Option<SystemTime>,
    },
    Reject,
    Stop,
    /// Ends the checks of an `approve` task and goes to review.
    Skip,
    Verify {
        caller: Caller,
        vm_service: Option<String>,
    },
    Revise {
        caller: Caller,
        message: String,
    },
    /// Answers [`Activity::question`].
    Answer(bool),
    Rollback(Target, Strategy),
    Redo(Strategy),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Refused(String),
    /// Nothing was changed.
    #[error("nothing was changed, because of {} conflicting file(s)", .0.len())]
    Conflict(Vec<Conflict>),
    #[error("the engine was stopped")]
    Stopped,
    #[error("lost the engine ({0}); try again, and it will recover")]
    Disconnected(String),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Refused(why)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

/// What a live task is doing. None of it is journalled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub waiting: Option<Waiting>,
    pub question: Option<String>,
    /// The agent's message so far.
    pub saying: String,
    pub checking: Option<Method>,
    /// The contract's criterion whose command is running.
    pub criterion: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub resource: Resource,
    /// `None` where the editor has unsaved changes.
    pub holder: Option<TaskId>,
}

impl Waiting {
    /// Whether it waits for the user to save a file.
    pub(crate) fn is_for_user(&self) -> bool {
        self.holder.is_none() && self.resource != Resource::Lease
    }
}

impl std::fmt::Display for Waiting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.resource, self.holder) {
            (Resource::File(path), Some(task)) => {
                write!(f, "waits for {path}, which task {task} is editing")
            }
            (Resource::File(path), None) => write!(f, "waits for you to save {path}"),
            (Resource::Lease, Some(task)) => write!(f, "waits for task {task} to finish writing"),
            (Resource::Lease, None) => write!(f, "waits to run a command"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskView<T = Task> {
    pub task: T,
    pub activity: Activity,
    pub locks: Vec<WsPath>,
    pub can_redo: bool,
    /// The task's files have changed since the last checks saw them.
    pub stale: bool,
}

/// The tasks that have changed, in the order of their ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    /// Pass it as `since` to learn of later changes.
    pub revision: u64,
    pub tasks: Vec<Summary>,
    /// The tasks that `cocode gc` has removed.
    pub pruned: Vec<TaskId>,
    /// What is wrong with each journal that could not be read.
    pub damage: Vec<String>,
}

/// The reply to [`Request::List`]. Each task's text follows its line, as it is.
#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    /// In bytes.
    pub lengths: Vec<usize>,
    /// As in [`Changes`].
    pub damage: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pruned {
    pub tasks: Vec<Summary>,
    /// How many finished tasks stay.
    pub kept: usize,
    pub bytes: u64,
}

/// How much of a task a follower has seen. The default has seen nothing, and never waits.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub(super) revision: u64,
    pub(super) log: usize,
    pub(super) output: usize,
}

impl Cursor {
    /// Has seen as much, but does not wait for more.
    pub fn at_once(self) -> Self {
        Self { revision: 0, ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub cursor: Cursor,
    pub status: Status,
    pub activity: Activity,
    pub log: Vec<LogLine>,
    /// Raw output of its commands.
    pub output: String,
    /// It is finished or awaits approval, and has no child left.
    pub settled: bool,
}
