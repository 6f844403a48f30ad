//! Performs a step: blobs, intent, replace, commit, each durable before the next.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use rayon::prelude::*;

use super::slots::Slot;
use super::{Change, Event, FolderChange, History, Step, crash};
use crate::entry::Kind;
use crate::os;
use crate::path::WsPath;
use crate::task::TaskId;
use crate::tree::{Node, if_present, naming};

/// From this many files on, one sync of the filesystem beats a sync of each, and threads pay.
const MANY: usize = 16;
/// The access to a folder that changing its files takes.
const OWNER: u32 = 0o700;

/// Nothing has changed, unless even taking the step back failed and left it open.
#[derive(Debug, thiserror::Error)]
pub enum StepError {
    #[error("{0} is not as it was a moment ago")]
    Changed(WsPath),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl History {
    /// The blobs of both sides of each change must be stored already.
    pub fn perform(&mut self, id: TaskId, mut step: Step) -> Result<(), StepError> {
        self.recover(id)?;
        self.add_missing_folders(&mut step)?;
        let outcome = self.attempt(id, &step);
        if outcome.is_err() && self.task(id).open_step.is_some() {
            self.take_back(id, &step)?;
        }
        each(&self.slots(id, &step), Slot::clear).ok();
        outcome
    }

    /// Journals a step that has already happened on disk.
    pub fn observe(&mut self, id: TaskId, step: Step) -> io::Result<()> {
        self.recover(id)?;
        self.sync_prepared(&step, &[])?;
        self.record(id, Event::Intent(step))?;
        self.conclude(id, Event::Commit);
        Ok(())
    }

    /// Settles an open intent by hash: it counts if every file got there, else it is taken back.
    pub fn recover(&mut self, id: TaskId) -> io::Result<()> {
        let Some(step) = self.task(id).open_step.clone() else { return Ok(()) };
        let slots = self.slots(id, &step);
        let applied = slots.iter().map(Slot::is_applied).collect::<io::Result<Vec<_>>>()?;
        if !step.was_observed() {
            if applied.contains(&false) {
                return self.take_back(id, &step);
            }
            self.change_folders(&step.folders)?;
            self.set_folder_modes(&step.folders)?;
            self.sync_workspace(&step)?;
        }
        self.conclude(id, Event::Commit);
        Ok(())
    }

    fn attempt(&mut self, id: TaskId, step: &Step) -> Result<(), StepError> {
        let slots = self.slots(id, step);
        crash::point();
        each(&slots, |slot| slot.fill(slot.change.result).map_err(naming(&slot.change.path)))?;
        crash::point();
        self.sync_prepared(step, &slots)?;
        self.record(id, Event::Intent(step.clone()))?;
        crash::point();

        // Removals come first: a name may pass from a file to a folder, or change only in case.
        let (removals, puts): (Vec<_>, Vec<_>) =
            self.slots(id, step).into_iter().partition(|slot| slot.change.result.is_none());
        let apply = |slot: &Slot| {
            let made = slot.apply().map_err(naming(&slot.change.path))?;
            crash::point();
            if made { Ok(()) } else { Err(StepError::Changed(slot.change.path.clone())) }
        };
        self.open_folders(&step.folders);
        each(&removals, apply)?;
        self.change_folders(&step.folders)?;
        crash::point();
        each(&puts, apply)?;
        self.set_folder_modes(&step.folders)?;
        self.sync_workspace(step)?;
        self.record(id, Event::Commit)?;
        crash::point();
        Ok(())
    }

    fn take_back(&mut self, id: TaskId, step: &Step) -> io::Result<()> {
        let (creations, others): (Vec<_>, Vec<_>) =
            self.slots(id, step).into_iter().partition(|slot| slot.change.base.is_none());
        let undo = |slot: &Slot| {
            crash::point();
            slot.undo().map_err(naming(&slot.change.path))
        };
        let folders: Vec<_> = step.folders.iter().map(FolderChange::reversed).collect();
        self.open_folders(&folders);
        creations.iter().try_for_each(undo)?;
        // A folder that cannot be put back shows when a file needs it.
        self.change_folders(&folders).ok();
        others.iter().try_for_each(undo)?;
        self.set_folder_modes(&folders).ok();
        self.sync_workspace(step)?;
        self.conclude(id, Event::Abort);
        Ok(())
    }

    fn slots<'a>(&'a self, id: TaskId, step: &'a Step) -> Vec<Slot<'a>> {
        let slot =
            |(n, change)| Slot { history: self, name: format!("slot-{id}-{n}").into(), change };
        step.changes.iter().enumerate().map(slot).collect()
    }

    fn add_missing_folders(&self, step: &mut Step) -> io::Result<()> {
        let created = |change: &&Change| change.base.is_none();
        let files = step.changes.iter().filter(created).map(|change| &change.path);
        let folders = step.folders.iter().filter(|new| new.result.is_some()).map(|new| &new.path);
        let mut needed: BTreeSet<_> = files.chain(folders).flat_map(WsPath::folders).collect();
        step.folders.retain(|folder| folder.result.is_some() || !needed.contains(&folder.path));
        for folder in &step.folders {
            needed.remove(&folder.path);
        }
        for path in needed {
            if !matches!(self.tree.node(&path)?, Node::Folder(_)) {
                step.folders.push(FolderChange {
                    path,
                    base: None,
                    result: Some(os::masked(0o777)),
                });
            }
        }
        Ok(())
    }

    /// A task may have made a folder read-only, and its files must still be undone.
    fn open_folders(&self, folders: &[FolderChange]) {
        for FolderChange { path, base, .. } in folders {
            if let Some(mode) = base.filter(|mode| mode & OWNER != OWNER) {
                // If it stays shut, the file that needs it says so.
                let folder = self.tree.folder(Some(path));
                folder.and_then(|folder| os::set_folder_mode(&folder, mode | OWNER)).ok();
            }
        }
    }

    /// Shuts the folders that were kept open while their files changed.
    fn set_folder_modes(&self, folders: &[FolderChange]) -> io::Result<()> {
        let modes = folders.iter().filter_map(|f| Some((&f.path, f.result.or(f.base)?)));
        let shut: BTreeSet<_> = modes.filter(|(_, mode)| mode & OWNER != OWNER).collect();
        for (path, mode) in shut.into_iter().rev() {
            if let Some(folder) = if_present(self.tree.folder(Some(path)))? {
                os::set_folder_mode(&folder, mode).map_err(naming(path))?;
            }
        }
        Ok(())
    }

    fn change_folders(&self, folders: &[FolderChange]) -> io::Result<()> {
        let mut folders: Vec<_> = folders.iter().collect();
        folders.sort_by_key(|folder| &folder.path);
        for FolderChange { path, .. } in
            folders.iter().rev().filter(|folder| folder.result.is_none())
        {
            // It stays if someone else's files are in it.
            self.tree.parent(path).and_then(|above| above.remove_dir(path.os_name())).ok();
        }
        for FolderChange { path, base, result } in folders {
            let Some(mode) = *result else { continue };
            let made =
                match self.tree.parent(path).and_then(|above| above.create_dir(path.os_name())) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
                    other => other.map(|()| true).map_err(naming(path))?,
                };
            let folder = if_present(self.tree.folder(Some(path)))?;
            let folder = folder.ok_or_else(|| naming(path)(ErrorKind::NotADirectory.into()))?;
            if made || base.is_some() {
                os::set_folder_mode(&folder, mode | OWNER).map_err(naming(path))?;
            }
        }
        Ok(())
    }

    fn sync_prepared(&self, step: &Step, slots: &[Slot]) -> io::Result<()> {
        let blobs: BTreeSet<_> = step.entries().map(|entry| entry.hash).collect();
        if blobs.len().max(slots.len()) >= MANY && os::sync_filesystem(&self.temp)? {
            return Ok(());
        }
        for hash in blobs {
            os::sync_file(&self.blobs.folder, hash.to_string().as_ref())?;
        }
        os::sync_folder(&self.blobs.folder)?;
        let is_file = |slot: &&Slot| slot.change.result.is_some_and(|new| new.kind == Kind::File);
        slots.iter().filter(is_file).try_for_each(|slot| os::sync_file(&self.temp, &slot.name))
    }

    fn sync_workspace(&self, step: &Step) -> io::Result<()> {
        let files = step.changes.iter().map(|change| &change.path);
        let paths = files.chain(step.folders.iter().map(|folder| &folder.path));
        let folders: BTreeSet<_> = paths.map(WsPath::parent).collect();
        if folders.len() >= MANY && os::sync_filesystem(&self.temp)? {
            return Ok(());
        }
        for folder in folders {
            if let Some(folder) = if_present(self.tree.folder(folder.as_ref()))? {
                os::sync_folder(&folder)?;
            }
        }
        Ok(())
    }
}

fn each<'a, E: Send>(
    slots: &[Slot<'a>],
    work: impl Fn(&Slot<'a>) -> Result<(), E> + Send + Sync,
) -> Result<(), E> {
    if slots.len() < MANY {
        slots.iter().try_for_each(work)
    } else {
        slots.par_iter().try_for_each(work)
    }
}
