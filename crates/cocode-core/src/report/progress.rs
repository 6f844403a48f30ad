//! How far each plan has come.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};

use super::Summary;
use super::brief::UNTOUCHED;
use crate::plan::is_setback;
use crate::task::{Status, TaskId};

/// A paused plan that nobody has come back to for this long was given up.
const ABANDONED: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanProgress {
    pub name: String,
    /// With the steps that are ticked in the file.
    pub completed: usize,
    pub awaiting_approval: usize,
    pub total: usize,
    pub state: PlanState,
    pub newest_task: TaskId,
    pub updated: SystemTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanState {
    Running(TaskId),
    /// With the task that paused it, unless the engine ended between two tasks.
    Paused(Option<(TaskId, Status)>),
    /// No step is left to run, though some may await approval.
    Finished,
}

impl PlanProgress {
    pub fn is_current(&self, now: SystemTime) -> bool {
        let shown_for = if self.completed == self.total { UNTOUCHED } else { ABANDONED };
        self.awaiting_approval > 0 || self.updated + shown_for > now
    }

    /// Every plan, by name. `tasks` are in the order of their ids.
    pub fn all<'a>(tasks: impl IntoIterator<Item = &'a Summary>) -> Vec<Self> {
        let (mut by_id, mut newest) = (HashMap::new(), BTreeMap::new());
        for (task, place) in tasks.into_iter().filter_map(|task| Some((task, task.plan.as_ref()?)))
        {
            by_id.insert(task.id, task);
            newest.insert(&place.name, (task, place));
        }
        let progress = newest.into_values().map(|(newest, place)| {
            let own = || place.tasks.iter().filter_map(|id| by_id.get(id));
            let count = |is: fn(Status) -> bool| own().filter(|task| is(task.status)).count();
            let setback = own().find(|task| is_setback(task.status));
            Self {
                name: place.name.clone(),
                completed: place.ticked + count(|status| status == Status::Completed),
                awaiting_approval: count(|status| matches!(status, Status::AwaitingApproval(_))),
                total: place.total,
                state: match setback.map(|task| (task.id, task.status)) {
                    _ if newest.status.is_live() => PlanState::Running(newest.id),
                    None if place.ticked + place.tasks.len() == place.total => PlanState::Finished,
                    setback => PlanState::Paused(setback),
                },
                newest_task: newest.id,
                updated: own().map(|task| task.updated).max().unwrap_or(newest.updated),
            }
        });
        progress.collect()
    }
}
