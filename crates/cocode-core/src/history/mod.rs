//! `.cocode/history/`: content by hash, and one append-only journal a task.
//!
//! This module is the only one that changes the workspace's files, and it does so only through
//! a [`Step`], which takes effect whole or not at all, across a crash too.

mod blobs;
mod crash;
mod event;
mod journal;
mod pruning;
mod record;
pub mod skim;
mod slots;
mod step;
mod transaction;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

pub use blobs::{Blobs, MAX_IN_MEMORY};
pub(crate) use blobs::{compress, decompress};
use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
pub(crate) use event::Event;
pub(crate) use slots::materialise;
pub use step::{Change, Effect, FolderChange, Origin, Step};
pub(crate) use transaction::StepError;

use crate::path::STATE_DIR;
use crate::report::AuditLine;
use crate::task::{Task, TaskId, TaskSpec};
use crate::tree::{Tree, naming};

/// Scratch space on the workspace's filesystem. It is emptied when an engine starts.
pub(crate) const TEMP_DIR: &str = "tmp";

/// Every task, kept equal to its journal.
pub(crate) struct History {
    pub tree: Arc<Tree>,
    pub blobs: Arc<Blobs>,
    journals: Dir,
    temp: Dir,
    tasks: BTreeMap<TaskId, Arc<Task>>,
    /// Why each journal that could not be read was refused. Those files are left as they are.
    damaged: BTreeMap<TaskId, String>,
    /// The highest id that was ever given out.
    last_id: Option<TaskId>,
    /// Events that a task has followed and its journal could not take yet.
    unwritten: BTreeMap<TaskId, VecDeque<(SystemTime, Event)>>,
}

/// Opens `.cocode/`, which it makes if need be.
pub(crate) fn state_folder(root: &Path) -> io::Result<Dir> {
    let root = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
    let state = subfolder(&root, STATE_DIR)?;
    // A crash or a full disk may have left it empty.
    if !state.metadata(".gitignore").is_ok_and(|found| found.len() > 0) {
        let written = state.write(".gitignore", "*\n!config.toml\n");
        written.map_err(naming(format!("{STATE_DIR}/.gitignore")))?;
    }
    Ok(state)
}

/// A cloned repository may bring its own `.cocode/`, so a link in there is not followed.
pub(crate) fn subfolder(parent: &Dir, name: &str) -> io::Result<Dir> {
    let made = match parent.create_dir(name) {
        Ok(()) => crate::os::sync_folder(parent),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    };
    made.and_then(|()| parent.open_dir_nofollow(name))
        .map_err(naming(format!("{name} must be a real folder that you can write")))
}

pub(crate) fn private_subfolder(parent: &Dir, name: &str) -> io::Result<Dir> {
    let folder = subfolder(parent, name)?;
    crate::os::set_folder_mode(&folder, 0o700).map_err(naming(name))?;
    Ok(folder)
}

impl History {
    /// Reads every journal and settles the steps that a crash left open.
    pub fn open(root: &Path, state: &Dir) -> io::Result<Self> {
        let folder = private_subfolder(state, "history")?;
        let temp = private_subfolder(state, TEMP_DIR)?;
        let journals = subfolder(&folder, "tasks")?;
        let ids = journal::ids(&journals)?;
        let (tasks, damaged) = journal::read_all(&journals, &ids);
        let mut history = Self {
            tree: Arc::new(Tree::open(root)?),
            blobs: Arc::new(Blobs::writable(subfolder(&folder, "blobs")?, temp.try_clone()?)),
            journals,
            temp,
            tasks,
            damaged,
            last_id: ids.last().copied(),
            unwritten: BTreeMap::new(),
        };
        let open = history.tasks().filter(|task| task.open_step.is_some()).map(|task| task.id);
        for id in open.collect::<Vec<_>>() {
            history.recover(id).map_err(naming(format!("cannot finish recovering task {id}")))?;
        }
        for leftover in history.temp.entries()? {
            let name = leftover?.file_name();
            let _ = history.temp.remove_file(&name).or_else(|_| history.temp.remove_dir_all(&name));
        }
        Ok(history)
    }

    pub fn tasks(&self) -> impl DoubleEndedIterator<Item = &Task> {
        self.tasks.values().map(Arc::as_ref)
    }

    /// A task that is known to exist, as it is now, to be read with no lock held.
    pub fn share(&self, id: TaskId) -> Arc<Task> {
        self.tasks[&id].clone()
    }

    pub fn damage(&self) -> impl Iterator<Item = &String> {
        self.damaged.values()
    }

    /// For an id that came from a user.
    pub fn find(&self, id: TaskId) -> Result<&Task, String> {
        self.tasks.get(&id).map(Arc::as_ref).ok_or_else(|| match self.damaged.get(&id) {
            Some(why) => why.clone(),
            None if id.0 > 0 && Some(id) <= self.last_id => {
                format!("there is no task {id} any more; `cocode gc` prunes finished tasks")
            }
            None => format!("there is no task {id}; `cocode task list` shows them"),
        })
    }

    /// For an id that is known to exist.
    pub fn task(&self, id: TaskId) -> &Task {
        &self.tasks[&id]
    }

    pub fn audit(&self, id: TaskId) -> Result<Vec<AuditLine>, String> {
        self.find(id).and_then(|_| journal::audit(&self.journals, id))
    }

    pub fn create(&mut self, spec: TaskSpec) -> io::Result<TaskId> {
        let id = TaskId(self.last_id.map_or(1, |last| last.0 + 1));
        let time = SystemTime::now();
        journal::create(&self.journals, id, time, &spec)?;
        self.last_id = Some(id);
        self.tasks.insert(id, Task::new(id, spec, time).into());
        Ok(id)
    }

    /// Appends to the task's journal, and then lets the task follow.
    pub fn record(&mut self, id: TaskId, event: Event) -> io::Result<()> {
        self.task(id).admit(&event).map_err(io::Error::other)?;
        if let Some(unwritten) = self.unwritten.get_mut(&id) {
            while let Some((time, earlier)) = unwritten.front() {
                journal::append(&self.journals, id, *time, earlier)?;
                unwritten.pop_front();
            }
        }
        let time = SystemTime::now();
        journal::append(&self.journals, id, time, &event)?;
        self.follow(id, time, event);
        Ok(())
    }

    /// Records an outcome that recovery would reach as well, so the task follows even if the disk
    /// is full. The journal then gets it ahead of its next record.
    pub fn conclude(&mut self, id: TaskId, event: Event) {
        if self.task(id).admit(&event).is_ok() && self.record(id, event.clone()).is_err() {
            let time = SystemTime::now();
            self.unwritten.entry(id).or_default().push_back((time, event.clone()));
            self.follow(id, time, event);
        }
    }

    fn follow(&mut self, id: TaskId, time: SystemTime, event: Event) {
        if let Some(task) = self.tasks.get_mut(&id) {
            Arc::make_mut(task).apply(event, time);
        }
    }
}
