//! What a user can ask of a task. Each command runs under the ledger's lock, but for its diffs.

use std::sync::Arc;

use super::undo::aside;
use super::{Command, Engine, Failure, Ledger};
use crate::entry::same_content;
use crate::history::{Change, Effect, Origin, Step};
use crate::ports::LogEntry;
use crate::rollback::Selection;
use crate::settings::Caller;
use crate::task::{Approval, Backend, CompletionMode, Status, Task, TaskId, TaskSpec};

impl Engine {
    pub(super) fn start(
        self: &Arc<Self>,
        ledger: &mut Ledger,
        spec: TaskSpec,
        vm_service: Option<String>,
        caller: &Caller,
    ) -> Result<TaskId, Failure> {
        let (equipment, prompt) = (self.equip(&spec.backend, caller, vm_service), spec.opening());
        let id = ledger.history.create(spec)?;
        ledger.touch(id);
        match equipment {
            Ok(equipment) => self.launch(ledger, id, equipment, Some(prompt)),
            Err(error) => {
                ledger.fail(id, error.to_string());
                self.notify(ledger, id, caller);
            }
        }
        Ok(id)
    }

    pub(super) fn command(self: &Arc<Self>, id: TaskId, command: Command) -> Result<(), Failure> {
        let mut ledger = self.ledger.lock();
        ledger.wake.clone().wait_while(&mut ledger, |ledger| ledger.is_winding_down(id));
        let ledger = &mut ledger;
        ledger.history.find(id)?;
        if matches!(command, Command::Approve { .. } | Command::Rollback(..) | Command::Redo(_)) {
            ledger.mend(id)?;
        }
        let task = ledger.history.task(id);
        let (status, backend) = (task.status, task.spec.backend.clone());
        let refuse = |only: &str| {
            Err(Failure::Refused(format!(
                "task {id} is {}; {only}",
                status.name().replace('_', " ")
            )))
        };
        let awaiting = matches!(status, Status::AwaitingApproval(_));
        match command {
            Command::Approve { since: Some(seen), .. } if seen != task.since => {
                refuse("it has moved on, so review it again")
            }
            Command::Approve { caller, .. }
                if status == Status::AwaitingApproval(Approval::TestChange) =>
            {
                let equipment = self.equip(&backend, &caller, None)?;
                self.apply_staged(ledger, id)?;
                self.launch(ledger, id, equipment, None);
                Ok(())
            }
            Command::Approve { .. } if awaiting => {
                Ok(ledger.set_status(id, Status::Completed, None)?)
            }
            Command::Approve { .. } => refuse("only a task that awaits approval can be approved"),
            Command::Reject if awaiting => Ok(ledger.set_status(id, Status::Rejected, None)?),
            Command::Reject => refuse("only a task that awaits approval can be rejected"),
            Command::Stop if status.is_live() => {
                ledger.halt(id, Status::Stopped, None);
                Ok(())
            }
            Command::Stop => refuse("there is nothing to stop"),
            Command::Skip
                if status == Status::Verifying && task.spec.mode == CompletionMode::Approve =>
            {
                let reason = "not verified: you skipped the checks".to_owned();
                ledger.halt(id, Status::AwaitingApproval(Approval::Completion), Some(reason));
                Ok(())
            }
            Command::Skip => {
                refuse("only the running checks of a task in approve mode can be skipped")
            }
            Command::Verify { caller, vm_service }
                if status == Status::AwaitingApproval(Approval::Completion) =>
            {
                let equipment = self.equip(&backend, &caller, vm_service)?;
                ledger.set_status(id, Status::Verifying, None)?;
                self.launch(ledger, id, equipment, None);
                Ok(())
            }
            Command::Verify { .. } => {
                refuse("only a task that awaits approval of its completion can be checked again")
            }
            Command::Revise { .. } if matches!(backend, Backend::Command(_)) => {
                Err(format!("task {id} ran a command, which takes no message; start another task")
                    .into())
            }
            Command::Revise { caller, message } if awaiting => {
                let equipment = self.equip(&backend, &caller, None)?;
                equipment.agent.as_ref().map_err(ToString::to_string)?;
                let note = self.withdraw_outdated_staged(ledger, id)?;
                ledger.set_status(id, Status::Queued, None)?;
                ledger.log(id, LogEntry::User(message.clone())).ok();
                self.launch(ledger, id, equipment, Some(message + &note));
                Ok(())
            }
            Command::Revise { .. } => refuse("only a task that awaits approval can be revised"),
            Command::Answer(allowed) => {
                let reply = ledger.runs.get_mut(&id).and_then(|live| live.answer.take());
                reply
                    .and_then(|reply| reply.send(allowed).ok())
                    .map_or(refuse("it has asked nothing"), Ok)
            }
            Command::Rollback(..) | Command::Redo(_) if status.is_live() => refuse("stop it first"),
            Command::Rollback(..) if status == Status::RolledBack => {
                refuse("`redo` brings its edits back")
            }
            Command::Rollback(target, strategy) => {
                let select = |task: &Task| Selection::rollback(task, &target, &self.blobs);
                let selection = aside(ledger, id, select)??;
                self.undo(ledger, id, selection, strategy)
            }
            Command::Redo(strategy) => {
                let selection = Selection::redo(task)?;
                self.undo(ledger, id, selection, strategy)
            }
        }
    }

    /// A staged change whose real file has moved on can never be approved, so the agent starts
    /// from the real file again. Returns what to tell it.
    fn withdraw_outdated_staged(&self, ledger: &mut Ledger, id: TaskId) -> Result<String, Failure> {
        let (mut staged, mut note) = (Vec::new(), String::new());
        for Change { path, base, .. } in ledger.history.task(id).staged.values() {
            if !same_content(self.tree.entry(path)?, *base) {
                staged.push(Change::new(path.clone(), None, None));
                note +=
                    &format!("\n\n{path} has changed, so your staged change to it was withdrawn.");
            }
        }
        if !staged.is_empty() {
            let effect = Effect::Edit { origin: Origin::Gate, staged };
            ledger.carry_out(id, Step { effect, changes: Vec::new(), folders: Vec::new() })?;
        }
        Ok(note)
    }
}
