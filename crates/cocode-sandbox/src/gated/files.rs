//! Opening, reading and changing one file.

use std::fs::{File, FileTimes, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::sync::Arc;
use std::time::SystemTime;

use cocode_core::entry::Kind;
use cocode_core::path::WsPath;
use cocode_core::ports::Op;
use fuser::{Errno, FileAttr, FileType, INodeNo, SetAttr, TimeOrNow};
use rustix::fs::OFlags;

use super::commit::{Change, Scope};
use super::draft::Draft;
use super::nodes::{Body, Node, Version};
use super::view::Found;
use super::waiting::Wait;
use super::{GatedFiles, Result, State};

/// Set-user-id and the like are never an agent's to give.
pub const PERMISSION_BITS: u32 = 0o777;
/// About what the kernel reads ahead by itself.
const LARGEST_CACHE_FILL: u64 = 128 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Read,
    Append,
    Overwrite,
    Truncate,
    /// A change of size or mode, which a read-only mode does not forbid.
    Adjust,
}

impl GatedFiles {
    pub fn open(self: &Arc<Self>, number: INodeNo, intent: Intent, wait: Wait) -> Result<()> {
        let path = self.state.lock().nodes.get(number)?.path.clone();
        let writes = intent != Intent::Read;
        let through = writes && path.as_ref().is_some_and(|path| self.passes_through(path, false));
        if let Some(path) = path.as_ref().filter(|_| writes && !through) {
            self.claim(path, wait)?;
            if matches!(intent, Intent::Overwrite | Intent::Truncate) {
                self.keep_last_version(path, wait)?;
            }
        }

        let state = &mut *self.state.lock();
        let opened = self.load(state, number, intent, through).and_then(|()| {
            let node = state.nodes.get(number)?;
            let body = node.body.as_mut().ok_or(Errno::ESTALE)?;
            if writes && !through {
                make_writable(body, intent)?;
            }
            node.opens += 1;
            node.writers += u32::from(writes);
            Ok(())
        });
        if opened.is_ok() && intent == Intent::Truncate {
            let emptied = self.edit(state, number, |file| file.set_len(0), |draft| draft.resize(0));
            return emptied.inspect_err(|_| self.release_locked(state, number, true));
        }
        opened.inspect_err(|_| unload_if_idle(state, number))
    }

    /// Puts a small file that was just opened into the kernel's cache, which saves the request
    /// to read it. Tells whether it did.
    pub fn fill_cache(&self, number: INodeNo) -> bool {
        let mut state = self.state.lock();
        // Another opener could be reading, and hold a page until this thread has answered.
        let Ok(Node { opens: 1, body: Some(Body::Real(file)), version, first_version, .. }) =
            state.nodes.get(number)
        else {
            return false;
        };
        let Some(Version::Real { size: size @ 1..=LARGEST_CACHE_FILL, .. }) = *version else {
            return false;
        };
        let mut content = vec![0; size as usize];
        version == first_version
            && file.read_exact_at(&mut content, 0).is_ok()
            && self.kernel.get().is_some_and(|kernel| kernel.store(number, 0, &content).is_ok())
    }

    /// Gives a finished write its own snapshot before the file is written anew.
    pub fn keep_last_version(self: &Arc<Self>, path: &WsPath, wait: Wait) -> Result<()> {
        let mut state = self.state.lock();
        let Some(Change::Put(number)) = state.pending.change(path) else { return Ok(()) };
        let new = state.pending.is_new(path);
        let node = state.nodes.get(number)?;
        let empty = matches!(&node.body, Some(Body::Draft(draft)) if draft.lock().size == 0);
        if node.writers > 0 || new && empty {
            return Ok(());
        }
        drop(state);
        self.commit_first(Scope::Within(vec![path.clone()]), wait)
    }

    /// Gives the node the committed content, unless the task has a newer one.
    fn load(
        &self,
        state: &mut State,
        number: INodeNo,
        intent: Intent,
        through: bool,
    ) -> Result<()> {
        let node = state.nodes.get(number)?;
        let unchanged = |path: &WsPath| node.writers == 0 && state.pending.change(path).is_none();
        let Some(path) = node.path.clone().filter(unchanged) else { return Ok(()) };
        if intent != Intent::Truncate {
            self.gate.note_read(&path);
        }
        let (version, body) = match self.committed(state, &path)? {
            Some(Found::Staged(entry)) if entry.kind == Kind::File => {
                (Found::Staged(entry).version(), self.staged_draft(entry)?.into())
            }
            Some(Found::Real(real)) if real.is_file() => {
                let access = if through { OFlags::RDWR } else { OFlags::RDONLY };
                let file = self.disk.open(Some(&path), access, 0)?;
                (Found::Real(file.metadata()?).version(), Body::Real(Arc::new(file)))
            }
            _ => return Err(Errno::ESTALE),
        };
        let node = state.nodes.get(number)?;
        if node.is_outdated_by(version) {
            state.nodes.detach(&path);
            return Err(Errno::ESTALE);
        }
        if node.version != version
            && let Some(kernel) = self.kernel.get()
        {
            // It would cut reads off at the size that it remembers.
            kernel.inval_inode(number, -1, 0)?;
        }
        (node.version, node.body) = (version, Some(body));
        Ok(())
    }

    pub fn release(&self, number: INodeNo, wrote: bool) {
        self.release_locked(&mut self.state.lock(), number, wrote);
    }

    fn release_locked(&self, state: &mut State, number: INodeNo, wrote: bool) {
        let Ok(node) = state.nodes.get(number) else { return };
        node.opens -= 1;
        node.writers -= u32::from(wrote);
        if let Some(path) = node.path.as_ref().filter(|_| wrote) {
            state.pending.note_closed(path);
        }
        unload_if_idle(state, number);
    }

    pub fn read(&self, number: INodeNo, offset: u64, size: u32) -> Result<Vec<u8>> {
        let body = self.state.lock().nodes.get(number)?.body.clone();
        match body.ok_or(Errno::EBADF)? {
            Body::Draft(draft) => Ok(draft.lock().read_at(offset, size)?),
            Body::Real(file) => {
                let mut data = vec![0; size as usize];
                let read = file.read_at(&mut data, offset)?;
                data.truncate(read);
                Ok(data)
            }
        }
    }

    /// With no offset it appends: after a wait for the lock, the kernel's idea of the end is old.
    pub fn write(&self, number: INodeNo, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let end = |file: &File| file.metadata().map(|real| real.len());
        self.edit(
            &mut self.state.lock(),
            number,
            |file| file.write_all_at(data, offset.map_or_else(|| end(file), Ok)?),
            |draft| draft.write_at(offset.unwrap_or(draft.size), data),
        )
    }

    fn edit(
        &self,
        state: &mut State,
        number: INodeNo,
        tool_output: impl FnOnce(&File) -> io::Result<()>,
        change: impl FnOnce(&mut Draft) -> io::Result<()>,
    ) -> Result<()> {
        let node = state.nodes.get(number)?;
        match node.body.as_ref().ok_or(Errno::EBADF)? {
            Body::Real(file) => tool_output(file)?,
            Body::Draft(draft) => {
                change(&mut draft.lock())?;
                if let Some(path) = node.path.clone() {
                    self.queue(state, &path, Change::Put(number), false);
                }
            }
        }
        Ok(())
    }

    pub fn adjust(self: &Arc<Self>, number: INodeNo, to: SetAttr, wait: Wait) -> Result<FileAttr> {
        let now = self.attributes(number)?;
        if to.uid.is_some_and(|uid| uid != now.uid) || to.gid.is_some_and(|gid| gid != now.gid) {
            return Err(Errno::EPERM);
        }
        let mode = to.mode.map(|mode| u32::from(mode.bits()) & PERMISSION_BITS);
        let mode = mode.filter(|&mode| mode != u32::from(now.perm) & PERMISSION_BITS);
        let time = to.mtime.map(|time| match time {
            TimeOrNow::SpecificTime(time) => time,
            TimeOrNow::Now => SystemTime::now(),
        });
        let path = self.state.lock().nodes.get(number)?.path.clone();
        let is_folder = now.kind == FileType::Directory;
        match path {
            _ if now.kind == FileType::Symlink => {}
            Some(path) if self.passes_through(&path, is_folder) => {
                let access = if to.size.is_some() { OFlags::WRONLY } else { OFlags::RDONLY };
                let file = self.disk.open(Some(&path), access, 0)?;
                to.size.map_or(Ok(()), |size| file.set_len(size))?;
                mode.map_or(Ok(()), |mode| file.set_permissions(Permissions::from_mode(mode)))?;
                time.map_or(Ok(()), |time| file.set_times(FileTimes::new().set_modified(time)))?;
            }
            Some(path) if is_folder => {
                if let Some(mode) = mode {
                    self.apply(Op::SetMode { path: path.clone(), mode }, &[], wait)?;
                }
            }
            None if is_folder => mode.map_or(Ok(()), |_| Err(Errno::EPERM))?,
            _ => {
                if mode.is_some() || to.size.is_some() {
                    self.adjust_draft(number, mode, to.size, wait)?;
                }
                time.map_or(Ok(()), |time| self.show_time(number, time))?;
            }
        }
        self.attributes(number)
    }

    fn adjust_draft(
        self: &Arc<Self>,
        number: INodeNo,
        mode: Option<u32>,
        size: Option<u64>,
        wait: Wait,
    ) -> Result<()> {
        self.open(number, Intent::Adjust, wait)?;
        let state = &mut *self.state.lock();
        let adjusted = self.edit(
            state,
            number,
            |_| Ok(()),
            |draft| {
                draft.mode = mode.unwrap_or(draft.mode);
                size.map_or(Ok(()), |size| draft.resize(size))
            },
        );
        self.release_locked(state, number, true);
        adjusted
    }

    /// History holds no times, so only this task sees the one it sets.
    fn show_time(&self, number: INodeNo, time: SystemTime) -> Result<()> {
        let mut state = self.state.lock();
        let node = state.nodes.get(number)?;
        node.modified = node.version.zip(Some(time));
        if let Some(Body::Draft(draft)) = &node.body {
            draft.lock().modified = time;
        }
        Ok(())
    }
}

fn make_writable(body: &mut Body, intent: Intent) -> Result<()> {
    let mode = match body {
        Body::Real(file) => file.metadata()?.mode() & 0o7777,
        Body::Draft(draft) => draft.lock().mode,
    };
    if mode & 0o200 == 0 && intent != Intent::Adjust {
        return Err(Errno::EACCES);
    }
    if let Body::Real(file) = body {
        let mut draft = Draft::new(Kind::File, mode);
        if intent != Intent::Truncate {
            io::copy(&mut io::BufReader::with_capacity(1 << 16, &**file), &mut draft)?;
        }
        draft.modified = file.metadata()?.modified()?;
        *body = draft.into();
    }
    Ok(())
}

fn unload_if_idle(state: &mut State, number: INodeNo) {
    let path = state.nodes.get(number).ok().and_then(|node| node.path.as_ref());
    if path.is_none_or(|path| state.pending.change(path).is_none()) {
        state.nodes.unload_if_closed(number);
    }
}
