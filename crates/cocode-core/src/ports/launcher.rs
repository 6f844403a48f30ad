use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::Gate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Gated,
    Leased,
    Open,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gated => "gated",
            Self::Leased => "leased",
            Self::Open => "open",
        }
    }
}

/// Starts children inside the best boundary that this machine offers.
#[async_trait]
pub trait Launcher: Send + Sync {
    fn level(&self) -> Level;

    /// Whether a boundary can show one folder in the place of another.
    fn can_redirect(&self) -> bool;

    /// Whether a confined child could read this resolved path outside the workspace.
    fn may_read(&self, path: &Path) -> bool;

    /// At `open` without consent this fails with `PermissionDenied` and says how to give it.
    async fn enter(&self, view: View, denied: DenialSink) -> io::Result<Box<dyn Boundary>>;
}

/// What children see at the workspace's path.
pub enum View {
    /// A filesystem whose writes feed the gate. Only at `gated`.
    Gated(Arc<dyn Gate>),
    /// The real folder. The engine holds the lease, and scans when the boundary has closed.
    Direct {
        /// Every `.git` and `.cocode`, and protected files that `redirects` does not cover.
        read_only: Vec<PathBuf>,
        /// Private copies of the test folders. Empty unless the launcher can redirect.
        redirects: Vec<Redirect>,
    },
    /// A throwaway copy, in the workspace's place if the launcher can redirect. The real
    /// workspace must not be writable.
    Copy(PathBuf),
}

pub struct Redirect {
    pub copy: PathBuf,
    pub shown_at: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Denial {
    Host(String),
    Path(String),
}

impl Denial {
    pub fn target(&self) -> &str {
        let (Self::Host(target) | Self::Path(target)) = self;
        target
    }
}

pub type DenialSink = Arc<dyn Fn(Denial) + Send + Sync>;

#[async_trait]
pub trait Boundary: Send + Sync {
    /// A private folder that children can write, at the same path inside and outside.
    fn temp(&self) -> &Path;

    fn spawn(&self, command: Command) -> io::Result<Child>;

    /// Blocks until the gate has every file that children have finished writing.
    fn flush(&self) {}

    /// Ends every process that was started here, then hands the gate any write still on its
    /// way. The engine always calls this, also after it has cancelled the work.
    async fn close(&self) -> io::Result<()>;
}

/// A boundary as agents and checkers get it, with the lease held if the level needs one.
/// Dropping it closes it in the background.
#[async_trait]
pub trait Confined: Send + Sync {
    /// Where children see the workspace.
    fn root(&self) -> &Path;

    /// See [`Boundary::temp`].
    fn temp(&self) -> &Path;

    fn spawn(&self, command: Command) -> io::Result<Child>;

    /// Returns once the children have ended and all that they wrote is in history.
    async fn finish(self: Box<Self>) -> io::Result<()>;
}

#[derive(Clone, Default)]
pub struct Command {
    /// A path, or a name to find on the caller's PATH.
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Absolute; the workspace root if `None`.
    pub folder: Option<PathBuf>,
    /// Added to the boundary's allow-list of variables.
    pub env: Vec<(String, String)>,
    /// Without this, standard input is empty.
    pub pipe_stdin: bool,
    pub grants: Grants,
}

/// What one child may reach beyond the boundary's lists, such as an agent's own login.
#[derive(Clone, Default)]
pub struct Grants {
    pub hosts: Vec<String>,
    pub writable: Vec<PathBuf>,
    /// Visible even if hidden by default, and read-only even inside `writable`.
    pub readable: Vec<PathBuf>,
}

impl Command {
    pub fn new<A: Into<OsString>>(
        program: impl Into<OsString>,
        args: impl IntoIterator<Item = A>,
    ) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { program: program.into(), args, ..Self::default() }
    }

    /// A command line for the platform's shell.
    pub fn shell(line: &str) -> Self {
        if cfg!(windows) {
            Self::new("cmd", ["/d", "/c", line])
        } else {
            Self::new("sh", ["-c", line])
        }
    }
}

pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    pub process: Box<dyn ProcessTree>,
}

/// A child and its descendants. Dropping it ends them all.
#[async_trait]
pub trait ProcessTree: Send {
    /// Waits for the child, then ends whatever it left running, so its pipes close.
    async fn wait(&mut self) -> io::Result<ExitStatus>;
}
