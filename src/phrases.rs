//! The words for a task's state, shared by the command line and the TUI.

use std::time::{Duration, SystemTime};

use chrono::{DateTime, Local};
use cocode_core::contract::{Assessment, Criterion, Standing};
use cocode_core::engine::{Activity, TaskView};
use cocode_core::history::{Change, FolderChange};
use cocode_core::ports::{Denial, Level};
use cocode_core::report::{PlanProgress, PlanState, Statistics, Summary};
use cocode_core::task::{Approval, Backend, Status, Task};
use cocode_core::verification::{CheckResult, FailureClass, Method, Outcome};
use cocode_text::visible_line;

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
        Backend::Command(_) => "shell command".to_owned(),
        Backend::Agent { name, model: Some(model), .. } => format!("{name} ({model})"),
        Backend::Agent { name, .. } => name.clone(),
    };
    let level = task.confinement.map(|level| {
        format!(
            "{} ({})",
            if level == Level::Open { "unconfined" } else { "confined" },
            level.name()
        )
    });
    let tokens = Some(task.usage.counted())
        .filter(|count| *count > 0)
        .map(|count| format!("{count} tokens"));
    let cost = task.bill.total().iter().map(ToString::to_string);
    [Some(who), level, tokens].into_iter().flatten().chain(cost).collect::<Vec<_>>().join(", ")
}

/// What became of one method. One that did not run never reads as a pass.
pub fn check(result: &CheckResult) -> String {
    let words = match result.outcome {
        Outcome::Passed if result.method == Method::Test => format!("{} passed", result.count),
        Outcome::Passed => "passed".into(),
        Outcome::NoTarget => return nothing_to_check(result.method).into(),
        Outcome::Failed(FailureClass::CodeDefect) if result.count > 0 => {
            format!("failed ({})", result.count)
        }
        Outcome::Failed(class) => class.describe().into(),
    };
    format!("{} {words}", method(result.method))
}

fn method(method: Method) -> &'static str {
    if method == Method::HotReload { "hot reload" } else { method.name() }
}

fn nothing_to_check(method: Method) -> &'static str {
    match method {
        Method::Build => "nothing to build",
        Method::Test => "no tests to run",
        Method::HotReload => "no linked app to hot reload",
        Method::Analyze => "nothing to analyze",
        Method::Integrity => "no other edits to parse",
    }
}

pub fn checking(activity: &Activity) -> Option<String> {
    let name = activity.checking.map(method).or(activity.criterion.as_deref())?;
    Some(format!("checking: {name}"))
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
    mark(change.base, change.result)
}

fn mark<T>(base: Option<T>, result: Option<T>) -> char {
    match (base, result) {
        (None, _) => 'A',
        (_, None) => 'D',
        _ => 'M',
    }
}

pub fn folder(FolderChange { path, base, result }: &FolderChange) -> String {
    format!("{} {}/", mark(*base, *result), visible_line(path.as_str()))
}

/// Such as "2 files and 1 folder".
pub fn files_and_folders(files: usize, folders: usize) -> String {
    match (files, folders) {
        (_, 0) => count(files, "file"),
        (0, _) => count(folders, "folder"),
        _ => format!("{} and {}", count(files, "file"), count(folders, "folder")),
    }
}

pub fn denial(denial: &Denial) -> String {
    match denial {
        Denial::Host(host) => format!("reaching {host}"),
        Denial::Path(path) => format!("writing {path}"),
    }
}

/// Why a task stands where it does.
pub fn cause(task: &Summary) -> Option<String> {
    let question = task.question.as_ref().map(|question| format!("asks: {question}"));
    let tests = (task.status == Status::AwaitingApproval(Approval::TestChange))
        .then(|| format!("wants to change {}", count(task.staged.len(), "test file")));
    let waiting = task.waiting.as_ref().map(ToString::to_string);
    question.or(waiting).or(tests).or(task.reason.clone())
}

pub fn plan(plan: &PlanProgress) -> String {
    let review = match plan.awaiting_approval {
        0 => String::new(),
        waiting => format!(", {waiting} to review"),
    };
    let state = match plan.state {
        PlanState::Running(task) => format!("; running task {task}"),
        PlanState::Paused(Some((task, end))) => format!("; paused: task {task} {}", status(end)),
        PlanState::Paused(None) => "; paused".into(),
        PlanState::Finished => String::new(),
    };
    format!("{} of {} completed{review}{state}", plan.completed, plan.total)
}

pub fn work(statistics: &Statistics) -> String {
    format!(
        "{} in {}, {}, {}",
        count(statistics.edits.values().sum(), "edit"),
        count(statistics.edits.len(), "file"),
        count(statistics.tool_calls as usize, "tool call"),
        humantime::format_duration(Duration::from_secs(statistics.duration.as_secs())),
    )
}

pub fn count(number: usize, noun: &str) -> String {
    let plural = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { plural })
}

/// On one line, and of at most so many characters.
pub fn shortened(text: &str, length: usize) -> String {
    let mut line = text.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    let mut kept: String = line.by_ref().take(length).collect();
    if line.next().is_some() {
        kept.pop();
        kept.push('…');
    }
    kept
}

pub fn ago(time: SystemTime, now: SystemTime) -> String {
    match now.duration_since(time).unwrap_or_default().as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..1440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

pub fn day(time: SystemTime) -> String {
    DateTime::<Local>::from(time).date_naive().to_string()
}

pub fn time_of_day(time: SystemTime) -> String {
    DateTime::<Local>::from(time).format("%T").to_string()
}
