//! The Run pane, and what runs on the status line.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Modifier;

use super::{Canvas, Role};
use crate::app::App;

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (log, theme) = (&app.run.log, &app.theme);
    canvas.set_cursor(area.as_position());
    if log.lines.is_empty() {
        canvas.text(area, " What you run prints here", theme[Role::Muted]);
    }
    for (row, (index, shown)) in area.rows().zip(&log.rows) {
        let line = &log.lines[*index];
        let link = line.link().map(|(at, _)| at).unwrap_or_default();
        let [start, end] = [link.start, link.end].map(|at| at.clamp(shown.start, shown.end));
        let style = theme[line.role];
        let room = canvas.text(row.inner(Margin::new(1, 0)), &line.text[shown.start..start], style);
        let room =
            canvas.text(room, &line.text[start..end], style.add_modifier(Modifier::UNDERLINED));
        canvas.text(room, line.text[end..shown.end].trim_end(), style);
        if log.selected == Some(*index) && canvas.takes_cursor {
            canvas.tint(row, theme[Role::Selected]);
            canvas.set_cursor(row.as_position());
        }
    }
}

pub fn status(app: &App) -> Option<(String, Role)> {
    let paused = app.debug.pause.as_ref().map(|_| ("paused".to_owned(), Role::Warning));
    paused.or_else(|| app.run.sessions.last().map(|session| session.status.clone()))
}
