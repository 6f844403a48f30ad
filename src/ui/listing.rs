//! The briefing and the search of tasks.

use super::dialog::{draw_field, draw_frame, padded};
use super::{Canvas, Role};
use crate::app::App;
use crate::app::reports::{Line, Listing};

pub fn draw(app: &App, listing: &Listing, canvas: &mut Canvas) {
    let theme = &app.theme;
    let inside = draw_frame(app, listing.frame(app.panes.size), listing.title, canvas);
    canvas.set_cursor(inside.as_position());
    let mut rows = inside.rows();
    if let Some(field) = &listing.field {
        let (Some(head), Some(rule)) = (rows.next(), rows.next()) else { return };
        let room = canvas.text(padded(head), "> ", theme[Role::Accent]);
        draw_field(app, field, room, true, canvas);
        canvas.repeat(rule, "─", theme[Role::Border]);
    }
    let mut end = listing.top;
    for (row, line) in rows.zip(listing.lines.iter().skip(listing.top)) {
        let (indent, text, style) = match line {
            Line::Heading(text) => ("", *text, theme[Role::Heading]),
            Line::Warning(text) => ("", text.as_str(), theme[Role::Warning]),
            Line::Task(_, text) => ("  ", text.as_str(), Default::default()),
            Line::Detail(text) => ("    ", text.as_str(), theme[Role::Muted]),
        };
        let room = canvas.text(padded(row), indent, style);
        canvas.text(room, text, style);
        if end == listing.selected && matches!(line, Line::Task(..)) {
            canvas.tint(row, theme[Role::Selected]);
            if listing.field.is_none() {
                canvas.set_cursor(row.as_position());
            }
        }
        end += 1;
    }
    if end < listing.lines.len() {
        let border = ratatui::layout::Rect { y: inside.bottom(), height: 1, ..inside };
        canvas.text_right(padded(border), " more below ", theme[Role::Muted]);
    }
}
