//! What someone who comes back should know first.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

use super::{PlanProgress, Summary};
use crate::task::Status;

const FAILURES: usize = 3;
pub(super) const UNTOUCHED: Duration = Duration::from_hours(3 * 24);

#[derive(Debug, PartialEq)]
pub struct Brief<'a> {
    /// Those that hold up a running agent come first, then the longest wait.
    pub needs_you: Vec<&'a Summary>,
    pub running: Vec<&'a Summary>,
    pub plans: Vec<PlanProgress>,
    /// The newest first.
    pub failures: Vec<&'a Summary>,
    /// Open tasks to which nothing has happened for three days. They may also need the user.
    pub untouched: Vec<&'a Summary>,
}

impl<'a> Brief<'a> {
    /// `tasks` are in the order of their ids.
    pub fn of(tasks: impl Iterator<Item = &'a Summary> + Clone, now: SystemTime) -> Self {
        let age = |time| now.duration_since(time).unwrap_or_default();
        let those = |wanted: &dyn Fn(&Summary) -> bool| -> Vec<_> {
            tasks.clone().filter(|task| wanted(task)).collect()
        };
        let mut needs_you = those(&Summary::needs_user);
        needs_you.sort_by_key(|task| (!task.status.is_live(), task.since));
        let mut failures = those(&|task| task.status == Status::Failed);
        failures.sort_by_key(|task| Reverse((task.since, task.id)));
        failures.truncate(FAILURES);
        let mut plans = PlanProgress::all(tasks.clone());
        plans.retain(|plan| plan.is_current(now));
        Self {
            running: those(&|task| task.status.is_live() && !task.needs_user()),
            untouched: those(&|task| {
                (task.status.is_live() || task.needs_user()) && age(task.updated) >= UNTOUCHED
            }),
            needs_you,
            plans,
            failures,
        }
    }

    /// Whether it is worth showing unasked.
    pub fn has_news(&self, now: SystemTime) -> bool {
        let failures = self.failures.iter().map(|task| task.since);
        let mut times = failures.chain(self.plans.iter().map(|plan| plan.updated));
        !self.needs_you.is_empty() || times.any(|time| time + UNTOUCHED > now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Approval;

    #[test]
    fn each_task_is_where_it_belongs() {
        let awaiting = Status::AwaitingApproval(Approval::Completion);
        let tasks = [
            Summary::sample(1, Status::Failed, 9),
            Summary::sample(2, Status::Failed, 1),
            Summary::sample(3, Status::Failed, 2),
            Summary::sample(4, Status::Failed, 3),
            Summary::sample(5, awaiting, 8),
            Summary::sample(6, awaiting, 7),
            Summary::sample(7, Status::Completed, 1),
            Summary::sample(8, Status::Running, 10),
            Summary { question: Some("?".into()), ..Summary::sample(9, Status::Running, 10) },
        ];
        let brief = Brief::of(tasks.iter(), tasks[8].updated);
        let ids = |tasks: &[&Summary]| Vec::from_iter(tasks.iter().map(|task| task.id.0));
        assert_eq!(ids(&brief.needs_you), [9, 6, 5]);
        assert_eq!(ids(&brief.running), [8]);
        assert_eq!(ids(&brief.failures), [1, 4, 3]);
        assert_eq!(ids(&brief.untouched), [6]);
    }
}
