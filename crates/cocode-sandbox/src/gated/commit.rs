//! Pending changes, and their way to the gate.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cocode_core::entry::Kind;
use cocode_core::path::WsPath;
use cocode_core::ports::{GateError, Op};
use fuser::INodeNo;
use parking_lot::MutexGuard;

use super::nodes::Body;
use super::{GatedFiles, State, inside};

/// Changes go once there has been none for this long, or at the latest after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_millis(10);
const LONGEST_BURST: Duration = Duration::from_millis(100);
/// A new file may yet turn out to be a temp file.
const NEW_FILE_WAIT: Duration = Duration::from_secs(1);
/// Past this, writers wait for the gate. It bounds memory and open temp files.
const MOST_PENDING: usize = 512;

#[derive(Clone, Copy)]
pub enum Change {
    Put(INodeNo),
    Remove,
    MakeFolder(u32),
}

#[derive(Clone, Copy)]
struct Waiting {
    change: Change,
    /// The gate has never had anything at this path, so the change can simply be dropped.
    new: bool,
    serial: u64,
    /// When a new file's wait began. Only its first close starts that anew, or a log that keeps
    /// growing would never be due.
    since: Instant,
    was_closed: bool,
}

#[derive(Default)]
pub struct Pending {
    changes: BTreeMap<WsPath, Waiting>,
    serial: u64,
}

impl Pending {
    pub fn change(&self, path: &WsPath) -> Option<Change> {
        self.changes.get(path).map(|waiting| waiting.change)
    }

    pub fn is_new(&self, path: &WsPath) -> bool {
        self.changes.get(path).is_some_and(|waiting| waiting.new)
    }

    pub fn is_full(&self) -> bool {
        self.changes.len() >= MOST_PENDING
    }

    pub fn inside(&self, folder: Option<&WsPath>) -> impl Iterator<Item = &WsPath> + use<'_> {
        inside(&self.changes, folder).map(|(path, _)| path)
    }

    /// Drops a file's pending content, and tells whether there was any.
    pub fn forget(&mut self, path: &WsPath) -> bool {
        matches!(self.change(path), Some(Change::Put(_))) && self.changes.remove(path).is_some()
    }

    pub fn note_closed(&mut self, path: &WsPath) {
        if let Some(waiting) = self.changes.get_mut(path).filter(|waiting| !waiting.was_closed) {
            (waiting.since, waiting.was_closed) = (Instant::now(), true);
        }
    }

    /// `new` counts only if nothing is pending there yet.
    fn set(&mut self, path: &WsPath, change: Change, new: bool) {
        self.serial += 1;
        let serial = self.serial;
        let first = Waiting { change, new, serial, since: Instant::now(), was_closed: false };
        let waiting = self.changes.entry(path.clone()).or_insert(first);
        (waiting.change, waiting.serial) = (change, serial);
        if waiting.new && matches!(change, Change::Remove) {
            self.changes.remove(path);
        }
    }
}

/// Which pending changes a commit takes. Folders always go along.
pub enum Scope {
    /// Files that no one is writing, except those too new to tell from a temp file.
    Due,
    /// Files that no one is writing.
    Closed,
    /// All at or inside these paths.
    Within(Vec<WsPath>),
    Everything,
}

struct Picked {
    path: WsPath,
    waiting: Waiting,
    body: Option<Body>,
}

impl GatedFiles {
    pub fn queue(&self, state: &mut State, path: &WsPath, change: Change, new: bool) {
        if state.pending.changes.is_empty() {
            self.has_pending.notify_one();
        }
        state.pending.set(path, change, new);
    }

    /// Whether a file with pending content is still open for writing.
    pub fn is_being_written(&self) -> bool {
        let State { pending, nodes, .. } = &mut *self.state.lock();
        pending.changes.values().any(|waiting| match waiting.change {
            Change::Put(number) => nodes.get(number).is_ok_and(|node| node.writers > 0),
            _ => false,
        })
    }

    /// Runs until the filesystem closes.
    pub fn commit_as_changes_come(&self) {
        let mut state = self.state.lock();
        while !state.closed {
            if state.pending.changes.is_empty() {
                self.has_pending.wait(&mut state);
                continue;
            }
            let (start, mut seen) = (Instant::now(), 0);
            while seen != state.pending.serial && start.elapsed() < LONGEST_BURST && !state.closed {
                seen = state.pending.serial;
                self.has_pending.wait_for(&mut state, QUIET);
            }
            MutexGuard::unlocked(&mut state, || self.commit(&Scope::Due));
        }
    }

    pub fn commit(&self, scope: &Scope) {
        let _one_at_a_time = self.committing.lock();
        let picked = pick(&mut self.state.lock(), scope);
        let (mut ops, mut failed) = (Vec::new(), BTreeMap::new());
        for one in &picked {
            match self.op(one) {
                Ok(op) => ops.push((&one.path, op)),
                Err(error) => drop(failed.insert(&one.path, error)),
            }
        }
        self.apply_most(&ops, &mut failed);

        let state = &mut *self.state.lock();
        for one in &picked {
            self.finish(state, one, failed.remove(&one.path));
        }
    }

    fn op(&self, Picked { path, waiting, body }: &Picked) -> Result<Op, GateError> {
        let path = path.clone();
        Ok(match (waiting.change, body) {
            (Change::MakeFolder(mode), _) => Op::MakeFolder { path, mode },
            (Change::Remove, _) => Op::Remove { path },
            (Change::Put(_), Some(Body::Draft(draft))) => {
                let mut draft = draft.lock();
                let hash = self.gate.store(&mut draft.reader()?)?;
                match draft.kind {
                    Kind::File => Op::Put { path, hash, mode: Some(draft.mode) },
                    Kind::Symlink => Op::Symlink { path, hash },
                }
            }
            (Change::Put(_), _) => return Err(GateError::Stale(path)),
        })
    }

    /// A batch is all or nothing, so one that fails is halved until the culprits are alone.
    fn apply_most<'a>(
        &self,
        ops: &[(&'a WsPath, Op)],
        failed: &mut BTreeMap<&'a WsPath, GateError>,
    ) {
        if ops.is_empty() {
            return;
        }
        match (self.gate.apply(ops.iter().map(|(_, op)| op.clone()).collect()), ops) {
            (Ok(_), _)
            | (Err(GateError::NotFound(_)), [(_, Op::Remove { .. })])
            | (Err(GateError::Exists(_)), [(_, Op::MakeFolder { .. })]) => {}
            (Err(error), [(path, _)]) => drop(failed.insert(path, error)),
            (Err(_), _) => {
                let (first, second) = ops.split_at(ops.len() / 2);
                self.apply_most(first, failed);
                self.apply_most(second, failed);
            }
        }
    }

    fn finish(&self, state: &mut State, picked: &Picked, failure: Option<GateError>) {
        let Picked { path, waiting, body } = picked;
        match &failure {
            None | Some(GateError::Closed) => {}
            Some(error) => drop(state.refused.insert(path.clone(), error.to_string())),
        }
        if state.pending.changes.get(path).is_none_or(|now| now.serial != waiting.serial) {
            return;
        }
        state.pending.changes.remove(path);
        let (Change::Put(number), Some(Body::Draft(draft))) = (waiting.change, body) else {
            return;
        };
        let committed = self.committed(state, path).ok().flatten().filter(|_| failure.is_none());
        if let Ok(node) = state.nodes.get(number) {
            node.version = committed.and_then(|found| found.version());
            node.modified = node.version.zip(Some(draft.lock().modified));
        }
        state.nodes.unload_if_closed(number);
    }
}

fn pick(state: &mut State, scope: &Scope) -> Vec<Picked> {
    let mut picked = Vec::new();
    for (path, waiting) in &mut state.pending.changes {
        let node = match waiting.change {
            Change::Put(number) => state.nodes.get(number).ok(),
            _ => None,
        };
        let closed = node.as_ref().is_none_or(|node| node.writers == 0);
        let wanted = match scope {
            Scope::Due => closed && !(waiting.new && waiting.since.elapsed() < NEW_FILE_WAIT),
            Scope::Closed => closed,
            Scope::Within(paths) => paths.iter().any(|it| path == it || path.below(it).is_some()),
            Scope::Everything => true,
        };
        if wanted || matches!(waiting.change, Change::MakeFolder(_)) {
            waiting.new = false;
            let body = node.and_then(|node| node.body.clone());
            picked.push(Picked { path: path.clone(), waiting: *waiting, body });
        }
    }
    picked.sort_by_key(|one| one.waiting.serial);
    picked
}
