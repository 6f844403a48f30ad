//! The Problems pane.

use cocode_core::verification::Outcome;
use cocode_dart::lsp::Severity;
use ratatui::layout::Rect;

use super::{Canvas, Role};
use crate::app::App;
use crate::app::problems::checks::{self, Kind};
use crate::app::problems::{Row, SEVERITIES};

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (problems, theme) = (&app.problems, &app.theme);
    canvas.set_cursor(area.as_position());
    if problems.listed().next().is_none() {
        let text = app.language.hindrance().unwrap_or("No problems");
        canvas.text(area, &format!(" {text}"), theme[Role::Muted]);
    }
    for (row, (index, listed)) in area.rows().zip(problems.listed().enumerate().skip(problems.top))
    {
        match listed {
            Row::Diagnostic(path, problem) => {
                let (sign, role) = look_of(problem.severity);
                let place = format!(" {}:{} ", app.relative(path), problem.range.start.line + 1);
                let room = canvas.text(row, &format!(" {sign} "), theme[role]);
                let room = canvas.text_right(room, &place, theme[Role::Muted]);
                canvas.text(
                    room,
                    problem.message.lines().next().unwrap_or_default(),
                    theme[Role::Text],
                );
            }
            Row::Check(check) => draw_check(app, check, row, canvas),
        }
        if index == problems.selected && canvas.takes_cursor {
            canvas.tint(row, theme[Role::Selected]);
            canvas.set_cursor(row.as_position());
        }
    }
}

fn draw_check(app: &App, check: &checks::Row, row: Rect, canvas: &mut Canvas) {
    let role = match check.kind {
        Kind::Title => Role::Title,
        Kind::Notice | Kind::Result { outcome: Outcome::NoTarget, .. } => Role::Muted,
        Kind::Result { outcome: Outcome::Passed, .. } => Role::Success,
        Kind::Result { outcome: Outcome::Failed(_), .. } => Role::Error,
        Kind::Output => Role::Text,
    };
    let arrow = match check.kind {
        Kind::Result { is_open: Some(true), .. } if check.is_first => "▾",
        Kind::Result { is_open: Some(false), .. } if check.is_first => "▸",
        _ => "",
    };
    let margin = format!("{arrow:^0$}", check.kind.indent().into());
    let room = canvas.text(row, &margin, app.theme[Role::Muted]);
    canvas.text(room, &check.text, app.theme[role]);
}

pub fn look_of(severity: Severity) -> (&'static str, Role) {
    match severity {
        Severity::Error => ("✗", Role::Error),
        Severity::Warning => ("▲", Role::Warning),
        Severity::Hint => ("i", Role::Accent),
    }
}

/// For the status line.
pub fn counts(app: &App) -> impl Iterator<Item = (String, Role)> {
    let counted = SEVERITIES.map(look_of).into_iter().zip(app.problems.counts);
    counted
        .filter(|(_, count)| *count > 0)
        .map(|((sign, role), count)| (format!("{sign} {count}"), role))
}
