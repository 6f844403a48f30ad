//! Visits the workspace's files on all cores, and reports as it goes.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;

use crate::app::{App, tree};

/// A walk under way. Dropping it stops the walk and its reports.
pub struct Walk {
    _is_wanted: Arc<()>,
}

pub struct Batch<T> {
    pub found: Vec<T>,
    pub is_first: bool,
    pub is_last: bool,
}

pub struct Limits {
    /// How long each batch waits for the walk to end.
    pub pace: Duration,
    /// The walk ends once it has found so many.
    pub most: usize,
}

/// Each thread gets its own copy of `visit`. What `.gitignore` names is left out.
pub fn start<T: Send + 'static>(
    app: &App,
    limits: Limits,
    visit: impl FnMut(&DirEntry, &mut Vec<T>) + Clone + Send + 'static,
    report: fn(&mut App, Batch<T>),
) -> Walk {
    let walk = Arc::new(());
    let (is_wanted, root, sender) =
        (Arc::downgrade(&walk), app.workspace.clone(), app.sender.clone());
    let (found, (ended, end)) = (
        Arc::new(Mutex::new(Found { unsent: Vec::new(), room: limits.most })),
        mpsc::channel::<()>(),
    );
    thread::spawn({
        let (found, is_wanted) = (found.clone(), is_wanted.clone());
        move || {
            visit_all(&root, visit, &found, &is_wanted);
            drop(ended);
        }
    });
    thread::spawn(move || {
        for round in 0.. {
            let is_last = end.recv_timeout(limits.pace) != Err(RecvTimeoutError::Timeout);
            let batch = Batch {
                found: std::mem::take(&mut found.lock().unsent),
                is_first: round == 0,
                is_last,
            };
            let is_wanted = is_wanted.clone();
            let is_sent = sender.send(move |app| {
                if is_wanted.strong_count() > 0 {
                    report(app, batch);
                }
            });
            if is_last || !is_sent {
                return;
            }
        }
    });
    Walk { _is_wanted: walk }
}

/// A link to a file counts as one.
pub fn is_file(entry: &DirEntry) -> bool {
    entry
        .file_type()
        .is_some_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
}

struct Found<T> {
    unsent: Vec<T>,
    room: usize,
}

fn visit_all<T: Send>(
    root: &Path,
    visit: impl FnMut(&DirEntry, &mut Vec<T>) + Clone + Send,
    found: &Mutex<Found<T>>,
    is_wanted: &Weak<()>,
) {
    let is_source = |entry: &DirEntry| {
        !tree::HIDDEN.iter().chain(&[".dart_tool"]).any(|name| entry.file_name() == *name)
    };
    let mut walker = WalkBuilder::new(root);
    walker.hidden(false).require_git(false).filter_entry(is_source).build_parallel().run(|| {
        let (mut visit, mut own) = (visit.clone(), Vec::new());
        Box::new(move |entry| {
            if let Ok(entry) = entry {
                visit(&entry, &mut own);
            }
            let mut found = found.lock();
            own.truncate(found.room);
            found.room -= own.len();
            found.unsent.append(&mut own);
            if found.room == 0 || is_wanted.strong_count() == 0 {
                WalkState::Quit
            } else {
                WalkState::Continue
            }
        })
    });
}
