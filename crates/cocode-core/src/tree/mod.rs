//! The workspace's real files.
//!
//! Every folder on the way to a file is opened without following links, so swapping one for a
//! link between a check and a write cannot redirect the write.

mod resolve;
mod walk;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};
pub use walk::Listing;

use crate::entry::{Entry, Hash, Kind, LINK_MODE, copy_hashing};
use crate::os::{self, Stamp};
use crate::path::{STATE_DIR, WsPath};

type Hashes = BTreeMap<WsPath, Option<Hash>>;

pub struct Tree {
    root: PathBuf,
    dir: Dir,
    ignores_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Absent,
    Folder(u32),
    Leaf(Kind, Stamp),
    /// A socket, pipe or device. History does not cover those.
    Special,
}

impl Node {
    fn of(metadata: &Metadata) -> Self {
        let stamp = os::stamp(metadata);
        match metadata.file_type() {
            kind if kind.is_symlink() => Self::Leaf(Kind::Symlink, stamp),
            kind if kind.is_dir() => Self::Folder(stamp.mode),
            kind if kind.is_file() => Self::Leaf(Kind::File, stamp),
            _ => Self::Special,
        }
    }

    pub fn at(folder: &Dir, name: &OsStr) -> io::Result<Self> {
        Ok(if_present(folder.symlink_metadata(name))?.as_ref().map_or(Self::Absent, Self::of))
    }
}

/// An open file, or a link read as its target.
pub struct Opened {
    pub kind: Kind,
    pub stamp: Stamp,
    pub content: Box<dyn Read + Send>,
}

impl Opened {
    pub fn at(folder: &Dir, name: &OsStr) -> io::Result<Option<Self>> {
        let Node::Leaf(kind, stamp) = Node::at(folder, name)? else { return Ok(None) };
        if_present(match kind {
            Kind::File => {
                open_file(folder, name).map(|file| Box::new(file) as Box<dyn Read + Send>)
            }
            Kind::Symlink => folder.read_link_contents(name).map(|target| {
                Box::new(Cursor::new(target.into_os_string().into_encoded_bytes())) as _
            }),
        })
        .map(|content| content.map(|content| Self { kind, stamp, content }))
    }

    /// Describes it, with the hash that `digest` takes of its content.
    pub fn entry_by(
        mut self,
        digest: impl FnOnce(&mut dyn Read) -> io::Result<Hash>,
    ) -> io::Result<Entry> {
        let mode = if self.kind == Kind::File { self.stamp.mode } else { LINK_MODE };
        Ok(Entry { hash: digest(&mut self.content)?, kind: self.kind, mode })
    }

    pub fn entry(self) -> io::Result<Entry> {
        self.entry_by(|content| copy_hashing(content, &mut io::sink()))
    }
}

pub fn open_file(folder: &Dir, name: &OsStr) -> io::Result<std::fs::File> {
    let mut options = OpenOptions::new();
    Ok(folder.open_with(name, options.read(true).follow(FollowSymlinks::No))?.into_std())
}

pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Adds the path and the way out to an OS error, which by itself names neither.
pub fn naming(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        let way_out = match error.kind() {
            // It has been named already.
            _ if error.raw_os_error().is_none() => "",
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "; free some space and try again",
            ErrorKind::PermissionDenied => "; give yourself access to it and its folder",
            ErrorKind::ReadOnlyFilesystem => "; mount it for writing",
            _ => "",
        };
        io::Error::new(error.kind(), format!("{what}: {error}{way_out}"))
    }
}

impl Tree {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = dunce::canonicalize(root).map_err(naming(root.display()))?;
        let dir = Dir::open_ambient_dir(&root, cap_std::ambient_authority())?;
        let ignores_case = dir.exists(STATE_DIR.to_uppercase());
        Ok(Self { root, dir, ignores_case })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder at `path`, or the root for `None`. A link on the way counts as not found.
    pub fn folder(&self, path: Option<&WsPath>) -> io::Result<Dir> {
        let Some(path) = path else { return self.dir.try_clone() };
        let mut folder = None;
        for name in path.os_names() {
            let above = folder.as_ref().unwrap_or(&self.dir);
            folder = Some(above.open_dir_nofollow(&name).map_err(|error| {
                match Node::at(above, &name) {
                    Ok(Node::Leaf(..) | Node::Special) => ErrorKind::NotFound.into(),
                    _ => error,
                }
            })?);
        }
        folder.ok_or_else(|| ErrorKind::NotFound.into())
    }

    pub fn parent(&self, path: &WsPath) -> io::Result<Dir> {
        self.folder(path.parent().as_ref())
    }

    pub fn node(&self, path: &WsPath) -> io::Result<Node> {
        let found = self.holder(path)?.map(|folder| Node::at(&folder, &path.os_name()));
        found.unwrap_or(Ok(Node::Absent)).map_err(naming(path))
    }

    /// `None` if no file or link is there.
    pub fn opened(&self, path: &WsPath) -> io::Result<Option<Opened>> {
        let found = self.holder(path)?.map(|folder| Opened::at(&folder, &path.os_name()));
        found.unwrap_or(Ok(None)).map_err(naming(path))
    }

    pub fn entry(&self, path: &WsPath) -> io::Result<Option<Entry>> {
        self.opened(path)?.map(Opened::entry).transpose().map_err(naming(path))
    }

    pub fn hashes<'a>(&self, paths: impl Iterator<Item = &'a WsPath>) -> io::Result<Hashes> {
        paths.map(|path| Ok((path.clone(), self.entry(path)?.map(|entry| entry.hash)))).collect()
    }

    /// A file that cannot be read has changed.
    pub fn has_changed_from(&self, seen: &Hashes) -> bool {
        !self.hashes(seen.keys()).is_ok_and(|now| now == *seen)
    }

    /// The folder that would hold `path`. Where case is ignored, another spelling of the name
    /// counts as absent, so that a rename that only changes case is a removal and a creation.
    fn holder(&self, path: &WsPath) -> io::Result<Option<Dir>> {
        let Some(folder) = if_present(self.parent(path)).map_err(naming(path))? else {
            return Ok(None);
        };
        let name = path.os_name();
        let spelled_so = !self.ignores_case
            || folder.entries()?.any(|entry| entry.is_ok_and(|entry| entry.file_name() == name));
        Ok(spelled_so.then_some(folder))
    }
}
