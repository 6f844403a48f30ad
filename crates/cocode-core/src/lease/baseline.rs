//! A copy of the workspace from before a command, kept in `.cocode/cache/`.
//!
//! It is one pack of compressed contents and an index. Only what a command changes is moved
//! into history, so history grows with the edits. After the first time only files with new
//! metadata are read.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, OpenOptions};
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::entry::{Entry, Kind};
use crate::history::{Blobs, Change, FolderChange, compress, decompress};
use crate::os::{self, Stamp};
use crate::path::WsPath;
use crate::tree::{Listing, Node, Tree, if_present, naming};

const INDEX: &str = "index-1";
const PACK: &str = "pack-1";
/// A file this new could change again without its times moving, on a coarse clock.
const SETTLING: Duration = Duration::from_secs(2);
/// Superseded contents may take this much, beyond the size of the current ones.
const SLACK: u64 = 64 << 20;
/// Larger files are compressed straight into the pack, not in memory.
const LARGE: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Known {
    /// `None` while the metadata cannot vouch for the content.
    stamp: Option<Stamp>,
    hash: [u8; 32],
    kind: Kind,
    mode: u32,
    offset: u64,
    length: u64,
}

impl Known {
    fn entry(&self) -> Entry {
        Entry { hash: blake3::Hash::from(self.hash).into(), kind: self.kind, mode: self.mode }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    files: HashMap<WsPath, Known>,
    folders: HashMap<WsPath, u32>,
    pack_length: u64,
}

pub struct Baseline {
    folder: Dir,
    pack: Mutex<std::fs::File>,
    index: Index,
    saved: bool,
    /// What this user could not read when the baseline was last renewed.
    unreadable: HashSet<WsPath>,
}

#[derive(Default)]
pub struct Differences {
    pub changes: Vec<Change>,
    pub folders: Vec<FolderChange>,
    /// Every `.git` and `.cocode` that was seen.
    pub reserved: Vec<WsPath>,
    updates: HashMap<WsPath, Option<Known>>,
    unreadable: Vec<WsPath>,
}

impl Baseline {
    /// An index that is missing or damaged gives an empty baseline.
    pub fn load(folder: Dir) -> io::Result<Self> {
        let pack =
            folder.open_with(PACK, OpenOptions::new().read(true).write(true).create(true))?;
        let length = pack.metadata()?.len();
        let stored =
            if_present(folder.read(INDEX))?.and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let index = stored.filter(|index: &Index| index.pack_length <= length);
        let saved = index.is_some();
        let (pack, index) = (pack.into_std().into(), index.unwrap_or_default());
        Ok(Self { folder, pack, index, saved, unreadable: HashSet::new() })
    }

    pub fn folder(&self) -> &Dir {
        &self.folder
    }

    pub fn was_saved(&self) -> bool {
        self.saved
    }

    pub fn files(&self) -> impl Iterator<Item = (&WsPath, Entry)> {
        self.index.files.iter().map(|(path, known)| (path, known.entry()))
    }

    pub fn folders(&self) -> impl Iterator<Item = &WsPath> {
        self.index.folders.keys()
    }

    /// Takes the workspace as it is for the baseline. Returns every `.git` and `.cocode`.
    pub fn renew(&mut self, tree: &Tree) -> io::Result<Vec<WsPath>> {
        let in_use: u64 = self.index.files.values().map(|known| known.length).sum();
        if self.pack.get_mut().metadata()?.len() > in_use.saturating_mul(2).saturating_add(SLACK) {
            if_present(self.folder.remove_file(INDEX))?;
            (self.index, self.saved) = (Index::default(), false);
            self.pack.get_mut().set_len(0)?;
        }
        let mut found = self.compare(tree, None)?;
        let reserved = std::mem::take(&mut found.reserved);
        self.unreadable = found.unreadable.drain(..).collect();
        self.accept(found);
        Ok(reserved)
    }

    /// Gives their owner back the access that a command took from files and folders, without
    /// which its changes could be neither seen nor undone. `true` if there were any.
    pub fn reopen(&self, tree: &Tree, found: &Differences) -> bool {
        let shut = found.unreadable.iter().filter(|path| !self.unreadable.contains(*path));
        let reopen = |path: &&WsPath| {
            let above = tree.parent(path);
            above.and_then(|above| os::let_owner_read(&above, &path.os_name())).unwrap_or(false)
        };
        shut.filter(reopen).count() > 0
    }

    /// How `paths` and the folders above them, or else all files, differ from the baseline.
    pub fn compare(&self, tree: &Tree, paths: Option<&[WsPath]>) -> io::Result<Differences> {
        let length = self.pack.lock().metadata()?.len();
        // If the copies filled the disk, they must not keep it full.
        self.differences(tree, paths).inspect_err(|_| drop(self.pack.lock().set_len(length)))
    }

    fn differences(&self, tree: &Tree, paths: Option<&[WsPath]>) -> io::Result<Differences> {
        let scope: Option<HashSet<_>> = paths.map(|paths| {
            paths.iter().flat_map(|path| path.folders().chain([path.clone()])).collect()
        });
        let listing =
            scope.as_ref().map_or_else(|| tree.walk(None), |scope| look_up(tree, scope))?;
        let known = |path| self.index.files.get(path);
        let unsure = listing
            .leaves
            .par_iter()
            .filter(|(path, stamp)| known(path).is_none_or(|known| known.stamp != Some(*stamp)));
        let unreadable = Mutex::new(listing.unreadable.clone());
        let read = unsure.map(|(path, _)| match self.capture(tree, path) {
            // It stays as it was last known.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                unreadable.lock().push(path.clone());
                Ok((path.clone(), self.index.files.get(path).copied()))
            }
            now => Ok((path.clone(), now.map_err(naming(path))?)),
        });
        let mut updates = read.collect::<io::Result<HashMap<_, _>>>()?;

        let hidden: Vec<_> = listing.unreadable.iter().chain(&listing.outputs).collect();
        let looked_for = |path: &&WsPath| {
            scope.as_ref().is_none_or(|scope| scope.contains(*path))
                && !hidden.iter().any(|folder| *path == *folder || path.below(folder).is_some())
        };
        let still_there =
            listing.leaves.len() - updates.keys().filter(|path| known(path).is_none()).count();
        if still_there < self.index.files.len() {
            let present: HashSet<_> = listing.leaves.iter().map(|(path, _)| path).collect();
            let gone =
                self.index.files.keys().filter(|path| !present.contains(path)).filter(looked_for);
            updates.extend(gone.map(|path| (path.clone(), None)));
        }
        updates.retain(|path, now| self.index.files.get(path) != now.as_ref());

        let change = |(path, now): (&WsPath, &Option<Known>)| {
            Change::new(
                path.clone(),
                self.index.files.get(path).map(Known::entry),
                now.as_ref().map(Known::entry),
            )
        };
        let mut changes: Vec<_> =
            updates.iter().map(change).filter(|c| c.base != c.result).collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let now: HashMap<_, _> = listing.folders.iter().map(|(path, mode)| (path, *mode)).collect();
        let gone =
            self.index.folders.keys().filter(|path| !now.contains_key(path)).filter(looked_for);
        let folders = now.keys().copied().chain(gone).filter_map(|path| {
            let (base, result) = (self.index.folders.get(path).copied(), now.get(path).copied());
            (base != result).then(|| FolderChange { path: path.clone(), base, result })
        });
        let (folders, unreadable) = (folders.collect(), unreadable.into_inner());
        Ok(Differences { changes, folders, reserved: listing.reserved, updates, unreadable })
    }

    pub fn accept(&mut self, found: Differences) {
        self.saved &= found.updates.is_empty() && found.folders.is_empty();
        for (path, known) in found.updates {
            match known {
                Some(known) => self.index.files.insert(path, known),
                None => self.index.files.remove(&path),
            };
        }
        for FolderChange { path, result, .. } in found.folders {
            match result {
                Some(mode) => self.index.folders.insert(path, mode),
                None => self.index.folders.remove(&path),
            };
        }
    }

    pub fn save(&mut self) -> io::Result<()> {
        if !self.saved {
            self.pack.get_mut().sync_data()?;
            self.index.pack_length = self.pack.get_mut().metadata()?.len();
            self.folder
                .write("index.new", postcard::to_stdvec(&self.index).map_err(io::Error::other)?)?;
            os::sync_file(&self.folder, "index.new".as_ref())?;
            self.folder.rename("index.new", &self.folder, INDEX)?;
            self.saved = true;
        }
        Ok(())
    }

    /// Copies both sides of `changes`, which are among those `found`, into history.
    pub fn export(&self, found: &Differences, changes: &[Change], blobs: &Blobs) -> io::Result<()> {
        changes.par_iter().try_for_each(|Change { path, .. }| {
            let sides =
                [self.index.files.get(path), found.updates.get(path).and_then(Option::as_ref)];
            sides.into_iter().flatten().try_for_each(|known| {
                let mut pack = self.folder.open(PACK)?;
                pack.seek(SeekFrom::Start(known.offset))?;
                if blobs.store(&mut decompress(pack.take(known.length)))? == known.entry().hash {
                    return Ok(());
                }
                Err(io::Error::new(
                    ErrorKind::InvalidData,
                    format!("the copy of {path} is damaged"),
                ))
            })
        })
    }

    /// Reads a file into the pack.
    fn capture(&self, tree: &Tree, path: &WsPath) -> io::Result<Option<Known>> {
        let old = self.index.files.get(path);
        let settled = os::nanoseconds(SystemTime::now() - SETTLING);
        let Some(file) = tree.opened(path)? else { return Ok(None) };
        let (found, mut place) = (file.stamp, (0, 0));
        let entry = file.entry_by(|content| {
            if found.size > LARGE {
                let mut pack = self.pack.lock();
                let offset = pack.seek(SeekFrom::End(0))?;
                let hash = compress(content, &mut *pack)?;
                place = (offset, pack.stream_position()? - offset);
                return Ok(hash);
            }
            let mut packed = Vec::new();
            let hash = compress(content, &mut packed)?;
            place = match old.filter(|old| old.entry().hash == hash) {
                Some(same) => (same.offset, same.length),
                None => {
                    let mut pack = self.pack.lock();
                    let offset = pack.seek(SeekFrom::End(0))?;
                    pack.write_all(&packed).map(|()| (offset, packed.len() as u64))?
                }
            };
            Ok(hash)
        })?;
        let (Entry { hash, kind, mode }, (offset, length)) = (entry, place);
        let stamp = Some(found).filter(|stamp| stamp.changed_ns < settled);
        Ok(Some(Known { stamp, hash: hash.to_bytes(), kind, mode, offset, length }))
    }
}

fn look_up(tree: &Tree, paths: &HashSet<WsPath>) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for path in paths.iter().filter(|path| !path.is_reserved() && !path.is_tool_output(tree.root()))
    {
        match tree.node(path)? {
            Node::Leaf(_, stamp) => listing.leaves.push((path.clone(), stamp)),
            Node::Folder(mode) => listing.folders.push((path.clone(), mode)),
            Node::Absent | Node::Special => {}
        }
    }
    Ok(listing)
}
