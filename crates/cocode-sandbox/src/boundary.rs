//! One boundary: a view of the workspace, a temp folder and the children started there.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use cocode_core::ports::{Boundary, Child, Command, DenialSink, ProcessTree, View};
use tokio::runtime::Handle;
use tokio::sync::{RwLock, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::policy::Policy;
use crate::process;
use crate::wall::{Room, Wall};

/// A command with its program, folder and environment worked out.
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
    pub pipe_stdin: bool,
}

pub struct Enclosure {
    policy: Arc<Policy>,
    /// `None` at the `open` level.
    room: Option<Arc<Room>>,
    workspace: PathBuf,
    temp: PathBuf,
    runtime: Handle,
    closing: CancellationToken,
    /// Each live process tree holds a read lock.
    trees: Arc<RwLock<process::Scratch>>,
    running: Arc<AtomicUsize>,
}

impl Enclosure {
    pub fn new(
        policy: Arc<Policy>,
        wall: Option<Wall>,
        view: View,
        denied: DenialSink,
    ) -> io::Result<Self> {
        let (folder, scratch) = process::scratch_folder()?;
        let temp = dunce::canonicalize(folder)?.join("tmp");
        std::fs::create_dir(&temp)?;
        let workspace = match &view {
            View::Copy(copy) if wall.is_none() || !Wall::CAN_REDIRECT => copy.clone(),
            _ => policy.root.clone(),
        };
        let room = wall.map(|wall| wall.room(policy.clone(), view, &temp, denied)).transpose()?;
        Ok(Self {
            policy,
            room: room.map(Arc::new),
            workspace,
            temp,
            runtime: Handle::current(),
            closing: CancellationToken::new(),
            trees: Arc::new(RwLock::new(scratch)),
            running: Arc::default(),
        })
    }

    fn find_program(&self, command: &Command, folder: &Path) -> io::Result<PathBuf> {
        let program = Path::new(&command.program);
        if program.is_relative() && program.components().count() > 1 {
            // Only the child's own view can tell whether it is there.
            return Ok(folder.join(program));
        }
        let own = command.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| &**path);
        which::which_in(program, own.or(self.policy.env.get("PATH")), folder).map_err(|_| {
            let text =
                format!("cannot run {}: it is not installed or not on PATH", program.display());
            io::Error::new(io::ErrorKind::NotFound, text)
        })
    }
}

#[async_trait]
impl Boundary for Enclosure {
    fn temp(&self) -> &Path {
        &self.temp
    }

    fn spawn(&self, command: Command) -> io::Result<Child> {
        let alive = self.trees.clone().try_read_owned().ok();
        let alive = alive
            .filter(|_| !self.closing.is_cancelled())
            .ok_or_else(|| io::Error::other("the task has ended, so no command can start"))?;
        let folder = command.folder.clone().unwrap_or_else(|| self.workspace.clone());
        let program = self.find_program(&command, &folder)?;
        let mut env = self.policy.child_environment(&self.temp, self.room.is_some());
        env.extend(command.env);
        let launch =
            Launch { program, args: command.args, folder, env, pipe_stdin: command.pipe_stdin };

        let _runtime = self.runtime.enter();
        let (started, (stdin, stdout, stderr)) = match &self.room {
            Some(room) => room.start(launch, &command.grants)?,
            None => process::start_open(launch)?,
        };
        let end = self.closing.child_token();
        let (report, ended) = oneshot::channel();
        let process = Box::new(Tree { ended, status: None, _end: end.clone().drop_guard() });
        let (room, running) = (self.room.clone(), self.running.clone());
        running.fetch_add(1, Ordering::SeqCst);
        tokio::spawn(async move {
            let status = started.wait_or_end(end).await;
            // The caller may look at the files as soon as it knows the status.
            let settled = settle(room, running.fetch_sub(1, Ordering::SeqCst) == 1).await;
            drop(alive);
            let _ = report.send(settled.and(status));
        });
        Ok(Child { stdin, stdout, stderr, process })
    }

    fn flush(&self) {
        // Only an idle boundary reports refused writes.
        let _ = self.room.as_ref().map(|room| room.settle(false));
    }

    async fn close(&self) -> io::Result<()> {
        self.closing.cancel();
        let _no_tree_is_left = self.trees.write().await;
        settle(self.room.clone(), true).await
    }
}

async fn settle(room: Option<Arc<Room>>, idle: bool) -> io::Result<()> {
    let Some(room) = room else { return Ok(()) };
    tokio::task::spawn_blocking(move || room.settle(idle)).await?
}

impl Drop for Enclosure {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

struct Tree {
    ended: oneshot::Receiver<io::Result<ExitStatus>>,
    status: Option<Result<ExitStatus, String>>,
    _end: DropGuard,
}

#[async_trait]
impl ProcessTree for Tree {
    async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = match self.status.take() {
            Some(status) => status,
            None => match (&mut self.ended).await {
                Ok(status) => status.map_err(|error| error.to_string()),
                Err(_) => Err("the engine is shutting down".to_owned()),
            },
        };
        self.status.insert(status).clone().map_err(io::Error::other)
    }
}
