//! The words for a task's state, shared by the command line and the TUI.

use cocode_core::contract::{Assessment, Criterion, Standing};
use cocode_core::engine::TaskView;
use cocode_core::history::Change;
use cocode_core::ports::Denial;
use cocode_core::task::{Approval, Backend, Status, Task};
use cocode_core::verification::{CheckResult, FailureClass, Method, Outcome};

pub fn status(status: Status) -> &'static str {
    match status {
        Status::AwaitingApproval(Approval::Completion) => "needs you",
        Status::AwaitingApproval(Approval::TestChange) => "needs you: tests",
        Status::RolledBack => "rolled back",
        other => other.name(),
    }
}

/// The prompt's first line.
pub fn title(task: &Task) -> &str {
    cocode_core::task::title(&task.spec.prompt)
}

pub fn backend(task: &Task) -> String {
    let who = match &task.spec.backend {
        Backend::Command(_) => "command".to_owned(),
        Backend::Agent { name, model: Some(model), .. } => format!("{name} ({model})"),
        Backend::Agent { name, .. } => name.clone(),
    };
    let level = task.confinement.map(|level| level.name().to_owned());
    let tokens = Some(task.usage.counted())
        .filter(|count| *count > 0)
        .map(|count| format!("{count} tokens"));
    [Some(who), level, tokens].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// What became of one method. One that did not run never reads as a pass.
pub fn check(result: &CheckResult) -> String {
    let words = match result.outcome {
        Outcome::Passed if result.method == Method::Test => format!("{} passed", result.count),
        Outcome::Passed => "passed".into(),
        Outcome::NoTarget => "had no target".into(),
        Outcome::Failed(FailureClass::CodeDefect) if result.count > 0 => {
            format!("failed ({})", result.count)
        }
        Outcome::Failed(class) => class.describe().into(),
    };
    format!("{} {words}", result.method.name())
}

/// `PASS`, or `BLOCK` and the ids that block.
pub fn verdict(assessment: &Assessment) -> String {
    format!("{} {}", assessment.verdict(), assessment.blocking_ids().join(", ")).trim_end().into()
}

pub fn criterion(standing: &Standing) -> String {
    let Criterion { id, title, priority, .. } = standing.criterion;
    format!("{id} {title} ({}): {}", priority.name(), standing.reason())
}

/// Why the last results are not to be relied on.
pub fn check_caveat(view: &TaskView) -> Option<&'static str> {
    match view.task.current_checks().is_some_and(|round| !round.results.is_empty()) {
        false if view.task.status.is_live() => None,
        false => Some("not verified"),
        true => view.stale.then_some("stale: the files have changed since"),
    }
}

pub fn change_mark(change: &Change) -> char {
    match (change.base, change.result) {
        (None, _) => 'A',
        (_, None) => 'D',
        _ => 'M',
    }
}

pub fn denial(denial: &Denial) -> String {
    match denial {
        Denial::Host(host) => format!("reaching {host}"),
        Denial::Path(path) => format!("writing {path}"),
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
