//! Runs a plan's tasks in turn.

use std::sync::Arc;

use super::{Engine, Failure, Ledger};
use crate::plan::{Plan, is_setback};
use crate::ports::LogEntry;
use crate::settings::Caller;
use crate::task::{TaskId, TaskSpec};

impl Ledger {
    /// The plan as it stands, and its newest task.
    pub(super) fn plan_named(&self, name: &str) -> Option<(TaskId, Plan)> {
        self.history.tasks().rev().find_map(|task| {
            let plan = task.spec.plan.as_ref().filter(|plan| plan.name == name)?;
            Some((task.id, plan.after(task.id)))
        })
    }

    fn stands(&self, id: TaskId) -> bool {
        self.history.find(id).is_ok_and(|task| !is_setback(task.status))
    }

    /// A plan as it was read from its file, with the steps marked that are done already.
    pub(super) fn resumed(&self, mut plan: Plan) -> Plan {
        if let Some((_, earlier)) = self.plan_named(&plan.name) {
            plan.resume(earlier, |id| self.stands(id));
        }
        plan
    }
}

impl Engine {
    /// Each of the plan's tasks is like `template`. `None` if no step is left to run.
    pub(super) fn start_plan(
        self: &Arc<Self>,
        plan: Plan,
        template: TaskSpec,
        restart: bool,
        caller: &Caller,
    ) -> Result<Option<TaskId>, Failure> {
        let mut ledger = self.ledger.lock();
        // A task that has just ended is about to start the next.
        ledger.wake.clone().wait_while(&mut ledger, |ledger| {
            ledger.plan_named(&plan.name).is_some_and(|(id, _)| ledger.is_winding_down(id))
        });
        if let Some((id, _)) = ledger.plan_named(&plan.name)
            && ledger.runs.contains_key(&id)
        {
            let why = format!(
                "{} is running already, as task {id}; `cocode task stop {id}` pauses it",
                plan.name
            );
            return Err(why.into());
        }
        let plan = if restart { plan } else { ledger.resumed(plan) };
        self.start_next(&mut ledger, plan, template, caller)
    }

    /// Goes on after a run of task `id`, if that is its plan's newest and nothing went wrong.
    pub(super) fn continue_plan(
        self: &Arc<Self>,
        ledger: &mut Ledger,
        id: TaskId,
        caller: &Caller,
    ) {
        let spec = &ledger.history.task(id).spec;
        if let Some((newest, plan)) = spec.plan.as_ref().and_then(|it| ledger.plan_named(&it.name))
            && newest == id
            && plan.tasks().all(|id| ledger.stands(id))
        {
            let template = spec.clone();
            if let Err(error) = self.start_next(ledger, plan, template, caller) {
                ledger.log(id, LogEntry::Notice(format!("the plan cannot go on: {error}"))).ok();
            }
        }
    }

    fn start_next(
        self: &Arc<Self>,
        ledger: &mut Ledger,
        plan: Plan,
        template: TaskSpec,
        caller: &Caller,
    ) -> Result<Option<TaskId>, Failure> {
        let Some(index) = plan.next() else { return Ok(None) };
        let prompt = plan.steps[index].prompt.clone();
        let spec = TaskSpec { prompt, plan: Some(plan), ..template };
        self.start(ledger, spec, None, caller).map(Some)
    }
}
