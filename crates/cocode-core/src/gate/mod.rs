//! The write gate: path, policy, test protection, lock, freshness, journal, write.

mod knowledge;
mod plan;

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

pub(crate) use knowledge::Knowledge;
use knowledge::Seen;
use parking_lot::{Mutex, MutexGuard};
use plan::{Plan, Planner};

use crate::engine::{Ledger, Run};
use crate::entry::{Entry, Hash, Kind, same_content};
use crate::history::{Change, StepError};
use crate::lease::TestCopies;
use crate::path::WsPath;
use crate::ports::{Applied, Gate, GateError, Link, LogEntry, Op, Staged};
use crate::task::Status;
use crate::tree::{Node, Tree};

/// Tools hold a file whole in memory, so they read none that is larger.
const MAX_READ: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writer {
    /// The agent's own tools.
    Agent,
    /// The agent's children. What they wrote before a stop may still be on its way here.
    Children,
    /// The checks, whose changes to protected files are thrown away.
    Checks,
}

pub(crate) struct TaskGate {
    pub run: Arc<Run>,
    pub writer: Writer,
}

impl TaskGate {
    fn tree(&self) -> &Tree {
        &self.run.engine.tree
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.run.engine.ledger.lock()
    }

    fn check_open(&self, ledger: &Ledger, starting: bool) -> Result<(), GateError> {
        let status = ledger.history.task(self.run.id).status;
        let open = match self.writer {
            Writer::Agent => status == Status::Running,
            Writer::Children | Writer::Checks => !starting || status.is_live(),
        };
        if open && ledger.is_current(&self.run) { Ok(()) } else { Err(GateError::Closed) }
    }

    fn check_fresh(&self, path: &WsPath) -> Result<(), GateError> {
        let node = || self.tree().node(path);
        let seen = self.run.knowledge.lock().seen_by(self.writer, path);
        let fresh = match seen {
            None => {
                // A write needs no read, but a save from here until its commit must survive it.
                let now = match node()? {
                    Node::Leaf(_, stamp) => Seen::Metadata(stamp),
                    _ => Seen::Content(None),
                };
                self.remember(path, now);
                true
            }
            Some(Seen::Content(hash)) => hash == self.tree().entry(path)?.map(|entry| entry.hash),
            Some(Seen::Metadata(stamp)) => matches!(node()?, Node::Leaf(_, now) if now == stamp),
        };
        if fresh {
            return Ok(());
        }
        if node()? == Node::Absent {
            // There is nothing to read again, so this refusal is the news.
            self.remember(path, Seen::Content(None));
        }
        Err(GateError::Stale(path.clone()))
    }

    fn remember(&self, path: &WsPath, seen: Seen) {
        self.run.knowledge.lock().note(self.writer, path, seen);
    }

    fn renew_staged(&self, ledger: &Ledger) -> Arc<Staged> {
        let staged = ledger.history.task(self.run.id).staged.values();
        let staged = staged.map(|change| (change.path.clone(), change.result)).collect();
        self.run.knowledge.lock().staged.insert(Arc::new(staged)).clone()
    }

    fn test_copies(&self) -> Option<Arc<Mutex<TestCopies>>> {
        self.run.test_copies.lock().upgrade().filter(|_| self.writer == Writer::Agent)
    }

    /// The agent's tools must see what its children have just written.
    fn catch_up_with_children(&self) {
        if self.writer == Writer::Agent {
            self.run.flush_boundaries();
            if let Some(copies) = self.test_copies() {
                let children = Self { run: self.run.clone(), writer: Writer::Children };
                // What fails here is proposed again, and reported, when the command ends.
                let _ = children.propose(&mut copies.lock());
            }
        }
    }

    /// A plan whose files are all locked. Whatever happens during a wait outdates a plan.
    fn plan_and_lock(
        &self,
        ledger: &mut MutexGuard<Ledger>,
        ops: &[Op],
    ) -> Result<Plan, GateError> {
        loop {
            self.check_open(ledger, false)?;
            let task = ledger.history.task(self.run.id);
            let mut plan = Planner::new(self.tree(), &self.run.engine.blobs, task).plan(ops)?;
            if self.writer == Writer::Checks {
                plan.staged.clear();
            }
            let paths: Vec<_> =
                plan.changes.iter().chain(&plan.staged).map(|c| c.path.clone()).collect();
            if ledger.catch_up_lease(&paths)? {
                continue;
            }
            let mut real = plan.changes.iter().map(|change| &change.path);
            match real.find(|path| !ledger.try_lock(self.run.id, path)) {
                Some(path) => self.run.wait_for_file(ledger, path)?,
                None => return Ok(plan),
            }
        }
    }

    /// Passes on what children changed in private copies of the test folders.
    pub fn propose(&self, copies: &mut TestCopies) -> Result<(), GateError> {
        let (changes, mut ops) = copies.differences(&self.run.engine.blobs)?;
        for Change { path, base, result, .. } in changes.iter().cloned() {
            let mut ledger = self.ledger();
            let staged = ledger.history.task(self.run.id).staged.contains_key(&path);
            if !staged && !same_content(self.tree().entry(&path)?, base) {
                let text =
                    format!("refused the command's change to {path}, which changed while it ran");
                ledger.log(self.run.id, LogEntry::Notice(text))?;
                continue;
            }
            self.remember(&path, Seen::Content(base.map(|entry| entry.hash)));
            match result {
                // It goes first, since a folder may take its place.
                None => ops.insert(0, Op::Remove { path }),
                Some(Entry { kind: Kind::Symlink, hash, .. }) => {
                    ops.push(Op::Symlink { path, hash })
                }
                Some(Entry { hash, mode, .. }) => {
                    ops.push(Op::Put { path, hash, mode: Some(mode) })
                }
            }
        }
        self.apply(ops).map(|_| copies.accept(&changes))
    }
}

impl Gate for TaskGate {
    fn root(&self) -> &Path {
        self.tree().root()
    }

    fn resolve(&self, path: &Path, last_link: Link) -> Result<WsPath, GateError> {
        self.tree().resolve(path, last_link)
    }

    fn read(&self, path: &WsPath) -> Result<Vec<u8>, GateError> {
        let missing = || GateError::NotFound(path.clone());
        if let Some(entry) = self.staged().get(path) {
            return Ok(self.run.engine.blobs.read(entry.ok_or_else(missing)?.hash)?);
        }
        let Some(mut file) = self.tree().opened(path)? else {
            self.remember(path, Seen::Content(None));
            let is_folder = matches!(self.tree().node(path)?, Node::Folder(_));
            return Err(if is_folder { GateError::IsFolder(path.clone()) } else { missing() });
        };
        if file.stamp.size > MAX_READ {
            let message = format!("{path} is over {} MiB; use a command on it", MAX_READ >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message).into());
        }
        let mut content = Vec::with_capacity(file.stamp.size as usize);
        file.content.read_to_end(&mut content)?;
        self.remember(path, Seen::Content(Some(Hash::of(&content))));
        Ok(content)
    }

    fn note_read(&self, path: &WsPath) {
        if let Ok(Node::Leaf(_, stamp)) = self.tree().node(path) {
            self.remember(path, Seen::Metadata(stamp));
        }
    }

    fn staged(&self) -> Arc<Staged> {
        self.catch_up_with_children();
        let known = self.run.knowledge.lock().staged.clone();
        known.unwrap_or_else(|| self.renew_staged(&self.ledger()))
    }

    fn store(&self, content: &mut dyn Read) -> Result<Hash, GateError> {
        Ok(self.run.engine.blobs.store(content)?)
    }

    fn load(&self, hash: Hash, into: &mut dyn Write) -> Result<(), GateError> {
        Ok(self.run.engine.blobs.copy(hash, into)?)
    }

    fn claim(&self, path: &WsPath, wait: bool) -> Result<(), GateError> {
        if path.is_reserved() {
            return Err(GateError::Reserved(path.clone()));
        }
        let mut ledger = self.ledger();
        loop {
            self.check_open(&ledger, true)?;
            let task = ledger.history.task(self.run.id);
            if task.staged.contains_key(path) {
                return Ok(());
            }
            let protected =
                path.in_test_folder() && task.must_stage(path, self.tree().entry(path)?);
            if protected || ledger.try_lock(self.run.id, path) {
                return self.check_fresh(path);
            }
            if !wait {
                return Err(GateError::Busy(path.clone()));
            }
            self.run.wait_for_file(&mut ledger, path)?;
        }
    }

    fn apply(&self, ops: Vec<Op>) -> Result<Applied, GateError> {
        self.catch_up_with_children();
        let id = self.run.id;
        let mut ledger = self.ledger();
        let plan = self.plan_and_lock(&mut ledger, &ops)?;
        for Change { path, .. } in plan.changes.iter().chain(&plan.staged) {
            if !ledger.history.task(id).staged.contains_key(path) {
                self.check_fresh(path)?;
            }
        }
        if let Some(step) = plan.step() {
            ledger.perform(id, step).map_err(|error| match error {
                StepError::Changed(path) => GateError::Stale(path),
                StepError::Io(error) => GateError::Io(error),
            })?;
        }
        for change in &plan.changes {
            self.run.knowledge.lock().note_written(self.writer, change);
        }
        if !plan.staged.is_empty() {
            self.renew_staged(&ledger);
        }
        plan.move_tool_output(self.tree());
        drop(ledger);
        if let Some(copies) = self.test_copies() {
            for change in plan.changes.iter().chain(&plan.staged) {
                // The change stands even if a child has put something in its way in the copy.
                let _ = copies.lock().follow(&self.run.engine.blobs, change);
            }
        }
        Ok(Applied { staged: plan.staged.into_iter().map(|change| change.path).collect() })
    }
}
