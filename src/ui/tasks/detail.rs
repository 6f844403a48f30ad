//! The selected task: where it stands, and the end of what it has said and done.

use cocode_core::ports::LogEntry;
use cocode_core::verification::Outcome;
use ratatui::layout::Rect;

use crate::app::review::timeline::{self, Voice};
use crate::app::tasks::Detail;
use crate::app::{App, wrap};
use crate::phrases;
use crate::ui::{Canvas, Role};

const TAIL_BYTES: usize = 4 << 10;

impl From<Voice> for Role {
    fn from(voice: Voice) -> Self {
        match voice {
            Voice::User => Self::Accent,
            Voice::Agent => Self::Plain,
            Voice::Tool => Self::Muted,
            Voice::Notice => Self::Warning,
        }
    }
}

pub fn draw(app: &App, detail: &Detail, area: Rect, canvas: &mut Canvas) {
    let wrapped = |(text, role): (String, Role)| {
        wrap::lines(&text, area.width).into_iter().map(move |line| (line, role))
    };
    let mut rows = area.rows();
    for ((line, role), row) in facts(app, detail).into_iter().flat_map(wrapped).zip(&mut rows) {
        canvas.text(row, &line, app.theme[role]);
    }
    let rows: Vec<_> = rows.skip(1).collect();
    // Each frame wraps this, so it takes no more than could show.
    let tail = |text: &str| {
        let text = &text[text.floor_char_boundary(text.len().saturating_sub(TAIL_BYTES))..];
        text[text.rmatch_indices('\n').nth(rows.len()).map_or(0, |(at, _)| at + 1)..].to_owned()
    };
    let live = [
        LogEntry::Agent(tail(&detail.view.activity.saying)),
        LogEntry::Agent(tail(&detail.output)),
    ];
    let live = live.iter().filter(|entry| **entry != LogEntry::Agent(String::new()));
    let entries = detail.log.iter().map(|line| &line.entry).chain(live);
    let last: Vec<_> = entries
        .rev()
        .flat_map(|entry| timeline::words(entry, area.width).into_iter().rev())
        .take(rows.len())
        .collect();
    for ((voice, line), row) in last.into_iter().rev().zip(rows) {
        canvas.text(row, &line, app.theme[voice.into()]);
    }
}

fn facts(app: &App, detail: &Detail) -> Vec<(String, Role)> {
    let (view, task) = (&detail.view, &detail.view.task);
    let mut facts = Vec::new();
    facts.extend(
        view.activity.question.iter().map(|question| (format!("Asks: {question}"), Role::Warning)),
    );
    facts.extend(view.activity.waiting.iter().map(|waiting| (waiting.to_string(), Role::Warning)));
    let results = task.current_checks().map_or(&[][..], |round| &round.results);
    let is_news =
        |reason: &&String| !results.iter().any(|it| phrases::check(it).starts_with(*reason));
    let reason = task.reason.iter().filter(is_news);
    facts.extend(reason.map(|reason| (reason.clone(), super::sign(task.status).1)));
    if let count @ 1.. = task.proposed().count() {
        facts.push((format!("Staged: {}", phrases::count(count, "test file")), Role::Warning));
    }
    for result in results {
        let (sign, role) = match result.outcome {
            Outcome::Passed if view.stale => ("✓", Role::Muted),
            Outcome::Passed => ("✓", Role::Success),
            Outcome::Failed(_) => ("✗", Role::Error),
            Outcome::NoTarget => ("–", Role::Muted),
        };
        facts.push((format!("{sign} {}", phrases::check(result)), role));
    }
    facts.extend(
        phrases::checking(&view.activity).map(|words| (format!("● {words}"), Role::Accent)),
    );
    if let Some(contract) = task.assessment().filter(|_| !task.status.is_live()) {
        let role = if contract.blocking_ids().is_empty() { Role::Success } else { Role::Error };
        let verdict = format!("Contract: {}", phrases::verdict(&contract));
        facts.push((verdict, if view.stale { Role::Muted } else { role }));
        let unmet = contract.standings.iter().filter(|standing| !standing.passes());
        facts.extend(unmet.map(|standing| (phrases::criterion(standing), Role::Muted)));
    }
    let is_said = |caveat: &str| task.reason.as_ref().is_some_and(|it| it.starts_with(caveat));
    facts.extend(
        phrases::check_caveat(view)
            .filter(|it| !is_said(it))
            .map(|caveat| (caveat.to_owned(), Role::Warning)),
    );
    facts.extend(
        task.denials
            .iter()
            .map(|denial| (format!("Denied {}", phrases::denial(denial)), Role::Warning)),
    );
    facts.extend(
        app.tasks.buttons.iter().filter_map(|it| Some((it.0.disabled?.to_owned(), Role::Muted))),
    );
    facts.push((phrases::backend(task), Role::Muted));
    facts
}
