//! Windows has no wall. A job object holds each child's tree, and ends it with the engine.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus, Stdio};
use std::sync::Arc;

use cocode_core::ports::{DenialSink, Grants, Level, View};
use cocode_core::settings::Environment;
use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio_util::sync::CancellationToken;

use crate::boundary::Launch;
use crate::choice::Offer;
use crate::policy::Policy;

const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// Removes a scratch folder when dropped.
pub type Scratch = TempDir;
pub type Pipes = (Option<ChildStdin>, ChildStdout, ChildStderr);

/// `main` calls this first. Windows needs no helper.
pub fn helper_main() -> Option<ExitCode> {
    None
}

pub fn scratch_folder() -> io::Result<(PathBuf, Scratch)> {
    TempDir::with_prefix("cocode-task-").map(|folder| (folder.path().to_owned(), folder))
}

pub struct Started(Box<dyn ChildWrapper>);

pub fn start_open(launch: Launch) -> io::Result<(Started, Pipes)> {
    let mut command = Command::new(&launch.program);
    let is_shell = launch.program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("cmd"));
    match &*launch.args {
        // cmd does not undo the usual quoting; with /s it drops just the outer quotes.
        [_, run, line] if is_shell && run == "/c" => {
            command.raw_arg(format!("/d /s /c \"{}\"", line.display()))
        }
        args => command.args(args),
    };
    command.env_clear().envs(launch.env).current_dir(launch.folder);
    command.stdin(if launch.pipe_stdin { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
    let mut job = command.spawn()?;
    let (stdout, stderr) = job.stdout().take().zip(job.stderr().take()).expect("both were piped");
    let stdin = job.stdin().take();
    Ok((Started(job), (stdin, stdout, stderr)))
}

impl Started {
    /// Returns once the whole tree is gone, by itself or because `end` was cancelled.
    pub async fn wait_or_end(mut self, end: CancellationToken) -> io::Result<ExitStatus> {
        end.run_until_cancelled(self.0.inner_mut().wait()).await;
        self.0.start_kill()?;
        self.0.wait().await
    }
}

#[derive(Clone)]
pub enum Wall {}

impl Wall {
    pub const CAN_REDIRECT: bool = false;

    pub fn find(_: &Path, _: &Environment, _: Level) -> Offer {
        Offer::open("Run cocode in WSL2, after `sudo apt install bubblewrap fuse3` there.")
    }

    pub fn level(&self) -> Level {
        match *self {}
    }

    pub fn room(self, _: Arc<Policy>, _: View, _: &Path, _: DenialSink) -> io::Result<Room> {
        match self {}
    }
}

pub enum Room {}

impl Room {
    pub fn start(&self, _: Launch, _: &Grants) -> io::Result<(Started, Pipes)> {
        match *self {}
    }

    pub fn settle(&self, _: bool) -> io::Result<()> {
        match *self {}
    }
}

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}
