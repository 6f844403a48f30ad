//! The other side of a conflict: what was done to a task's file by anyone but the task.

use std::io::{self, Read};
use std::path::Path;

use super::{FileDiff, Version, load};
use crate::entry::{Entry, same_content};
use crate::history::{Blobs, MAX_IN_MEMORY};
use crate::path::WsPath;
use crate::task::Task;
use crate::tree::Tree;

/// Oldest first: between two of the task's edits, then since its last.
pub fn by_others(
    task: &Task,
    path: &WsPath,
    root: &Path,
    blobs: &Blobs,
) -> io::Result<Vec<FileDiff>> {
    let own = task.changes_by_path().remove(path).unwrap_or_default();
    let mut diffs = Vec::new();
    for pair in own.windows(2).filter(|pair| !same_content(pair[0].result, pair[1].base)) {
        let (old, new) = (load(pair[0].result, blobs)?, load(pair[1].base, blobs)?);
        diffs.push(FileDiff::between(path, old, new));
    }
    let first = task.snapshots.iter().map(|it| &it.change).find(|change| change.path == *path);
    let expected: Option<Entry> = match (task.staged.get(path), own.last()) {
        (Some(staged), _) => staged.base,
        (None, Some(last)) => last.result,
        (None, None) => first.and_then(|change| change.base),
    };
    let mut bytes = Vec::new();
    let read = |content: &mut dyn io::Read| {
        content.take(MAX_IN_MEMORY as u64 + 1).read_to_end(&mut bytes)?;
        crate::entry::copy_hashing(&mut bytes.as_slice().chain(content), &mut io::sink())
    };
    let now = Tree::open(root)?.opened(path)?.map(|file| file.entry_by(read)).transpose()?;
    if !same_content(expected, now) {
        let too_large = bytes.len() > MAX_IN_MEMORY;
        let bytes = if too_large { Vec::new() } else { bytes };
        let now = now.map(|entry| Version { entry, bytes, too_large });
        diffs.push(FileDiff::between(path, load(expected, blobs)?, now));
    }
    Ok(diffs)
}
