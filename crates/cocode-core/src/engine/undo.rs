//! The steps that the user orders: rollback, redo, and applying staged changes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use rayon::prelude::*;

use super::{Engine, Failure, Ledger};
use crate::entry::{Entry, Hash, same_content};
use crate::history::{Blobs, Change, Effect, FolderChange, Step, StepError};
use crate::path::WsPath;
use crate::rollback::{Cause, Conflict, Contents, Selection, Strategy};
use crate::task::{Status, TaskId};
use crate::tree::{Node, naming};

impl Contents for Blobs {
    fn load(&self, hash: Hash) -> io::Result<Vec<u8>> {
        self.read(hash)
    }

    fn keep(&self, bytes: Vec<u8>) -> io::Result<Hash> {
        self.store(&mut bytes.as_slice())
    }
}

impl Engine {
    /// What `path` holds now, with its bytes kept in history.
    pub(super) fn capture(&self, path: &WsPath) -> io::Result<Option<Entry>> {
        let stored =
            self.tree.opened(path)?.map(|file| file.entry_by(|bytes| self.blobs.store(bytes)));
        stored.transpose().map_err(naming(path))
    }

    pub(super) fn undo(
        &self,
        ledger: &mut Ledger,
        id: TaskId,
        selection: Selection,
        strategy: Strategy,
    ) -> Result<(), Failure> {
        let paths = selection.paths();
        ledger.catch_up_lease(&paths)?;
        let current = paths.par_iter().map(|path| Ok((path.clone(), self.capture(path)?)));
        let current = current.collect::<io::Result<BTreeMap<_, _>>>()?;
        let (changes, conflicts) = selection.plan(&current, strategy, &*self.blobs)?;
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
        ledger.carry_out(id, Step { effect: selection.effect, changes, folders })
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

    /// Adds those of `paths` that the editor has not saved, and names the other task in each.
    fn refuse_conflicts(
        &self,
        id: TaskId,
        mut conflicts: Vec<Conflict>,
        paths: &[WsPath],
    ) -> Result<(), Failure> {
        for conflict in &mut conflicts {
            let own =
                self.history.task(id).snapshots.iter().find(|own| own.change.path == conflict.path);
            let others = self.history.tasks().filter(|task| task.id != id);
            let edits =
                others.flat_map(|task| task.in_effect().map(|snapshot| (snapshot, task.id)));
            let edits = edits.filter(|(snapshot, _)| snapshot.change.path == conflict.path);
            let since = own.map_or(self.history.task(id).created, |own| own.time);
            conflict.task = edits
                .map(|(snapshot, task)| (snapshot.time, task))
                .max()
                .filter(|last| last.0 >= since)
                .map(|last| last.1);
        }
        for path in paths.iter().filter(|path| self.is_unsaved(path)) {
            conflicts.retain(|conflict| conflict.path != *path);
            conflicts.push(Conflict { path: path.clone(), cause: Cause::Unsaved, task: None });
        }
        if conflicts.is_empty() { Ok(()) } else { Err(Failure::Conflict(conflicts)) }
    }
}
