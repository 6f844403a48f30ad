//! The audit trail: all that happened to a task, in its journal's order.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::history::{Change, Event};
use crate::ports::{Denial, LogEntry};
use crate::task::{Approval, Status, Task};
use crate::verification::{CheckResult, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditLine {
    pub time: SystemTime,
    pub attempt_no: u32,
    pub happening: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Happening {
    Said(LogEntry),
    Moved {
        from: Status,
        to: Status,
        reason: Option<String>,
    },
    Edited {
        sequence_no: u32,
        change: Change,
    },
    Staged(Change),
    Denied(Denial),
    Checked(CheckResult),
    /// The Verify command of this criterion of the contract ran.
    Proved(String, Outcome),
    /// The agent got the failed checks back, for the nth time since the user last spoke.
    Retried(u32),
    /// cocode could not settle the task by itself, for this reason.
    Escalated(String),
}

/// Watches a replay, so that the trail cannot disagree with the task.
#[derive(Default)]
pub(crate) struct Audit {
    pub lines: Vec<AuditLine>,
    status: Option<Status>,
    log_seen: usize,
    snapshots_seen: usize,
    /// What the open step will stage if it is committed.
    staging: Vec<Change>,
}

impl Audit {
    /// `task` has just taken `event` in.
    pub fn note(&mut self, task: &Task, event: Event) {
        let mut news = Vec::new();
        let said = &task.log[std::mem::replace(&mut self.log_seen, task.log.len())..];
        news.extend(said.iter().map(|line| Happening::Said(line.entry.clone())));
        let seen = std::mem::replace(&mut self.snapshots_seen, task.snapshots.len());
        news.extend(task.snapshots[seen..].iter().map(|snapshot| Happening::Edited {
            sequence_no: snapshot.sequence_no,
            change: snapshot.change.clone(),
        }));
        let is_verdict = matches!(event, Event::Status { .. });
        match event {
            Event::Intent(step) => self.staging = step.staged().to_vec(),
            Event::Commit => {
                let staged = self.staging.drain(..).filter(|change| change.base != change.result);
                news.extend(staged.map(Happening::Staged));
            }
            Event::Denied(denial) => news.push(Happening::Denied(denial)),
            Event::Checked(result) => news.push(Happening::Checked(result)),
            Event::Proved { proofs, .. } => {
                news.extend(proofs.into_iter().map(|(id, it)| Happening::Proved(id, it.outcome)));
            }
            _ => {}
        }
        if let Some(from) = self.status.replace(task.status).filter(|from| *from != task.status) {
            let (to, reason) = (task.status, task.reason.clone());
            news.push(Happening::Moved { from, to, reason });
            news.extend(consequence(from, task).filter(|_| is_verdict));
        }
        let (time, attempt_no) = (task.updated, task.attempt_no);
        self.lines.extend(news.into_iter().map(|happening| AuditLine {
            time,
            attempt_no,
            happening,
        }));
    }
}

fn consequence(from: Status, task: &Task) -> Option<Happening> {
    match (from, task.status) {
        (Status::Verifying, Status::Running) => Some(Happening::Retried(task.retry_count)),
        (_, Status::AwaitingApproval(Approval::TestChange)) => {
            Some(Happening::Escalated("it wants to change tests".into()))
        }
        (Status::Verifying, Status::AwaitingApproval(_) | Status::Failed) => {
            task.reason.clone().map(Happening::Escalated)
        }
        _ => None,
    }
}
