//! Watches the folders that are on show, and no others, so a huge workspace costs nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::events::{Sender, Worker};
use super::{App, editor, git, tree};

/// Lets a writer finish, and makes one refresh of a storm of events.
const SETTLE: Duration = Duration::from_millis(40);

pub struct Watch {
    /// Only `worker` locks it, because setting a watch reads the disk.
    watcher: Arc<Mutex<Option<RecommendedWatcher>>>,
    worker: Worker,
    folders: BTreeSet<PathBuf>,
    changed: BTreeSet<PathBuf>,
}

impl Watch {
    pub fn new(sender: &Sender) -> Self {
        Self {
            watcher: Arc::default(),
            worker: Worker::new(sender),
            folders: BTreeSet::new(),
            changed: BTreeSet::new(),
        }
    }
}

/// Call when a file is opened or closed, or a folder of the tree is.
pub fn update(app: &mut App) {
    app.timers.within("watch", Duration::ZERO, watch_what_shows);
}

fn watch_what_shows(app: &mut App) {
    let mut wanted: BTreeSet<_> = app.tree.open_folders().cloned().collect();
    for folder in app.editor.documents().filter_map(|document| document.real_path.parent()) {
        // The folders above tell when this one is removed and made again.
        let above = folder.ancestors().take_while(|above| above.starts_with(&app.workspace));
        wanted.extend(above.chain([folder]).map(Path::to_owned));
    }
    wanted.extend(app.git.repository.as_ref().map(|repository| repository.folder.clone()));
    wanted.insert(app.tasks.link.state_folder());
    let old = std::mem::replace(&mut app.watch.folders, wanted);
    let added = app.watch.folders.difference(&old).cloned().collect();
    set_watches(app, added, old.difference(&app.watch.folders).cloned().collect());
}

/// For what no watch reports, such as changes on a network drive.
pub fn check_everything(app: &mut App) {
    mark_changed(app, app.watch.folders.iter().cloned().collect());
}

fn set_watches(app: &App, added: Vec<PathBuf>, removed: Vec<PathBuf>) {
    if added.is_empty() && removed.is_empty() {
        return;
    }
    let (watcher, sender) = (app.watch.watcher.clone(), app.sender.clone());
    let set = move || {
        let mut watcher = watcher.lock();
        let watcher = match &mut *watcher {
            Some(watcher) => watcher,
            none => {
                none.insert(notify::recommended_watcher(move |event: notify::Result<Event>| {
                    if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
                        sender.send(|app| on_event(app, event));
                    }
                })?)
            }
        };
        for folder in &removed {
            let _ = watcher.unwatch(folder);
        }
        for folder in &added {
            // A folder that is gone gets its watch when the one above reports it back.
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Ok(added)
    };
    app.watch.worker.run(set, |app, added| match added {
        // They may have changed between being read and being watched.
        Ok(added) => mark_changed(app, added),
        Err(error) => app.complain(format!("Changes on disk are not followed: {error}")),
    });
}

fn on_event(app: &mut App, event: Event) {
    if event.need_rescan() {
        return check_everything(app);
    }
    for path in &event.paths {
        let inside =
            app.watch.folders.range(path.clone()..).take_while(|folder| folder.starts_with(path));
        set_watches(app, inside.cloned().collect(), Vec::new());
    }
    mark_changed(
        app,
        event.paths.iter().filter_map(|path| path.parent().map(Path::to_owned)).collect(),
    );
}

fn mark_changed(app: &mut App, folders: Vec<PathBuf>) {
    app.watch.changed.extend(folders);
    git::refresh(app);
    app.timers.within("follow the disk", SETTLE, |app| {
        for folder in std::mem::take(&mut app.watch.changed) {
            if folder == app.tasks.link.state_folder() {
                super::tasks::link::look_for_engine(app);
            }
            tree::reread(app, &folder);
            editor::follow_disk(app, &folder);
        }
    });
}
