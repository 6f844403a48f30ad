//! The client's end of the socket. Every call blocks.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{self, Stdio};
use std::time::SystemTime;

use interprocess::local_socket::{Name, Stream, prelude::*};
use serde::de::DeserializeOwned;

use super::{
    Changes, CheckOutput, Command, Cursor, Failure, Greeting, Listing, Progress, Pruned, Request,
    TaskView, VERSION,
};
use crate::entry::Hash;
use crate::os;
use crate::path::{STATE_DIR, WsPath};
use crate::plan::Plan;
use crate::report::{AuditLine, Hit, Query};
use crate::settings::Caller;
use crate::task::{TaskId, TaskSpec};

pub struct Client {
    stream: BufReader<Stream>,
    pub engine: Greeting,
}

/// It holds the identity of `.cocode/`, so that a workspace that was deleted and made again
/// never reaches the old one's engine. Windows lets no one delete a folder that an engine has open.
pub(super) fn socket_name(root: &Path) -> io::Result<Name<'static>> {
    let state = dunce::canonicalize(root)?.join(STATE_DIR);
    let stamp = os::stamp(&cap_std::fs::Metadata::from_just_metadata(state.metadata()?));
    let identity = if cfg!(windows) { 0 } else { stamp.identity };
    let key = [state.as_os_str().as_encoded_bytes(), &identity.to_le_bytes()].concat();
    os::socket_name(&Hash::of(&key).to_string()[..24])
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '+']).map_while(|part| part.parse().ok()).collect()
}

fn disconnected(error: impl ToString) -> Failure {
    Failure::Disconnected(error.to_string())
}

impl Client {
    /// Whether any task was ever started in this workspace. Only then is an engine of use.
    pub fn has_history(root: &Path) -> bool {
        root.join(STATE_DIR).join("history").is_dir()
    }

    /// Connects to a running engine of any version.
    pub fn greet(root: &Path) -> Option<Self> {
        let stream = Stream::connect(socket_name(root).ok()?).ok();
        let mut stream =
            BufReader::with_capacity(64 << 10, stream.filter(os::is_served_by_this_user)?);
        let engine = receive(&mut stream).ok()?;
        Some(Self { stream, engine })
    }

    /// Connects, and first starts the engine with `serve` if none runs. That command prints an
    /// empty line when it is ready, or why it cannot start.
    pub fn connect(
        root: &Path,
        serve: impl Fn() -> io::Result<process::Command>,
    ) -> Result<Self, Failure> {
        for _ in 0..4 {
            match Self::greet(root) {
                Some(client) if client.engine.version == VERSION => return Ok(client),
                // Two windows of different versions would otherwise end each other's engine.
                Some(client) if numbers(&client.engine.version) > numbers(VERSION) => {
                    return Err(Failure::Refused(format!(
                        "the engine here is of a newer cocode, {}; start cocode again, or end \
                         that engine with `cocode engine stop`",
                        client.engine.version
                    )));
                }
                Some(client) => {
                    let other = client.engine.version.clone();
                    if !client.quit(false)? {
                        return Err(Failure::Refused(format!(
                            "the engine of cocode {other} is still running tasks here; wait for them, \
                             or end them with `cocode engine stop`"
                        )));
                    }
                }
                None => {}
            }
            spawn(serve()?)?;
        }
        Err(disconnected("it keeps ending as it starts"))
    }

    /// Asks the engine to end, and returns once it has. `false` if it is busy and may stay.
    pub fn quit(mut self, even_if_busy: bool) -> Result<bool, Failure> {
        let agreed = self.call(&Request::Quit { even_if_busy })?;
        if agreed {
            self.stream.read_to_end(&mut Vec::new()).ok();
        }
        Ok(agreed)
    }

    pub fn start(
        &mut self,
        spec: TaskSpec,
        vm_service: Option<String>,
        caller: Caller,
    ) -> Result<TaskId, Failure> {
        self.call(&Request::Start { spec, vm_service, caller })
    }

    /// Starts the first step that is not done, if there is one, as a task like `template`. The
    /// engine starts the others. With `restart`, no earlier task counts.
    pub fn start_plan(
        &mut self,
        plan: Plan,
        template: TaskSpec,
        restart: bool,
        caller: Caller,
    ) -> Result<Option<TaskId>, Failure> {
        self.call(&Request::StartPlan { plan, template, restart, caller })
    }

    /// Marks the steps that earlier tasks have done.
    pub fn resumed(&mut self, plan: Plan) -> Result<Plan, Failure> {
        self.call(&Request::Resumed(plan))
    }

    /// Returns once the command is journalled; work that it starts goes on.
    pub fn command(&mut self, id: TaskId, command: Command) -> Result<(), Failure> {
        self.call(&Request::Command(id, command))
    }

    /// What is wrong with each journal that could not be read, and every task as an item of a
    /// list of [`json::Task`](crate::report::json::Task). The engine lays those out, so that a
    /// long history is encoded only once.
    pub fn list(
        mut self,
    ) -> Result<(Vec<String>, impl Iterator<Item = Result<String, Failure>>), Failure> {
        let Listing { lengths, damage } = self.call(&Request::List)?;
        let item = move |length| {
            let mut bytes = vec![0; length];
            self.stream.read_exact(&mut bytes).map_err(disconnected)?;
            String::from_utf8(bytes).map_err(disconnected)
        };
        Ok((damage, lengths.into_iter().map(item)))
    }

    /// Checking staleness reads the task's files.
    pub fn show(&mut self, id: TaskId, check_staleness: bool) -> Result<TaskView, Failure> {
        self.call(&Request::Show { id, check_staleness })
    }

    /// Waits until a task has changed. With `since` 0 it gives all tasks at once.
    pub fn changes(&mut self, since: u64) -> Result<Changes, Failure> {
        self.call(&Request::Changes { since })
    }

    /// Waits until there is more to tell than `seen`.
    pub fn follow(&mut self, id: TaskId, seen: Cursor) -> Result<Progress, Failure> {
        self.call(&Request::Follow(id, seen))
    }

    pub fn check_output(&mut self, id: TaskId) -> Result<Vec<CheckOutput>, Failure> {
        self.call(&Request::CheckOutput(id))
    }

    pub fn audit(&mut self, id: TaskId) -> Result<Vec<AuditLine>, Failure> {
        self.call(&Request::Audit(id))
    }

    pub fn search(&mut self, query: Query) -> Result<Vec<Hit>, Failure> {
        self.call(&Request::Search(query))
    }

    /// Removes the finished tasks that were last touched `before` then.
    pub fn prune(&mut self, before: SystemTime, dry_run: bool) -> Result<Pruned, Failure> {
        self.call(&Request::Prune { before, dry_run })
    }

    /// These files hold back agents' writes until the next call, or until this client goes.
    pub fn set_unsaved(&mut self, paths: Vec<WsPath>) -> Result<(), Failure> {
        self.call(&Request::Unsaved(paths))
    }

    /// Announces a save by the person, so that no scan takes it for a task's. It lasts until this
    /// client goes.
    pub fn saving(&mut self, paths: Vec<WsPath>) -> Result<(), Failure> {
        self.call(&Request::Saving(paths))
    }

    fn call<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Failure> {
        let mut line = serde_json::to_vec(request).map_err(io::Error::from)?;
        line.push(b'\n');
        self.stream.get_mut().write_all(&line).map_err(disconnected)?;
        receive(&mut self.stream)?
    }
}

fn receive<T: DeserializeOwned>(stream: &mut BufReader<Stream>) -> Result<T, Failure> {
    let mut line = String::new();
    match stream.read_line(&mut line).map_err(disconnected)? {
        0 => Err(disconnected("it ended")),
        _ => serde_json::from_str(&line).map_err(disconnected),
    }
}

fn spawn(mut serve: process::Command) -> Result<(), Failure> {
    os::detach(serve.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()));
    let mut child = serve.spawn().map_err(crate::tree::naming("cannot start the engine"))?;
    let mut said = String::new();
    child.stdout.take().map(|output| BufReader::new(output).read_line(&mut said)).transpose()?;
    // A window that stays open must not collect zombies.
    std::thread::spawn(move || child.wait());
    match said.trim() {
        "" => Ok(()),
        why => Err(Failure::Refused(format!("the engine cannot start: {why}"))),
    }
}
