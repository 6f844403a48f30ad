//! What a task knows of the files. It has a lock of its own, so reading never waits for a write.

use std::collections::HashMap;
use std::sync::Arc;

use super::Writer;
use crate::entry::Hash;
use crate::history::Change;
use crate::os::Stamp;
use crate::path::WsPath;
use crate::ports::Staged;

/// A file as a task last knew it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seen {
    Content(Option<Hash>),
    Metadata(Stamp),
}

/// Reads are kept apart by reader: that `dart analyze` has read a file does not mean that the
/// model has.
#[derive(Default)]
pub(crate) struct Knowledge {
    agent: HashMap<WsPath, Seen>,
    children: HashMap<WsPath, Seen>,
    checks: HashMap<WsPath, Seen>,
    /// A copy of the journal's, made on first use.
    pub(super) staged: Option<Arc<Staged>>,
}

impl Knowledge {
    pub(super) fn seen_by(&self, writer: Writer, path: &WsPath) -> Option<Seen> {
        match writer {
            // An ACP agent may read the disk itself and write through cocode.
            Writer::Agent => self.agent.get(path).or(self.children.get(path)),
            Writer::Children => self.children.get(path),
            Writer::Checks => self.checks.get(path),
        }
        .copied()
    }

    pub(super) fn note(&mut self, reader: Writer, path: &WsPath, seen: Seen) {
        if reader == Writer::Agent {
            self.agent.insert(path.clone(), seen);
        }
        let files = if reader == Writer::Checks { &mut self.checks } else { &mut self.children };
        files.insert(path.clone(), seen);
    }

    /// A task's own change to a file that it knew does not make the file stale for it.
    pub(super) fn note_written(&mut self, writer: Writer, change: &Change) {
        let [base, result] =
            [change.base, change.result].map(|side| Seen::Content(side.map(|entry| entry.hash)));
        for files in [&mut self.agent, &mut self.children, &mut self.checks] {
            if let Some(seen) = files.get_mut(&change.path).filter(|seen| **seen == base) {
                *seen = result;
            }
        }
        self.note(writer, &change.path, result);
    }
}
