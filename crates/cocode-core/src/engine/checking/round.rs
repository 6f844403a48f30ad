//! One run of the checks, as the checker sees the engine.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use parking_lot::Mutex;

use super::criteria::Criteria;
use crate::engine::confine::Place;
use crate::engine::{Run, blocking};
use crate::entry::Entry;
use crate::gate::Writer;
use crate::history::{Change, Event};
use crate::lease::copy_without_edits;
use crate::path::WsPath;
use crate::ports::{CheckRequest, CheckRun, Confined, Report};
use crate::rollback::unwind;
use crate::verification::{
    CheckResult, FailureClass, Interference, Method, Outcome, retry_message,
};

pub(super) struct Round {
    run: Arc<Run>,
    pub request: CheckRequest,
    originals: Arc<Originals>,
    criteria: Option<Arc<Criteria>>,
    /// Methods can run side by side.
    running: Mutex<Vec<Method>>,
    advice: Mutex<Vec<(Method, String)>>,
    /// A result that could not be journalled must not be taken for no failure.
    lost: Mutex<Option<io::Error>>,
}

/// A task's files with its own edits taken out, and others' left in where they can be.
struct Originals {
    run: Arc<Run>,
    changes: BTreeMap<WsPath, Vec<Change>>,
    /// Whether somebody else's change had to go too, because it overlaps the task's.
    overlapped: AtomicBool,
}

impl Originals {
    fn of(&self, path: &WsPath) -> io::Result<Option<Entry>> {
        let engine = &self.run.engine;
        let changes: Vec<_> = self.changes.get(path).into_iter().flatten().collect();
        Ok(unwind(&changes, engine.capture(path)?, &*engine.blobs)?.unwrap_or_else(|| {
            self.overlapped.store(true, Ordering::Relaxed);
            changes[0].base
        }))
    }

    fn all(&self) -> io::Result<BTreeMap<WsPath, Option<Entry>>> {
        self.changes.keys().map(|path| Ok((path.clone(), self.of(path)?))).collect()
    }
}

impl Round {
    pub fn new(run: &Arc<Run>) -> Self {
        let (request, changes) = run.with_task(|task| {
            let request = CheckRequest {
                methods: task.spec.checks.clone(),
                edited: task.edited_by_agent(),
                vm_service: run.vm_service.clone(),
            };
            let changes = task.changes_by_path().into_iter();
            (
                request,
                changes
                    .map(|(path, all)| (path.clone(), all.into_iter().cloned().collect()))
                    .collect(),
            )
        });
        let originals = Arc::new(Originals { run: run.clone(), changes, overlapped: false.into() });
        let (running, advice, lost) = Default::default();
        let criteria = Criteria::of(run).map(Arc::new);
        Self { run: run.clone(), request, originals, criteria, running, advice, lost }
    }

    /// Journals the results, and says whether someone else got in their way.
    pub async fn check(&self) -> io::Result<Option<Interference>> {
        let run = &self.run;
        let Some(_only) = run.cancel.run_until_cancelled(run.engine.checks.lock()).await else {
            return Ok(None);
        };
        let (engine, edited) = (run.engine.clone(), run.with_task(|task| task.edited()));
        self.record(Event::Checking(blocking(move || engine.tree.hashes(edited.iter())).await?));
        let checks = async {
            if !self.request.edited.is_empty() && !self.request.methods.is_empty() {
                run.checker.check(&self.request, self).await;
            }
            if let Some(criteria) = &self.criteria {
                criteria.check().await;
            }
        };
        run.busy.reset();
        tokio::select! {
            () = checks => {}
            () = run.busy.reaches(run.limits.verification) => self.time_out(),
            () = run.cancel.cancelled() => {}
        }
        run.wind_down().await?;
        self.track(Vec::clear);
        if let Some(criteria) = self.criteria.clone() {
            self.record(blocking(move || criteria.conclude()).await?);
        }
        run.with_task(|task| run.concerns(task)).into_iter().for_each(|text| self.concern(text));
        self.lost.lock().take().map_or(Ok(()), Err)?;
        let (engine, checked) = (run.engine.clone(), run.with_task(|task| task.checked.clone()));
        Ok(match blocking(move || engine.tree.has_changed_from(&checked)).await {
            true => Some(Interference::Meanwhile),
            false => {
                self.originals.overlapped.load(Ordering::Relaxed).then_some(Interference::SameLines)
            }
        })
    }

    pub fn advice(&self, retries_used: u32) -> String {
        let unmet = self.criteria.as_ref().map(|criteria| criteria.advice()).unwrap_or_default();
        retry_message(&self.advice.lock(), &unmet, retries_used, self.run.limits.retries)
    }

    fn time_out(&self) {
        let limit = humantime::format_duration(self.run.limits.verification);
        let raw = format!("The checks were ended after {limit} (limits.verification).");
        if self.criteria.as_ref().is_some_and(|criteria| criteria.time_out(&raw)) {
            return;
        }
        let mut methods = self.running.lock().clone();
        if methods.is_empty() {
            methods.extend(self.request.methods.first());
        }
        for method in methods {
            let outcome = Outcome::Failed(FailureClass::Timeout);
            let result = CheckResult { method, outcome, count: 0, exit_code: None };
            self.report(Report { result, raw: raw.clone(), advice: String::new() });
        }
    }

    fn track(&self, change: impl FnOnce(&mut Vec<Method>)) {
        let mut running = self.running.lock();
        change(&mut running);
        let shown = running.first().copied();
        self.run.engine.ledger.lock().show(&self.run, |activity| activity.checking = shown);
    }

    fn record(&self, event: Event) {
        if let Err(error) = self.run.engine.ledger.lock().record(self.run.id, event) {
            *self.lost.lock() = Some(error);
        }
    }
}

#[async_trait]
impl CheckRun for Round {
    fn root(&self) -> &Path {
        self.run.engine.tree.root()
    }

    fn original(&self, path: &WsPath) -> io::Result<Option<Vec<u8>>> {
        self.originals.of(path)?.map(|entry| self.run.engine.blobs.read(entry.hash)).transpose()
    }

    async fn confine(&self) -> io::Result<Box<dyn Confined>> {
        self.run.confine(Place::Workspace(Writer::Checks)).await
    }

    async fn confine_without_edits(&self) -> io::Result<Box<dyn Confined>> {
        let (engine, originals) = (self.run.engine.clone(), self.originals.clone());
        let copy = move || copy_without_edits(&engine.tree, &engine.blobs, &originals.all()?);
        self.run.confine(Place::Copy(blocking(copy).await?)).await
    }

    fn begin(&self, method: Method) {
        self.track(|running| running.extend((!running.contains(&method)).then_some(method)));
    }

    fn report(&self, Report { result, raw, advice }: Report) {
        let method = result.method;
        self.track(|running| running.retain(|other| *other != method));
        if result.outcome == Outcome::Failed(FailureClass::CodeDefect) {
            self.advice.lock().push((method, advice));
        }
        self.run.keep_output(method.name(), raw);
        self.record(Event::Checked(result));
    }

    fn concern(&self, text: String) {
        let is_known = |task: &crate::task::Task| {
            task.check_rounds.last().is_some_and(|round| round.concerns.contains(&text))
        };
        if !self.run.with_task(is_known) {
            self.record(Event::Concern(text));
        }
    }
}
