//! The window's connections to the engine. All waiting happens on other threads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use cocode_core::engine::{Client, Failure, VERSION};
use cocode_core::path::{STATE_DIR, WsPath};
use cocode_core::report::Summary;
use parking_lot::Mutex;

use crate::app::App;
use crate::app::events::{Sender, Worker};
use crate::workspace::Workspace;

/// A task at work is heard from at most this often.
const PACE: Duration = Duration::from_millis(30);
/// Nobody reads its output faster than this.
const STREAM_PACE: Duration = Duration::from_millis(100);
/// A save waits no longer than this for an engine that is stuck.
const SAVE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Link {
    pub(super) workspace: Workspace,
    worker: Worker,
    /// Only `worker` locks it.
    connection: Arc<Mutex<Connection>>,
    /// Has the thread that follows the engine look for one. It starts with the first call.
    wake: Option<mpsc::Sender<()>>,
    unsaved: Vec<WsPath>,
}

#[derive(Default)]
struct Connection {
    client: Option<Client>,
    unsaved: Vec<WsPath>,
}

impl Connection {
    fn adopt(&mut self, mut client: Client) -> Result<&mut Client, Failure> {
        client.set_unsaved(self.unsaved.clone())?;
        Ok(self.client.insert(client))
    }

    /// Drops a client whose engine has gone.
    fn report_unsaved(&mut self) {
        self.client.take_if(|client| client.set_unsaved(self.unsaved.clone()).is_err());
    }
}

impl Link {
    pub fn new(workspace: Workspace, sender: &Sender) -> Self {
        let (worker, connection) = (Worker::new(sender), Arc::default());
        Self { workspace, worker, connection, wake: None, unsaved: Vec::new() }
    }

    /// An engine rewrites a file in this folder as it starts.
    pub fn state_folder(&self) -> PathBuf {
        self.workspace.root.join(STATE_DIR)
    }
}

/// Runs `work` with the engine, which is started if need be, and `then` on the event loop.
pub fn request<T: Send + 'static>(
    app: &App,
    work: impl FnOnce(&mut Client, &Workspace) -> Result<T, Failure> + Send + 'static,
    then: impl FnOnce(&mut App, Result<T, Failure>) + Send + 'static,
) {
    let link = &app.tasks.link;
    let (connection, workspace) = (link.connection.clone(), link.workspace.clone());
    let run = move || {
        let mut connection = connection.lock();
        connection.report_unsaved();
        match &mut connection.client {
            Some(client) => work(client, &workspace),
            None => work(connection.adopt(workspace.connect()?)?, &workspace),
        }
    };
    link.worker.run(run, then);
}

/// Call when an engine may have started.
pub fn look_for_engine(app: &mut App) {
    let (link, sender) = (&mut app.tasks.link, &app.sender);
    let wake = link.wake.get_or_insert_with(|| {
        let (wake, woken) = mpsc::channel();
        let (workspace, sender) = (link.workspace.clone(), sender.clone());
        thread::spawn(move || follow_engines(&workspace, &woken, &sender));
        wake
    });
    let _ = wake.send(());
}

fn follow_engines(workspace: &Workspace, woken: &mpsc::Receiver<()>, sender: &Sender) {
    let mut must_start = workspace.has_history();
    while must_start || woken.recv().is_ok() {
        let found =
            if must_start { Some(workspace.connect()) } else { running(&workspace.root).map(Ok) };
        let Some(client) = found else { continue };
        let (was_busy, failure) = match client {
            Ok(client) => follow(client, sender),
            Err(failure) => (false, failure),
        };
        // Only a new engine can say what became of the tasks that were live.
        must_start = was_busy;
        if let Failure::Refused(why) = failure {
            sender.send(move |app| app.complain(why));
        }
    }
}

fn running(root: &Path) -> Option<Client> {
    Client::greet(root).filter(|client| client.engine.version == VERSION)
}

/// Returns whether a task was live when the engine went.
fn follow(mut client: Client, sender: &Sender) -> (bool, Failure) {
    sender.send(join_engine);
    let (mut revision, mut live) = (0, BTreeMap::new());
    loop {
        let changes = match client.changes(revision) {
            Ok(changes) => changes,
            Err(failure) => return (!live.is_empty(), failure),
        };
        let is_whole = std::mem::replace(&mut revision, changes.revision) == 0;
        let is_known = |task: &Summary| live.get(&task.id) == Some(task);
        if !is_whole && changes.pruned.is_empty() && changes.tasks.iter().all(is_known) {
            let ids: Vec<_> = changes.tasks.iter().map(|task| task.id).collect();
            sender.send_errand(move |app| super::detail::on_stream(app, &ids));
            thread::sleep(STREAM_PACE);
            continue;
        }
        for task in &changes.tasks {
            if task.status.is_live() {
                live.insert(task.id, task.clone())
            } else {
                live.remove(&task.id)
            };
        }
        sender.send(move |app| super::on_changes(app, changes, is_whole));
        thread::sleep(PACE);
    }
}

/// Lets an engine that someone else started know of this window's unsaved files.
fn join_engine(app: &mut App) {
    let link = &app.tasks.link;
    let (connection, root) = (link.connection.clone(), link.workspace.root.clone());
    let join = move || {
        let mut connection = connection.lock();
        connection.report_unsaved();
        if connection.client.is_none()
            && let Some(client) = running(&root)
        {
            connection.adopt(client).ok();
        }
    };
    link.worker.run(join, |_, ()| {});
}

/// A file with unsaved changes holds back agents' writes, and conflicts with a rollback.
pub fn report_unsaved(app: &mut App) {
    let unsaved = app.editor.documents().filter(|document| document.is_unsaved());
    let unsaved: Vec<_> = unsaved.filter_map(|it| inside(&app.workspace, &it.real_path)).collect();
    let link = &mut app.tasks.link;
    if unsaved != link.unsaved {
        link.unsaved = unsaved.clone();
        let connection = link.connection.clone();
        let report = move || {
            let mut connection = connection.lock();
            connection.unsaved = unsaved;
            connection.report_unsaved();
        };
        link.worker.run(report, |_, ()| {});
    }
}

pub fn inside(root: &Path, path: &Path) -> Option<WsPath> {
    WsPath::from_relative(path.strip_prefix(root).ok()?).ok()
}

/// Runs `write`, a change of the person's to `paths`, so that no scan takes it for a task's.
/// Not for the event loop's thread.
pub fn as_the_person<T>(root: &Path, paths: &[&Path], write: impl FnOnce() -> T) -> T {
    let (announced, wait) = mpsc::channel();
    let (root, paths) = (root.to_owned(), Vec::from_iter(paths.iter().map(|it| it.to_path_buf())));
    thread::spawn(move || {
        let mut client = running(&root)?;
        client.saving(with_contents(&root, &paths)).ok()?;
        announced.send(client).ok()
    });
    let _client = wait.recv_timeout(SAVE_PATIENCE);
    write()
}

/// What a folder among `paths` holds counts under each of them, since it may be about to move.
fn with_contents(root: &Path, paths: &[PathBuf]) -> Vec<WsPath> {
    let mut found = paths.to_vec();
    for folder in paths.iter().filter(|path| path.is_dir() && !path.is_symlink()) {
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten() {
            let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            found.extend(paths.iter().map(|path| path.join(below)));
        }
    }
    found.iter().filter_map(|path| inside(root, path)).collect()
}
