//! How each journal event changes a task. Live and replayed events take the same path.

use std::time::SystemTime;

use super::{CheckRound, INTERRUPTED, LogLine, Rollback, Snapshot, Status, Task, TaskId, TaskSpec};
use crate::history::{Change, Effect, Event, Origin, Step};
use crate::ports::LogEntry;

impl Task {
    pub(crate) fn new(id: TaskId, spec: TaskSpec, time: SystemTime) -> Self {
        Self {
            id,
            log: vec![LogLine { time, attempt_no: 0, entry: LogEntry::User(spec.opening()) }],
            spec,
            status: Status::Queued,
            reason: None,
            confinement: None,
            created: time,
            since: time,
            updated: time,
            worked: Default::default(),
            tool_calls: 0,
            retry_count: 0,
            attempt_no: 0,
            snapshots: Vec::new(),
            net_folders: Default::default(),
            staged: Default::default(),
            check_rounds: Vec::new(),
            usage: Default::default(),
            bill: Default::default(),
            denials: Vec::new(),
            remembered: None,
            folders: Vec::new(),
            rollbacks: Vec::new(),
            checked: Default::default(),
            linked_app: false,
            open_step: None,
        }
    }

    /// Refuses an event that cannot follow. A journal is input, so this guards replay too.
    pub(crate) fn admit(&self, event: &Event) -> Result<(), String> {
        let moves_to = |next: Status| match self.status.can_become(next) {
            true => Ok(()),
            false => Err(format!(
                "task {} cannot go from {} to {}",
                self.id,
                self.status.name(),
                next.name()
            )),
        };
        let step = match event {
            Event::Created(_) => return Err("the task was created twice".into()),
            Event::Status { status: Status::RolledBack, .. } => {
                return Err("only a rollback rolls a task back".into());
            }
            Event::Status { status, .. } => return moves_to(*status),
            Event::Commit | Event::Abort if self.open_step.is_none() => {
                return Err("no step is open".into());
            }
            Event::Intent(_) if self.open_step.is_some() => {
                return Err("the step before it has no commit or abort".into());
            }
            Event::Intent(step) => step,
            _ => return Ok(()),
        };
        if let Some(path) = step.paths().find(|path| path.is_reserved()) {
            return Err(format!("{path} is not a task's to change"));
        }
        match &step.effect {
            Effect::Approval => moves_to(Status::Verifying),
            Effect::Rollback { whole: true, .. } => moves_to(Status::RolledBack),
            Effect::Redo if self.rollbacks.is_empty() => Err("no rollback is in effect".into()),
            Effect::Edit { .. } | Effect::Rollback { .. } | Effect::Trim { .. } | Effect::Redo => {
                Ok(())
            }
        }
    }

    pub(crate) fn apply(&mut self, event: Event, time: SystemTime) {
        let attempt_no = self.attempt_no;
        self.pass_time(&event, time);
        match event {
            Event::Created(_) => {}
            Event::Status { status, reason } => {
                let revised = status == Status::Queued;
                if revised || (self.status, status) == (Status::Verifying, Status::Running) {
                    self.attempt_no += 1;
                }
                if revised {
                    self.retry_count = 0;
                    self.settle_staged_trims();
                }
                self.enter(status, reason, time);
            }
            Event::Confined(level) => self.confinement = Some(level),
            Event::Intent(step) => self.open_step = Some(step),
            Event::Commit => {
                if let Some(step) = self.open_step.take() {
                    self.commit(step, time);
                }
            }
            Event::Abort => self.open_step = None,
            Event::Log(entry) => {
                self.tool_calls += u32::from(matches!(entry, LogEntry::Tool(_)));
                self.log.push(LogLine { time, attempt_no, entry });
            }
            Event::Spent(more) => self.usage.add(more),
            Event::Priced(more) => self.bill.add_priced(more),
            Event::Billed(total) => self.bill.add_report(total),
            Event::Remembered(note) => self.remembered = Some(note),
            Event::Denied(denial) => self.denials.push(denial),
            Event::Checking(hashes) => {
                self.checked = hashes;
                self.check_rounds.push(CheckRound { attempt_no, ..CheckRound::default() });
            }
            Event::Checked(result) => self.in_round(|round| round.results.push(result)),
            Event::Concern(text) => self.in_round(|round| round.concerns.push(text)),
            Event::Proved { proofs, changed_lines } => {
                self.in_round(|round| {
                    (round.proofs, round.changed_lines) = (proofs, changed_lines)
                });
            }
            Event::Linked => self.linked_app = true,
            Event::Defect => self.retry_count += 1,
        }
    }

    fn pass_time(&mut self, event: &Event, time: SystemTime) {
        // The next engine writes that record, perhaps days after the task last did anything.
        let is_late =
            matches!(event, Event::Status { reason: Some(why), .. } if why == INTERRUPTED);
        if matches!(self.status, Status::Running | Status::Verifying) && !is_late {
            self.worked += time.duration_since(self.updated).unwrap_or_default();
        }
        self.updated = time;
    }

    fn in_round(&mut self, change: impl FnOnce(&mut CheckRound)) {
        self.check_rounds.last_mut().map(change);
    }

    fn enter(&mut self, status: Status, reason: Option<String>, time: SystemTime) {
        (self.status, self.reason, self.since) = (status, reason, time);
    }

    fn commit(&mut self, step: Step, time: SystemTime) {
        let (status_before, reason_before) = (self.status, self.reason.clone());
        let (mut added, mut staged_before) = (Vec::new(), Vec::new());
        self.follow_folders(&step);
        match &step.effect {
            Effect::Edit { origin, staged } => {
                self.stage(staged);
                return self.add_snapshots(&step, *origin, time);
            }
            Effect::Approval => {
                self.staged.clear();
                self.settle_staged_trims();
                self.add_snapshots(&step, Origin::Gate, time);
                return self.enter(Status::Verifying, None, time);
            }
            Effect::Redo => return self.redo(&step, time),
            Effect::Rollback { undone, whole } => {
                self.mark(undone, true);
                self.remark("rolled back", &step.changes, time);
                if *whole {
                    self.enter(Status::RolledBack, None, time);
                }
            }
            Effect::Trim { staged } => {
                staged_before = self.stage(staged);
                let before = self.snapshots.len();
                self.add_snapshots(&step, Origin::Review, time);
                added.extend(self.snapshots[before..].iter().map(|it| it.sequence_no));
                self.remark("rejected part of", &[&step.changes[..], staged].concat(), time);
            }
        }
        self.rollbacks.push(Rollback { step, added, staged_before, status_before, reason_before });
    }

    /// A rollback also clears away folders of other tasks, which do not become this one's.
    fn follow_folders(&mut self, step: &Step) {
        for folder in &step.folders {
            if let Some(known) = self.net_folders.get_mut(&folder.path) {
                known.result = folder.result;
            } else if let Effect::Edit { .. } = step.effect {
                self.net_folders.insert(folder.path.clone(), folder.clone());
            }
        }
    }

    fn redo(&mut self, step: &Step, time: SystemTime) {
        let Some(rollback) = self.rollbacks.pop() else { return };
        self.mark(&rollback.added, true);
        self.stage(&rollback.staged_before);
        self.remark("redid", &[&step.changes[..], &rollback.staged_before].concat(), time);
        if let Effect::Rollback { undone, whole } = rollback.step.effect {
            self.mark(&undone, false);
            if whole {
                self.enter(rollback.status_before, rollback.reason_before, time);
            }
        }
    }

    /// Returns the staged changes that these replace.
    fn stage(&mut self, changes: &[Change]) -> Vec<Change> {
        let stage = |change: &Change| match change.base == change.result {
            true => self.staged.remove(&change.path),
            false => self.staged.insert(change.path.clone(), change.clone()),
        };
        changes.iter().filter_map(stage).collect()
    }

    /// Once staged changes are applied or the agent goes on, no redo may stage their old form.
    fn settle_staged_trims(&mut self) {
        self.rollbacks.retain(|rollback| rollback.staged_before.is_empty());
    }

    fn add_snapshots(&mut self, step: &Step, origin: Origin, time: SystemTime) {
        let by_checks = self.status == Status::Verifying;
        for change in &step.changes {
            // What the checks themselves write does not make their results stale.
            if by_checks {
                self.checked.insert(change.path.clone(), change.result.map(|entry| entry.hash));
            }
            self.snapshots.push(Snapshot {
                sequence_no: self.snapshots.len() as u32 + 1,
                attempt_no: self.attempt_no,
                time,
                change: change.clone(),
                origin,
                undone: false,
                by_checks,
            });
        }
        // A step of folders alone comes after the snapshot before it.
        let last = self.snapshots.len() as u32 + u32::from(step.changes.is_empty());
        self.folders.extend(step.folders.iter().map(|folder| (last, folder.clone())));
    }

    fn mark(&mut self, numbers: &[u32], undone: bool) {
        for index in numbers.iter().filter_map(|number| number.checked_sub(1)) {
            if let Some(snapshot) = self.snapshots.get_mut(index as usize) {
                snapshot.undone = undone;
            }
        }
    }

    fn remark(&mut self, verb: &str, changes: &[Change], time: SystemTime) {
        let entry = LogEntry::Notice(match changes {
            [only] => format!("{verb} {}", only.path),
            many => format!("{verb} {} files", many.len()),
        });
        self.log.push(LogLine { time, attempt_no: self.attempt_no, entry });
    }
}
