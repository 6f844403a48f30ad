//! Turns a list of operations into the net change of each file, staged or real.

use std::collections::{BTreeMap, BTreeSet};

use crate::entry::{Entry, Hash, Kind, LINK_MODE};
use crate::history::{Blobs, Change, Effect, FolderChange, Origin, Step};
use crate::os;
use crate::path::WsPath;
use crate::ports::{GateError, Op};
use crate::task::Task;
use crate::tree::{Listing, Node, Tree};

pub struct Plan {
    pub changes: Vec<Change>,
    pub staged: Vec<Change>,
    folders: Vec<FolderChange>,
    /// Tool output inside removed or renamed folders, and where it goes.
    outputs: Vec<(WsPath, Option<WsPath>)>,
}

impl Plan {
    /// `None` if there is nothing to do.
    pub fn step(&self) -> Option<Step> {
        let idle = self.changes.is_empty() && self.staged.is_empty() && self.folders.is_empty();
        (!idle).then(|| Step {
            effect: Effect::Edit { origin: Origin::Gate, staged: self.staged.clone() },
            changes: self.changes.clone(),
            folders: self.folders.clone(),
        })
    }

    /// History does not cover tool output, so it just follows its folder, if it can.
    pub fn move_tool_output(&self, tree: &Tree) {
        for (from, to) in &self.outputs {
            let _ = tree.parent(from).and_then(|folder| match to {
                Some(to) => folder.rename(from.os_name(), &tree.parent(to)?, to.os_name()),
                None => folder.remove_dir_all(from.os_name()),
            });
            let is_removed =
                |path: &WsPath| self.folders.iter().any(|f| f.path == *path && f.result.is_none());
            for emptied in from.folders().take_while(is_removed) {
                let _ = tree.parent(&emptied).and_then(|above| above.remove_dir(emptied.os_name()));
            }
        }
    }
}

struct Pending {
    /// The real file, or what it was when a change to it was first staged.
    base: Option<Entry>,
    /// As the task saw it before these operations, and as it sees it now.
    before: Option<Entry>,
    now: Option<Entry>,
    staged: bool,
    /// The operation that last changed it.
    op: usize,
}

pub struct Planner<'a> {
    tree: &'a Tree,
    blobs: &'a Blobs,
    task: &'a Task,
    files: BTreeMap<WsPath, Pending>,
    folders: BTreeMap<WsPath, FolderChange>,
    outputs: Vec<(WsPath, Option<WsPath>)>,
    op: usize,
}

/// A folder's contents as the task sees them.
struct Contents {
    files: Vec<WsPath>,
    /// Itself included.
    folders: Vec<(WsPath, u32)>,
    outputs: Vec<WsPath>,
}

impl<'a> Planner<'a> {
    pub fn new(tree: &'a Tree, blobs: &'a Blobs, task: &'a Task) -> Self {
        let (files, folders) = Default::default();
        Self { tree, blobs, task, files, folders, outputs: Vec::new(), op: 0 }
    }

    pub fn plan(mut self, ops: &[Op]) -> Result<Plan, GateError> {
        for op in ops {
            self.op += 1;
            match op {
                Op::Put { path, hash, mode } => self.put_file(path, *hash, *mode),
                Op::Symlink { path, hash } => {
                    self.put(path, Entry { hash: *hash, kind: Kind::Symlink, mode: LINK_MODE })
                }
                Op::SetMode { path, mode } => self.set_mode(path, mode & 0o7777),
                Op::Remove { path } => self.take(path, None),
                Op::Rename { from, to } if from == to => Ok(()),
                Op::Rename { from, to } => self.take(from, Some(to)),
                Op::MakeFolder { path, mode } => self.make_folder(path, mode & 0o7777),
            }?;
        }
        let mut files: Vec<_> =
            self.files.into_iter().filter(|(_, file)| file.now != file.before).collect();
        files.sort_by_key(|(_, file)| (file.op, file.now.is_some()));
        let (mut changes, mut staged, mut last_op) = (Vec::new(), Vec::new(), None);
        for (path, file) in files {
            let change = Change::new(path, file.base, file.now);
            if file.staged {
                staged.push(change);
            } else {
                let renames = matches!(ops[file.op - 1], Op::Rename { .. });
                changes.push(Change {
                    joined: last_op.replace(file.op) == Some(file.op) && renames,
                    ..change
                });
            }
        }
        // The real folders around a staged file stay until it is approved.
        let kept: BTreeSet<_> =
            staged.iter().chain(self.task.staged.values()).flat_map(|c| c.path.folders()).collect();
        let happens = |f: &FolderChange| {
            f.base != f.result && (f.result.is_some() || !kept.contains(&f.path))
        };
        let folders = self.folders.into_values().filter(happens).collect();
        Ok(Plan { changes, staged, folders, outputs: self.outputs })
    }

    fn file(&mut self, path: &WsPath) -> Result<&mut Pending, GateError> {
        if path.is_reserved() {
            return Err(GateError::Reserved(path.clone()));
        }
        if !self.files.contains_key(path) {
            let (base, now) = match self.task.staged.get(path) {
                Some(change) => (change.base, change.result),
                None => {
                    let store =
                        |file: crate::tree::Opened| file.entry_by(|bytes| self.blobs.store(bytes));
                    let real = self.tree.opened(path)?.map(store).transpose()?;
                    (real, real)
                }
            };
            let staged = self.task.must_stage(path, base);
            self.files
                .insert(path.clone(), Pending { base, before: now, now, staged, op: self.op });
        }
        self.files.get_mut(path).ok_or_else(|| GateError::NotFound(path.clone()))
    }

    fn set(&mut self, path: &WsPath, entry: Option<Entry>) -> Result<&mut Pending, GateError> {
        let op = self.op;
        let file = self.file(path)?;
        (file.now, file.op) = (entry, op);
        Ok(file)
    }

    fn folder_mode(&self, path: &WsPath) -> Result<Option<u32>, GateError> {
        Ok(match (self.folders.get(path), self.tree.node(path)?) {
            (Some(folder), _) => folder.result,
            (None, Node::Folder(mode)) => Some(mode),
            (None, _) => None,
        })
    }

    fn set_folder(&mut self, path: &WsPath, result: Option<u32>) -> Result<(), GateError> {
        let base = self.folder_mode(path)?;
        let unchanged = FolderChange { path: path.clone(), base, result };
        self.folders.entry(path.clone()).or_insert(unchanged).result = result;
        Ok(())
    }

    /// Refuses a place below a file. `true` if a staged change is in the way in the real tree.
    fn check_folders_above(&mut self, path: &WsPath) -> Result<bool, GateError> {
        for above in path.folders() {
            if self.folder_mode(&above)?.is_some() {
                break;
            }
            match self.file(&above)? {
                Pending { now: Some(_), .. } => return Err(GateError::NotFolder(above)),
                Pending { staged: true, .. } => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }

    fn put_file(&mut self, path: &WsPath, hash: Hash, mode: Option<u32>) -> Result<(), GateError> {
        let old = self.file(path)?.now.filter(|old| old.kind == Kind::File).map(|old| old.mode);
        let mode = mode.or(old).unwrap_or(os::masked(0o666)) & 0o7777;
        self.put(path, Entry { hash, kind: Kind::File, mode })
    }

    fn put(&mut self, path: &WsPath, entry: Entry) -> Result<(), GateError> {
        let mut must_wait = false;
        if self.file(path)?.now.is_none() {
            if self.folder_mode(path)?.is_some() {
                // A folder that is only still there for its staged deletions goes with them.
                let empty = self.contents(path)?.is_some_and(|inner| inner.files.is_empty());
                must_wait = self.task.staged.keys().any(|file| file.below(path).is_some());
                if !empty || !must_wait {
                    return Err(GateError::IsFolder(path.clone()));
                }
            }
            must_wait |= self.check_folders_above(path)?;
        }
        self.set(path, Some(entry))?.staged |= must_wait;
        Ok(())
    }

    fn set_mode(&mut self, path: &WsPath, mode: u32) -> Result<(), GateError> {
        let now = self.file(path)?.now;
        match now {
            Some(entry) if entry.kind == Kind::File => {
                self.set(path, Some(Entry { mode, ..entry })).map(drop)
            }
            Some(_) => Ok(()),
            // Without its owner's access, nothing in a folder could be checked or undone.
            None if self.folder_mode(path)?.is_some() => self.set_folder(path, Some(mode | 0o700)),
            None => Err(GateError::NotFound(path.clone())),
        }
    }

    fn make_folder(&mut self, path: &WsPath, mode: u32) -> Result<(), GateError> {
        let Pending { now: None, staged, .. } = *self.file(path)? else {
            return Err(GateError::Exists(path.clone()));
        };
        if self.folder_mode(path)?.is_some() || staged || self.check_folders_above(path)? {
            return Ok(());
        }
        self.set_folder(path, Some(mode | 0o700))
    }

    /// Removes a file or folder, or moves it to `to`.
    fn take(&mut self, from: &WsPath, to: Option<&WsPath>) -> Result<(), GateError> {
        let contents = match self.file(from)?.now {
            Some(_) => Contents { files: vec![from.clone()], folders: vec![], outputs: vec![] },
            None => self.contents(from)?.ok_or_else(|| GateError::NotFound(from.clone()))?,
        };
        if let Some(to) = to {
            if to.below(from).is_some() {
                return Err(std::io::Error::other(format!("cannot move {from} into itself")).into());
            }
            let moves_folder = self.file(from)?.now.is_none();
            if moves_folder
                && (self.file(to)?.now.is_some()
                    || self.contents(to)?.is_some_and(|c| !c.files.is_empty()))
            {
                return Err(GateError::Exists(to.clone()));
            }
        }
        let target =
            |path: &WsPath| to.map(|to| path.below(from).map_or(to.clone(), |rest| to.join(&rest)));
        // A move is one step, so one protected file in it stages all of it.
        let mut staged = false;
        for path in &contents.files {
            let file = self.file(path)?;
            staged |= file.staged && to.is_some();
        }
        for path in &contents.files {
            let entry = self.file(path)?.now;
            self.set(path, None)?.staged |= staged;
            if let (Some(to), Some(entry)) = (target(path), entry) {
                self.put(&to, entry)?;
                self.file(&to)?.staged |= staged;
            }
        }
        if !staged {
            for (path, mode) in &contents.folders {
                self.set_folder(path, None)?;
                target(path).map(|to| self.set_folder(&to, Some(*mode))).transpose()?;
            }
            self.outputs.extend(contents.outputs.iter().map(|path| (path.clone(), target(path))));
        }
        Ok(())
    }

    /// `None` if the task sees no such folder.
    fn contents(&mut self, folder: &WsPath) -> Result<Option<Contents>, GateError> {
        let is_real = matches!(self.tree.node(folder)?, Node::Folder(_));
        let real = if is_real { self.tree.walk(Some(folder))? } else { Listing::default() };
        if let Some(reserved) = real.reserved.into_iter().next() {
            return Err(GateError::Reserved(reserved));
        }
        let inside = |path: &&WsPath| path.below(folder).is_some();
        let known = self.files.keys().chain(self.task.staged.keys()).filter(inside).cloned();
        let candidates: BTreeSet<_> =
            real.leaves.into_iter().map(|(path, _)| path).chain(known).collect();
        let mut files = Vec::new();
        for path in candidates {
            if self.file(&path)?.now.is_some() {
                files.push(path);
            }
        }
        let known = self.folders.keys().filter(inside).chain([folder]).cloned();
        let candidates: BTreeSet<_> =
            real.folders.into_iter().map(|(path, _)| path).chain(known).collect();
        let mut folders = Vec::new();
        for path in candidates {
            folders.extend(self.folder_mode(&path)?.map(|mode| (path, mode)));
        }
        let exists = !files.is_empty() || !folders.is_empty();
        Ok(exists.then_some(Contents { files, folders, outputs: real.outputs }))
    }
}
