//! Runs a contract's Verify commands, after the checks.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::contract::{Contract, Criterion, Priority, Proof, edited_script};
use crate::diff::{self, FileDiff, Side};
use crate::engine::confine::Place;
use crate::engine::{Engine, Run};
use crate::gate::Writer;
use crate::history::Event;
use crate::path::WsPath;
use crate::ports::{CommandReport, Confined};
use crate::task::Task;
use crate::verification::{FailureClass, Outcome};

const MAX_SCRIPT: u64 = 1 << 20;

pub(super) struct Criteria {
    run: Arc<Run>,
    contract: Contract,
    reports: Mutex<BTreeMap<String, CommandReport>>,
    running: Mutex<Option<String>>,
}

impl Criteria {
    pub fn of(run: &Arc<Run>) -> Option<Self> {
        let contract = run.with_task(|task| task.spec.contract.clone())?;
        Some(Self { run: run.clone(), contract, reports: <_>::default(), running: <_>::default() })
    }

    /// Those that can block come first, so that no other uses up their time.
    pub async fn check(&self) {
        let criteria = self.contract.criteria.iter();
        let mut commands: Vec<_> = criteria.filter_map(|one| Some((one, one.command()?))).collect();
        commands.sort_by_key(|(criterion, _)| criterion.priority);
        let mut boundary = None;
        for (Criterion { id, .. }, line) in commands {
            self.show(Some(id.clone()));
            let confined = match &boundary {
                Some(confined) => confined,
                None => boundary.insert(self.enter().await),
            };
            let report = match confined {
                Ok(confined) => self.run.checker.command(line, confined.as_ref()).await,
                Err(error) => CommandReport::failed(
                    FailureClass::ToolUnavailable,
                    format!("It could not start: {error}"),
                ),
            };
            self.reports.lock().insert(id.clone(), report);
        }
    }

    async fn enter(&self) -> io::Result<Box<dyn Confined>> {
        let confined = self.run.confine(Place::Workspace(Writer::Checks)).await?;
        self.run.checker.prepare_commands(confined.as_ref()).await?;
        Ok(confined)
    }

    /// Whether a command was running.
    pub fn time_out(&self, why: &str) -> bool {
        let Some(id) = self.running.lock().clone() else { return false };
        self.reports.lock().insert(id, CommandReport::failed(FailureClass::Timeout, why.into()));
        true
    }

    /// What to journal. All that the commands wrote must be in history by now.
    pub fn conclude(&self) -> io::Result<Event> {
        self.show(None);
        let (engine, task) = (&self.run.engine, self.run.with_task(Task::clone));
        // A file that a command makes is its output; one that it rewrites may be the next's script.
        let written = task.in_effect().filter(|one| !one.by_checks || one.change.base.is_some());
        let written: Vec<_> = written.map(|snapshot| snapshot.change.path.clone()).collect();
        let (reports, mut proofs) = (self.reports.lock(), BTreeMap::new());
        for criterion in &self.contract.criteria {
            let Some((line, report)) = criterion.command().zip(reports.get(&criterion.id)) else {
                continue;
            };
            let edited_script = edited_script(line, &written, |path| script(engine, path)).cloned();
            let proof =
                Proof { outcome: report.outcome, exit_code: report.exit_code, edited_script };
            proofs.insert(criterion.id.clone(), proof);
            self.run.keep_output(&criterion.id, format!("$ {line}\n{}", report.raw));
        }
        let changed_lines = self.contract.lacks_regression().then(|| changed_lines(engine, &task));
        Ok(Event::Proved { proofs, changed_lines: changed_lines.transpose()? })
    }

    /// For each `must` that failed, what the agent needs in order to meet it.
    pub fn advice(&self) -> Vec<String> {
        let reports = self.reports.lock();
        let advice = |Criterion { id, title, then, priority, .. }: &Criterion| {
            let report = reports.get(id).filter(|_| *priority == Priority::Must)?;
            (report.outcome == Outcome::Failed(FailureClass::CodeDefect))
                .then(|| format!("{id}: {title}\nThen {then}\n{}", report.advice))
        };
        self.contract.criteria.iter().filter_map(advice).collect()
    }

    fn show(&self, id: Option<String>) {
        self.running.lock().clone_from(&id);
        self.run.engine.ledger.lock().show(&self.run, |activity| activity.criterion = id);
    }
}

fn script(engine: &Engine, path: &WsPath) -> Option<String> {
    let mut text = String::new();
    engine.tree.opened(path).ok()??.content.take(MAX_SCRIPT).read_to_string(&mut text).ok()?;
    Some(text)
}

/// Lines added and lines removed, in the files that the agent edited. A binary file is never small.
fn changed_lines(engine: &Engine, task: &Task) -> io::Result<usize> {
    let own = task.edited_by_agent();
    let size = |file: &FileDiff| match file.is_binary() {
        true => u32::MAX as usize,
        false => {
            let lines = file.hunks().into_iter().flat_map(|hunk| hunk.lines);
            lines.filter(|line| line.side != Side::Both).count()
        }
    };
    let files = diff::net(task, &engine.blobs)?;
    let files = files.iter().filter(|file| own.binary_search(&file.path).is_ok());
    Ok(files.map(size).fold(0, usize::saturating_add))
}
