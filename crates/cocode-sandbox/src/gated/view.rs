//! What the task sees at a path: pending over staged over real.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io::Read;
use std::time::SystemTime;

use cocode_core::entry::{Entry, FOLDER_MODE, Kind};
use cocode_core::path::WsPath;
use fuser::{Errno, FileAttr, FileType, INodeNo};
use rustix::process::{getegid, geteuid};

use super::commit::Change;
use super::draft::Draft;
use super::nodes::{Body, Version};
use super::waiting::errno;
use super::{GatedFiles, Result, State, inside};

pub enum Found {
    Real(Metadata),
    Staged(Entry),
    Draft(INodeNo),
    /// One that is not on disk, with its mode.
    Folder(u32),
}

impl Found {
    pub fn version(&self) -> Option<Version> {
        match self {
            Self::Real(real) => Some(real.into()),
            Self::Staged(entry) => Some(Version::Staged(*entry)),
            Self::Draft(_) | Self::Folder(_) => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_)) || matches!(self, Self::Real(real) if real.is_dir())
    }
}

pub type Listing = Vec<(OsString, FileType, INodeNo)>;

impl GatedFiles {
    pub fn child(&self, folder: INodeNo, name: &OsStr) -> Result<WsPath> {
        let folder = self.state.lock().nodes.folder(folder)?;
        WsPath::child(folder.as_ref(), name).map_err(|_| Errno::EINVAL)
    }

    /// Whether changes at this path go straight to disk. A mere file named `build` does not.
    pub fn passes_through(&self, path: &WsPath, is_folder: bool) -> bool {
        let folder = if is_folder { Some(path.clone()) } else { path.parent() };
        !path.is_reserved() && folder.is_some_and(|it| it.is_tool_output(self.gate.root()))
    }

    pub fn find(&self, state: &State, path: &WsPath) -> Result<Option<Found>> {
        Ok(match state.pending.change(path) {
            Some(Change::Put(node)) => Some(Found::Draft(node)),
            Some(Change::MakeFolder(mode)) => Some(Found::Folder(mode)),
            Some(Change::Remove) => None,
            None => self.committed(state, path)?,
        })
    }

    /// What the gate has there.
    pub fn committed(&self, state: &State, path: &WsPath) -> Result<Option<Found>> {
        let staged = self.gate.staged();
        let real = match staged.get(path) {
            Some(Some(entry)) => return Ok(Some(Found::Staged(*entry))),
            Some(None) => None,
            None => self.disk.metadata(Some(path))?,
        };
        let holds_staged = || inside(&staged, Some(path)).any(|(_, entry)| entry.is_some());
        Ok(match real {
            Some(real) if !state.removed.contains(path) => Some(Found::Real(real)),
            _ => holds_staged().then_some(Found::Folder(FOLDER_MODE)),
        })
    }

    pub fn look_up(&self, state: &mut State, path: &WsPath) -> Result<FileAttr> {
        let found = self.find(state, path)?.ok_or(Errno::ENOENT)?;
        let version = found.version();
        let mut attr = match found {
            Found::Draft(number) => return open_attributes(state, number),
            Found::Real(real) => FileAttr::try_from(&real)?,
            Found::Folder(mode) => made_up(FileType::Directory, mode, 0, SystemTime::now()),
            Found::Staged(entry) => {
                let size = self.staged_size(state, entry)?;
                made_up(file_type(entry.kind), entry.mode, size, SystemTime::now())
            }
        };
        attr.ino = state.nodes.find_or_add(path, attr.kind);
        if state.nodes.get(attr.ino)?.is_outdated_by(version) {
            attr.ino = state.nodes.add(path, attr.kind);
        }
        let node = state.nodes.get(attr.ino)?;
        if let Some(Body::Draft(_)) = node.body {
            return open_attributes(state, attr.ino);
        }
        (node.version, node.first_version) = (version, node.first_version.or(version));
        match (node.modified, version) {
            (Some((then, time)), Some(now)) if then == now => {
                (attr.mtime, attr.ctime) = (time, time)
            }
            (_, Some(now @ Version::Staged(_))) => node.modified = Some((now, attr.mtime)),
            _ => {}
        }
        Ok(attr)
    }

    pub fn attributes(&self, number: INodeNo) -> Result<FileAttr> {
        if number == INodeNo::ROOT {
            let real = self.disk.metadata(None)?.ok_or(Errno::ENOENT)?;
            return Ok(FileAttr { ino: number, ..FileAttr::try_from(&real)? });
        }
        let state = &mut *self.state.lock();
        let path = state.nodes.get(number)?.path.clone();
        match path.map(|path| self.look_up(state, &path)) {
            Some(Ok(attr)) if attr.ino == number => Ok(attr),
            _ => open_attributes(state, number),
        }
    }

    pub fn list(&self, state: &mut State, folder: Option<&WsPath>) -> Result<Listing> {
        let real = self.disk.list(folder)?.into_iter();
        let real = real.filter_map(|(name, kind)| Some((WsPath::child(folder, &name).ok()?, kind)));
        let mut entries: BTreeMap<_, _> = real.collect();

        let staged = self.gate.staged();
        let layered = inside(&staged, folder).map(|(path, _)| path);
        let layered = layered.chain(state.pending.inside(folder)).chain(&state.removed);
        let in_this_folder = |path: &WsPath| {
            let mut upwards = std::iter::once(path.clone()).chain(path.folders());
            upwards.find(|entry| entry.parent().as_ref() == folder)
        };
        let layered: std::collections::BTreeSet<_> = layered.filter_map(in_this_folder).collect();
        for path in layered {
            match self.look_up(state, &path) {
                Ok(attr) => entries.insert(path, attr.kind),
                Err(_) => entries.remove(&path),
            };
        }
        let numbered = |(path, kind): (WsPath, FileType)| {
            let number = state.nodes.at(&path).unwrap_or_else(|| state.nodes.add(&path, kind));
            (path.os_name(), kind, number)
        };
        Ok(entries.into_iter().map(numbered).collect())
    }

    pub fn link_target(&self, number: INodeNo) -> Result<Vec<u8>> {
        let state = &mut *self.state.lock();
        let path = state.nodes.get(number)?.path.clone().ok_or(Errno::ESTALE)?;
        let mut target = Vec::new();
        match (self.find(state, &path)?, &state.nodes.get(number)?.body) {
            (_, Some(Body::Draft(draft))) => drop(draft.lock().reader()?.read_to_end(&mut target)?),
            (Some(Found::Staged(entry)), _) => {
                self.gate.load(entry.hash, &mut target).map_err(errno)?
            }
            (Some(Found::Real(real)), _) if real.is_symlink() => {
                target = self.disk.read_link(&path)?
            }
            _ => return Err(Errno::ESTALE),
        }
        Ok(target)
    }

    pub fn staged_draft(&self, entry: Entry) -> Result<Draft> {
        let mut draft = Draft::new(entry.kind, entry.mode);
        self.gate.load(entry.hash, &mut draft).map_err(errno)?;
        Ok(draft)
    }

    fn staged_size(&self, state: &mut State, entry: Entry) -> Result<u64> {
        if let Some(&size) = state.staged_sizes.get(&entry.hash) {
            return Ok(size);
        }
        let size = self.staged_draft(entry)?.size;
        state.staged_sizes.insert(entry.hash, size);
        Ok(size)
    }
}

pub fn file_type(kind: Kind) -> FileType {
    match kind {
        Kind::File => FileType::RegularFile,
        Kind::Symlink => FileType::Symlink,
    }
}

fn open_attributes(state: &mut State, number: INodeNo) -> Result<FileAttr> {
    let attr = match state.nodes.get(number)?.body.as_ref().ok_or(Errno::ESTALE)? {
        Body::Real(file) => FileAttr::try_from(&file.metadata()?)?,
        Body::Draft(draft) => {
            let draft = draft.lock();
            made_up(file_type(draft.kind), draft.mode, draft.size, draft.modified)
        }
    };
    Ok(FileAttr { ino: number, ..attr })
}

fn made_up(kind: FileType, mode: u32, size: u64, time: SystemTime) -> FileAttr {
    static OWNER: std::sync::LazyLock<(u32, u32)> =
        std::sync::LazyLock::new(|| (geteuid().as_raw(), getegid().as_raw()));
    FileAttr {
        ino: INodeNo(0),
        size,
        blocks: size.div_ceil(512),
        atime: time,
        mtime: time,
        ctime: time,
        crtime: time,
        kind,
        perm: mode as u16,
        nlink: 1,
        uid: OWNER.0,
        gid: OWNER.1,
        rdev: 0,
        blksize: 4096,
        flags: 0,
    }
}
