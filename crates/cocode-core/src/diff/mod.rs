//! A task's net change, file by file, read from its snapshots.

mod hunks;
mod merge;
mod patch;
mod rivals;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io;

pub(crate) use hunks::SURELY_REPEATABLE;
pub use hunks::{Hunk, Line, Side};
pub(crate) use merge::three_way;
pub use patch::patch;
use rayon::prelude::*;
pub use rivals::by_others;

use crate::entry::{Entry, Hash};
use crate::history::{Blobs, Change};
use crate::path::WsPath;
use crate::rollback::{Contents, unwind};
use crate::task::Task;

/// Comparing takes far more memory for a line than the line itself.
const MAX_LINES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Version {
    pub entry: Entry,
    /// Empty if it is too large.
    pub bytes: Vec<u8>,
    /// It is over [`MAX_IN_MEMORY`](crate::history::MAX_IN_MEMORY), and counts as binary.
    pub too_large: bool,
}

#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: WsPath,
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// It awaits approval and is not in the workspace.
    pub staged: bool,
    /// A scan attributed it, so it may hold another editor's save.
    pub observed: bool,
}

/// Staged files first, then in path order. What others wrote between two of the task's edits is
/// left out wherever a merge can tell it apart.
pub fn net(task: &Task, blobs: &Blobs) -> io::Result<Vec<FileDiff>> {
    net_where(task, blobs, |_| true)
}

pub fn net_where(
    task: &Task,
    blobs: &Blobs,
    wanted: impl Fn(&WsPath) -> bool,
) -> io::Result<Vec<FileDiff>> {
    let mut files = task.changes_by_path();
    for change in task.proposed() {
        files.entry(&change.path).or_default().push(change);
    }
    files.retain(|path, _| wanted(path));
    let staged: Vec<_> = task.proposed().map(|change| &change.path).collect();
    let scanned = task.in_effect().filter(|snapshot| snapshot.origin.is_scanned());
    let observed: HashSet<_> = scanned.map(|s| &s.change.path).collect();
    let diff = |(path, changes): (&WsPath, Vec<&Change>)| {
        let contents = Merged { blobs, merged: RefCell::default() };
        let new = changes[changes.len() - 1].result;
        let old = unwind(&changes, new, &contents)?.unwrap_or(changes[0].base);
        let load = |side| load(side, &contents);
        let (staged, observed) = (staged.binary_search(&path).is_ok(), observed.contains(path));
        let diff = || {
            Ok(FileDiff { path: path.clone(), old: load(old)?, new: load(new)?, staged, observed })
        };
        (old != new).then(diff).transpose()
    };
    let diffs: io::Result<Vec<_>> = files.into_par_iter().map(diff).collect();
    let mut diffs: Vec<_> = diffs?.into_iter().flatten().collect();
    diffs.sort_by_key(|diff| !diff.staged);
    Ok(diffs)
}

fn load(side: Option<Entry>, contents: &dyn Contents) -> io::Result<Option<Version>> {
    let Some(entry) = side else { return Ok(None) };
    let bytes = contents.load_if_small(entry.hash)?;
    Ok(Some(Version { entry, too_large: bytes.is_none(), bytes: bytes.unwrap_or_default() }))
}

/// Whether it is not compared line by line.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let mut line_ends = bytes.iter().filter(|byte| **byte == b'\n');
    bytes.contains(&0) || bytes.len() > MAX_LINES && line_ends.nth(MAX_LINES).is_some()
}

impl FileDiff {
    /// One snapshot's own change.
    pub fn of(change: &Change, blobs: &Blobs) -> io::Result<Self> {
        Ok(Self::between(&change.path, load(change.base, blobs)?, load(change.result, blobs)?))
    }

    fn between(path: &WsPath, old: Option<Version>, new: Option<Version>) -> Self {
        Self { path: path.clone(), old, new, staged: false, observed: false }
    }

    /// Equal for two diffs only if their hunks are. A comparison that ran out of time may split
    /// the same two versions otherwise than the next one.
    pub fn fingerprint(&self, hunks: &[Hunk]) -> Hash {
        let hash = |side: &Option<Version>| side.as_ref().map(|it| it.entry.hash.to_string());
        let lines = Vec::from_iter(hunks.iter().map(|hunk| (&hunk.old, &hunk.new)));
        Hash::of(format!("{:?}{lines:?}", [hash(&self.old), hash(&self.new)]).as_bytes())
    }

    /// The new version, with the old one's lines in place of one of its hunks.
    pub(crate) fn without(&self, hunk: &Hunk) -> Vec<u8> {
        let (old, new) = (hunks::lines(content(&self.old)), hunks::lines(content(&self.new)));
        [&new[..hunk.new.start], &old[hunk.old.clone()], &new[hunk.new.end..]].concat().concat()
    }

    pub fn is_binary(&self) -> bool {
        self.old.iter().chain(&self.new).any(|side| side.too_large || is_binary(&side.bytes))
    }

    /// With three lines of context. None for a binary file.
    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        if self.is_binary() {
            Vec::new()
        } else {
            hunks::between(content(&self.old), content(&self.new))
        }
    }
}

fn content(side: &Option<Version>) -> &[u8] {
    side.as_ref().map_or(&[], |version| &version.bytes)
}

/// Keeps merge results in memory, since a client cannot store blobs.
struct Merged<'a> {
    blobs: &'a Blobs,
    merged: RefCell<HashMap<Hash, Vec<u8>>>,
}

impl Contents for Merged<'_> {
    fn load(&self, hash: Hash) -> io::Result<Vec<u8>> {
        self.merged.borrow().get(&hash).cloned().map_or_else(|| self.blobs.read(hash), Ok)
    }

    fn keep(&self, bytes: Vec<u8>) -> io::Result<Hash> {
        let hash = Hash::of(&bytes);
        self.merged.borrow_mut().insert(hash, bytes);
        Ok(hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entry::Kind;

    #[test]
    fn the_same_versions_in_other_hunks_have_another_fingerprint() {
        let version = |end: &str| {
            let bytes = format!("{end}\n{}{end}\n", "same\n".repeat(20)).into_bytes();
            let entry = Entry { hash: Hash::of(&bytes), kind: Kind::File, mode: 0o644 };
            Some(Version { entry, bytes, too_large: false })
        };
        let file = FileDiff::between(&WsPath::new("a").unwrap(), version("old"), version("new"));
        let as_one = [Hunk { old: 0..22, new: 0..22, lines: Vec::new() }];
        assert_eq!(file.fingerprint(&file.hunks()), file.fingerprint(&file.hunks()));
        assert_ne!(file.fingerprint(&file.hunks()), file.fingerprint(&as_one));
    }
}
