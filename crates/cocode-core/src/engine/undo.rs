//! The steps that the user orders: rollback, redo, and applying staged changes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use parking_lot::MutexGuard;
use rayon::prelude::*;

use super::{Engine, Failure, Ledger};
use crate::entry::{Entry, same_content};
use crate::history::{Change, Effect, FolderChange, Step, StepError};
use crate::path::WsPath;
use crate::ports::LogEntry;
use crate::rollback::{Cause, Conflict, Selection, Strategy};
use crate::task::{Status, Task, TaskId};
use crate::tree::Node;

/// Does slow work on a task's files with the ledger unlocked, so that all else carries on.
/// It fails if the task has changed meanwhile; that its files have not is for the step to check.
pub(super) fn aside<T>(
    ledger: &mut MutexGuard<Ledger>,
    id: TaskId,
    work: impl FnOnce(&Task) -> T,
) -> Result<T, Failure> {
    let (task, _claim) = (ledger.history.share(id), ledger.unnamed_blobs.clone());
    let outcome = MutexGuard::unlocked(ledger, || work(&task));
    // A task that is shared is copied when it changes.
    if !Arc::ptr_eq(&task, &ledger.history.share(id)) {
        return Err(format!("nothing was changed, as task {id} has moved on; try again").into());
    }
    Ok(outcome)
}

impl Engine {
    pub(super) fn capture(&self, path: &WsPath) -> io::Result<Option<Entry>> {
        self.blobs.capture(&self.tree, path)
    }

    pub(super) fn undo(
        &self,
        ledger: &mut MutexGuard<Ledger>,
        id: TaskId,
        selection: Selection,
        strategy: Strategy,
    ) -> Result<(), Failure> {
        let paths = selection.paths();
        ledger.catch_up_lease(&paths)?;
        let current = paths.par_iter().map(|path| Ok((path.clone(), self.capture(path)?)));
        let current = current.collect::<io::Result<BTreeMap<_, _>>>()?;
        let strategy = selection.allowed(strategy);
        let plan = || selection.plan(&current, strategy, &*self.blobs);
        let (changes, conflicts) = match strategy {
            Strategy::Merge => {
                let merged = aside(ledger, id, |_| plan())??;
                ledger.catch_up_lease(&paths)?;
                merged
            }
            Strategy::Refuse | Strategy::Force => plan()?,
        };
        let mut overwritten = match strategy {
            Strategy::Force => selection.plan(&current, Strategy::Refuse, &*self.blobs)?.1,
            Strategy::Refuse | Strategy::Merge => Vec::new(),
        };
        let changed: BTreeSet<_> = changes.iter().map(|change| &change.path).collect();
        overwritten.retain(|conflict| changed.contains(&conflict.path));
        ledger.name_rivals(id, &mut overwritten);
        let held_back = if strategy == Strategy::Force { &[] } else { &paths[..] };
        ledger.refuse_conflicts(id, conflicts, held_back)?;

        // A folder outlives the task that made it while other tasks have files in it.
        let undone = ledger.history.tasks().filter(|task| task.status == Status::RolledBack);
        let made =
            undone.flat_map(|task| &task.folders).filter(|(_, folder)| folder.base.is_none());
        let orphans: BTreeSet<_> = made.map(|(_, folder)| &folder.path).collect();
        let mut folders = self.emptied_folders(&changes, |path| orphans.contains(path))?;
        for folder in selection.folders {
            let now = match self.tree.node(&folder.path)? {
                Node::Folder(mode) => Some(mode),
                _ => None,
            };
            let applies = if folder.result.is_none() { now.is_some() } else { now == folder.base };
            if applies {
                folders.insert(folder.path.clone(), FolderChange { base: now, ..folder });
            }
        }
        let folders = folders.into_values().collect();
        ledger.carry_out(id, Step { effect: selection.effect, changes, folders })?;
        for Conflict { path, task, .. } in overwritten {
            let Some(Entry { hash, .. }) = current[&path] else { continue };
            let notice = format!(
                "task {id} was forced over {path}; `cocode recover {hash}` prints what it held"
            );
            for told in task.into_iter().chain([id]) {
                // The step has happened, and its own record names the same hash.
                ledger.log(told, LogEntry::Notice(notice.clone())).ok();
            }
        }
        Ok(())
    }

    /// Applies exactly the staged diff, so each real file must still be what it was staged on.
    pub(super) fn apply_staged(&self, ledger: &mut Ledger, id: TaskId) -> Result<(), Failure> {
        let paths: Vec<_> = ledger.history.task(id).staged.keys().cloned().collect();
        ledger.catch_up_lease(&paths)?;
        let (mut changes, mut conflicts) = (Vec::new(), Vec::new());
        for Change { path, base, result, .. } in ledger.history.task(id).staged.values() {
            match self.capture(path)? {
                now if same_content(now, *base) => {
                    changes.push(Change::new(path.clone(), now, *result))
                }
                _ => conflicts.push(Conflict {
                    path: path.clone(),
                    cause: Cause::Changed,
                    task: None,
                }),
            }
        }
        ledger.refuse_conflicts(id, conflicts, &paths)?;
        let folders = self.emptied_folders(&changes, |_| true)?.into_values().collect();
        ledger.carry_out(id, Step { effect: Effect::Approval, changes, folders })
    }

    /// Removals, which only happen to empty folders, for the folders above deleted files.
    fn emptied_folders(
        &self,
        changes: &[Change],
        may_go: impl Fn(&WsPath) -> bool,
    ) -> io::Result<BTreeMap<WsPath, FolderChange>> {
        let deleted = changes.iter().filter(|change| change.result.is_none());
        let above: BTreeSet<_> =
            deleted.flat_map(|change| change.path.folders()).filter(may_go).collect();
        let mut folders = BTreeMap::new();
        for path in above {
            if let Node::Folder(mode) = self.tree.node(&path)? {
                folders.insert(path.clone(), FolderChange { path, base: Some(mode), result: None });
            }
        }
        Ok(folders)
    }
}

impl Ledger {
    pub(super) fn carry_out(&mut self, id: TaskId, step: Step) -> Result<(), Failure> {
        let paths: BTreeSet<_> = step.paths().cloned().collect();
        self.perform(id, step).map_err(|error| match error {
            StepError::Changed(path) => {
                Failure::Conflict(vec![Conflict { path, cause: Cause::Changed, task: None }])
            }
            StepError::Io(error) if self.history.task(id).open_step.is_some() => Failure::Refused(
                format!("it is half done, and is taken back when you try again: {error}"),
            ),
            StepError::Io(error) => Failure::Refused(format!("nothing was changed: {error}")),
        })?;
        self.touch_checked(|path| paths.contains(path));
        Ok(())
    }

    /// Names the other task that last edited each file, or else one that was rolled back in it.
    fn name_rivals(&self, id: TaskId, conflicts: &mut [Conflict]) {
        let task = self.history.task(id);
        for Conflict { path, task: rival, .. } in conflicts {
            let own = task.snapshots.iter().find(|own| own.change.path == *path);
            let since = own.map_or(task.created, |own| own.time);
            let others = || self.history.tasks().filter(|it| it.id != id && it.updated >= since);
            let edits = others().flat_map(|other| other.in_effect().map(|it| (it, other.id)));
            let edits = edits.filter(|(it, _)| it.change.path == *path && it.time >= since);
            let undid =
                |other: &&Task| {
                    other.rollbacks.iter().flat_map(|it| &it.step.changes).any(|it| {
                        it.path == *path && it.result != own.and_then(|own| own.change.base)
                    })
                };
            let editor = edits.map(|(snapshot, other)| (snapshot.time, other)).max();
            *rival = editor.map(|last| last.1).or_else(|| others().find(undid).map(|it| it.id));
        }
    }

    /// Adds those of `paths` that the editor has not saved.
    fn refuse_conflicts(
        &self,
        id: TaskId,
        mut conflicts: Vec<Conflict>,
        paths: &[WsPath],
    ) -> Result<(), Failure> {
        self.name_rivals(id, &mut conflicts);
        for path in paths.iter().filter(|path| self.is_unsaved(path)) {
            conflicts.retain(|conflict| conflict.path != *path);
            conflicts.push(Conflict { path: path.clone(), cause: Cause::Unsaved, task: None });
        }
        if conflicts.is_empty() { Ok(()) } else { Err(Failure::Conflict(conflicts)) }
    }
}
