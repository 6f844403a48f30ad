//! The dialog in which a task is started or revised.

use ratatui::layout::{Margin, Position, Rect};

use super::dialog::draw_frame;
use super::{Canvas, Role, glyphs};
use crate::app::compose::OFFERS;
use crate::app::{App, dialog, wrap};

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (composer, theme, options) = (&app.composer, &app.theme, app.composer.options());
    let (listed, selected): (Vec<&str>, _) = match composer.is_command() {
        true => {
            (OFFERS.into(), OFFERS.iter().position(|offer| *offer == composer.draft.field.text()))
        }
        false => (
            composer.mention.matches.iter().map(String::as_str).collect(),
            Some(composer.mention.selected),
        ),
    };
    let ruled = |rows: usize| rows + usize::from(rows > 0);
    let height =
        ruled(composer.advice.len()) + composer.text_rows() + listed.len() + ruled(options.len());
    let title = composer.revised.map_or("New task".into(), |id| format!("Revise task {id}"));
    let inside = draw_frame(app, dialog::frame(app.panes.size, height), &title, canvas)
        .inner(Margin::new(1, 0));
    let mut rows = inside.rows();
    let rule = |rows: &mut dyn Iterator<Item = Rect>, is_wanted: bool, canvas: &mut Canvas| {
        rows.take(is_wanted.into()).for_each(|row| canvas.repeat(row, "─", theme[Role::Border]));
    };

    for (line, row) in composer.advice.iter().zip(&mut rows) {
        canvas.text(row, line, theme[Role::Warning]);
    }
    rule(&mut rows, !composer.advice.is_empty(), canvas);
    draw_draft(app, rows.by_ref().take(composer.text_rows()).collect(), canvas);
    for ((index, entry), row) in listed.iter().enumerate().zip(&mut rows) {
        let room =
            canvas.text(row, if composer.is_command() { "↓ " } else { "@ " }, theme[Role::Muted]);
        canvas.text(room, entry, theme[Role::Accent]);
        if Some(index) == selected {
            canvas.tint(row, theme[Role::Selected]);
        }
    }
    rule(&mut rows, !options.is_empty(), canvas);
    for ((action, name, value), row) in options.iter().zip(rows) {
        let key =
            app.keymap.key(&["prompt"], action).map(|key| key.to_string()).unwrap_or_default();
        let room = canvas.text(row, &format!("{key:3} "), theme[Role::Accent]);
        let room = canvas.text(room, &format!("{name:10} "), theme[Role::Muted]);
        canvas.text(room, value, Default::default());
    }
}

fn draw_draft(app: &App, lines: Vec<Rect>, canvas: &mut Canvas) {
    let (composer, draft) = (&app.composer, &app.composer.draft);
    let (cursor, Some(&first)) = (draft.field.cursor, lines.first()) else { return };
    canvas.set_cursor(first.as_position());
    if draft.field.text().is_empty() {
        let hint = if composer.is_command() {
            "A shell command to delegate"
        } else {
            "What is to be done? @ names a file"
        };
        canvas.text(first, hint, app.theme[Role::Muted]);
    }
    for ((index, row), line) in draft.rows.iter().enumerate().skip(draft.top).zip(lines) {
        let strip = wrap::layout(line.width).strip(&draft.text, row, 0, line.width.into());
        glyphs::write(app, &strip, 0, &[], line, canvas);
        canvas.tint(glyphs::cells(&strip, cursor.range(), line), app.theme[Role::Selection]);
        if index == draft.caret_row() {
            canvas.set_cursor(Position::new(line.x + strip.column_of(cursor.head) as u16, line.y));
        }
    }
}
