//! Opens a boundary for a task's children, and sees that what they write reaches history.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use tempfile::TempDir;
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::run::OpenBoundary;
use super::{Run, blocking};
use crate::gate::{TaskGate, Writer};
use crate::history::Event;
use crate::lease::{HEARTBEAT, Lease};
use crate::ports::{Boundary, Child, Command, Confined, DenialSink, Level, View};

const MAX_DENIALS: usize = 200;

pub(super) enum Place {
    Workspace(Writer),
    Copy(TempDir),
}

struct Handle {
    boundary: Arc<dyn Boundary>,
    root: PathBuf,
    close: DropGuard,
    closed: oneshot::Receiver<Result<(), String>>,
}

#[async_trait]
impl Confined for Handle {
    fn root(&self) -> &Path {
        &self.root
    }

    fn temp(&self) -> &Path {
        self.boundary.temp()
    }

    fn spawn(&self, command: Command) -> io::Result<Child> {
        self.boundary.spawn(command)
    }

    async fn finish(self: Box<Self>) -> io::Result<()> {
        drop(self.close);
        self.closed.await.map_err(io::Error::other)?.map_err(io::Error::other)
    }
}

impl Run {
    /// A task of its own opens and closes the boundary, so that dropping a turn at any point
    /// leaves neither a child nor an unscanned lease.
    pub(super) async fn confine(self: &Arc<Self>, place: Place) -> io::Result<Box<dyn Confined>> {
        let close = CancellationToken::new();
        let guard = close.clone().drop_guard();
        let ((opened, entry), (report, closed)) = (oneshot::channel(), oneshot::channel());
        let (run, token) = (self.clone(), close.clone());
        let supervisor = tokio::spawn(async move {
            let outcome = run.supervise(place, token, opened).await;
            report.send(outcome.as_ref().map_err(ToString::to_string).copied()).ok();
            outcome
        });
        self.boundaries.lock().push(OpenBoundary { close, closed: supervisor });
        let (boundary, root) = entry.await.map_err(io::Error::other)??;
        Ok(Box::new(Handle { boundary, root, close: guard, closed }))
    }

    /// Fails only if a write may not have reached history.
    async fn supervise(
        self: Arc<Self>,
        place: Place,
        close: CancellationToken,
        opened: oneshot::Sender<io::Result<(Arc<dyn Boundary>, PathBuf)>>,
    ) -> io::Result<()> {
        let mut root = self.engine.tree.root().to_owned();
        let mut leased = None;
        let view = match &place {
            Place::Copy(copy) => {
                if !self.launcher.can_redirect() {
                    root = copy.path().to_owned();
                }
                Ok(View::Copy(copy.path().to_owned()))
            }
            Place::Workspace(writer) => {
                let gate = Arc::new(TaskGate { run: self.clone(), writer: *writer });
                if self.launcher.level() == Level::Gated {
                    Ok(View::Gated(gate))
                } else {
                    let (abort, shared) = (close.clone(), gate.clone());
                    blocking(move || shared.lease_view(&abort)).await.map(|(view, copies)| {
                        leased = Some((gate, copies));
                        view
                    })
                }
            }
        };
        let entered = async { self.launcher.enter(view?, self.denial_sink()).await };
        let outcome = match entered.await.map(Arc::<dyn Boundary>::from) {
            Ok(boundary) => {
                self.entered.lock().push(Arc::downgrade(&boundary));
                opened.send(Ok((boundary.clone(), root))).ok();
                while tokio::time::timeout(HEARTBEAT, close.cancelled()).await.is_err() {
                    self.engine.ledger.lock().lease.as_ref().map(Lease::heartbeat);
                }
                boundary.close().await
            }
            Err(error) => {
                opened.send(Err(error)).ok();
                Ok(())
            }
        };
        let scanned = blocking(move || {
            drop(place);
            leased.map_or(Ok(()), |(gate, copies)| gate.end_lease_view(copies))
        });
        scanned.await.and(outcome)
    }

    fn denial_sink(self: &Arc<Self>) -> DenialSink {
        let run = self.clone();
        Arc::new(move |denial| {
            let mut ledger = run.engine.ledger.lock();
            let known = &ledger.history.task(run.id).denials;
            if !known.contains(&denial) && known.len() < MAX_DENIALS {
                ledger.record(run.id, Event::Denied(denial)).ok();
            }
        })
    }
}
