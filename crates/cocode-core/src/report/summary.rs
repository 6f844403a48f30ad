//! The little that a list needs to know of a task.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::cost::Cost;
use crate::engine::Waiting;
use crate::path::WsPath;
use crate::plan::Place;
use crate::ports::Usage;
use crate::task::{Backend, Status, Task, TaskId};
use crate::verification::Method;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: TaskId,
    pub prompt: String,
    pub backend: Backend,
    pub status: Status,
    pub reason: Option<String>,
    pub created: SystemTime,
    /// When the status last changed.
    pub since: SystemTime,
    /// When anything last happened to it.
    pub updated: SystemTime,
    /// How long it ran and was checked, up to `updated`.
    pub worked: Duration,
    pub retry_count: u32,
    pub waiting: Option<Waiting>,
    pub question: Option<String>,
    pub checking: Option<Method>,
    /// The files that its edits leave different, in order.
    pub edited: Vec<WsPath>,
    /// How many [`Task::edited_folders`] it has.
    pub edited_folders: usize,
    /// The protected files whose changes await approval.
    pub staged: Vec<WsPath>,
    pub locks: Vec<WsPath>,
    pub plan: Option<Place>,
    pub usage: Usage,
    pub cost: Vec<Cost>,
}

impl Summary {
    /// What the journal says. The engine adds what a live task is doing.
    pub(crate) fn of(task: &Task) -> Self {
        Self {
            id: task.id,
            prompt: task.spec.prompt.clone(),
            backend: task.spec.backend.clone(),
            status: task.status,
            reason: task.reason.clone(),
            created: task.created,
            since: task.since,
            updated: task.updated,
            worked: task.worked,
            retry_count: task.retry_count,
            waiting: None,
            question: None,
            checking: None,
            edited: task.edited(),
            edited_folders: task.edited_folders().len(),
            staged: task.proposed().map(|change| change.path.clone()).collect(),
            locks: Vec::new(),
            plan: task.spec.plan.as_ref().map(|plan| plan.place_of(task.id)),
            usage: task.usage,
            cost: task.bill.total().to_vec(),
        }
    }

    /// The prompt's first line.
    pub fn title(&self) -> &str {
        crate::task::title(&self.prompt)
    }

    /// Whether it gets no further without a person.
    pub fn needs_user(&self) -> bool {
        matches!(self.status, Status::AwaitingApproval(_))
            || self.question.is_some()
            || self.waiting.as_ref().is_some_and(Waiting::is_for_user)
    }
}

#[cfg(test)]
impl Summary {
    /// A task that was created, and last touched, that many days after the epoch.
    pub(super) fn sample(id: u32, status: Status, day: u64) -> Self {
        let spec = crate::task::TaskSpec::new("", Backend::Command(String::new()));
        let time = SystemTime::UNIX_EPOCH + Duration::from_hours(24 * day);
        Self { status, ..Self::of(&Task::new(TaskId(id), spec, time)) }
    }
}
