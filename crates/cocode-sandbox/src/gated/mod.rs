//! The `gated` level: a filesystem that shows one task the workspace and feeds the gate.
//!
//! What the task sees is three layers. From the top: changes that are *pending* on their way
//! to the gate, the gate's *staged* versions of protected files, and the real files.
//!
//! A write takes its lock and passes the freshness check at `open`, and goes into a *draft*.
//! Closed drafts reach the gate moments later, many in one durable step. A new file waits
//! longer, so that a temp file renamed over its target leaves one snapshot of the target.
//! Tool output folders skip all of this.

mod commit;
mod disk;
mod draft;
mod files;
mod mount;
mod names;
mod nodes;
mod protocol;
mod view;
mod waiting;
mod watcher;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use cocode_core::entry::Hash;
use cocode_core::path::WsPath;
use cocode_core::ports::Gate;
use parking_lot::{Condvar, Mutex};

pub use mount::{Mount, try_mounting};

type Result<T> = std::result::Result<T, fuser::Errno>;

struct GatedFiles {
    gate: Arc<dyn Gate>,
    disk: disk::Disk,
    /// Never held while waiting for a lock or a commit.
    state: Mutex<State>,
    has_pending: Condvar,
    /// Held from picking pending changes until the gate has answered.
    committing: Mutex<()>,
    kernel: OnceLock<fuser::Notifier>,
    /// `None` if the user has run out of them.
    watcher: Option<watcher::Watcher>,
}

#[derive(Default)]
struct State {
    nodes: nodes::Nodes,
    pending: commit::Pending,
    /// Folders that the task removed, which stay on disk around protected files.
    removed: BTreeSet<WsPath>,
    staged_sizes: HashMap<Hash, u64>,
    /// Writes that seemed to succeed and that the gate then refused, with the reason.
    refused: BTreeMap<WsPath, String>,
    closed: bool,
}

/// The entries of a map that lie strictly inside `folder`; `None` is the workspace root.
fn inside<'a, T>(
    map: &'a BTreeMap<WsPath, T>,
    folder: Option<&WsPath>,
) -> impl Iterator<Item = (&'a WsPath, &'a T)> + use<'a, T> {
    let prefix = folder.map(|folder| format!("{folder}/")).unwrap_or_default();
    let from = (std::ops::Bound::Included(prefix.as_str()), std::ops::Bound::Unbounded);
    map.range::<str, _>(from).take_while(move |(path, _)| path.as_str().starts_with(&prefix))
}
