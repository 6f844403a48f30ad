//! What clients may read.

use std::collections::BTreeMap;
use std::io;

use super::{Activity, Changes, Cursor, Engine, Failure, Ledger, Progress, TaskView, Tasks};
use crate::entry::Hash;
use crate::path::WsPath;
use crate::report::{Hit, Query, Summary};
use crate::task::{Status, Task, TaskId};

type Hashes = BTreeMap<WsPath, Option<Hash>>;

impl Ledger {
    fn activity(&self, id: TaskId) -> Activity {
        self.runs.get(&id).map(|live| live.activity.clone()).unwrap_or_default()
    }

    fn locks_of(&self, id: TaskId) -> Vec<WsPath> {
        if !self.runs.contains_key(&id) {
            return Vec::new();
        }
        let locks = self.locks.files().filter(|(_, holder)| *holder == id);
        let mut locks: Vec<_> = locks.map(|(path, _)| path.clone()).collect();
        locks.sort();
        locks
    }

    pub(super) fn summary(&self, task: &Task) -> Summary {
        let Activity { waiting, question, checking, .. } = self.activity(task.id);
        Summary { waiting, question, checking, locks: self.locks_of(task.id), ..Summary::of(task) }
    }

    pub(super) fn changed_since(&self, since: u64) -> Changes {
        let changed = self.history.tasks().filter(|task| self.changed_at(task.id) > since);
        Changes {
            revision: self.revision(),
            tasks: changed.map(|task| self.summary(task)).collect(),
            pruned: self.pruned_since(since),
            damage: self.history.damage().cloned().collect(),
        }
    }

    pub(super) fn search(&self, query: &Query) -> Result<Vec<Hit>, Failure> {
        Ok(query.run(&Vec::from_iter(self.history.tasks()))?)
    }

    fn view(&self, task: &Task) -> TaskView {
        let locks = self.locks_of(task.id);
        let (activity, can_redo) = (self.activity(task.id), !task.rollbacks.is_empty());
        TaskView { task: task.clone(), activity, locks, can_redo, stale: false }
    }

    /// `None` while there is nothing new.
    pub(super) fn progress(&self, id: TaskId, seen: Cursor) -> Option<Result<Progress, Failure>> {
        let task = match self.history.find(id) {
            Ok(task) => task,
            Err(why) => return Some(Err(why.into())),
        };
        let settled = !self.runs.contains_key(&id);
        (self.changed_at(id) > seen.revision).then(|| {
            let (output, offset) = self.outputs.command_since(id, seen.output, settled);
            Ok(Progress {
                cursor: Cursor { revision: self.revision(), log: task.log.len(), output: offset },
                status: task.status,
                activity: self.activity(id),
                log: task.log.get(seen.log..).unwrap_or_default().to_vec(),
                output,
                settled,
            })
        })
    }
}

impl Engine {
    pub(super) fn hashes<'a>(&self, paths: impl Iterator<Item = &'a WsPath>) -> io::Result<Hashes> {
        paths
            .map(|path| Ok((path.clone(), self.tree.entry(path)?.map(|entry| entry.hash))))
            .collect()
    }

    pub(super) fn is_stale(&self, checked: &Hashes) -> bool {
        !self.hashes(checked.keys()).is_ok_and(|now| now == *checked)
    }

    fn mark_staleness(&self, view: &mut TaskView) {
        let Task { check_rounds, status, checked, .. } = &view.task;
        let has_results = check_rounds.last().is_some_and(|round| !round.results.is_empty());
        view.stale = has_results
            && (*status == Status::RolledBack || !status.is_live() && self.is_stale(checked));
    }

    pub(super) fn show(&self, id: TaskId, check_staleness: bool) -> Result<TaskView, Failure> {
        let ledger = self.ledger.lock();
        let mut view = ledger.view(ledger.history.find(id)?);
        drop(ledger);
        if check_staleness {
            self.mark_staleness(&mut view);
        }
        Ok(view)
    }

    /// Only tasks that await approval are checked for staleness, which reads their files.
    pub(super) fn list(&self) -> Tasks {
        let ledger = self.ledger.lock();
        let mut tasks: Vec<_> = ledger.history.tasks().map(|task| ledger.view(task)).collect();
        let damage = ledger.history.damage().cloned().collect();
        drop(ledger);
        for view in
            tasks.iter_mut().filter(|view| matches!(view.task.status, Status::AwaitingApproval(_)))
        {
            self.mark_staleness(view);
        }
        Tasks { tasks, damage }
    }
}
