//! Removes tasks, and the content that only they name.

use std::collections::{BTreeSet, HashSet};
use std::io;

use cap_std::fs::Dir;

use super::{History, crash, journal};
use crate::entry::Hash;
use crate::task::TaskId;

/// The files that a pruning removes.
pub(crate) struct Garbage {
    tasks: BTreeSet<TaskId>,
    blobs: Vec<Hash>,
    pub bytes: u64,
}

impl History {
    /// No task may be running: its content is stored before its journal names it.
    pub fn garbage(&self, mut tasks: BTreeSet<TaskId>) -> io::Result<Garbage> {
        let (mut named, mut bytes) = (HashSet::new(), 0);
        for id in journal::ids(&self.journals)? {
            let name = journal::file_name(id);
            let length = self.journals.metadata(&name)?.len();
            if length == 0 || tasks.contains(&id) {
                tasks.insert(id);
                bytes += length;
            } else {
                named.extend(hashes_in(&self.journals.read(&name)?));
            }
        }
        let mut blobs = Vec::new();
        for entry in self.blobs.folder.entries()? {
            let entry = entry?;
            let hash = Hash::from_hex(entry.file_name().as_encoded_bytes());
            if let Some(hash) = hash.filter(|hash| !named.contains(hash)) {
                bytes += entry.metadata()?.len();
                blobs.push(hash);
            }
        }
        Ok(Garbage { tasks, blobs, bytes })
    }

    /// Journals go first, so that a crash leaves spare content and never a task without its own.
    pub fn prune(&mut self, garbage: &Garbage) -> io::Result<()> {
        for id in &garbage.tasks {
            crash::point();
            remove_journal(&self.journals, *id, Some(*id) == self.last_id)?;
            self.tasks.remove(id);
            self.unwritten.remove(id);
        }
        crate::os::sync_folder(&self.journals)?;
        garbage.blobs.iter().try_for_each(|hash| {
            crash::point();
            self.blobs.folder.remove_file(hash.to_string())
        })
    }
}

/// The last journal stays, empty, so that no id is ever used twice.
fn remove_journal(folder: &Dir, id: TaskId, is_last: bool) -> io::Result<()> {
    let name = journal::file_name(id);
    if is_last { folder.create(name)?.sync_all() } else { folder.remove_file(name) }
}

/// It reads the bare text, so that a damaged journal, or a newer cocode's, keeps its content too.
fn hashes_in(journal: &[u8]) -> impl Iterator<Item = Hash> {
    journal.split(|byte| *byte == b'"').filter_map(Hash::from_hex)
}
