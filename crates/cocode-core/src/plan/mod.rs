//! A plan is a list of prompts that run in turn, each as a task.
//!
//! It has no store of its own. Each of its tasks records the whole list, and which tasks did the
//! other steps, so a plan's newest task says all there is to know of it.

mod markdown;

pub use markdown::{Unreadable, steps};
use serde::{Deserialize, Serialize};

use crate::task::{Status, TaskId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The path of its file, from the workspace if it lies inside.
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub prompt: String,
    /// Its box is ticked in the file, so it is not run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ticked: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskId>,
}

impl Step {
    pub fn is_to_run(&self) -> bool {
        !self.ticked && self.task.is_none()
    }
}

/// A task's place in its plan, without the prompts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub name: String,
    /// From 1.
    pub position: usize,
    pub total: usize,
    pub ticked: usize,
    /// The tasks of the plan's steps, up to and with this one.
    pub tasks: Vec<TaskId>,
}

/// Whether a task in this state leaves its step undone, and so pauses its plan.
pub fn is_setback(status: Status) -> bool {
    matches!(status, Status::Failed | Status::Stopped | Status::Rejected | Status::RolledBack)
}

impl Plan {
    /// The step that is to run next. It is also the step of the task that records this plan.
    pub fn next(&self) -> Option<usize> {
        self.steps.iter().position(Step::is_to_run)
    }

    pub fn tasks(&self) -> impl Iterator<Item = TaskId> {
        self.steps.iter().filter_map(|step| step.task)
    }

    /// The plan as it stands once `task`, which records it, has its step.
    pub(crate) fn after(&self, task: TaskId) -> Self {
        let mut plan = self.clone();
        if let Some(index) = self.next() {
            plan.steps[index].task = Some(task);
        }
        plan
    }

    /// What an agent is told after the prompt, so that it finds the context and stops in time.
    pub(crate) fn orientation(&self) -> String {
        format!(
            "(This is step {} of {} of the plan in {}. Do this step only, and leave that file as \
             it is unless the step says otherwise.)",
            self.next().unwrap_or_default() + 1,
            self.steps.len(),
            self.name
        )
    }

    pub(crate) fn place_of(&self, task: TaskId) -> Place {
        Place {
            name: self.name.clone(),
            position: self.next().map_or(self.steps.len(), |index| index + 1),
            total: self.steps.len(),
            ticked: self.steps.iter().filter(|step| step.ticked).count(),
            tasks: self.tasks().chain([task]).collect(),
        }
    }

    /// Takes over the steps that `earlier` has done, since the file may have been edited.
    ///
    /// A file that has lost most of a finished list holds a new one. That starts afresh from its
    /// first new step, so that a step like "update the changelog" runs again.
    pub(crate) fn resume(&mut self, earlier: Self, stands: impl Fn(TaskId) -> bool) {
        let is_done = |step: &Step| step.ticked || step.task.is_some_and(&stands);
        let is_kept = |known: &&Step| self.steps.iter().any(|step| step.prompt == known.prompt);
        let is_new_list = earlier.steps.iter().all(is_done)
            && 2 * earlier.steps.iter().filter(is_kept).count() < earlier.steps.len();
        let mut earlier = earlier.steps;
        for step in &mut self.steps {
            let found = earlier.iter().position(|known| known.prompt == step.prompt);
            match found.map(|index| earlier.remove(index)) {
                Some(known) => step.task = known.task.filter(|id| !step.ticked && stands(*id)),
                None if is_new_list && !step.ticked => return,
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a prompt, and a digit after it the task that did it.
    fn plan(words: &str) -> Plan {
        let step = |word: &str| Step {
            prompt: word[..1].into(),
            ticked: word.ends_with('*'),
            task: word[1..].parse().ok().map(TaskId),
        };
        Plan { name: String::new(), steps: words.split(' ').map(step).collect() }
    }

    #[test]
    fn resuming_keeps_what_is_done() {
        const FAILED: TaskId = TaskId(9);
        for (earlier, file, resumed) in [
            ("a1 b9 c", "a b c", "a1 b c"),
            ("a1 b9 c", "n a x c", "n a1 x c"),
            ("a1 b9 c", "a b* c", "a1 b* c"),
            ("a9 b2 c", "a b c", "a b2 c"),
            ("a1 a9", "a a", "a1 a"),
            ("a1 b2", "a b c", "a1 b2 c"),
            ("a1 b2", "a n b", "a1 n b2"),
            ("a1 b2", "n a b", "n a1 b2"),
            ("a1 b2", "n b", "n b2"),
            ("a1 b2 c3", "n m c", "n m c"),
            ("a* b2", "a b", "a b2"),
        ] {
            let mut read = plan(file);
            read.resume(plan(earlier), |id| id != FAILED);
            assert_eq!(read, plan(resumed), "{file} after {earlier}");
        }
    }
}
