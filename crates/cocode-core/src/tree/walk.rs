//! Lists all that history covers below a folder.

use std::io::{self, ErrorKind};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rayon::prelude::*;

use super::{Node, Tree, if_present, naming};
use crate::os::Stamp;
use crate::path::WsPath;

/// Deeper than any real project, and shallow enough for the stack and for open handles.
const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub struct Listing {
    pub leaves: Vec<(WsPath, Stamp)>,
    pub folders: Vec<(WsPath, u32)>,
    /// Every `.git` and `.cocode`. They are not entered.
    pub reserved: Vec<WsPath>,
    /// Tool output folders. They are not entered.
    pub outputs: Vec<WsPath>,
    /// Folders that this user may not list.
    pub unreadable: Vec<WsPath>,
}

impl Listing {
    pub fn append(mut self, mut other: Self) -> Self {
        self.leaves.append(&mut other.leaves);
        self.folders.append(&mut other.folders);
        self.reserved.append(&mut other.reserved);
        self.outputs.append(&mut other.outputs);
        self.unreadable.append(&mut other.unreadable);
        self
    }
}

impl Tree {
    /// In no particular order. `None` is the workspace root.
    pub fn walk(&self, folder: Option<&WsPath>) -> io::Result<Listing> {
        self.list(&self.folder(folder)?, folder, 0)
    }

    fn list(&self, dir: &Dir, folder: Option<&WsPath>, depth: usize) -> io::Result<Listing> {
        if depth > MAX_DEPTH {
            return Err(io::Error::other(format!("folders nest over {MAX_DEPTH} deep")));
        }
        let mut listing = Listing::default();
        for entry in dir.entries()? {
            let entry = entry?;
            let Ok(path) = WsPath::child(folder, &entry.file_name()) else { continue };
            let Some(metadata) = if_present(entry.metadata())? else { continue };
            match Node::of(&metadata) {
                _ if path.names_reserved() => listing.reserved.push(path),
                Node::Folder(_) if path.names_tool_output(&self.root) => listing.outputs.push(path),
                Node::Folder(mode) => listing.folders.push((path, mode)),
                Node::Leaf(_, stamp) => listing.leaves.push((path, stamp)),
                Node::Absent | Node::Special => {}
            }
        }
        let inner = listing.folders.par_iter().map(|(path, _)| {
            let inner = dir.open_dir_nofollow(path.os_name());
            match inner.and_then(|inner| self.list(&inner, Some(path), depth + 1)) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    Ok(Listing { unreadable: vec![path.clone()], ..Listing::default() })
                }
                found if depth > 0 => Ok(if_present(found)?.unwrap_or_default()),
                found => Ok(if_present(found).map_err(naming(path))?.unwrap_or_default()),
            }
        });
        let inner: io::Result<_> = inner.try_reduce(Listing::default, |a, b| Ok(a.append(b)));
        Ok(inner?.append(listing))
    }
}
