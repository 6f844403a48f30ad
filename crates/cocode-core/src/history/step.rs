//! One all-or-nothing change to the workspace, as the journal describes it.

use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::path::WsPath;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: WsPath,
    pub base: Option<Entry>,
    pub result: Option<Entry>,
    /// It is half of a rename, and is only ever undone together with the change before it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub joined: bool,
}

impl Change {
    pub fn new(path: WsPath, base: Option<Entry>, result: Option<Entry>) -> Self {
        Self { path, base, result, joined: false }
    }
}

/// Each side is the folder's mode, or `None` where it is absent. Only an empty folder is removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FolderChange {
    pub path: WsPath,
    pub base: Option<u32>,
    pub result: Option<u32>,
}

impl FolderChange {
    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), base: self.result, result: self.base }
    }
}

/// How cocode knows that a change is the task's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Gate,
    /// A scan found it after a command. Another editor's save would look the same.
    Observed,
    /// A scan found it after a crash, and the file was last written when the task had ended.
    Uncertain,
    /// The reviewer rejected a hunk of the task's change.
    Review,
}

impl Origin {
    pub fn is_scanned(self) -> bool {
        matches!(self, Self::Observed | Self::Uncertain)
    }
}

/// What a committed step means for its task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The changes become snapshots, and `staged` joins the changes that await approval.
    Edit {
        origin: Origin,
        staged: Vec<Change>,
    },
    /// The staged changes become snapshots, and the checks begin.
    Approval,
    Rollback {
        undone: Vec<u32>,
        whole: bool,
    },
    /// The reviewer rejects part of the task's change. It is recorded like an edit, so that the
    /// rest can still be rolled back, and it is taken back like a rollback.
    Trim {
        staged: Vec<Change>,
    },
    /// Takes back the last rollback that is still in effect.
    Redo,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub effect: Effect,
    /// At most one for a path.
    pub changes: Vec<Change>,
    pub folders: Vec<FolderChange>,
}

impl Step {
    /// Whether it had happened on disk before it was journalled.
    pub(crate) fn was_observed(&self) -> bool {
        matches!(self.effect, Effect::Edit { origin, .. } if origin.is_scanned())
    }

    pub(crate) fn staged(&self) -> &[Change] {
        match &self.effect {
            Effect::Edit { staged, .. } | Effect::Trim { staged } => staged,
            Effect::Approval | Effect::Rollback { .. } | Effect::Redo => &[],
        }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &WsPath> {
        let files = self.changes.iter().chain(self.staged()).map(|change| &change.path);
        files.chain(self.folders.iter().map(|folder| &folder.path))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry> {
        let changes = self.changes.iter().chain(self.staged());
        changes.flat_map(|change| [change.base, change.result]).flatten()
    }
}
