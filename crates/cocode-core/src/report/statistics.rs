//! What a task did, in numbers. It holds however the task ended.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::cost::Cost;
use crate::path::WsPath;
use crate::ports::Usage;
use crate::task::Task;

pub struct Statistics<'a> {
    /// How many snapshots each file has, undone ones too.
    pub edits: BTreeMap<&'a WsPath, usize>,
    pub tool_calls: u32,
    /// Time in the queue or awaiting approval is left out.
    pub duration: Duration,
    pub usage: Usage,
    pub cost: &'a [Cost],
}

impl<'a> Statistics<'a> {
    pub fn of(task: &'a Task) -> Self {
        let mut edits = BTreeMap::new();
        for snapshot in &task.snapshots {
            *edits.entry(&snapshot.change.path).or_default() += 1;
        }
        Self {
            edits,
            tool_calls: task.tool_calls,
            duration: task.worked,
            usage: task.usage,
            cost: task.bill.total(),
        }
    }
}
