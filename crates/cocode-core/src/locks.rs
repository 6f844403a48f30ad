//! Who may write which file, who waits, and how a deadlock is broken.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::path::WsPath;
use crate::task::TaskId;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resource {
    File(WsPath),
    /// The right to write the workspace directly.
    Lease,
}

#[derive(Default)]
pub(crate) struct Locks {
    holders: HashMap<Resource, TaskId>,
    /// In order of arrival.
    waiters: Vec<(TaskId, Resource)>,
}

impl Locks {
    pub fn holder(&self, resource: &Resource) -> Option<TaskId> {
        self.holders.get(resource).copied()
    }

    pub fn files(&self) -> impl Iterator<Item = (&WsPath, TaskId)> {
        self.holders.iter().filter_map(|(resource, task)| match resource {
            Resource::File(path) => Some((path, *task)),
            Resource::Lease => None,
        })
    }

    pub fn try_take(&mut self, task: TaskId, resource: &Resource) -> bool {
        *self.holders.entry(resource.clone()).or_insert(task) == task
    }

    /// Takes it, or joins its queue. A task that would close a cycle first gives up its files.
    pub fn take_or_queue(&mut self, task: TaskId, resource: &Resource) -> bool {
        if self.try_take(task, resource) {
            return true;
        }
        if !self.waiters.contains(&(task, resource.clone())) {
            self.waiters.push((task, resource.clone()));
        }
        if self.is_in_cycle(task) {
            self.release(task, |held| *held != Resource::Lease);
        }
        // A lease cannot be given up while its command runs, so the other side yields.
        if self.is_in_cycle(task)
            && let Some(other) = self.holder(resource)
        {
            self.release(other, |held| *held != Resource::Lease);
        }
        self.holder(resource) == Some(task)
    }

    pub fn stop_waiting(&mut self, task: TaskId, resource: &Resource) {
        self.waiters.retain(|(waiter, wanted)| *waiter != task || wanted != resource);
    }

    /// Hands each of the task's resources that `which` picks to its first waiter.
    pub fn release(&mut self, task: TaskId, which: impl Fn(&Resource) -> bool) {
        self.holders.retain(|resource, holder| *holder != task || !which(resource));
        for (waiter, resource) in std::mem::take(&mut self.waiters) {
            if !self.try_take(waiter, &resource) {
                self.waiters.push((waiter, resource));
            }
        }
    }

    pub fn release_all(&mut self, task: TaskId) {
        self.waiters.retain(|(waiter, _)| *waiter != task);
        self.release(task, |_| true);
    }

    fn is_in_cycle(&self, start: TaskId) -> bool {
        let mut seen = HashSet::new();
        let mut next = vec![start];
        while let Some(task) = next.pop() {
            let wanted = self.waiters.iter().filter(|(waiter, _)| *waiter == task);
            let holders = wanted.filter_map(|(_, resource)| self.holder(resource));
            next.extend(holders.filter(|holder| seen.insert(*holder)));
        }
        seen.contains(&start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TASKS: [TaskId; 3] = [TaskId(1), TaskId(2), TaskId(3)];

    fn file(name: &str) -> Resource {
        Resource::File(WsPath::new(name).unwrap())
    }

    #[test]
    fn waiters_get_a_file_in_their_order() {
        let ([one, two, three], mut locks) = (TASKS, Locks::default());
        assert!(locks.take_or_queue(one, &file("a")));
        assert!(!locks.take_or_queue(three, &file("a")));
        assert!(!locks.take_or_queue(two, &file("a")));
        locks.release_all(one);
        assert_eq!(locks.holder(&file("a")), Some(three));
        locks.release_all(three);
        assert_eq!(locks.holder(&file("a")), Some(two));
    }

    #[test]
    fn the_task_that_closes_a_cycle_lets_go_and_queues_again() {
        let ([one, two, three], mut locks) = (TASKS, Locks::default());
        for (task, name) in [(one, "a"), (two, "b"), (three, "c"), (one, "b"), (two, "c")] {
            locks.take_or_queue(task, &file(name));
        }
        assert!(!locks.take_or_queue(three, &file("a")));
        assert_eq!(locks.holder(&file("c")), Some(two));
        locks.release_all(two);
        locks.release_all(one);
        assert_eq!(locks.holder(&file("a")), Some(three));
    }

    #[test]
    fn a_lease_survives_a_cycle() {
        let ([one, two, _], mut locks) = (TASKS, Locks::default());
        locks.take_or_queue(one, &Resource::Lease);
        locks.take_or_queue(two, &file("a"));
        locks.take_or_queue(two, &Resource::Lease);
        assert!(locks.take_or_queue(one, &file("a")));
        assert_eq!(locks.holder(&Resource::Lease), Some(one));
    }
}
