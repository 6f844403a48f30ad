//! One turn of an agent, within its limits.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use humantime::format_duration;
use parking_lot::MutexGuard;
use tokio::sync::oneshot;

use super::confine::Place;
use super::{Ledger, Run};
use crate::cost::Cost;
use crate::gate::{TaskGate, Writer};
use crate::history::Event;
use crate::path::WsPath;
use crate::ports::{
    Agent, AgentError, Confined, Gate, Level, LogEntry, Turn, TurnInput, Usage, Working,
};
use crate::settings::AgentKind;
use crate::task::Backend;

/// How long a stopped ACP agent has to hear that it is cancelled.
const GRACE: Duration = Duration::from_millis(200);
/// A message is journalled in pieces of about this size, and a turn's words end at the total.
const MAX_MESSAGE: usize = 64 << 10;
const MAX_SAID: usize = 32 << 20;
/// What a line of the log costs beside its text.
const LINE_COST: usize = 256;
const MAX_SUMMARY: usize = 500;

struct TurnHandle {
    run: Arc<Run>,
    tool_calls: AtomicU32,
    said: AtomicUsize,
    /// Questions are put one at a time.
    asking: tokio::sync::Mutex<()>,
}

impl Run {
    /// `message` is the last entry of the log, or check output, which the log never holds.
    pub(super) async fn take_turn(
        self: &Arc<Self>,
        agent: &mut dyn Agent,
        message: String,
    ) -> Result<(), AgentError> {
        let (input, is_acp) = {
            let ledger = self.engine.ledger.lock();
            let task = ledger.history.task(self.id);
            let earlier = task.log.iter().filter(|line| line.attempt_no < task.attempt_no);
            let earlier = earlier.map(|line| line.entry.clone()).collect();
            let is_acp = matches!(task.spec.backend, Backend::Agent { kind: AgentKind::Acp, .. });
            (TurnInput { message, earlier, remembered: task.remembered.clone() }, is_acp)
        };
        self.busy.reset();
        self.idle.reset();
        let (tool_calls, said, asking) = Default::default();
        let mut turn =
            agent.turn(input, Arc::new(TurnHandle { run: self.clone(), tool_calls, said, asking }));
        let limits = self.limits;
        tokio::select! {
            outcome = &mut turn => outcome,
            () = self.idle.reaches(limits.idle) => {
                Err(AgentError::Unresponsive(format!("it was silent for {} (limits.idle)", format_duration(limits.idle))))
            }
            () = self.busy.reaches(limits.turn) => {
                Err(AgentError::Failed(format!("the turn took over {} (limits.turn)", format_duration(limits.turn))))
            }
            () = self.cancel.cancelled() => {
                if is_acp {
                    tokio::time::timeout(GRACE, turn).await.ok();
                }
                Ok(())
            }
        }
    }
}

impl TurnHandle {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.alive();
        self.run.engine.ledger.lock()
    }

    /// The task fails here and now, whatever the agent makes of the error.
    fn exceeded(&self, ledger: &mut Ledger, why: String) -> AgentError {
        ledger.fail(self.run.id, why.clone());
        AgentError::Failed(why)
    }

    /// Whether the turn may say this much more. If not, the task fails.
    fn may_say(&self, ledger: &mut Ledger, length: usize) -> bool {
        let fits = self.said.fetch_add(length, Ordering::Relaxed) + length < MAX_SAID;
        if !fits {
            let why = format!("the agent said over {} MiB in one turn", MAX_SAID >> 20);
            ledger.fail(self.run.id, why);
        }
        fits
    }
}

#[async_trait]
impl Turn for TurnHandle {
    fn gate(&self) -> Arc<dyn Gate> {
        Arc::new(TaskGate { run: self.run.clone(), writer: Writer::Agent })
    }

    fn level(&self) -> Level {
        self.run.launcher.level()
    }

    fn may_read(&self, path: &Path) -> bool {
        self.run.launcher.may_read(path)
    }

    async fn confine(&self) -> io::Result<Box<dyn Confined>> {
        let _working = self.run.idle.pause();
        self.run.confine(Place::Workspace(Writer::Children)).await
    }

    async fn diagnostics(&self, paths: &[WsPath]) -> io::Result<String> {
        let _working = self.run.idle.pause();
        let confined = self.run.confine(Place::Workspace(Writer::Checks)).await?;
        let found = self.run.checker.diagnostics(paths, &*confined).await;
        confined.finish().await.and(found)
    }

    fn alive(&self) {
        self.run.idle.reset();
    }

    fn say(&self, text: &str) {
        let (mut ledger, mut full) = (self.ledger(), false);
        if !self.may_say(&mut ledger, text.len()) {
            return;
        }
        ledger.show(&self.run, |activity| {
            activity.saying.push_str(text);
            full = activity.saying.len() > MAX_MESSAGE;
        });
        if full {
            ledger.end_message(self.run.id).ok();
        }
    }

    fn notice(&self, text: &str) {
        let mut ledger = self.ledger();
        if self.may_say(&mut ledger, text.len() + LINE_COST) {
            ledger.log(self.run.id, LogEntry::Notice(text.to_owned())).ok();
        }
    }

    fn output(&self, bytes: &[u8]) {
        let mut ledger = self.ledger();
        ledger.outputs.add_command(self.run.id, bytes);
        ledger.touch(self.run.id);
    }

    fn tool(&self, summary: &str) -> Result<Working, AgentError> {
        let (mut ledger, limit) = (self.ledger(), self.run.limits.tool_calls);
        if self.tool_calls.fetch_add(1, Ordering::Relaxed) >= limit.get() {
            return Err(self.exceeded(
                &mut ledger,
                format!("the turn made over {limit} tool calls (limits.tool_calls)"),
            ));
        }
        let summary = &summary[..summary.floor_char_boundary(MAX_SUMMARY)];
        ledger.log(self.run.id, LogEntry::Tool(summary.to_owned()))?;
        Ok(Box::new(self.run.idle.pause()))
    }

    fn spend(&self, usage: Usage) -> Result<(), AgentError> {
        let (mut ledger, budget) = (self.ledger(), self.run.limits.tokens);
        ledger.record(self.run.id, Event::Spent(usage))?;
        let price = self.run.caller.settings.price(&ledger.history.task(self.run.id).spec.backend);
        if let Some(price) = price.filter(|_| usage != Usage::default()) {
            ledger.record(self.run.id, Event::Priced(price.of(usage)))?;
        }
        if ledger.history.task(self.run.id).usage.counted() > budget.get() {
            return Err(self.exceeded(
                &mut ledger,
                format!("the task used up its budget of {budget} tokens (limits.tokens)"),
            ));
        }
        Ok(())
    }

    fn bill(&self, total: Cost) {
        self.ledger().record(self.run.id, Event::Billed(total)).ok();
    }

    fn remember(&self, note: &str) {
        self.ledger().record(self.run.id, Event::Remembered(note.to_owned())).ok();
    }

    async fn ask(&self, question: &str) -> bool {
        let (_paused, _only) = (self.run.pause_clocks(), self.asking.lock().await);
        let (reply, answer) = oneshot::channel();
        {
            let mut ledger = self.ledger();
            let Some(live) = ledger.live(&self.run) else { return false };
            live.answer = Some(reply);
            ledger.show(&self.run, |activity| activity.question = Some(question.to_owned()));
            self.run.engine.notify(&ledger, self.run.id, &self.run.caller);
        }
        // Nobody may be there, and every wait has an end.
        let allowed =
            matches!(tokio::time::timeout(self.run.limits.lock, answer).await, Ok(Ok(true)));
        self.ledger().show(&self.run, |activity| activity.question = None);
        self.notice(&format!("{}: {question}", if allowed { "allowed" } else { "not allowed" }));
        allowed
    }

    async fn cancelled(&self) {
        self.run.cancel.cancelled().await;
    }
}
