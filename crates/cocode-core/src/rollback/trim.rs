//! Rejecting part of a task's change: one hunk, or a file that is only staged.

use std::collections::BTreeSet;
use std::time::Instant;

use super::{Contents, Selection, Strategy};
use crate::diff::{self, FileDiff};
use crate::entry::{Entry, Hash};
use crate::history::{Blobs, Change, Effect};
use crate::path::WsPath;
use crate::task::{Approval, Status, Task};

impl Selection {
    pub(super) fn hunk(
        task: &Task,
        path: &WsPath,
        number: usize,
        seen: Option<Hash>,
        blobs: &Blobs,
    ) -> Result<Self, String> {
        let file = net_of(task, path, blobs)?;
        let started = Instant::now();
        let hunks = file.hunks();
        if seen.is_none() && started.elapsed() > diff::SURELY_REPEATABLE {
            return Err(format!(
                "{path} has changed so much that its hunks may be numbered differently each time; \
                reject the hunk in the review pane, or roll back the whole file"
            ));
        }
        if seen.is_some_and(|seen| seen != file.fingerprint(&hunks)) {
            return Err(format!("the task's change to {path} has moved on; review it again"));
        }
        let hunk = number.checked_sub(1).and_then(|index| hunks.get(index));
        let hunk = hunk.ok_or(format!("{path} has no hunk {number}; it has {}", hunks.len()))?;
        let (Some(_), Some(new)) = (&file.old, &file.new) else {
            return Self::file(task, path, blobs);
        };
        let hash = blobs.keep(file.without(hunk)).map_err(|error| error.to_string())?;
        Self::trim(task, &file, Some(Entry { hash, ..new.entry }))
    }

    pub(super) fn file(task: &Task, path: &WsPath, blobs: &Blobs) -> Result<Self, String> {
        if !task.proposed().any(|change| change.path == *path) {
            return Self::snapshots(task, &super::Target::File(path.clone()));
        }
        let file = net_of(task, path, blobs)?;
        if let Some(old) = &file.old {
            blobs.keep(old.bytes.clone()).map_err(|error| error.to_string())?;
        }
        Self::trim(task, &file, file.old.as_ref().map(|old| old.entry))
    }

    /// Overwriting a whole file to take out one hunk would erase work that lies nowhere near it.
    pub fn allowed(&self, strategy: Strategy) -> Strategy {
        match (&self.effect, strategy) {
            (Effect::Trim { .. }, Strategy::Force) => Strategy::Merge,
            _ => strategy,
        }
    }

    /// Takes out what the task's version of `file` has over `rest`, as if that were its last edit.
    fn trim(task: &Task, file: &FileDiff, rest: Option<Entry>) -> Result<Self, String> {
        let (mut changes, mut staged) = (Vec::new(), Vec::new());
        match task.staged.get(&file.path) {
            Some(_) if task.status != Status::AwaitingApproval(Approval::TestChange) => {
                return Err(format!("the change to {} was staged and never applied", file.path));
            }
            Some(change) => staged.push(Change::new(file.path.clone(), change.base, rest)),
            None => {
                let new = file.new.as_ref().map(|new| new.entry);
                changes.push(Change::new(file.path.clone(), rest, new));
            }
        }
        let (doubtful, folders) = (BTreeSet::new(), Vec::new());
        Ok(Self { effect: Effect::Trim { staged }, changes, doubtful, folders })
    }
}

fn net_of(task: &Task, path: &WsPath, blobs: &Blobs) -> Result<FileDiff, String> {
    let mut files = diff::net_where(task, blobs, |it| it == path).map_err(|it| it.to_string())?;
    files.pop().ok_or(format!("task {} has no edit of {path} in effect", task.id))
}
