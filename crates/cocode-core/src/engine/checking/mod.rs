//! Runs a task's checks until they give a verdict.

mod criteria;
mod round;

use std::io;
use std::sync::Arc;

use self::round::Round;
use super::{CheckOutput, Run};
use crate::contract::Assessment;
use crate::task::Task;
use crate::verification::{Evidence, Method, Verdict};

/// How often checks run in all while the environment fails them or their files keep changing.
const RUNS: u32 = 3;
const NAMED_FILES: usize = 3;

impl Run {
    /// The verdict is never [`Verdict::RunAgain`]. The text is for the agent, on a retry.
    pub(super) async fn verify(self: &Arc<Self>, can_retry: bool) -> io::Result<(Verdict, String)> {
        let mut number = 1;
        loop {
            let round = Round::new(self);
            let interference = round.check().await?;
            let (verdict, retries) = self.with_task(|task| {
                let checks = task.current_checks();
                let contract = task.assessment();
                let concerns = checks.iter().flat_map(|checks| checks.concerns.clone());
                let concerns: Vec<_> =
                    concerns.chain(contract.iter().flat_map(Assessment::doubts)).collect();
                let evidence = Evidence {
                    wanted: &task.spec.checks,
                    results: checks.map_or(&[], |checks| &checks.results),
                    unmet: &contract.as_ref().map(Assessment::failures).unwrap_or_default(),
                    concerns: &concerns,
                    interference,
                    mode: task.spec.mode,
                    made_edits: !round.request.edited.is_empty()
                        || !task.edited_folders().is_empty(),
                    can_retry,
                    retries_left: task.retry_count < self.limits.retries,
                    runs_left: number < RUNS,
                };
                (evidence.verdict(), task.retry_count)
            });
            if verdict != Verdict::RunAgain {
                return Ok((verdict, round.advice(retries)));
            }
            let backoff = tokio::time::sleep(self.limits.check_backoff * number);
            self.cancel.run_until_cancelled(backoff).await;
            number += 1;
        }
    }

    pub(super) fn with_task<T>(&self, read: impl FnOnce(&Task) -> T) -> T {
        read(self.engine.ledger.lock().history.task(self.id))
    }

    fn keep_output(&self, check: &str, text: String) {
        let mut ledger = self.engine.ledger.lock();
        let round = ledger.history.task(self.id).check_rounds.len().saturating_sub(1);
        ledger.outputs.add_check(self.id, CheckOutput { round, check: check.to_owned(), text });
    }

    /// The reasons for doubt that only history shows.
    fn concerns(&self, task: &Task) -> Vec<String> {
        let files = task.changes_by_path();
        // Only a scan finds these: where there is no boundary, or a folder above them was moved.
        let tests = (task.in_effect().filter(|snapshot| snapshot.origin.is_scanned()))
            .map(|snapshot| &snapshot.change.path)
            .filter(|path| path.in_test_folder() && files[path][0].base.is_some())
            .map(|path| format!("it changed the test file {path} without approval"));
        // A test runs the agent's code, which could rewrite what another check has passed.
        let rewritten = (task.in_effect().filter(|snapshot| snapshot.by_checks))
            .map(|snapshot| &snapshot.change.path)
            .filter(|path| self.checker.judges(path))
            .map(|path| format!("{path} was written while the checks ran"));
        let link_lost = task.linked_app
            && self.vm_service.is_none()
            && task.spec.checks.contains(&Method::HotReload);
        let link = "hot reload was not checked: link the app again with `--vm-service`";
        (tests.take(NAMED_FILES).chain(rewritten.take(NAMED_FILES)))
            .chain(link_lost.then(|| link.to_owned()))
            .collect()
    }
}
