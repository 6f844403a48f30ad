//! Runs a task's checks until they give a verdict.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::confine::Place;
use super::{CheckOutput, Run, blocking};
use crate::entry::Entry;
use crate::gate::Writer;
use crate::history::{Event, Origin};
use crate::path::WsPath;
use crate::ports::{CheckRequest, CheckRun, Confined, Report};
use crate::rollback::unwind;
use crate::task::Task;
use crate::verification::{CheckResult, Evidence, FailureClass, Method, Outcome, Verdict};

/// How often checks run in all while the environment fails them.
const RUNS: u32 = 3;

struct Round {
    run: Arc<Run>,
    advice: Mutex<Vec<String>>,
    /// A result that could not be journalled must not be taken for no failure.
    lost: Mutex<Option<io::Error>>,
}

impl Run {
    /// The verdict is never [`Verdict::RunAgain`]. The text is for the agent, on a retry.
    pub(super) async fn verify(self: &Arc<Self>, can_retry: bool) -> io::Result<(Verdict, String)> {
        let (edited, methods) = self.with_task(|task| (task.edited(), task.spec.checks.clone()));
        let made_edits = !edited.is_empty();
        let request = CheckRequest { methods, edited, vm_service: self.vm_service.clone() };
        for number in 1.. {
            let round =
                Round { run: self.clone(), advice: Mutex::default(), lost: Mutex::default() };
            round.check(&request).await?;
            let verdict = self.with_task(|task| {
                let checks = task.current_checks();
                let evidence = Evidence {
                    results: checks.map_or(&[], |checks| &checks.results),
                    concerns: checks.map_or(&[], |checks| &checks.concerns),
                    mode: task.spec.mode,
                    made_edits,
                    can_retry,
                    retries_left: task.retry_count < self.limits.retries,
                    runs_left: number < RUNS,
                };
                evidence.verdict()
            });
            if verdict != Verdict::RunAgain {
                return Ok((
                    verdict,
                    self.with_task(|task| retry_message(task, &round.advice.lock())),
                ));
            }
            self.cancel
                .run_until_cancelled(tokio::time::sleep(self.limits.check_backoff * number))
                .await;
        }
        unreachable!("the last run always gives a verdict")
    }

    pub(super) fn with_task<T>(&self, read: impl FnOnce(&Task) -> T) -> T {
        read(self.engine.ledger.lock().history.task(self.id))
    }
}

/// Each retry widens the advice, since the narrow fix has not worked.
fn retry_message(task: &Task, advice: &[String]) -> String {
    let approach = match task.retry_count {
        0 => "Fix the cause of these failures.",
        1 => {
            "Your last fix was not enough. Read the failing code and its callers again before you edit."
        }
        _ => "Small fixes have not worked. Question your approach, and rework it if need be.",
    };
    format!(
        "cocode ran the checks on your edits, and they failed:\n\n{}\n\n{approach} Do not weaken \
         tests, add ignore comments or change the checks' settings.",
        advice.join("\n\n")
    )
}

impl Round {
    async fn check(&self, request: &CheckRequest) -> io::Result<()> {
        let run = &self.run;
        let Some(_only) = run.cancel.run_until_cancelled(run.engine.checks.lock()).await else {
            return Ok(());
        };
        let (engine, edited) = (run.engine.clone(), request.edited.clone());
        let hashes = blocking(move || engine.hashes(edited.iter())).await?;
        self.record(Event::Checking(hashes));
        if !request.edited.is_empty() && !request.methods.is_empty() {
            run.busy.reset();
            tokio::select! {
                () = run.checker.check(request, self) => {}
                () = run.busy.reaches(run.limits.verification) => self.time_out(request),
                () = run.cancel.cancelled() => {}
            }
        }
        run.wind_down().await?;
        run.engine.ledger.lock().show(run, |activity| activity.checking = None);
        let (engine, checked) = (run.engine.clone(), run.with_task(|task| task.checked.clone()));
        if blocking(move || engine.is_stale(&checked)).await {
            self.concern("its files changed while the checks ran".into());
        }
        for path in run.with_task(directly_changed_tests) {
            self.concern(format!("it changed the test file {path} without approval"));
        }
        self.lost.lock().take().map_or(Ok(()), Err)
    }

    fn time_out(&self, request: &CheckRequest) {
        let running =
            self.run.engine.ledger.lock().live(&self.run).and_then(|live| live.activity.checking);
        let (method, outcome) =
            (running.unwrap_or(request.methods[0]), Outcome::Failed(FailureClass::Timeout));
        let limit = humantime::format_duration(self.run.limits.verification);
        let raw = format!("The checks were ended after {limit} (limits.verification).");
        let result = CheckResult { method, outcome, count: 0, exit_code: None };
        self.report(Report { result, raw, advice: String::new() });
    }

    fn record(&self, event: Event) {
        if let Err(error) = self.run.engine.ledger.lock().record(self.run.id, event) {
            *self.lost.lock() = Some(error);
        }
    }

    /// Each edited file with this task's edits taken out, and others' left in where they can be.
    fn originals(run: &Run) -> io::Result<BTreeMap<WsPath, Option<Entry>>> {
        let (engine, task) = (&run.engine, run.with_task(Task::clone));
        let original = |(path, changes): (&WsPath, Vec<_>)| {
            let merged = unwind(&changes, engine.capture(path)?, &*engine.blobs)?;
            Ok((path.clone(), merged.unwrap_or(changes[0].base)))
        };
        task.changes_by_path().into_iter().map(original).collect()
    }
}

/// Only a scan can find these: where there is no boundary, or a folder above them was moved.
fn directly_changed_tests(task: &Task) -> Vec<WsPath> {
    let files = task.changes_by_path();
    let scanned = task.in_effect().filter(|snapshot| snapshot.origin != Origin::Gate);
    let paths = scanned.map(|snapshot| &snapshot.change.path);
    paths
        .filter(|path| path.in_test_folder() && files[path][0].base.is_some())
        .take(3)
        .cloned()
        .collect()
}

#[async_trait]
impl CheckRun for Round {
    fn root(&self) -> &Path {
        self.run.engine.tree.root()
    }

    fn original(&self, path: &WsPath) -> io::Result<Option<Vec<u8>>> {
        let first = |task: &Task| {
            task.in_effect().find(|s| s.change.path == *path).and_then(|s| s.change.base)
        };
        self.run.with_task(first).map(|base| self.run.engine.blobs.read(base.hash)).transpose()
    }

    async fn confine(&self) -> io::Result<Box<dyn Confined>> {
        self.run.confine(Place::Workspace(Writer::Checks)).await
    }

    async fn confine_without_edits(&self) -> io::Result<Box<dyn Confined>> {
        let run = self.run.clone();
        let copy = move || {
            crate::lease::copy_without_edits(
                &run.engine.tree,
                &run.engine.blobs,
                &Self::originals(&run)?,
            )
        };
        self.run.confine(Place::Copy(blocking(copy).await?)).await
    }

    fn begin(&self, method: Method) {
        self.run.engine.ledger.lock().show(&self.run, |activity| activity.checking = Some(method));
    }

    fn report(&self, Report { result, raw, advice }: Report) {
        if result.outcome == Outcome::Failed(FailureClass::CodeDefect) {
            self.advice.lock().push(format!("{}:\n{advice}", result.method.name()));
        }
        if !raw.is_empty() {
            let output = CheckOutput {
                attempt_no: self.run.with_task(|task| task.attempt_no),
                method: result.method,
                text: raw,
            };
            self.run.engine.ledger.lock().outputs.add_check(self.run.id, output);
        }
        self.record(Event::Checked(result));
    }

    fn concern(&self, text: String) {
        self.record(Event::Concern(text));
    }
}
