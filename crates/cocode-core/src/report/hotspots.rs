//! The files that task after task has to change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::Serialize;

use super::Summary;
use crate::path::WsPath;
use crate::task::TaskId;

const WEEK: Duration = Duration::from_hours(7 * 24);
const MIN_TASKS: usize = 3;

#[derive(Debug, PartialEq, Serialize)]
pub struct Hotspots<'a> {
    /// How many tasks were started in the last seven days.
    pub task_count: usize,
    /// The hottest first.
    pub hotspots: Vec<Hotspot<'a>>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Hotspot<'a> {
    pub path: &'a WsPath,
    pub tasks: Vec<TaskId>,
    pub share: f64,
}

impl<'a> Hotspots<'a> {
    /// Tasks that were started before this do not count.
    pub fn start_of_week(now: SystemTime) -> SystemTime {
        now - WEEK
    }

    pub fn of(
        tasks: &'a [Summary],
        now: SystemTime,
        min_share: f64,
        is_excluded: impl Fn(&WsPath) -> bool,
    ) -> Self {
        let start = Self::start_of_week(now);
        let week: Vec<_> = tasks.iter().filter(|task| task.created >= start).collect();
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for task in &week {
            for path in &task.edited {
                by_path.entry(path).or_default().push(task.id);
            }
        }
        let mut hotspots: Vec<_> = by_path
            .into_iter()
            .map(|(path, tasks)| Hotspot {
                path,
                share: tasks.len() as f64 / week.len() as f64,
                tasks,
            })
            .filter(|spot| spot.tasks.len() >= MIN_TASKS && spot.share >= min_share)
            .filter(|spot| !is_excluded(spot.path))
            .collect();
        hotspots.sort_by_key(|spot| Reverse(spot.tasks.len()));
        Self { task_count: week.len(), hotspots }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Status;

    #[test]
    fn a_hotspot_needs_three_tasks_and_its_share_of_the_week() {
        let edits = [(0, "a b c"), (3, "a b c x"), (4, "a b c x"), (9, "a b x"), (10, "b x")];
        let task = |(id, (day, paths)): (u32, (u64, &str))| Summary {
            edited: paths.split(' ').map(|path| WsPath::new(path).unwrap()).collect(),
            ..Summary::sample(id, Status::Completed, day)
        };
        let tasks: Vec<_> = (1..).zip(edits).map(task).collect();
        let found = |share| {
            let found = Hotspots::of(&tasks, tasks[4].created, share, |path| path.as_str() == "x");
            Vec::from_iter(found.hotspots.iter().map(|spot| spot.path.as_str()))
        };
        assert_eq!(found(0.0), ["b", "a"]);
        assert_eq!(found(0.75), ["b", "a"]);
        assert_eq!(found(0.8), ["b"]);
    }
}
