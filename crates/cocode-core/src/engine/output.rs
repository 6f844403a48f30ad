//! Raw output of commands and checks. It is bounded, and lives only as long as the engine.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::task::TaskId;

const MAX_EACH: usize = 512 << 10;
const MAX_TASKS: usize = 32;
const MAX_CHECK_BYTES: usize = 16 << 20;

/// The copy of a check's output that is sent to a client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckOutput {
    /// An index into the task's `check_rounds`.
    pub round: usize,
    /// A method's name or a criterion's id.
    pub check: String,
    pub text: String,
}

#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    dropped: usize,
}

#[derive(Default)]
pub(crate) struct Outputs {
    commands: BTreeMap<TaskId, Tail>,
    checks: VecDeque<(TaskId, CheckOutput)>,
}

impl Outputs {
    pub fn add_command(&mut self, id: TaskId, bytes: &[u8]) {
        if !self.commands.contains_key(&id) && self.commands.len() == MAX_TASKS {
            self.commands.pop_first();
        }
        let tail = self.commands.entry(id).or_default();
        tail.bytes.extend_from_slice(bytes);
        if tail.bytes.len() > MAX_EACH {
            tail.dropped += tail.bytes.drain(..tail.bytes.len() - MAX_EACH / 2).len();
        }
    }

    /// The text after `offset`, and the next offset. Until `ended` it stops at a line end, so
    /// that no character is split.
    pub fn command_since(&self, id: TaskId, offset: usize, ended: bool) -> (String, usize) {
        let Some(Tail { bytes, dropped }) = self.commands.get(&id) else {
            return Default::default();
        };
        let line_end = || bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let end = if ended { bytes.len() } else { line_end() };
        let start = offset.saturating_sub(*dropped).min(end);
        (String::from_utf8_lossy(&bytes[start..end]).into_owned(), dropped + end)
    }

    pub fn add_check(&mut self, id: TaskId, mut output: CheckOutput) {
        if output.text.len() > MAX_EACH {
            output.text =
                format!("{}\n(cut)", &output.text[..output.text.floor_char_boundary(MAX_EACH)]);
        }
        self.checks.push_back((id, output));
        while self.checks.iter().map(|(_, kept)| kept.text.len()).sum::<usize>() > MAX_CHECK_BYTES {
            self.checks.pop_front();
        }
    }

    pub fn checks(&self, id: TaskId) -> Vec<CheckOutput> {
        self.checks
            .iter()
            .filter(|(task, _)| *task == id)
            .map(|(_, output)| output.clone())
            .collect()
    }
}
