//! Requests that have to wait, for a lock or for the disk.
//!
//! Each request first runs on the filesystem's one thread, where it may not wait. If it would
//! have to, it fails with [`MUST_WAIT`] before it has changed anything, and runs again on a
//! thread of its own.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use cocode_core::path::WsPath;
use cocode_core::ports::{GateError, Op};
use fuser::Errno;

use super::commit::Scope;
use super::{GatedFiles, Result};

pub const MUST_WAIT: Errno = Errno::EINPROGRESS;
const KILL_CHECK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub enum Wait {
    Never,
    /// Until the thread with this id is killed. The kernel lets it die only once it has a reply.
    For(u32),
}

impl GatedFiles {
    /// Passes policy, lock and freshness for a write to `path`.
    pub fn claim(self: &Arc<Self>, path: &WsPath, wait: Wait) -> Result<()> {
        if self.state.lock().pending.is_full() {
            self.commit_first(Scope::Closed, wait)?;
        }
        match self.gate.claim(path, false) {
            Err(GateError::Busy(_)) => {}
            other => return other.map_err(errno),
        }
        let path = path.clone();
        self.block(wait, move |files| {
            // Waiting may cost the task its other locks.
            files.commit(&Scope::Due);
            files.gate.claim(&path, true)
        })
    }

    pub fn commit_first(self: &Arc<Self>, scope: Scope, wait: Wait) -> Result<()> {
        self.block(wait, move |files| {
            files.commit(&scope);
            Ok(())
        })
    }

    /// Hands the gate an operation on what it has, after all that is pending at `paths`.
    pub fn apply(self: &Arc<Self>, op: Op, paths: &[&WsPath], wait: Wait) -> Result<()> {
        let scope = Scope::Within(paths.iter().map(|&path| path.clone()).collect());
        self.block(wait, move |files| {
            files.commit(&scope);
            files.gate.apply(vec![op]).map(drop)
        })
    }

    fn block(
        self: &Arc<Self>,
        wait: Wait,
        work: impl FnOnce(&Self) -> std::result::Result<(), GateError> + Send + 'static,
    ) -> Result<()> {
        let Wait::For(thread) = wait else { return Err(MUST_WAIT) };
        let (files, (done, outcome)) = (self.clone(), mpsc::channel());
        std::thread::Builder::new().spawn(move || drop(done.send(work(&files))))?;
        loop {
            match outcome.recv_timeout(KILL_CHECK) {
                Ok(outcome) => return outcome.map_err(errno),
                Err(mpsc::RecvTimeoutError::Timeout) if !is_killed(thread) => {}
                Err(_) => return Err(Errno::EINTR),
            }
        }
    }
}

/// FUSE's own interrupts come for any signal, and would fail a shell's write on a mere SIGCHLD.
/// Every fatal signal shows as a pending SIGKILL.
fn is_killed(thread: u32) -> bool {
    let status = std::fs::read(format!("/proc/{thread}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let pending = status.lines().find_map(|line| line.strip_prefix("SigPnd:"));
    let pending = pending.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    pending.is_some_and(|mask| mask & (1 << (rustix::process::Signal::KILL.as_raw() - 1)) != 0)
}

pub fn errno(error: GateError) -> Errno {
    match error {
        GateError::Outside(_) => Errno::EACCES,
        GateError::Reserved(_) | GateError::Closed => Errno::EROFS,
        GateError::Stale(_) => Errno::ESTALE,
        GateError::NotFound(_) => Errno::ENOENT,
        GateError::IsFolder(_) => Errno::EISDIR,
        GateError::NotFolder(_) => Errno::ENOTDIR,
        GateError::Exists(_) => Errno::EEXIST,
        GateError::Busy(_) | GateError::LockTimeout(_) => Errno::EBUSY,
        // An error that names its file has kept its kind and lost its number.
        GateError::Io(error) => match error.kind() {
            std::io::ErrorKind::StorageFull => Errno::ENOSPC,
            std::io::ErrorKind::PermissionDenied => Errno::EACCES,
            _ => error.into(),
        },
    }
}
