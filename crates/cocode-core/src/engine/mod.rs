//! The engine: one background process a workspace, which owns all of its tasks.
//!
//! All state lies in one [`Ledger`] behind one lock. Requests change it (`commands`, `undo`),
//! each live task has a [`Run`] that drives it (`runner`), and clients read it (`views`).

mod checking;
mod client;
mod clock;
mod commands;
mod confine;
mod leasing;
mod ledger;
mod output;
mod plans;
mod protocol;
mod pruning;
mod run;
mod runner;
mod server;
mod turn;
mod undo;
mod views;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use client::Client;
pub(crate) use ledger::Ledger;
pub use output::CheckOutput;
use parking_lot::Mutex;
pub use protocol::*;
pub(crate) use run::Run;
pub use server::serve;
use tokio::sync::watch;

use crate::history::{Blobs, History, private_subfolder};
use crate::lease::CACHE_DIR;
pub use crate::os::runtime_dir;
use crate::ports::Wiring;
use crate::tree::Tree;

pub(crate) struct Engine {
    pub ledger: Mutex<Ledger>,
    pub tree: Arc<Tree>,
    pub blobs: Arc<Blobs>,
    revision: watch::Receiver<u64>,
    wiring: Arc<dyn Wiring>,
    /// Checks run for one task at a time.
    checks: tokio::sync::Mutex<()>,
}

impl Engine {
    /// Recovers from whatever the last engine left. The caller holds the workspace's lock.
    fn open(
        root: &Path,
        state: &cap_std::fs::Dir,
        wiring: Arc<dyn Wiring>,
    ) -> io::Result<Arc<Self>> {
        let history = History::open(root, state)?;
        let (tree, blobs) = (history.tree.clone(), history.blobs.clone());
        let (changed, revision) = watch::channel(1);
        let ledger = Ledger::recover(history, private_subfolder(state, CACHE_DIR)?, changed)?;
        let checks = tokio::sync::Mutex::default();
        Ok(Arc::new(Self { ledger: ledger.into(), tree, blobs, revision, wiring, checks }))
    }

    /// Resolves with the first answer that `ready` gives, asking again after each change.
    async fn when<T>(&self, mut ready: impl FnMut(&mut Ledger) -> Option<T>) -> T {
        let mut revision = self.revision.clone();
        loop {
            revision.mark_unchanged();
            if let Some(answer) = ready(&mut self.ledger.lock()) {
                return answer;
            }
            // The sender lives in the ledger, as long as `self`.
            revision.changed().await.ok();
        }
    }
}

/// Runs disk work, or a wait for a lock, off the threads that serve clients.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        Err(_) => std::future::pending().await,
    }
}
