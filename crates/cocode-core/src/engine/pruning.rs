//! Chooses the tasks that `cocode gc` may prune.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Failure, Ledger, Pruned};
use crate::report::Summary;
use crate::task::{Status, Task, TaskId};

fn is_finished(task: &Task) -> bool {
    !task.status.is_live() && !matches!(task.status, Status::AwaitingApproval(_))
}

impl Ledger {
    pub(super) fn prune(&mut self, before: SystemTime, dry_run: bool) -> Result<Pruned, Failure> {
        if let Some(id) = self.runs.keys().next().or(self.lease.as_ref().map(|it| &it.holder)) {
            return Err(format!("task {id} is at work; try again when no task is").into());
        }
        if Arc::strong_count(&self.unnamed_blobs) > 1 {
            return Err(Failure::Refused("a rollback is under way; try again after it".into()));
        }
        let ids = self.prunable(before);
        let tasks = ids.iter().map(|id| Summary::of(self.history.task(*id))).collect();
        let kept = self.history.tasks().filter(|task| is_finished(task)).count() - ids.len();
        let garbage = self.history.garbage(ids.clone())?;
        if !dry_run {
            ids.into_iter().for_each(|id| self.touch(id));
            self.history.prune(&garbage)?;
        }
        Ok(Pruned { tasks, kept, bytes: garbage.bytes })
    }

    /// A plan's current tasks stay as long as any of its tasks does: they are its progress.
    fn prunable(&self, before: SystemTime) -> BTreeSet<TaskId> {
        let (old, kept): (Vec<_>, Vec<_>) = self.history.tasks().partition(|task| {
            is_finished(task) && task.updated <= before && task.open_step.is_none()
        });
        let mut ids: BTreeSet<_> = old.iter().map(|task| task.id).collect();
        let plans = kept.iter().filter_map(|task| task.spec.plan.as_ref());
        let names: HashSet<_> = plans.map(|plan| plan.name.as_str()).collect();
        for (_, plan) in names.into_iter().filter_map(|name| self.plan_named(name)) {
            plan.tasks().for_each(|id| _ = ids.remove(&id));
        }
        ids
    }
}
