//! The bottom line: where the caret is, or a message, and the keys that matter now.

use cocode_core::report::PlanState;
use cocode_text::{Cursor, Text};
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::dialog::{draw_field, padded};
use super::{Canvas, Role};
use crate::app::dialog::Field;
use crate::app::editor::{Content, vim};
use crate::app::panes::{Hint, Pane};
use crate::app::{App, Message, debug, input, wrap};

/// Shown in every pane, before the pane's own.
const ALWAYS: &[Hint] = &[("app.palette", "commands")];

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let theme = &app.theme;
    canvas.fill(area, theme[Role::Status]);
    if let Some((line, caret)) = vim::prompt(app) {
        let mut field = Field::new(line);
        (field.cursor, canvas.takes_cursor) = (Cursor::at(caret), true);
        return draw_field(app, &field, area, true, canvas);
    }
    if app.message.as_ref().is_some_and(|message| draw_long(app, message, area, canvas)) {
        return;
    }
    let mut room = area;
    for (text, role) in facts(app, area.width) {
        room = canvas.text(room, &format!(" {text} "), theme[role]);
    }

    let is_stepping = app.debug.pause.is_some() && app.panes.focused() == Pane::Editor;
    let pane = if is_stepping { Pane::Debug } else { app.panes.focused() };
    let own = app.dialog.as_ref().map_or_else(|| pane.hints(app), |dialog| dialog.hints());
    let is_called = matches!(pane, Pane::Tree | Pane::Editor) && call(app).is_some();
    let review: &[Hint] = if is_called { &[("review.open", "review")] } else { &[] };
    let contexts = [debug::context(app).as_slice(), input::contexts(app)].concat();
    let mut spare = usize::from(room.width);
    let hints: Vec<_> = (ALWAYS.iter().chain(review).chain(own))
        .filter_map(|(action, label)| Some((app.keymap.key(&contexts, action)?, label)))
        .map(|(key, label)| (format!(" {key}"), format!(" {label} ")))
        .take_while(|(key, label)| {
            spare.checked_sub(key.width() + label.width()).map(|left| spare = left).is_some()
        })
        .collect();
    for (key, label) in hints.iter().rev() {
        room = canvas.text_right(room, label, theme[Role::Muted]);
        room = canvas.text_right(room, key, theme[Role::Accent]);
    }
}

/// A message often ends with the way out, so one that needs more rows takes them from the panes.
/// Returns whether it did.
fn draw_long(app: &App, message: &Message, line: Rect, canvas: &mut Canvas) -> bool {
    let mode = vim::status(app).map_or(0, |mode| mode.width() + 2);
    if mode + message.text.width() + 2 <= usize::from(line.width) && !message.text.contains('\n') {
        return false;
    }
    let lines = wrap::lines(&message.text, line.width.saturating_sub(2));
    let height = lines.len().min(usize::from(line.bottom() / 3).max(1)) as u16;
    let area = Rect { y: line.bottom() - height, height, ..line };
    canvas.fill(area, app.theme[Role::Status]);
    for (text, row) in lines.iter().zip(area.rows()) {
        canvas.text(padded(row), text, app.theme[role_of(message)]);
    }
    true
}

fn role_of(message: &Message) -> Role {
    if message.is_error { Role::Error } else { Role::Status }
}

fn call(app: &App) -> Option<(String, Role)> {
    match app.tasks.listed().take_while(|task| task.needs_user()).count() {
        0 => None,
        1 => Some(("1 task needs you".into(), Role::Warning)),
        count => Some((format!("{count} tasks need you"), Role::Warning)),
    }
}

fn facts(app: &App, width: u16) -> Vec<(String, Role)> {
    let mut facts = Vec::from_iter(vim::status(app).map(|mode| (mode, Role::Accent)));
    if let Some(message) = &app.message {
        facts.push((message.text.clone(), role_of(message)));
        // A message stays until the next key, which may be long after a task has ended.
        let used: usize = facts.iter().map(|fact| fact.0.width() + 2).sum();
        facts.extend(call(app).filter(|call| used + call.0.width() + 2 <= usize::from(width)));
        return facts;
    }
    facts.extend(
        app.git.repository.as_ref().map(|repository| (repository.branch.clone(), Role::Muted)),
    );
    if let Some((view, document)) = app.editor.view().zip(app.editor.document())
        && document.content == Content::Text
        && app.panes.is_shown(Pane::Editor)
    {
        let (line, character) = document.text().position_of(view.selection.primary().head);
        facts.push((format!("{}:{}", line + 1, character + 1), Role::Status));
        if let count @ 2.. = view.selection.cursors().len() {
            facts.push((format!("{count} cursors"), Role::Accent));
        }
        // Only what is not the usual takes room.
        let (conventions, encoding) = (&document.conventions, document.encoding);
        let notes = [
            Some(conventions.language.name()),
            Some(encoding.name()).filter(|&name| name != "UTF-8"),
            encoding.bom.then_some("BOM"),
            (conventions.line_ending == "\r\n").then_some("CRLF"),
        ];
        facts.extend(notes.into_iter().flatten().map(|note| (note.to_owned(), Role::Muted)));
    }
    facts.extend(call(app));
    facts.extend(app.reports.plan.as_ref().map(|plan| {
        let pause = if matches!(plan.state, PlanState::Paused(_)) { ", paused" } else { "" };
        (format!("Plan {} of {}{pause}", plan.completed, plan.total), Role::Accent)
    }));
    facts.extend(super::problems::counts(app));
    facts.extend(super::run::status(app));
    facts.extend(app.language.status().map(|status| (status.to_owned(), Role::Muted)));
    facts
}
