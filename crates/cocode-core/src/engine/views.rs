//! What clients may read.

use std::borrow::Borrow;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Activity, Changes, Cursor, Engine, Failure, Ledger, Listing, Progress, TaskView};
use crate::path::WsPath;
use crate::report::{Hit, Query, Summary, json};
use crate::task::{Status, Task, TaskId};
use crate::tree::Tree;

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

    fn view(&self, id: TaskId) -> TaskView<Arc<Task>> {
        let (activity, locks) = (self.activity(id), self.locks_of(id));
        TaskView { activity, locks, ..TaskView::at_rest(self.history.share(id)) }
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

impl<T: Borrow<Task>> TaskView<T> {
    pub(crate) fn at_rest(task: T) -> Self {
        let can_redo = !task.borrow().rollbacks.is_empty();
        Self { task, activity: Activity::default(), locks: Vec::new(), can_redo, stale: false }
    }

    fn mark_staleness(&mut self, tree: &Tree) {
        let Task { check_rounds, status, checked, .. } = self.task.borrow();
        let has_results = check_rounds.last().is_some_and(|round| !round.results.is_empty());
        self.stale = has_results
            && (*status == Status::RolledBack
                || !status.is_live() && tree.has_changed_from(checked));
    }

    /// Only tasks that await approval are checked for staleness, which reads their files.
    pub(crate) fn into_list_item(mut self, tree: &Tree) -> String {
        if matches!(self.task.borrow().status, Status::AwaitingApproval(_)) {
            self.mark_staleness(tree);
        }
        json::Task::from(&self).to_list_item()
    }
}

impl Engine {
    pub(super) fn show(
        &self,
        id: TaskId,
        check_staleness: bool,
    ) -> Result<TaskView<Arc<Task>>, Failure> {
        let ledger = self.ledger.lock();
        let mut view = ledger.view(ledger.history.find(id)?.id);
        drop(ledger);
        if check_staleness {
            view.mark_staleness(&self.tree);
        }
        Ok(view)
    }

    pub(super) fn list(&self) -> (Listing, Vec<String>) {
        let ledger = self.ledger.lock();
        let views: Vec<_> = ledger.history.tasks().map(|task| ledger.view(task.id)).collect();
        let damage = ledger.history.damage().cloned().collect();
        drop(ledger);
        let items: Vec<_> = views.into_par_iter().map(|it| it.into_list_item(&self.tree)).collect();
        (Listing { lengths: items.iter().map(String::len).collect(), damage }, items)
    }
}
