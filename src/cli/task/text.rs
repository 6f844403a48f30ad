//! Tasks as text for a person.

use cocode_core::contract::Assessment;
use cocode_core::engine::{Activity, TaskView};
use cocode_core::history::Origin;
use cocode_core::ports::LogEntry;
use cocode_core::report::{Statistics, Summary};
use cocode_core::task::{Approval, LogLine, Snapshot, Status, TaskId};
use cocode_text::visible_line;

use crate::phrases;

/// `--json` lists them all.
const MAX_EDITS: usize = 50;

pub fn list(tasks: &[Summary]) -> String {
    if tasks.is_empty() {
        return "No tasks yet. Start one with `cocode task run`.\n".into();
    }
    let row = |task: &Summary| {
        let plan = task.plan.iter().map(|at| format!(" ({} of {})", at.position, at.total));
        let title = phrases::shortened(task.title(), 60) + &plan.collect::<String>();
        format!("{:>4}  {:16}  {title}\n", task.id, phrases::status(task.status))
    };
    tasks.iter().map(row).collect()
}

pub fn task(view: &TaskView) -> String {
    let (task, id) = (&view.task, view.task.id);
    let reason = task.reason.iter().map(|reason| format!(": {reason}")).collect::<String>();
    let folders = task.edited_folders();
    let edits =
        task.snapshots.iter().map(snapshot).chain(folders.iter().copied().map(phrases::folder));
    let mut edits: Vec<_> = edits.take(MAX_EDITS).collect();
    match task.snapshots.len() + folders.len() {
        0 => edits.push("none".into()),
        1..=MAX_EDITS => {}
        count => edits.push(format!("and {} more", count - MAX_EDITS)),
    }
    let staged = task.proposed().map(|change| {
        format!("{} {}", phrases::change_mark(change), visible_line(change.path.as_str()))
    });
    let mut checks: Vec<_> =
        task.current_checks().iter().flat_map(|round| &round.results).map(phrases::check).collect();
    checks.extend(phrases::check_caveat(view).map(String::from));
    let next: &[&str] = match task.status {
        status if status.is_live() => &["wait", "stop"],
        Status::AwaitingApproval(Approval::Completion | Approval::TestChange) => {
            &["diff", "approve", "reject", "rollback"]
        }
        Status::RolledBack => &["redo"],
        _ if task.in_effect().next().is_some() => &["diff", "rollback"],
        _ if !folders.is_empty() => &["rollback"],
        _ => &[],
    };
    let next = [next, &["allow"][..usize::from(!task.denials.is_empty())]].concat();
    let rows = [
        ("Status", vec![format!("{}{reason}", phrases::status(task.status))]),
        ("Now", activity(id, &view.activity)),
        ("Agent", vec![phrases::backend(task)]),
        ("Work", vec![phrases::work(&Statistics::of(task))]),
        ("Staged", staged.collect()),
        ("Edits", edits),
        ("Checks", checks),
        ("Verdict", task.assessment().as_ref().map(contract).unwrap_or_default()),
        ("Denied", task.denials.iter().map(phrases::denial).collect()),
        (
            "Next",
            Vec::from_iter(
                (!next.is_empty()).then(|| format!("cocode task {} {id}", next.join("|"))),
            ),
        ),
    ];
    let rows = rows.into_iter().filter(|(_, lines)| !lines.is_empty());
    let rows = rows.map(|(name, lines)| format!("  {name:8}{}\n", lines.join("\n          ")));
    format!("Task {id}: {}\n{}", phrases::title(task), rows.collect::<String>())
}

fn contract(assessment: &Assessment) -> Vec<String> {
    let criteria = assessment.standings.iter().map(phrases::criterion);
    let verdict = phrases::verdict(assessment);
    [verdict].into_iter().chain(criteria).chain(assessment.shortfall.clone()).collect()
}

fn snapshot(snapshot: &Snapshot) -> String {
    let notes = [
        (snapshot.attempt_no > 0).then(|| format!(" (attempt {})", snapshot.attempt_no)),
        snapshot.origin.is_scanned().then(|| " (observed)".into()),
        (snapshot.origin == Origin::Review).then(|| " (a rejected hunk)".into()),
        snapshot.undone.then(|| " (undone)".into()),
    ];
    let (mark, path) =
        (phrases::change_mark(&snapshot.change), visible_line(snapshot.change.path.as_str()));
    format!(
        "{} {mark} {path}{}",
        snapshot.sequence_no,
        notes.into_iter().flatten().collect::<String>()
    )
}

pub fn activity(id: TaskId, activity: &Activity) -> Vec<String> {
    let waiting = activity.waiting.as_ref().map(ToString::to_string);
    let question = activity
        .question
        .as_ref()
        .map(|question| format!("asks: {question} (`cocode task answer {id} yes|no`)"));
    let checking = phrases::checking(activity);
    [waiting, question, checking].into_iter().flatten().collect()
}

pub fn log_line(line: &LogLine) -> String {
    let (mark, text) = match &line.entry {
        LogEntry::User(text) => ("> ", text),
        LogEntry::Agent(text) => ("", text),
        LogEntry::Tool(text) => ("· ", text),
        LogEntry::Notice(text) => ("! ", text),
    };
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}
