//! Making, removing and renaming files and folders.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use cocode_core::entry::{Kind, LINK_MODE};
use cocode_core::path::WsPath;
use cocode_core::ports::Op;
use fuser::{Errno, FileAttr, FileType, INodeNo, RenameFlags};
use rustix::fs::{self, AtFlags, Mode, OFlags};

use super::commit::{Change, Scope};
use super::draft::Draft;
use super::files::Intent;
use super::nodes::Body;
use super::view::file_type;
use super::waiting::Wait;
use super::{GatedFiles, Result, State};

impl GatedFiles {
    /// Leaves the new file open for writing.
    pub fn create(self: &Arc<Self>, path: &WsPath, mode: u32, wait: Wait) -> Result<FileAttr> {
        let through = self.prepare(path, false, wait)?;
        let state = &mut *self.state.lock();
        let number = if through {
            let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
            let file = self.disk.open(Some(path), flags, mode)?;
            let number = state.nodes.add(path, FileType::RegularFile);
            let node = state.nodes.get(number)?;
            node.version = Some((&file.metadata()?).into());
            node.body = Some(Body::Real(Arc::new(file)));
            number
        } else {
            self.add_draft(state, path, Draft::new(Kind::File, mode))?
        };
        let node = state.nodes.get(number)?;
        (node.opens, node.writers) = (1, 1);
        self.look_up(state, path)
    }

    pub fn symlink(self: &Arc<Self>, path: &WsPath, target: &Path, wait: Wait) -> Result<FileAttr> {
        let through = self.prepare(path, false, wait)?;
        let state = &mut *self.state.lock();
        if through {
            os(fs::symlinkat(target, self.disk.parent(path)?, path.os_name()))?;
        } else {
            let mut draft = Draft::new(Kind::Symlink, LINK_MODE);
            draft.write_all(target.as_os_str().as_bytes())?;
            self.add_draft(state, path, draft)?;
        }
        self.look_up(state, path)
    }

    /// History knows no shared content, so a hard link is a copy.
    pub fn link(self: &Arc<Self>, source: INodeNo, path: &WsPath, wait: Wait) -> Result<FileAttr> {
        let original = self.attributes(source)?;
        if original.kind != FileType::RegularFile {
            return Err(Errno::EPERM);
        }
        self.open(source, Intent::Read, wait)?;
        let copied = self.create(path, original.perm.into(), wait).and_then(|copy| {
            let copied = (0..original.size).step_by(1 << 20).try_for_each(|offset| {
                self.write(copy.ino, Some(offset), &self.read(source, offset, 1 << 20)?)
            });
            self.release(copy.ino, true);
            copied.and_then(|()| self.attributes(copy.ino))
        });
        self.release(source, false);
        copied
    }

    pub fn make_folder(self: &Arc<Self>, path: &WsPath, mode: u32, wait: Wait) -> Result<FileAttr> {
        let through = self.prepare(path, true, wait)?;
        if let Some(Change::Remove) = { self.state.lock().pending.change(path) } {
            self.commit_first(Scope::Within(vec![path.clone()]), wait)?;
        }
        let state = &mut *self.state.lock();
        if through {
            os(fs::mkdirat(self.disk.parent(path)?, path.os_name(), Mode::from_raw_mode(mode)))?;
        } else if self.find(state, path)?.is_some() {
            return Err(Errno::EEXIST);
        } else if !self.bring_back(state, path)? {
            self.queue(state, path, Change::MakeFolder(mode), true);
        }
        self.look_up(state, path)
    }

    pub fn remove_file(self: &Arc<Self>, path: &WsPath, wait: Wait) -> Result<()> {
        let through = self.prepare(path, false, wait)?;
        let state = &mut *self.state.lock();
        if through {
            os(fs::unlinkat(self.disk.parent(path)?, path.os_name(), AtFlags::empty()))?;
        } else if self.find(state, path)?.ok_or(Errno::ENOENT)?.is_folder() {
            return Err(Errno::EISDIR);
        } else {
            self.queue(state, path, Change::Remove, false);
        }
        state.nodes.detach(path);
        Ok(())
    }

    pub fn remove_folder(self: &Arc<Self>, path: &WsPath, wait: Wait) -> Result<()> {
        if self.prepare(path, true, wait)? {
            os(fs::unlinkat(self.disk.parent(path)?, path.os_name(), AtFlags::REMOVEDIR))?;
        } else {
            let mut state = self.state.lock();
            if !self.list(&mut state, Some(path))?.is_empty() {
                return Err(Errno::ENOTEMPTY);
            } else if state.pending.is_new(path) {
                self.queue(&mut state, path, Change::Remove, true);
            } else {
                drop(state);
                match self.apply(Op::Remove { path: path.clone() }, &[path], wait) {
                    // It was there only for the sake of staged files.
                    Ok(()) | Err(Errno::ENOENT) => {
                        self.hide_if_kept(&mut self.state.lock(), path)?
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        self.state.lock().nodes.detach(path);
        Ok(())
    }

    pub fn rename(
        self: &Arc<Self>,
        from: &WsPath,
        to: &WsPath,
        flags: RenameFlags,
        wait: Wait,
    ) -> Result<()> {
        if !RenameFlags::RENAME_NOREPLACE.contains(flags) {
            return Err(Errno::EINVAL);
        }
        let is_folder = self.find(&self.state.lock(), from)?.ok_or(Errno::ENOENT)?.is_folder();
        let through = self.prepare(from, is_folder, wait)?;
        if through != self.prepare(to, is_folder, wait)? {
            // `mv` then copies and removes, and each half goes its own way.
            return Err(Errno::EXDEV);
        }
        self.keep_last_version(to, wait)?;

        let mut state = self.state.lock();
        let target = self.find(&state, to)?;
        if target.is_some() && !flags.is_empty() {
            return Err(Errno::EEXIST);
        }
        if through {
            let (old, new) = (self.disk.parent(from)?, self.disk.parent(to)?);
            os(fs::renameat(old, from.os_name(), new, to.os_name()))?;
        } else if let Some(put @ Change::Put(_)) = state.pending.change(from)
            && state.pending.is_new(from)
        {
            self.queue(&mut state, from, Change::Remove, true);
            self.queue(&mut state, to, put, target.is_none());
        } else {
            drop(state);
            if is_folder && target.is_some() {
                self.remove_folder(to, wait)?;
            }
            self.apply(Op::Rename { from: from.clone(), to: to.clone() }, &[from, to], wait)?;
            state = self.state.lock();
            self.hide_if_kept(&mut state, from)?;
            state.removed.retain(|path| path != to && path.below(to).is_none());
        }
        self.follow_rename(&mut state, from, to)
    }

    fn follow_rename(&self, state: &mut State, from: &WsPath, to: &WsPath) -> Result<()> {
        for (path, number) in state.nodes.rename(from, to) {
            let old = path.below(to).map_or_else(|| from.clone(), |rest| from.join(&rest));
            // A file that is still open was written to while the gate moved it.
            if state.pending.forget(&old) {
                self.queue(state, &path, Change::Put(number), false);
            } else if let Some(Body::Draft(_)) = state.nodes.get(number)?.body {
                let moved = self.committed(state, &path)?;
                state.nodes.get(number)?.version = moved.and_then(|found| found.version());
            }
        }
        Ok(())
    }

    /// Readies `path` for a change, and tells whether that goes straight to disk.
    fn prepare(self: &Arc<Self>, path: &WsPath, is_folder: bool, wait: Wait) -> Result<bool> {
        if path.is_reserved() {
            return Err(Errno::EROFS);
        }
        let through = self.passes_through(path, is_folder);
        if !through && !is_folder {
            self.claim(path, wait)?;
        } else if through
            && path.folders().any(|up| self.state.lock().pending.change(&up).is_some())
        {
            self.commit_first(Scope::Within(Vec::new()), wait)?;
        }
        Ok(through)
    }

    fn add_draft(&self, state: &mut State, path: &WsPath, draft: Draft) -> Result<INodeNo> {
        if self.find(state, path)?.is_some() {
            // It appeared during a wait for its lock; the kernel will look again.
            return Err(Errno::ESTALE);
        }
        let number = state.nodes.add(path, file_type(draft.kind));
        state.nodes.get(number)?.body = Some(draft.into());
        self.queue(state, path, Change::Put(number), true);
        Ok(number)
    }

    /// The gate leaves a folder on disk while changes to the files in it are staged.
    fn hide_if_kept(&self, state: &mut State, path: &WsPath) -> Result<()> {
        if self.disk.metadata(Some(path))?.is_some_and(|real| real.is_dir()) {
            state.removed.insert(path.clone());
        }
        Ok(())
    }

    /// Shows a hidden folder again, without the folders that were in it.
    fn bring_back(&self, state: &mut State, path: &WsPath) -> Result<bool> {
        let was_hidden = state.removed.remove(path);
        if was_hidden {
            let inner = self.disk.list(Some(path))?.into_iter();
            let folders = inner.filter(|(_, kind)| *kind == FileType::Directory);
            state
                .removed
                .extend(folders.filter_map(|(name, _)| WsPath::child(Some(path), &name).ok()));
        }
        Ok(was_hidden)
    }
}

fn os(result: rustix::io::Result<()>) -> Result<()> {
    result.map_err(|error| Errno::from_i32(error.raw_os_error()))
}
