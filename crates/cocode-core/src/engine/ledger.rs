//! The engine's state: history, plus what lives only in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use cap_std::fs::Dir;
use parking_lot::Condvar;
use tokio::sync::{oneshot, watch};

use super::output::Outputs;
use super::{Activity, Run};
use crate::history::{Event, History, Step, StepError};
use crate::lease::{Baseline, Lease};
use crate::locks::{Locks, Resource};
use crate::path::WsPath;
use crate::ports::LogEntry;
use crate::task::{INTERRUPTED, Status, TaskId};

pub(crate) struct Ledger {
    pub history: History,
    pub(super) locks: Locks,
    pub(super) runs: BTreeMap<TaskId, Live>,
    /// Queued tasks, in their order.
    pub(super) queue: VecDeque<TaskId>,
    /// By connection.
    pub(super) editors: HashMap<u64, Editor>,
    pub(super) outputs: Outputs,
    /// The VM service of each task's linked app.
    pub(super) links: HashMap<TaskId, String>,
    pub(super) cache: Dir,
    pub(super) lease: Option<Lease>,
    /// Kept between leases, so that it need not be loaded again.
    pub(super) baseline: Option<Baseline>,
    /// Counts the writes of the gate and the editor.
    pub(super) known_writes: u64,
    /// Shared by whoever has stored content that no journal names yet, and holds no lock or run.
    pub(super) unnamed_blobs: Arc<()>,
    /// Wakes threads that wait for a lock; `revision` wakes futures.
    pub(super) wake: Arc<Condvar>,
    revision: watch::Sender<u64>,
    changed_at: HashMap<TaskId, u64>,
}

/// A task that has a run.
pub(crate) struct Live {
    pub(super) run: Arc<Run>,
    pub(super) activity: Activity,
    pub(super) answer: Option<oneshot::Sender<bool>>,
}

#[derive(Default)]
pub(super) struct Editor {
    pub unsaved: BTreeSet<WsPath>,
    pub saving: Vec<WsPath>,
}

impl Ledger {
    pub(super) fn recover(
        mut history: History,
        cache: Dir,
        revision: watch::Sender<u64>,
    ) -> io::Result<Self> {
        Lease::recover(&mut history, &cache)?;
        let interrupted: Vec<_> =
            history.tasks().filter(|t| t.status.is_live()).map(|t| t.id).collect();
        let mut ledger = Self {
            history,
            locks: Locks::default(),
            runs: BTreeMap::new(),
            queue: VecDeque::new(),
            editors: HashMap::new(),
            outputs: Outputs::default(),
            links: HashMap::new(),
            cache,
            lease: None,
            baseline: None,
            known_writes: 0,
            unnamed_blobs: Arc::default(),
            wake: Arc::default(),
            revision,
            changed_at: HashMap::new(),
        };
        for id in interrupted {
            ledger.fail(id, INTERRUPTED.into());
        }
        Ok(ledger)
    }

    pub(super) fn revision(&self) -> u64 {
        *self.revision.borrow()
    }

    pub(super) fn changed_at(&self, id: TaskId) -> u64 {
        self.changed_at.get(&id).copied().unwrap_or(1)
    }

    pub(super) fn has_changes_since(&self, revision: u64) -> bool {
        self.changed_at.values().any(|changed| *changed > revision)
    }

    pub(super) fn pruned_since(&self, revision: u64) -> Vec<TaskId> {
        let changed = self.changed_at.iter().filter(|(_, changed)| **changed > revision);
        changed.map(|(id, _)| *id).filter(|id| self.history.find(*id).is_err()).collect()
    }

    /// A task that has just been stopped may still be ending its children.
    pub(super) fn is_winding_down(&self, id: TaskId) -> bool {
        self.runs.contains_key(&id) && !self.history.task(id).status.is_live()
    }

    /// Lets every waiter look again.
    pub(super) fn announce(&mut self) {
        self.revision.send_modify(|revision| *revision += 1);
        self.wake.notify_all();
    }

    /// Also tells clients that this task has changed.
    pub(super) fn touch(&mut self, id: TaskId) {
        self.announce();
        self.changed_at.insert(id, self.revision());
    }

    pub fn is_current(&self, run: &Arc<Run>) -> bool {
        self.runs.get(&run.id).is_some_and(|live| Arc::ptr_eq(&live.run, run))
    }

    /// `None` once this run has ended.
    pub fn live(&mut self, run: &Run) -> Option<&mut Live> {
        self.runs.get_mut(&run.id).filter(|live| std::ptr::eq(&*live.run, run))
    }

    pub(super) fn show(&mut self, run: &Run, change: impl FnOnce(&mut Activity)) {
        if let Some(live) = self.live(run) {
            change(&mut live.activity);
            self.touch(run.id);
        }
    }

    pub(super) fn record(&mut self, id: TaskId, event: Event) -> io::Result<()> {
        self.touch(id);
        self.history.record(id, event)
    }

    /// Journals the message that the agent was in the middle of.
    pub(super) fn end_message(&mut self, id: TaskId) -> io::Result<()> {
        let said = self.runs.get_mut(&id).map(|live| std::mem::take(&mut live.activity.saying));
        match said.as_deref().map(str::trim).filter(|text| !text.is_empty()) {
            Some(text) => self.record(id, Event::Log(LogEntry::Agent(text.to_owned()))),
            None => Ok(()),
        }
    }

    pub fn log(&mut self, id: TaskId, entry: LogEntry) -> io::Result<()> {
        self.end_message(id)?;
        self.record(id, Event::Log(entry))
    }

    pub(super) fn set_status(
        &mut self,
        id: TaskId,
        status: Status,
        reason: Option<String>,
    ) -> io::Result<()> {
        self.end_message(id)?;
        self.record(id, Event::Status { status, reason })
    }

    /// Ends a live task even if the disk is full. Recovery would then call it interrupted.
    pub(super) fn halt(&mut self, id: TaskId, status: Status, reason: Option<String>) {
        self.end_message(id).ok();
        self.touch(id);
        self.history.conclude(id, Event::Status { status, reason });
        if let Some(live) = self.runs.get(&id) {
            live.run.cancel.cancel();
        }
    }

    pub(super) fn fail(&mut self, id: TaskId, reason: String) {
        if self.history.task(id).status.is_live() {
            self.halt(id, Status::Failed, Some(reason));
        }
    }

    /// Completes what an earlier fault left out of a task's history, as an undo rests on all of it.
    pub(super) fn mend(&mut self, id: TaskId) -> io::Result<()> {
        if self.lease.is_none() {
            Lease::recover(&mut self.history, &self.cache)?;
        }
        self.touch(id);
        self.history.recover(id)
    }

    pub(super) fn is_unsaved(&self, path: &WsPath) -> bool {
        self.editors.values().any(|editor| editor.unsaved.contains(path))
    }

    pub fn try_lock(&mut self, id: TaskId, path: &WsPath) -> bool {
        !self.is_unsaved(path) && self.locks.try_take(id, &Resource::File(path.clone()))
    }

    pub fn perform(&mut self, id: TaskId, step: Step) -> Result<(), StepError> {
        let paths: Vec<_> = step.paths().cloned().collect();
        self.touch(id);
        self.history.perform(id, step)?;
        self.note_known_write(&paths);
        Ok(())
    }

    /// Before a known write: gives the lease's holder what it has already written to these
    /// files, and their locks. `true` if there was something.
    pub fn catch_up_lease(&mut self, paths: &[WsPath]) -> io::Result<bool> {
        let Some(lease) = &mut self.lease else { return Ok(false) };
        let (holder, changed) = (lease.holder, lease.scan(&mut self.history, Some(paths))?);
        for path in &changed {
            self.locks.try_take(holder, &Resource::File(path.clone()));
            self.touch(holder);
        }
        Ok(!changed.is_empty())
    }

    /// After a known write: keeps it out of the lease's scan.
    pub(super) fn note_known_write(&mut self, paths: &[WsPath]) {
        self.known_writes += 1;
        if let Some(Lease { baseline, .. }) = &mut self.lease
            && let Ok(found) = baseline.compare(&self.history.tree, Some(paths))
        {
            baseline.accept(found);
            // The write has happened. If this fails, a scan only attributes too much.
            baseline.save().ok();
        }
    }

    /// The editor has finished a save, or has gone.
    pub(super) fn end_save(&mut self, connection: u64) {
        let saved = self.editors.get_mut(&connection).map(|it| std::mem::take(&mut it.saving));
        if let Some(paths) = saved.filter(|paths| !paths.is_empty()) {
            self.note_known_write(&paths);
            let paths = BTreeSet::from_iter(paths);
            self.touch_checked(|checked| paths.contains(checked));
        }
        self.announce();
    }

    /// The results of the tasks that checked one of these files may have gone stale.
    pub(super) fn touch_checked(&mut self, changed: impl Fn(&WsPath) -> bool) {
        let affected = self.history.tasks().filter(|task| task.checked.keys().any(&changed));
        for id in affected.map(|task| task.id).collect::<Vec<_>>() {
            self.touch(id);
        }
    }
}
