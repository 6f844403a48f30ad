//! The records of a journal. Their JSON is a released format: see `docs/history.md`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Step;
use crate::contract::Proof;
use crate::cost::Cost;
use crate::entry::Hash;
use crate::path::WsPath;
use crate::ports::{Denial, Level, LogEntry, Usage};
use crate::task::{Status, TaskSpec};
use crate::verification::CheckResult;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Boxed, as every event is moved about at the size of the largest.
    Created(Box<TaskSpec>),
    Status {
        status: Status,
        reason: Option<String>,
    },
    /// Children now run at this level.
    Confined(Level),
    /// A step is about to touch the workspace. `Commit` or `Abort` follows.
    Intent(Step),
    Commit,
    Abort,
    Log(LogEntry),
    Spent(Usage),
    /// What the tokens just spent cost at the configured price.
    Priced(Cost),
    /// What the agent says that its session has cost so far.
    Billed(Cost),
    Remembered(String),
    Denied(Denial),
    /// A running app was linked for hot reload. Its address is a secret, and stays in memory.
    Linked,
    /// A run of the checks begins, on the task's files as they have these hashes.
    Checking(BTreeMap<WsPath, Option<Hash>>),
    Checked(CheckResult),
    Concern(String),
    /// What the contract's Verify commands did, by criterion.
    Proved {
        proofs: BTreeMap<String, Proof>,
        changed_lines: Option<usize>,
    },
    /// The checks found a code defect that counts against the retries.
    Defect,
}

impl Event {
    /// The others become durable with the next one that must be.
    pub(super) fn must_be_durable(&self) -> bool {
        matches!(
            self,
            Self::Created(_) | Self::Status { .. } | Self::Intent(_) | Self::Commit | Self::Abort
        )
    }
}
