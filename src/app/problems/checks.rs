//! The selected task's checks, by attempt and method, with what the engine still has of their output.

use std::collections::BTreeSet;

use cocode_core::contract::Standing;
use cocode_core::engine::{CheckOutput, TaskView};
use cocode_core::task::{Status, Task, TaskId};
use cocode_core::verification::Outcome;
use cocode_term::Link;

use crate::app::{App, tasks, terminal, wrap};
use crate::phrases;

const IN_MEMORY: &str = "Raw output is kept in memory only: it goes when cocode closes.";
const GONE: &str = "The raw output was in an earlier session. Counts and exit codes remain.";

/// A task, one of its rounds of checks, and a method or criterion in that.
type Fold = (TaskId, usize, String);

#[derive(Clone, Copy)]
pub enum Kind {
    Title,
    Notice,
    /// One without output is neither open nor folded.
    Result {
        outcome: Outcome,
        is_open: Option<bool>,
    },
    Output,
}

impl Kind {
    pub fn indent(self) -> u16 {
        match self {
            Self::Title | Self::Notice => 1,
            Self::Result { .. } => 3,
            Self::Output => 5,
        }
    }
}

#[derive(Clone)]
pub(super) enum Target {
    None,
    Place(Link),
    Fold(Fold),
}

pub struct Row {
    pub kind: Kind,
    /// Whether it starts its line.
    pub is_first: bool,
    pub text: String,
    pub(super) target: Target,
}

/// It changes whenever there is something new to show.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Progress {
    task: TaskId,
    status: Status,
    stale: bool,
    rounds: usize,
    results: usize,
}

#[derive(Default)]
pub struct Checks {
    pub(super) rows: Vec<Row>,
    width: u16,
    /// The results that are folded or unfolded against their habit.
    toggled: BTreeSet<Fold>,
    asked: Option<Progress>,
    answered: Option<Progress>,
    outputs: Vec<CheckOutput>,
}

/// A method's or a criterion's.
struct Verdict {
    check: String,
    words: String,
    outcome: Outcome,
}

fn selected(app: &App) -> Option<&TaskView> {
    Some(&app.tasks.detail()?.view).filter(|view| !view.task.check_rounds.is_empty())
}

/// Output is fetched only while the pane shows.
pub(super) fn prepare(app: &mut App, width: u16) {
    let progress = selected(app).map(|TaskView { task, stale, .. }| Progress {
        task: task.id,
        status: task.status,
        stale: *stale,
        rounds: task.check_rounds.len(),
        results: task.check_rounds.last().map_or(0, |last| last.results.len() + last.proofs.len()),
    });
    let checks = &mut app.problems.checks;
    let is_news = std::mem::replace(&mut checks.asked, progress) != progress;
    if std::mem::replace(&mut checks.width, width) != width || is_news {
        lay_out(app);
    }
    let Some(Progress { task, .. }) = progress.filter(|_| is_news) else { return };
    tasks::link::request(
        app,
        move |client, _| client.check_output(task),
        move |app, outputs| match outputs {
            Ok(outputs) => {
                (app.problems.checks.answered, app.problems.checks.outputs) = (progress, outputs);
                lay_out(app);
            }
            Err(failure) => app.complain(failure.to_string()),
        },
    );
}

fn lay_out(app: &mut App) {
    let rows = selected(app).map(|view| rows(&app.problems.checks, view));
    app.problems.checks.rows = rows.unwrap_or_default();
}

/// How many of the selected task's current checks have failed, unless the user is done with it.
pub(super) fn failures(app: &App) -> usize {
    let is_open = |view: &&TaskView| {
        !matches!(view.task.status, Status::Completed | Status::Rejected | Status::RolledBack)
    };
    let round = selected(app).filter(is_open).and_then(|view| view.task.current_checks());
    let outcomes = round.into_iter().flat_map(|round| {
        let criteria = round.proofs.values().map(|proof| proof.outcome);
        round.results.iter().map(|result| result.outcome).chain(criteria)
    });
    outcomes.filter(|outcome| matches!(outcome, Outcome::Failed(_))).count()
}

/// Failures first.
fn results(task: &Task, round: usize) -> Vec<Verdict> {
    let round = &task.check_rounds[round];
    let methods = round.results.iter().map(|result| {
        let exit = result.exit_code.map(|code| format!(", exit code {code}")).unwrap_or_default();
        let words = phrases::check(result) + &exit;
        Verdict { check: result.method.name().into(), words, outcome: result.outcome }
    });
    let criteria = task.spec.contract.iter().flat_map(|contract| &contract.criteria);
    let criteria = criteria.filter_map(|criterion| {
        let proof = round.proofs.get(&criterion.id)?;
        let words = phrases::criterion(&Standing { criterion, proof: Some(proof) });
        Some(Verdict { check: criterion.id.clone(), words, outcome: proof.outcome })
    });
    let mut all: Vec<_> = methods.chain(criteria).collect();
    all.sort_by_key(|result| !matches!(result.outcome, Outcome::Failed(_)));
    all
}

/// The last round whole, then what failed in earlier ones.
fn rows(checks: &Checks, TaskView { task, stale, .. }: &TaskView) -> Vec<Row> {
    let last = task.check_rounds.len() - 1;
    let is_ours = checks.answered.is_some_and(|answered| answered.task == task.id);
    let outputs = if is_ours { &checks.outputs[..] } else { &[] };
    let wrapped = |kind: Kind, text: &str, target: Target| {
        let width = checks.width.saturating_sub(kind.indent() + 1);
        let parts = wrap::lines(text, width).into_iter().enumerate();
        parts.map(move |(index, text)| Row {
            kind,
            is_first: index == 0,
            text,
            target: target.clone(),
        })
    };
    let (mut rows, mut is_any_gone) = (Vec::new(), false);
    for round in (0..=last).rev() {
        for Verdict { check, words, outcome } in results(task, round) {
            let has_failed = matches!(outcome, Outcome::Failed(_));
            if round < last && !has_failed {
                continue;
            }
            let output = outputs.iter().find(|it| it.round == round && it.check == check);
            is_any_gone |= output.is_none() && checks.answered == checks.asked;
            let output = output.map_or("", |output| &output.text);
            let fold = (task.id, round, check);
            let is_open = (round == last && has_failed) != checks.toggled.contains(&fold);
            let kind = Kind::Result { outcome, is_open: (!output.is_empty()).then_some(is_open) };
            let text = format!("attempt {}: {words}", task.check_rounds[round].attempt_no);
            rows.extend(wrapped(kind, &text, Target::Fold(fold)));
            let mut place = None;
            for line in output.lines().filter(|_| is_open) {
                // A progress bar redraws its line after each carriage return.
                let line = line.rsplit('\r').next().unwrap_or(line);
                // An indented line, such as an excerpt, belongs to the one above it.
                place = link_in(line).or(place.filter(|_| line.starts_with(' ')));
                rows.extend(wrapped(
                    Kind::Output,
                    line,
                    place.clone().map_or(Target::None, Target::Place),
                ));
            }
        }
    }
    let note = if *stale { " (stale: its files have changed since)" } else { "" };
    let text = format!("Checks of task {}{note}: {}", task.id, phrases::title(task));
    let title = Row { kind: Kind::Title, is_first: true, text, target: Target::None };
    let notice = wrapped(Kind::Notice, if is_any_gone { GONE } else { IN_MEMORY }, Target::None);
    [title].into_iter().chain(notice).chain(rows).collect()
}

/// A line that starts with its place, as cocode's own do, may have spaces in the path.
fn link_in(line: &str) -> Option<Link> {
    let (range, link) = Link::all_in(line).next()?;
    let starts_with_it = line.find(": ") == Some(range.end) && !line.starts_with(' ');
    let folders = if starts_with_it && !line.contains("://") { &line[..range.start] } else { "" };
    Some(Link { path: format!("{folders}{}", link.path), ..link })
}

pub(super) fn activate(app: &mut App, target: Target) {
    let checks = &mut app.problems.checks;
    match target {
        Target::None => {}
        Target::Place(link) => terminal::follow(app, link),
        Target::Fold(fold) => {
            if !checks.toggled.remove(&fold) {
                checks.toggled.insert(fold);
            }
            lay_out(app);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_found_in_a_problem_and_in_a_stack_trace() {
        let place = |line| link_in(line).map(|link| (link.path, link.line));
        assert_eq!(
            place("my app/lib/a.dart:3:4: error: no"),
            Some(("my app/lib/a.dart".into(), 3))
        );
        assert_eq!(place("    test/a_test.dart 5:14  main"), Some(("test/a_test.dart".into(), 5)));
        assert_eq!(place("Compiled 3 libraries."), None);
    }
}
