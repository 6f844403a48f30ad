//! Takes and ends the lease for a boundary in which children write the real folder.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::run::GaveUp;
use super::{Ledger, Run, Waiting};
use crate::gate::{TaskGate, Writer};
use crate::lease::{Baseline, Lease, TestCopies};
use crate::locks::Resource;
use crate::path::WsPath;
use crate::ports::{Gate, LogEntry, View};
use crate::task::{Backend, Status};

/// How long a scan holds off for a save that the editor has begun.
const SAVE_PATIENCE: Duration = Duration::from_secs(2);

type SharedCopies = Arc<Mutex<TestCopies>>;

impl Run {
    /// Waits for the lease and takes its baseline. Returns every `.git` and `.cocode`.
    fn begin_lease(&self, abort: &CancellationToken) -> io::Result<Vec<WsPath>> {
        let (tree, mut ledger) = (&self.engine.tree, self.engine.ledger.lock());
        // A bare command cannot be told that a file is taken, so it waits for all of them.
        let patient = matches!(ledger.history.task(self.id).spec.backend, Backend::Command(_));
        let waited = self.wait(&mut ledger, abort, |ledger| {
            let taken = ledger.locks.take_or_queue(self.id, &Resource::Lease);
            let holder = ledger.locks.holder(&Resource::Lease);
            let blocker =
                if taken { ledger.held_by_others(self).next().filter(|_| patient) } else { None };
            if blocker.is_some() && ledger.lease.is_none() {
                ledger.locks.release(self.id, |held| *held == Resource::Lease);
            }
            blocker.or((!taken).then_some(Waiting { resource: Resource::Lease, holder }))
        });
        ledger.locks.stop_waiting(self.id, &Resource::Lease);
        waited.map_err(|why| match why {
            GaveUp::Cancelled => io::Error::other("the task is no longer running"),
            GaveUp::TimedOut => io::Error::other("gave up waiting for other writers to finish"),
        })?;
        let state = &mut *ledger;
        if let Some(lease) = &mut state.lease {
            let reserved = lease.baseline.compare(tree, None)?.reserved;
            lease.users += 1;
            return Ok(reserved);
        }
        Lease::recover(&mut state.history, &state.cache)?;
        let (kept, cache, writes) =
            (state.baseline.take(), state.cache.try_clone()?, state.known_writes);
        // The first baseline reads every file, and other tasks need not wait for that.
        let (mut baseline, mut reserved) = parking_lot::MutexGuard::unlocked(&mut ledger, || {
            let mut baseline = kept.map_or_else(|| Baseline::load(cache), Ok)?;
            baseline.renew(tree).map(|reserved| (baseline, reserved))
        })?;
        if ledger.known_writes != writes {
            reserved = baseline.renew(tree)?;
        }
        ledger.lease = Some(Lease::open(self.id, baseline, reserved.clone())?);
        Ok(reserved)
    }

    /// If the scan fails, the lease's marker stays and the next lease or engine scans again.
    fn end_lease(&self) -> io::Result<()> {
        let mut ledger = self.engine.ledger.lock();
        let saving =
            |ledger: &mut Ledger| ledger.editors.values().any(|editor| !editor.saving.is_empty());
        ledger.wake.clone().wait_while_for(&mut ledger, saving, SAVE_PATIENCE);
        let state = &mut *ledger;
        let mut unrecorded = Vec::new();
        let outcome =
            state.lease.take_if(|lease| lease.holder == self.id).map_or(Ok(()), |mut lease| {
                lease.scan(&mut state.history, None)?;
                unrecorded = std::mem::take(&mut lease.newly_reserved);
                lease.users -= 1;
                match lease.users {
                    0 => state.baseline = Some(lease.close()?),
                    _ => state.lease = Some(lease),
                }
                Ok(())
            });
        state.unlock_unused_lease(self);
        for path in unrecorded {
            let text = format!(
                "{path} appeared while a command ran. History does not cover it, so rollback leaves it"
            );
            state.log(self.id, LogEntry::Notice(text))?;
        }
        outcome
    }
}

impl Ledger {
    fn unlock_unused_lease(&mut self, run: &Run) {
        if self.lease.as_ref().is_none_or(|lease| lease.holder != run.id) {
            self.locks.release(run.id, |held| *held == Resource::Lease);
        }
        self.touch(run.id);
    }

    /// Files that another task has locked, or that the editor has not saved.
    fn held_by_others(&self, run: &Run) -> impl Iterator<Item = Waiting> {
        let locked = self
            .locks
            .files()
            .filter(|(_, task)| *task != run.id)
            .map(|(path, task)| (path, Some(task)));
        let unsaved =
            self.editors.values().flat_map(|editor| &editor.unsaved).map(|path| (path, None));
        // Checks write no source files, so unsaved text does not hold them up.
        let in_turn = self.history.task(run.id).status == Status::Running;
        let held = locked.chain(unsaved).filter(move |_| in_turn);
        held.map(|(path, holder)| Waiting { resource: Resource::File(path.clone()), holder })
    }
}

impl TaskGate {
    pub(super) fn lease_view(
        &self,
        abort: &CancellationToken,
    ) -> io::Result<(View, Option<SharedCopies>)> {
        let run = &self.run;
        // A boundary that never got the lease must not end it for the task's other boundaries.
        let begun = run.begin_lease(abort);
        let reserved = begun.inspect_err(|_| run.engine.ledger.lock().unlock_unused_lease(run))?;
        self.direct_view(reserved).inspect_err(|_| drop(run.end_lease()))
    }

    fn direct_view(&self, mut read_only: Vec<WsPath>) -> io::Result<(View, Option<SharedCopies>)> {
        let Run { engine, launcher, id, .. } = &*self.run;
        let (root, ledger) = (engine.tree.root(), engine.ledger.lock());
        let baseline = ledger.lease.iter().map(|lease| &lease.baseline);
        let mut test_folders = Vec::new();
        if launcher.can_redirect() {
            let outermost = |path: &&WsPath| path.names_test_folder() && !path.in_test_folder();
            test_folders.extend(baseline.flat_map(Baseline::folders).filter(outermost).cloned());
        } else {
            let task = ledger.history.task(*id);
            let protected = baseline
                .flat_map(Baseline::files)
                .filter(|(path, entry)| task.must_stage(path, Some(*entry)));
            read_only.extend(protected.map(|(path, _)| path.clone()));
        }
        read_only.extend(ledger.held_by_others(&self.run).filter_map(|held| match held.resource {
            Resource::File(path) => path.under(root).is_file().then_some(path),
            Resource::Lease => None,
        }));
        drop(ledger);
        read_only.retain(|path| test_folders.iter().all(|folder| path.below(folder).is_none()));
        let copies = (!test_folders.is_empty()).then(|| {
            TestCopies::new(&engine.tree, &engine.blobs, test_folders, (*self.staged()).clone())
        });
        let copies = copies.transpose()?;
        let redirects = copies.iter().flat_map(|copies| copies.redirects(root)).collect();
        let copies = copies.map(|copies| Arc::new(Mutex::new(copies)));
        if let Some(copies) = copies.as_ref().filter(|_| self.writer == Writer::Children) {
            *self.run.test_copies.lock() = Arc::downgrade(copies);
        }
        Ok((
            View::Direct {
                read_only: read_only.iter().map(|path| path.under(root)).collect(),
                redirects,
            },
            copies,
        ))
    }

    pub(super) fn end_lease_view(&self, copies: Option<SharedCopies>) -> io::Result<()> {
        self.run.end_lease()?;
        copies.map_or(Ok(()), |copies| self.propose(&mut copies.lock())).map_err(io::Error::other)
    }
}
