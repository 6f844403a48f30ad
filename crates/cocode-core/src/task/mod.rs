//! A task as its journal describes it.

mod replay;
mod spec;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
pub use spec::{Backend, CompletionMode, TaskSpec, title};
pub use status::{Approval, Status};

use crate::contract::{Assessment, Proof};
use crate::cost::Bill;
use crate::entry::{Entry, Hash, same_content};
use crate::history::{Change, FolderChange, Origin, Step};
use crate::path::WsPath;
use crate::ports::{Denial, Level, LogEntry, Usage};
use crate::verification::CheckResult;

/// The reason of a task that a crashed engine left running.
pub(crate) const INTERRUPTED: &str = "interrupted: the engine ended before the task did";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u32);

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// From 1.
    pub sequence_no: u32,
    pub attempt_no: u32,
    pub time: SystemTime,
    pub change: Change,
    pub origin: Origin,
    pub undone: bool,
    /// The checks wrote it, as pub does a lock file.
    #[serde(skip)]
    pub by_checks: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    pub time: SystemTime,
    pub attempt_no: u32,
    pub entry: LogEntry,
}

/// One run of the checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckRound {
    pub attempt_no: u32,
    pub results: Vec<CheckResult>,
    pub concerns: Vec<String>,
    /// By the id of a contract's criterion.
    pub proofs: BTreeMap<String, Proof>,
    /// Counted only where a contract's verdict depends on it.
    pub changed_lines: Option<usize>,
}

/// A rollback that is in effect, with all that a redo needs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rollback {
    pub step: Step,
    /// The snapshots that a trim added.
    pub added: Vec<u32>,
    /// The staged changes that a trim replaced.
    pub staged_before: Vec<Change>,
    pub status_before: Status,
    pub reason_before: Option<String>,
}

/// The fields that only the engine needs are not sent to clients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub spec: TaskSpec,
    pub status: Status,
    pub reason: Option<String>,
    pub confinement: Option<Level>,
    pub created: SystemTime,
    /// When the status last changed.
    pub since: SystemTime,
    /// The time of its last record.
    pub updated: SystemTime,
    /// How long it has been running or verifying, up to `updated`.
    pub worked: Duration,
    pub tool_calls: u32,
    pub retry_count: u32,
    pub attempt_no: u32,
    pub snapshots: Vec<Snapshot>,
    /// Each folder that its edits touched: as it was before them, and as its last step left it.
    pub(crate) net_folders: BTreeMap<WsPath, FolderChange>,
    /// Changes to protected files that have not been applied.
    pub staged: BTreeMap<WsPath, Change>,
    pub check_rounds: Vec<CheckRound>,
    pub usage: Usage,
    pub bill: Bill,
    pub denials: Vec<Denial>,
    #[serde(skip)]
    pub(crate) log: Vec<LogLine>,
    #[serde(skip)]
    pub(crate) remembered: Option<String>,
    /// Each with the number of the last snapshot of its step.
    #[serde(skip)]
    pub(crate) folders: Vec<(u32, FolderChange)>,
    #[serde(skip)]
    pub(crate) rollbacks: Vec<Rollback>,
    /// What the last run of the checks saw.
    #[serde(skip)]
    pub(crate) checked: BTreeMap<WsPath, Option<Hash>>,
    /// Whether a running app was ever linked to it.
    #[serde(skip)]
    pub(crate) linked_app: bool,
    #[serde(skip)]
    pub(crate) open_step: Option<Step>,
}

impl Task {
    /// The snapshots that have not been undone.
    pub fn in_effect(&self) -> impl DoubleEndedIterator<Item = &Snapshot> {
        self.snapshots.iter().filter(|snapshot| !snapshot.undone)
    }

    /// The changes in effect on each file, oldest first.
    pub fn changes_by_path(&self) -> BTreeMap<&WsPath, Vec<&Change>> {
        crate::rollback::by_path(self.in_effect().map(|snapshot| &snapshot.change))
    }

    /// The files that the task's edits leave different.
    pub fn edited(&self) -> Vec<WsPath> {
        let mut changes: Vec<_> = self.in_effect().map(|snapshot| &snapshot.change).collect();
        changes.sort_by_key(|change| &change.path);
        let files = changes.chunk_by(|a, b| a.path == b.path);
        let different = files.filter(|file| file[0].base != file[file.len() - 1].result);
        different.map(|file| file[0].path.clone()).collect()
    }

    /// The folders that its edits leave different, but for those around a snapshot's file.
    pub fn edited_folders(&self) -> Vec<&FolderChange> {
        let different = self.net_folders.values().filter(|folder| folder.base != folder.result);
        let mut folders: Vec<_> = different.filter(|_| self.status != Status::RolledBack).collect();
        if !folders.is_empty() {
            let around: BTreeSet<_> =
                self.snapshots.iter().flat_map(|it| it.change.path.folders()).collect();
            folders.retain(|folder| !around.contains(&folder.path));
        }
        folders
    }

    /// Whether a rollback has anything to take out of the workspace.
    pub fn has_edits(&self) -> bool {
        self.in_effect().next().is_some() || !self.edited_folders().is_empty()
    }

    /// [`Self::edited`] without the files that only the checks have written.
    pub(crate) fn edited_by_agent(&self) -> Vec<WsPath> {
        let own = self.in_effect().filter(|snapshot| !snapshot.by_checks);
        let own: BTreeSet<_> = own.map(|snapshot| &snapshot.change.path).collect();
        self.edited().into_iter().filter(|path| own.contains(path)).collect()
    }

    /// The staged changes that a reviewer should see. A rollback withdraws them.
    pub fn proposed(&self) -> impl Iterator<Item = &Change> {
        self.staged.values().filter(|_| self.status != Status::RolledBack)
    }

    /// The last run of the checks, if it is of the current attempt.
    pub fn current_checks(&self) -> Option<&CheckRound> {
        self.check_rounds.last().filter(|round| round.attempt_no == self.attempt_no)
    }

    /// Its contract against the current checks. What has not run has not passed.
    pub fn assessment(&self) -> Option<Assessment<'_>> {
        let (contract, round) = (self.spec.contract.as_ref()?, self.current_checks());
        Some(contract.assess(round.map(|round| &round.proofs), round.and_then(|r| r.changed_lines)))
    }

    /// Whether a change to the file at `path`, which now holds `current`, needs approval.
    /// A test that this task created, and only it has written, does not.
    pub(crate) fn must_stage(&self, path: &WsPath, current: Option<Entry>) -> bool {
        if current.is_none() || !path.in_test_folder() {
            return self.staged.contains_key(path);
        }
        let mut own = self.in_effect().map(|snapshot| &snapshot.change).filter(|c| c.path == *path);
        let left =
            own.try_fold(None, |left, next| same_content(left, next.base).then_some(next.result));
        self.staged.contains_key(path) || !left.is_some_and(|left| same_content(left, current))
    }
}
