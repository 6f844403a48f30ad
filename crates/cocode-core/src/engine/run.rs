//! One stretch of a task's life, from a start, approval or revision until it needs a person.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::clock::{Pause, Stopwatch};
use super::{Engine, Ledger, Waiting};
use crate::gate::Knowledge;
use crate::lease::TestCopies;
use crate::locks::Resource;
use crate::path::WsPath;
use crate::ports::{Boundary, Checker, GateError, Launcher};
use crate::settings::{Caller, Limits};
use crate::task::TaskId;

pub(crate) struct Run {
    pub id: TaskId,
    pub engine: Arc<Engine>,
    pub(super) limits: Limits,
    pub(super) caller: Caller,
    pub(super) launcher: Arc<dyn Launcher>,
    pub(super) checker: Arc<dyn Checker>,
    pub(super) vm_service: Option<String>,
    /// Set, under the ledger's lock, when the task leaves this run's hands.
    pub(super) cancel: CancellationToken,
    /// Times the current turn or run of the checks.
    pub(super) busy: Stopwatch,
    /// Times the agent's silence.
    pub(super) idle: Stopwatch,
    pub(super) boundaries: Mutex<Vec<OpenBoundary>>,
    pub(super) entered: Mutex<Vec<Weak<dyn Boundary>>>,
    pub knowledge: Mutex<Knowledge>,
    /// What the agent's children see as the test folders, under a lease on Linux.
    pub test_copies: Mutex<Weak<Mutex<TestCopies>>>,
}

pub(super) struct OpenBoundary {
    pub close: CancellationToken,
    pub closed: JoinHandle<io::Result<()>>,
}

pub(super) enum GaveUp {
    Cancelled,
    TimedOut,
}

impl Run {
    pub(super) fn pause_clocks(&self) -> [Pause; 2] {
        [self.busy.pause(), self.idle.pause()]
    }

    /// Must not be called with the ledger locked.
    pub fn flush_boundaries(&self) {
        let open: Vec<_> = self.entered.lock().iter().filter_map(Weak::upgrade).collect();
        open.iter().for_each(|boundary| boundary.flush());
    }

    /// Blocks, showing what for, until `blocker` finds nothing in the way.
    pub(super) fn wait(
        &self,
        ledger: &mut MutexGuard<Ledger>,
        abort: &CancellationToken,
        mut blocker: impl FnMut(&mut Ledger) -> Option<Waiting>,
    ) -> Result<(), GaveUp> {
        let (_paused, deadline) = (self.pause_clocks(), Instant::now() + self.limits.lock);
        let wake = ledger.wake.clone();
        let mut shown = None;
        let outcome = loop {
            if abort.is_cancelled() || ledger.live(self).is_none() {
                break Err(GaveUp::Cancelled);
            }
            let Some(waiting) = blocker(ledger) else { break Ok(()) };
            if shown.replace(waiting.clone()).as_ref() != Some(&waiting) {
                ledger.show(self, |activity| activity.waiting = Some(waiting));
            }
            if wake.wait_until(ledger, deadline).timed_out() {
                break Err(GaveUp::TimedOut);
            }
        };
        ledger.show(self, |activity| activity.waiting = None);
        outcome
    }

    /// Blocks until this task holds the file's lock and the editor has saved it.
    pub fn wait_for_file(
        &self,
        ledger: &mut MutexGuard<Ledger>,
        path: &WsPath,
    ) -> Result<(), GateError> {
        let resource = Resource::File(path.clone());
        let outcome = self.wait(ledger, &self.cancel, |ledger| {
            let taken = ledger.locks.take_or_queue(self.id, &resource);
            let holder = ledger.locks.holder(&resource).filter(|_| !taken);
            (!taken || ledger.is_unsaved(path))
                .then(|| Waiting { resource: resource.clone(), holder })
        });
        ledger.locks.stop_waiting(self.id, &resource);
        outcome.map_err(|why| match why {
            GaveUp::Cancelled => GateError::Closed,
            GaveUp::TimedOut => {
                let error = GateError::LockTimeout(path.clone());
                ledger.fail(self.id, error.to_string());
                error
            }
        })
    }

    /// Ends every child, brings their writes into history, and frees the task's locks.
    pub(super) async fn wind_down(&self) -> io::Result<()> {
        let boundaries = std::mem::take(&mut *self.boundaries.lock());
        boundaries.iter().for_each(|boundary| boundary.close.cancel());
        self.engine.ledger.lock().announce();
        let mut outcome = Ok(());
        for boundary in boundaries {
            outcome = outcome.and(boundary.closed.await.unwrap_or_else(|panic| Err(panic.into())));
        }
        let mut ledger = self.engine.ledger.lock();
        ledger.locks.release_all(self.id);
        ledger.touch(self.id);
        outcome
    }
}
