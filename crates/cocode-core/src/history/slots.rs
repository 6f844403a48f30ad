//! Puts one file in place without losing what a person saved a moment before.
//!
//! The new content waits in a *slot*, a file in `.cocode/tmp/`. Where the filesystem can swap
//! two files, the slot then holds the displaced file, which is checked and can be swapped back.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};

use cap_std::fs::{Dir, OpenOptions};

use super::{Blobs, Change, History};
use crate::entry::{Entry, Kind, same_content};
use crate::os;
use crate::tree::{Node, Opened, if_present, open_file};

/// Creates `name` with an entry's content, taking the owner and attributes of `like`.
pub(crate) fn materialise(
    blobs: &Blobs,
    entry: Entry,
    (folder, name): (&Dir, &OsStr),
    like: Option<std::fs::File>,
) -> io::Result<()> {
    if_present(folder.remove_file(name))?;
    if entry.kind == Kind::Symlink {
        return os::make_link(folder, name, os::name_from_bytes(blobs.read(entry.hash)?).as_ref());
    }
    let mut file =
        folder.open_with(name, OpenOptions::new().write(true).create_new(true))?.into_std();
    blobs.copy(entry.hash, &mut file)?;
    if let Some(like) = like {
        os::inherit(&like, &file);
    }
    os::set_mode(&file, entry.mode)
}

pub(super) struct Slot<'a> {
    pub history: &'a History,
    pub name: OsString,
    pub change: &'a Change,
}

impl Slot<'_> {
    fn place(&self) -> (&Dir, &OsStr) {
        (&self.history.temp, &self.name)
    }

    fn held(&self) -> io::Result<Option<Entry>> {
        Opened::at(&self.history.temp, &self.name)?.map(Opened::entry).transpose()
    }

    pub fn fill(&self, entry: Option<Entry>) -> io::Result<()> {
        let Some(entry) = entry else { return self.clear() };
        let path = &self.change.path;
        let old = self.change.base.filter(|base| base.kind == Kind::File).and_then(|_| {
            self.history
                .tree
                .parent(path)
                .and_then(|folder| open_file(&folder, &path.os_name()))
                .ok()
        });
        materialise(&self.history.blobs, entry, self.place(), old)
    }

    pub fn clear(&self) -> io::Result<()> {
        if_present(self.history.temp.remove_file(&self.name)).map(drop)
    }

    /// Makes the change. `false` if the file was not at its base; then [`Self::undo`] is due.
    pub fn apply(&self) -> io::Result<bool> {
        self.swap(self.change.base, self.change.result)
    }

    /// Whether the file is at its result, and displaced nothing but its base.
    pub fn is_applied(&self) -> io::Result<bool> {
        let Change { path, base, result, .. } = self.change;
        let held = self.held()?;
        let displaced_base = held.is_none() || same_content(held, *base);
        Ok(displaced_base && self.is_at_result(self.history.tree.entry(path)?, *base, *result))
    }

    /// Takes the change back if it was made. Content that the step did not write is left alone.
    pub fn undo(&self) -> io::Result<()> {
        let Change { path, base, result, .. } = self.change;
        if !self.is_at_result(self.history.tree.entry(path)?, *base, *result) {
            return Ok(());
        }
        let mut displaced = self.held()?.filter(|held| Some(*held) != *result);
        if displaced.is_none() {
            displaced = *base;
            self.fill(displaced)?;
        }
        self.swap(*result, displaced).map(drop)
    }

    /// Modes decide only if nothing else changed, as some filesystems do not keep them.
    fn is_at_result(&self, now: Option<Entry>, base: Option<Entry>, result: Option<Entry>) -> bool {
        if same_content(base, result) { now == result } else { same_content(now, result) }
    }

    /// Replaces `from` in the workspace with `to`, which the slot holds.
    fn swap(&self, from: Option<Entry>, to: Option<Entry>) -> io::Result<bool> {
        let Some(folder) = if_present(self.history.tree.parent(&self.change.path))? else {
            return Ok(false);
        };
        let name = self.change.path.os_name();
        let target = (&folder, name.as_os_str());
        let as_expected = match Node::at(&folder, &name)? {
            Node::Absent => from.is_none(),
            Node::Leaf(..) => from.is_some(),
            Node::Folder(_) | Node::Special => false,
        };
        if !as_expected {
            return Ok(false);
        }
        let swapped = match (from, to) {
            (Some(_), Some(_)) => os::exchange(self.place(), target),
            (Some(_), None) => os::rename_new(target, self.place()),
            (None, Some(_)) => os::rename_new(self.place(), target),
            (None, None) => Ok(true),
        };
        match swapped {
            Ok(true) => Ok(same_content(self.held()?, from)),
            Ok(false) => self.check_and_replace(target, from, to),
            Err(error)
                if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) =>
            {
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    /// Without a swap there is a short gap between the check and the rename.
    fn check_and_replace(
        &self,
        (folder, name): (&Dir, &OsStr),
        from: Option<Entry>,
        to: Option<Entry>,
    ) -> io::Result<bool> {
        if !same_content(Opened::at(folder, name)?.map(Opened::entry).transpose()?, from) {
            return Ok(false);
        }
        let Some(to) = to else {
            return os::displace((folder, name), || folder.remove_file(name)).map(|()| true);
        };
        match os::displace((folder, name), || self.history.temp.rename(&self.name, folder, name)) {
            // The file lies on another mount inside the workspace.
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let beside = OsStr::new(".cocode-new");
                materialise(
                    &self.history.blobs,
                    to,
                    (folder, beside),
                    open_file(folder, name).ok(),
                )
                .and_then(|()| {
                    if to.kind == Kind::File { os::sync_file(folder, beside) } else { Ok(()) }
                })
                .and_then(|()| folder.rename(beside, folder, name))
                .inspect_err(|_| drop(folder.remove_file(beside)))?;
                self.clear()?;
            }
            other => other?,
        }
        Ok(true)
    }
}
