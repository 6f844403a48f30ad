//! Starts a child under the supervisor, and serves its network while it lives.

mod janitor;
mod lifeline;
mod placeholder;
mod proxy;
mod refusals;
mod request;
mod supervisor;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use cocode_core::ports::{DenialSink, Grants};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::boundary::Launch;
use crate::policy::{FileRules, Policy};
pub use janitor::Janitor;
pub use placeholder::granted_files;
use proxy::Network;
use refusals::Refusals;
pub use supervisor::helper_main;

/// How long the supervisor gets to end a tree before it is killed itself.
const PATIENCE: Duration = Duration::from_secs(10);
const LAST_OUTPUT: Duration = Duration::from_millis(250);

/// Removes a scratch folder when dropped.
pub type Scratch = Janitor;
pub type Pipes = (Option<ChildStdin>, ChildStdout, ChildStderr);

/// The engine's part of a wall: it serves the network, and reports what was refused.
pub struct Limits {
    network: Network,
    refusals: Refusals,
}

impl Limits {
    pub fn new(policy: &Policy, grants: &Grants, files: FileRules, denied: &DenialSink) -> Self {
        let network = Network::new(policy, grants, denied.clone());
        Self { network, refusals: Refusals { files, denied: denied.clone() } }
    }
}

pub struct Started {
    supervisor: Child,
    lifeline: tokio::net::UnixStream,
    network: Option<Network>,
    relays: Vec<JoinHandle<()>>,
}

/// It lies in `/tmp`, which other boundaries cannot see, whatever TMPDIR says.
pub fn scratch_folder() -> io::Result<(PathBuf, Scratch)> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder =
        tempfile::Builder::new().prefix("cocode-task-").permissions(private).tempdir_in("/tmp")?;
    let janitor =
        Janitor::new(r#"rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }"#, &[folder.path()])?;
    Ok((folder.keep(), janitor))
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
    limits: Option<Limits>,
) -> io::Result<(Started, Pipes)> {
    let (network, refusals) = limits.map(|it| (it.network, it.refusals)).unzip();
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
    let (mut stdout, mut stderr) = piped.expect("both were piped");
    let mut relays = Vec::new();
    if let Some(refusals) = refusals.map(Arc::new) {
        let ((out, first), (err, second)) =
            (refusals.clone().watch(stdout)?, refusals.watch(stderr)?);
        (stdout, stderr) = (ChildStdout::from_std(out.into())?, ChildStderr::from_std(err.into())?);
        relays = vec![first, second];
    }
    lifeline.set_nonblocking(true)?;
    let lifeline = tokio::net::UnixStream::from_std(lifeline)?;
    Ok((Started { supervisor, lifeline, network, relays }, (stdin, stdout, stderr)))
}

impl Started {
    /// Returns once the whole tree is gone, by itself or because `end` was cancelled.
    pub async fn wait_or_end(self, end: CancellationToken) -> io::Result<ExitStatus> {
        let Self { mut supervisor, lifeline, network, relays } = self;
        let serve = async {
            if let Some(network) = network {
                network.serve(&lifeline).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            _ = supervisor.wait() => {}
            () = end.cancelled() => {}
            () = serve => {}
        }
        drop(lifeline);
        if tokio::time::timeout(PATIENCE, supervisor.wait()).await.is_err() {
            supervisor.start_kill()?;
        }
        for relay in relays {
            // So that a denial is recorded before the end is. Unread output must not hold that up.
            let _ = tokio::time::timeout(LAST_OUTPUT, relay).await;
        }
        supervisor.wait().await
    }
}
