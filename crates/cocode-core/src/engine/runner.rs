//! Drives a task through turns and checks until it ends or needs a person.

use std::io;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::clock::Stopwatch;
use super::ledger::Live;
use super::{Engine, Ledger, Run};
use crate::contract::Assessment;
use crate::history::Event;
use crate::ports::{Agent, AgentError, Checker, Launcher, LogEntry};
use crate::settings::Caller;
use crate::task::{Approval, Backend, Status, TaskId};
use crate::verification::{FailureClass, Outcome, Verdict};

pub(super) struct Equipment {
    /// Checks can run without it, as when a task is approved from a shell that has no key.
    pub agent: Result<Box<dyn Agent>, AgentError>,
    checker: Arc<dyn Checker>,
    launcher: Arc<dyn Launcher>,
    caller: Caller,
    vm_service: Option<String>,
}

impl Engine {
    pub(super) fn equip(
        &self,
        backend: &Backend,
        caller: &Caller,
        vm_service: Option<String>,
    ) -> io::Result<Equipment> {
        Ok(Equipment {
            agent: self.wiring.agent(backend, caller),
            checker: self.wiring.checker(self.tree.root(), caller),
            launcher: self.wiring.launcher(self.tree.root(), caller)?,
            caller: caller.clone(),
            vm_service,
        })
    }

    /// Takes up a task that is queued with a `message`, or else verifying.
    pub(super) fn launch(
        self: &Arc<Self>,
        ledger: &mut Ledger,
        id: TaskId,
        equipment: Equipment,
        message: Option<String>,
    ) {
        let Equipment { agent, checker, launcher, caller, vm_service } = equipment;
        if let Some(address) = vm_service {
            ledger.links.insert(id, address);
            ledger.record(id, Event::Linked).ok();
        }
        let run = Arc::new(Run {
            id,
            engine: self.clone(),
            limits: caller.settings.limits,
            caller,
            launcher,
            checker,
            vm_service: ledger.links.get(&id).cloned(),
            cancel: CancellationToken::new(),
            busy: Stopwatch::start(),
            idle: Stopwatch::start(),
            boundaries: Default::default(),
            entered: Default::default(),
            knowledge: Default::default(),
            test_copies: Default::default(),
        });
        let (activity, answer) = Default::default();
        ledger.runs.insert(id, Live { run: run.clone(), activity, answer });
        ledger.queue.extend(message.is_some().then_some(id));
        if ledger.history.task(id).confinement != Some(run.launcher.level())
            && let Err(error) = ledger.record(id, Event::Confined(run.launcher.level()))
        {
            ledger.fail(id, error.to_string());
        }
        tokio::spawn(async move {
            let outcome = tokio::spawn(run.clone().drive(agent, message)).await;
            if let Err(error) = outcome.unwrap_or_else(|panic| {
                Err(AgentError::Failed(format!("a fault in cocode: {panic}")))
            }) {
                run.engine.ledger.lock().fail(id, error.to_string());
            }
            let wound_down = run.wind_down().await;
            let mut ledger = run.engine.ledger.lock();
            if let Err(error) = wound_down {
                ledger
                    .log(
                        id,
                        LogEntry::Notice(format!(
                            "its last writes are not in history yet: {error}"
                        )),
                    )
                    .ok();
            }
            ledger.end_message(id).ok();
            ledger.runs.remove(&id);
            ledger.queue.retain(|queued| *queued != id);
            ledger.touch(id);
            // Whoever stopped it or skipped its checks knows already.
            if !run.cancel.is_cancelled() || ledger.history.task(id).status == Status::Failed {
                run.engine.notify(&ledger, id, &run.caller);
            }
            run.engine.continue_plan(&mut ledger, id, &run.caller);
        });
    }

    pub(super) fn notify(&self, ledger: &Ledger, id: TaskId, caller: &Caller) {
        self.wiring.notify(self.tree.root(), &ledger.summary(ledger.history.task(id)), caller);
    }
}

impl Run {
    async fn drive(
        self: Arc<Self>,
        mut agent: Result<Box<dyn Agent>, AgentError>,
        mut message: Option<String>,
    ) -> Result<(), AgentError> {
        if message.is_some() {
            agent.as_ref().map_err(AgentError::clone)?;
            self.leave_queue().await?;
        }
        while !self.cancel.is_cancelled() {
            if let (Some(message), Ok(agent)) = (message.take(), &mut agent) {
                self.take_turn(agent.as_mut(), message).await?;
                self.wind_down().await?;
                if self.with_task(|task| !task.staged.is_empty()) {
                    return Ok(self.advance(Status::AwaitingApproval(Approval::TestChange), None)?);
                }
                self.advance(Status::Verifying, None)?;
                continue;
            }
            let can_retry = agent.as_ref().is_ok_and(|agent| agent.can_retry());
            let (verdict, advice) = self.verify(can_retry).await?;
            let (status, reason) = match verdict {
                Verdict::Complete => (Status::Completed, None),
                Verdict::Review(why) => (Status::AwaitingApproval(Approval::Completion), why),
                Verdict::Fail(why) => (Status::Failed, Some(why)),
                Verdict::Retry | Verdict::RunAgain => (Status::Running, None),
            };
            if can_retry && matches!(status, Status::Running | Status::Failed) {
                self.count_defect()?;
            }
            self.advance(status, reason)?;
            if status != Status::Running {
                break;
            }
            message = Some(advice);
        }
        Ok(())
    }

    async fn leave_queue(&self) -> io::Result<()> {
        let started = self.engine.when(|ledger| {
            let working = ledger.runs.len() - ledger.queue.len();
            if self.cancel.is_cancelled() {
                return Some(Ok(()));
            }
            (ledger.queue.front() == Some(&self.id) && working < self.limits.tasks.get() as usize)
                .then(|| {
                    ledger.queue.pop_front();
                    ledger.set_status(self.id, Status::Running, None)
                })
        });
        started.await
    }

    /// Does nothing if the user has stopped or skipped meanwhile.
    fn advance(&self, status: Status, reason: Option<String>) -> io::Result<()> {
        let mut ledger = self.engine.ledger.lock();
        if self.cancel.is_cancelled() { Ok(()) } else { ledger.set_status(self.id, status, reason) }
    }

    fn count_defect(&self) -> io::Result<()> {
        let mut ledger = self.engine.ledger.lock();
        let task = ledger.history.task(self.id);
        let results = task.current_checks().into_iter().flat_map(|round| &round.results);
        let defects =
            results.filter(|result| result.outcome == Outcome::Failed(FailureClass::CodeDefect));
        let contract = task.assessment();
        let unmet = contract.iter().flat_map(Assessment::failures);
        let unmet =
            unmet.filter_map(|(id, class)| (class == FailureClass::CodeDefect).then_some(id));
        let failed: Vec<_> = defects.map(|result| result.method.name()).chain(unmet).collect();
        if failed.is_empty() || self.cancel.is_cancelled() {
            return Ok(());
        }
        let notice = format!("checks failed: {}", failed.join(", "));
        ledger.log(self.id, LogEntry::Notice(notice))?;
        ledger.record(self.id, Event::Defect)
    }
}
