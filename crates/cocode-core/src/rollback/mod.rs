//! Plans a rollback or a redo. Nothing here touches the workspace.

mod trim;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::{Deserialize, Serialize};

use crate::diff::{is_binary, three_way};
use crate::entry::{Entry, Hash, Kind, same_content};
use crate::history::{Blobs, Change, Effect, FolderChange, Origin};
use crate::path::WsPath;
use crate::task::{Snapshot, Task, TaskId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    Start,
    /// Keeps this snapshot and undoes the later ones.
    Snapshot(u32),
    File(WsPath),
    /// Counted from 1 in the file's net diff. With `seen`, it is refused unless that is still
    /// the diff's [fingerprint](crate::diff::FileDiff::fingerprint).
    Hunk {
        path: WsPath,
        number: usize,
        seen: Option<Hash>,
    },
}

/// What to do with a file that someone else has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    #[default]
    Refuse,
    Merge,
    Force,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    pub path: WsPath,
    pub cause: Cause,
    /// The other task that changed it, if one did.
    pub task: Option<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Changed,
    /// A merge was tried.
    Overlap,
    Unsaved,
}

impl std::fmt::Display for Conflict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let who = self.task.map_or("someone else".into(), |id| format!("task {id}"));
        match self.cause {
            Cause::Changed => write!(f, "{}: {who} changed it too", self.path),
            Cause::Overlap => write!(f, "{}: {who} changed the same part", self.path),
            Cause::Unsaved => write!(f, "{}: it has unsaved changes in the editor", self.path),
        }
    }
}

/// The bytes behind hashes.
pub(crate) trait Contents {
    fn load(&self, hash: Hash) -> io::Result<Vec<u8>>;
    fn keep(&self, bytes: Vec<u8>) -> io::Result<Hash>;

    /// `None` if it is too large to hold in memory.
    fn load_if_small(&self, hash: Hash) -> io::Result<Option<Vec<u8>>> {
        match self.load(hash) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(None),
            other => other.map(Some),
        }
    }
}

impl Contents for Blobs {
    fn load(&self, hash: Hash) -> io::Result<Vec<u8>> {
        self.read(hash)
    }

    fn keep(&self, bytes: Vec<u8>) -> io::Result<Hash> {
        self.store(&mut bytes.as_slice())
    }
}

/// What is to be taken out.
pub(crate) struct Selection {
    pub effect: Effect,
    /// Oldest first.
    changes: Vec<Change>,
    /// Files whose last change may hold someone else's work.
    doubtful: BTreeSet<WsPath>,
    /// The folder changes that take it out.
    pub folders: Vec<FolderChange>,
}

pub(crate) fn by_path<'a>(
    changes: impl Iterator<Item = &'a Change>,
) -> BTreeMap<&'a WsPath, Vec<&'a Change>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for change in changes {
        files.entry(&change.path).or_default().push(change);
    }
    files
}

impl Selection {
    pub fn rollback(task: &Task, target: &Target, blobs: &Blobs) -> Result<Self, String> {
        match target {
            Target::Start | Target::Snapshot(_) => Self::snapshots(task, target),
            Target::File(path) => Self::file(task, path, blobs),
            Target::Hunk { path, number, seen } => Self::hunk(task, path, *number, *seen, blobs),
        }
    }

    fn snapshots(task: &Task, target: &Target) -> Result<Self, String> {
        let steps = || task.snapshots.chunk_by(|_, next| next.change.joined);
        let in_effect = |snapshot: &&Snapshot| !snapshot.undone;
        let (undone, kept): (Vec<_>, _) = match target {
            Target::Start => (task.in_effect().collect(), None),
            Target::Snapshot(number) => {
                let kept = task.in_effect().find(|snapshot| snapshot.sequence_no == *number);
                let kept =
                    kept.ok_or(format!("task {} has no snapshot {number} in effect", task.id))?;
                let later = steps().filter(|step| step[0].sequence_no > *number);
                (later.flatten().filter(in_effect).collect(), Some(kept))
            }
            Target::File(path) | Target::Hunk { path, .. } => {
                // A rename ties its two names together, and renames can chain.
                let mut names = BTreeSet::from([path]);
                let touches = |step: &[Snapshot], names: &BTreeSet<_>| {
                    step.iter()
                        .filter(in_effect)
                        .any(|snapshot| names.contains(&snapshot.change.path))
                };
                while let Some(step) = steps().find(|step| {
                    touches(step, &names) && step.iter().any(|s| !names.contains(&s.change.path))
                }) {
                    names.extend(step.iter().map(|snapshot| &snapshot.change.path));
                }
                let undone: Vec<_> =
                    task.in_effect().filter(|s| names.contains(&s.change.path)).collect();
                if undone.is_empty() {
                    return Err(format!("task {} has no edit of {path} in effect", task.id));
                }
                (undone, None)
            }
        };
        let mut changes: Vec<_> = undone.iter().map(|snapshot| snapshot.change.clone()).collect();
        if let Some(Snapshot { change: Change { path, .. }, .. }) = kept
            && changes.iter().all(|change| change.path != *path)
            && let Some(last) = task.in_effect().rfind(|snapshot| snapshot.change.path == *path)
        {
            // The kept snapshot's own file is checked too.
            changes.push(Change::new(path.clone(), last.change.result, last.change.result));
        }
        let folders = task.folders.iter().filter(|(number, folder)| match target {
            Target::Start => true,
            Target::Snapshot(kept) => number > kept,
            Target::File(_) | Target::Hunk { .. } => {
                changes.iter().any(|change| change.path.below(&folder.path).is_some())
            }
        });
        let doubtful = undone.iter().filter(|snapshot| snapshot.origin == Origin::Uncertain);
        Ok(Self {
            effect: Effect::Rollback {
                undone: undone.iter().map(|snapshot| snapshot.sequence_no).collect(),
                whole: *target == Target::Start,
            },
            doubtful: doubtful.map(|snapshot| snapshot.change.path.clone()).collect(),
            folders: reverse_folders(folders.map(|(_, folder)| folder)),
            changes,
        })
    }

    pub fn redo(task: &Task) -> Result<Self, String> {
        let last =
            task.rollbacks.last().ok_or(format!("task {} has no rollback to redo", task.id))?;
        Ok(Self {
            effect: Effect::Redo,
            changes: last.step.changes.clone(),
            doubtful: BTreeSet::new(),
            folders: reverse_folders(last.step.folders.iter()),
        })
    }

    pub fn paths(&self) -> Vec<WsPath> {
        by_path(self.changes.iter()).into_keys().cloned().collect()
    }

    /// The changes that take the selection out of files that now hold `current`, and the
    /// conflicts that forbid making them.
    pub fn plan(
        &self,
        current: &BTreeMap<WsPath, Option<Entry>>,
        strategy: Strategy,
        contents: &dyn Contents,
    ) -> io::Result<(Vec<Change>, Vec<Conflict>)> {
        let (mut changes, mut conflicts) = (Vec::new(), Vec::new());
        for (path, own) in by_path(self.changes.iter()) {
            let now = current[path];
            let runs = runs(&own);
            let doubtful = self.doubtful.contains(path);
            let clean = !doubtful && matches!(runs[..], [(_, left)] if same_content(left, now));
            let outcome = match strategy {
                Strategy::Force => Ok(runs[0].0),
                Strategy::Refuse if !clean => Err(Cause::Changed),
                Strategy::Merge if doubtful => Err(Cause::Overlap),
                Strategy::Refuse | Strategy::Merge => {
                    unwind(&own, now, contents)?.ok_or(Cause::Overlap)
                }
            };
            match outcome {
                Ok(restored) if restored == now => {}
                Ok(restored) => changes.push(Change::new(path.clone(), now, restored)),
                Err(cause) => conflicts.push(Conflict { path: path.clone(), cause, task: None }),
            }
        }
        Ok((changes, conflicts))
    }
}

/// The net reverse of folder changes that are given oldest first.
fn reverse_folders<'a>(folders: impl Iterator<Item = &'a FolderChange>) -> Vec<FolderChange> {
    let mut net = BTreeMap::new();
    for folder in folders {
        net.entry(&folder.path).or_insert_with(|| folder.reversed()).base = folder.result;
    }
    net.into_values().filter(|folder| folder.base != folder.result).collect()
}

/// Joins changes that follow on from each other. Between two runs someone else wrote.
fn runs(changes: &[&Change]) -> Vec<(Option<Entry>, Option<Entry>)> {
    let runs = changes.chunk_by(|earlier, later| same_content(earlier.result, later.base));
    runs.map(|run| (run[0].base, run[run.len() - 1].result)).collect()
}

/// What a file that holds `now` would hold without `changes`. `None` if others' changes overlap.
pub(crate) fn unwind(
    changes: &[&Change],
    mut now: Option<Entry>,
    contents: &dyn Contents,
) -> io::Result<Option<Option<Entry>>> {
    for (base, result) in runs(changes).into_iter().rev() {
        let mut restored = match (base, result, now) {
            _ if same_content(now, result) => base,
            _ if same_content(now, base) || same_content(base, result) => now,
            (Some(base), Some(result), Some(now)) => match merge([result, now, base], contents)? {
                Some(hash) => Some(Entry { hash, ..now }),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        if let (Some(restored), Some(base), Some(result), Some(now)) =
            (&mut restored, base, result, now)
            && restored.kind == now.kind
        {
            restored.mode = if now.mode == result.mode { base.mode } else { now.mode };
        }
        now = restored;
    }
    Ok(Some(now))
}

/// A three-way merge of an ancestor and two descendants.
fn merge(sides: [Entry; 3], contents: &dyn Contents) -> io::Result<Option<Hash>> {
    if sides.iter().any(|side| side.kind != Kind::File) {
        return Ok(None);
    }
    let [ancestor, ours, theirs] = sides.map(|side| contents.load_if_small(side.hash));
    let (Some(ancestor), Some(ours), Some(theirs)) = (ancestor?, ours?, theirs?) else {
        return Ok(None);
    };
    if [&ancestor, &ours, &theirs].into_iter().any(|bytes| is_binary(bytes)) {
        return Ok(None);
    }
    three_way(&ancestor, [&ours, &theirs]).map(|merged| contents.keep(merged)).transpose()
}
