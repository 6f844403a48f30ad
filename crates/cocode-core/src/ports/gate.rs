use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use crate::entry::{Entry, Hash};
use crate::path::{InvalidPath, WsPath};

/// A task's versions of protected files; `None` is a staged deletion.
pub type Staged = BTreeMap<WsPath, Option<Entry>>;

/// One task's way to the workspace's files, and the only way for it to change them.
///
/// Every method blocks. Those that write may wait minutes for a lock, so async callers use
/// `spawn_blocking`, and a filesystem must not call them on its only thread.
pub trait Gate: Send + Sync {
    /// The real workspace root, with no link in it.
    fn root(&self) -> &Path;

    /// Resolves an absolute or workspace-relative path: links, `..`, case and Unicode form.
    /// The last name need not exist.
    fn resolve(&self, path: &Path, last_link: Link) -> Result<WsPath, GateError>;

    /// The file as this task sees it, staged changes included. Counts as a read for freshness.
    fn read(&self, path: &WsPath) -> Result<Vec<u8>, GateError>;

    /// Tells the gate that the task is reading the real file as it is now, by other means.
    fn note_read(&self, path: &WsPath);

    /// Cheap enough to call for every lookup.
    fn staged(&self) -> Arc<Staged>;

    /// Stores content for a later [`Op::Put`].
    fn store(&self, content: &mut dyn Read) -> Result<Hash, GateError>;

    /// Writes out stored content, such as a staged file's.
    fn load(&self, hash: Hash, into: &mut dyn Write) -> Result<(), GateError>;

    /// Takes the lock and checks policy and freshness ahead of a write, as at `open`.
    /// Without `wait`, a lock that is not free gives [`GateError::Busy`].
    fn claim(&self, path: &WsPath, wait: bool) -> Result<(), GateError>;

    /// Applies `ops` in order as one durable step: all of them or none. Missing folders above
    /// a file are made. Changes to protected files are staged.
    fn apply(&self, ops: Vec<Op>) -> Result<Applied, GateError>;

    /// Replaces or creates a file, keeping its mode.
    fn write(&self, path: &WsPath, mut content: &[u8]) -> Result<Applied, GateError> {
        let hash = self.store(&mut content)?;
        self.apply(vec![Op::Put { path: path.clone(), hash, mode: None }])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Follow,
    Keep,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    /// A regular file. With no `mode`, an existing file keeps its own.
    Put {
        path: WsPath,
        hash: Hash,
        mode: Option<u32>,
    },
    /// A link whose target is the stored content.
    Symlink {
        path: WsPath,
        hash: Hash,
    },
    /// A file or a folder.
    SetMode {
        path: WsPath,
        mode: u32,
    },
    /// A file, a link, or a folder with all that is in it.
    Remove {
        path: WsPath,
    },
    /// A file, a link, or a folder with all that is in it. A file at `to` is replaced.
    Rename {
        from: WsPath,
        to: WsPath,
    },
    MakeFolder {
        path: WsPath,
        mode: u32,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    /// Protected files whose change awaits approval.
    pub staged: Vec<WsPath>,
}

/// Each message is written for the agent to read and act on.
#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error("{0} is outside the workspace; use a path inside it")]
    Outside(String),
    #[error("{0} is read-only: agents cannot change .git or .cocode")]
    Reserved(WsPath),
    #[error("{0} changed since you last read it; read it again")]
    Stale(WsPath),
    #[error("{0} does not exist")]
    NotFound(WsPath),
    #[error("{0} is a folder")]
    IsFolder(WsPath),
    #[error("{0} is not a folder")]
    NotFolder(WsPath),
    #[error("{0} already exists")]
    Exists(WsPath),
    #[error("{0} is in use by another task, or has unsaved changes in the editor")]
    Busy(WsPath),
    #[error("gave up waiting for {0}, which is in use by another task or unsaved in the editor")]
    LockTimeout(WsPath),
    #[error("the task is no longer running, so it cannot change files")]
    Closed,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<InvalidPath> for GateError {
    fn from(InvalidPath(text): InvalidPath) -> Self {
        Self::Outside(text)
    }
}
