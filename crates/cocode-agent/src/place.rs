//! What an agent's path names, and whether the agent may read it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use cocode_core::path::WsPath;
use cocode_core::ports::{GateError, Link, Turn};

/// Larger files are refused rather than held in memory as text.
pub const SIZE_LIMIT: u64 = 64 << 20;

pub enum Place {
    Root,
    Inside(WsPath),
    /// Resolved, and readable by the boundary's rules.
    Outside(PathBuf),
}

impl Place {
    pub fn find(turn: &dyn Turn, path: &Path) -> Result<Self, GateError> {
        let gate = turn.gate();
        match gate.resolve(path, Link::Follow) {
            Err(GateError::Outside(_)) => match dunce::canonicalize(gate.root().join(path)) {
                Ok(real) if real == gate.root() => Ok(Self::Root),
                Ok(real) if turn.may_read(&real) => Ok(Self::Outside(real)),
                _ => Err(refusal(path, "does not exist, or is hidden from agents")),
            },
            inside => inside.map(Self::Inside),
        }
    }

    pub fn on_disk(&self, root: &Path) -> PathBuf {
        match self {
            Self::Root => root.to_owned(),
            Self::Inside(path) => path.under(root),
            Self::Outside(path) => path.clone(),
        }
    }

    /// The file as the task sees it.
    pub fn read(&self, turn: &dyn Turn) -> Result<Vec<u8>, GateError> {
        let gate = turn.gate();
        let real = self.on_disk(gate.root());
        match (self, fs::metadata(&real)) {
            (_, Ok(found)) if found.is_dir() => Err(refusal(&real, "is a folder")),
            (_, Ok(found)) if !found.is_file() => Err(refusal(&real, "is not a regular file")),
            (_, Ok(found)) if found.len() > SIZE_LIMIT => {
                Err(refusal(&real, "is over 64 MiB; use a shell command on it"))
            }
            (Self::Inside(path), _) => gate.read(path),
            (Self::Root | Self::Outside(_), _) => Ok(fs::read(real)?),
        }
    }
}

fn refusal(path: &Path, why: &str) -> GateError {
    io::Error::other(format!("{} {why}", path.display())).into()
}

/// Runs gate calls, which may wait minutes for a lock, off the async threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)
}
