//! Starts a child under the supervisor, and serves its network while it lives.

mod lifeline;
mod placeholder;
mod proxy;
mod request;
mod supervisor;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio_util::sync::CancellationToken;

use crate::boundary::Launch;
pub use placeholder::granted_files;
pub use proxy::Network;
pub use supervisor::helper_main;

/// How long the supervisor gets to end a tree before it is killed itself.
const PATIENCE: Duration = Duration::from_secs(10);

pub type Pipes = (Option<ChildStdin>, ChildStdout, ChildStderr);

pub struct Started {
    supervisor: Child,
    lifeline: tokio::net::UnixStream,
    network: Option<Network>,
}

pub fn runtime_dir() -> PathBuf {
    format!("/tmp/cocode-{}", rustix::process::getuid().as_raw()).into()
}

/// It lies in `/tmp`, which other boundaries cannot see, whatever TMPDIR says.
pub fn scratch_folder() -> io::Result<TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix("cocode-task-").permissions(private).tempdir_in("/tmp")
}

/// This binary, or what an upgrade has put in its place.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    let replaced = path.to_str().and_then(|text| text.strip_suffix(" (deleted)"));
    Ok(replaced.map_or(path.clone(), PathBuf::from))
}

pub fn start_open(launch: Launch) -> io::Result<(Started, Pipes)> {
    start(Command::new(own_program()?), launch, None)
}

/// `command` runs this binary, directly or inside a wall.
pub fn start(
    mut command: Command,
    launch: Launch,
    network: Option<Network>,
) -> io::Result<(Started, Pipes)> {
    let (lifeline, far_end) = UnixStream::pair()?;
    let (child_input, input) = io::pipe()?;
    lifeline::send(&lifeline, child_input.as_fd())?;
    let input = std::process::ChildStdin::from(OwnedFd::from(input));
    let stdin = launch.pipe_stdin.then(|| ChildStdin::from_std(input)).transpose()?;

    let listeners = network.as_ref().map(Network::listen_addresses).unwrap_or_default();
    let order: [OsString; 4] =
        [supervisor::MARK.into(), listeners.into(), launch.folder.into(), launch.program.into()];
    command.args(order).args(launch.args).env_clear().envs(launch.env).current_dir("/");
    command.stdin(OwnedFd::from(far_end)).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut supervisor = command.process_group(0).spawn()?;

    let piped = supervisor.stdout.take().zip(supervisor.stderr.take());
    let (stdout, stderr) = piped.expect("both were piped");
    lifeline.set_nonblocking(true)?;
    let lifeline = tokio::net::UnixStream::from_std(lifeline)?;
    Ok((Started { supervisor, lifeline, network }, (stdin, stdout, stderr)))
}

impl Started {
    /// Returns once the whole tree is gone, by itself or because `end` was cancelled.
    pub async fn wait_or_end(self, end: CancellationToken) -> io::Result<ExitStatus> {
        let Self { mut supervisor, lifeline, network } = self;
        let serve = async {
            if let Some(network) = network {
                network.serve(&lifeline).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            status = supervisor.wait() => return status,
            () = end.cancelled() => {}
            () = serve => {}
        }
        drop(lifeline);
        if tokio::time::timeout(PATIENCE, supervisor.wait()).await.is_err() {
            supervisor.start_kill()?;
        }
        supervisor.wait().await
    }
}
