//! Serves one workspace over a local socket, until there has been nothing to do for a while.

use std::fs::TryLockError;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, OpenOptions};
use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::{Stream, prelude::*};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::client::{Client, socket_name};
use super::{Engine, Failure, Greeting, Ledger, Request, VERSION, blocking};
use crate::os;
use crate::path::STATE_DIR;
use crate::ports::Wiring;
use crate::task::Status;
use crate::tree::naming;

/// Long enough for the next command of a script to find the engine warm.
const LINGER: Duration = Duration::from_secs(3);
/// How long to wait for an engine that holds the lock but is still starting or already leaving.
const HANDOVER: Duration = Duration::from_secs(60);
const TEXTS_A_WRITE: usize = 8;
const LOCK_FILE: &str = "engine.lock";

/// Calls `ready` once clients can connect, to this engine or to one that was there first.
pub fn serve(root: &Path, wiring: Arc<dyn Wiring>, ready: impl FnOnce()) -> io::Result<()> {
    let state = crate::history::state_folder(root)?;
    let Some(lock) = take_lock(root, &state)? else {
        ready();
        return Ok(());
    };
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(async {
        let engine = Engine::open(root, &state, wiring)?;
        let options = ListenerOptions::new().name(socket_name(root)?).try_overwrite(true);
        let listener = os::for_this_user(options)?.create_tokio()?;
        // An open window watches this file in order to learn that an engine has started.
        lock.set_len(0).and_then(|()| io::Write::write_all(&mut &lock, b"\n")).ok();
        ready();

        let (quit, mut clients, mut number) = (CancellationToken::new(), JoinSet::new(), 0);
        let mut terminated = std::pin::pin!(os::terminated());
        loop {
            let unused = async {
                engine.when(|ledger| ledger.runs.is_empty().then_some(())).await;
                tokio::time::sleep(LINGER).await;
            };
            tokio::select! {
                stream = listener.accept() => {
                    number += 1;
                    let connection = Connection { engine: engine.clone(), number, quit: quit.clone() };
                    match stream {
                        Ok(stream) => drop(clients.spawn(connection.converse(stream))),
                        // Out of handles, most likely; the tasks must carry on.
                        Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                    }
                }
                Some(_) = clients.join_next() => {}
                () = unused, if clients.is_empty() => break,
                () = quit.cancelled() => break,
                () = &mut terminated => break,
            }
        }
        drop(listener);
        engine.when(|ledger| stop_all(ledger).then_some(())).await;
        quit.cancel();
        tokio::time::timeout(Duration::from_secs(1), clients.join_all()).await.ok();
        // A step that a departed client ordered still runs to its end.
        std::mem::forget(engine.ledger.lock());
        Ok(())
    });
    runtime.shutdown_background();
    outcome
}

/// `true` once no task is left running.
fn stop_all(ledger: &mut Ledger) -> bool {
    let live = ledger.runs.keys().filter(|id| ledger.history.task(**id).status.is_live());
    for id in live.copied().collect::<Vec<_>>() {
        ledger.halt(id, Status::Stopped, Some("the engine was stopped".into()));
    }
    ledger.runs.is_empty()
}

/// `None` if another engine serves the workspace.
fn take_lock(root: &Path, state: &Dir) -> io::Result<Option<std::fs::File>> {
    let lock = state.open_with(LOCK_FILE, OpenOptions::new().write(true).create(true));
    let lock = lock.map_err(naming(format!("{STATE_DIR}/{LOCK_FILE}")))?.into_std();
    let deadline = Instant::now() + HANDOVER;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Client::greet(root).is_some() => return Ok(None),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                let why =
                    "an engine that cannot be reached holds .cocode/engine.lock; end that process";
                return Err(io::Error::other(why));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

struct Connection {
    engine: Arc<Engine>,
    number: u64,
    quit: CancellationToken,
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// Its line, and any text that follows that.
type Reply = (Vec<u8>, Vec<String>);

fn reply<T: Serialize>(outcome: Result<T, Failure>) -> io::Result<Reply> {
    Ok((line(&outcome)?, Vec::new()))
}

impl Connection {
    async fn converse(self, stream: Stream) {
        self.answer_all(&stream).await.ok();
        let mut ledger = self.engine.ledger.lock();
        ledger.end_save(self.number);
        ledger.editors.remove(&self.number);
    }

    async fn answer_all(&self, mut stream: &Stream) -> io::Result<()> {
        stream
            .write_all(&line(&Greeting { version: VERSION.into(), pid: std::process::id() })?)
            .await?;
        let mut requests = BufReader::new(stream);
        loop {
            let mut request = String::new();
            let Some(1..) = self
                .quit
                .run_until_cancelled(requests.read_line(&mut request))
                .await
                .transpose()?
            else {
                return Ok(());
            };
            // A client that waits for a reply sends nothing, so input means that it has gone.
            let (answer, texts) = tokio::select! {
                biased;
                answer = self.answer(serde_json::from_str(&request)?) => answer?,
                _ = requests.fill_buf() => return Ok(()),
                () = self.quit.cancelled() => reply::<()>(Err(Failure::Stopped))?,
            };
            stream.write_all(&answer).await?;
            for texts in texts.chunks(TEXTS_A_WRITE) {
                stream.write_all(texts.concat().as_bytes()).await?;
            }
        }
    }

    async fn answer(&self, request: Request) -> io::Result<Reply> {
        let (engine, number) = (self.engine.clone(), self.number);
        match request {
            Request::Quit { even_if_busy } => {
                let agreed = even_if_busy || engine.ledger.lock().runs.is_empty();
                if agreed {
                    self.quit.cancel();
                }
                reply(Ok(agreed))
            }
            Request::Start { spec, vm_service, caller } => {
                let start =
                    move || engine.start(&mut engine.ledger.lock(), spec, vm_service, &caller);
                reply(blocking(start).await)
            }
            Request::StartPlan { plan, template, restart, caller } => {
                reply(blocking(move || engine.start_plan(plan, template, restart, &caller)).await)
            }
            Request::Resumed(plan) => reply(Ok(engine.ledger.lock().resumed(plan))),
            Request::Command(id, command) => {
                reply(blocking(move || engine.command(id, command)).await)
            }
            Request::List => {
                let (listing, items) = blocking(move || engine.list()).await;
                Ok((reply(Ok(listing))?.0, items))
            }
            Request::Show { id, check_staleness } => {
                blocking(move || reply(engine.show(id, check_staleness))).await
            }
            Request::Changes { since } => {
                engine
                    .when(|ledger| (since == 0 || ledger.has_changes_since(since)).then_some(()))
                    .await;
                reply(Ok(blocking(move || engine.ledger.lock().changed_since(since)).await))
            }
            Request::Follow(id, cursor) => {
                reply(engine.when(|ledger| ledger.progress(id, cursor)).await)
            }
            Request::CheckOutput(id) => reply(Ok(engine.ledger.lock().outputs.checks(id))),
            Request::Audit(id) => {
                reply(blocking(move || Ok(engine.ledger.lock().history.audit(id)?)).await)
            }
            Request::Search(query) => {
                reply(blocking(move || engine.ledger.lock().search(&query)).await)
            }
            Request::Prune { before, dry_run } => {
                reply(blocking(move || engine.ledger.lock().prune(before, dry_run)).await)
            }
            Request::Unsaved(paths) => {
                let mut ledger = engine.ledger.lock();
                ledger.editors.entry(number).or_default().unsaved = paths.into_iter().collect();
                ledger.announce();
                reply(Ok(()))
            }
            Request::Saving(paths) => {
                let mut ledger = engine.ledger.lock();
                ledger.editors.entry(number).or_default().saving = paths.clone();
                reply(ledger.catch_up_lease(&paths).map(drop).map_err(Failure::from))
            }
        }
    }
}
