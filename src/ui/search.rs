//! The workspace search: its query above the lines that match.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::dialog::{draw_frame, draw_query};
use super::{Canvas, Role};
use crate::app::App;
use crate::app::search::{Hit, Search};

pub fn draw(app: &App, search: &Search, canvas: &mut Canvas) {
    let inside = draw_frame(app, Search::frame(app.panes.size), "Search the workspace", canvas);
    draw_query(
        app,
        &search.query,
        Rect { height: search.query.rows(), ..inside }.intersection(inside),
        canvas,
    );
    let mut rows = inside.rows().skip(search.query.rows().into());
    let Some(rule) = rows.next() else { return };
    canvas.repeat(rule, "─", app.theme[Role::Border]);
    let hits = search.hits.iter().enumerate().skip(search.top);
    let label = |hit: &Hit| format!(" {}:{} ", app.relative(&hit.path), hit.place.line + 1);
    let shown: Vec<_> =
        rows.zip(hits).map(|(row, (index, hit))| (row, index, hit, label(hit))).collect();
    let widest = shown.iter().map(|(.., label)| label.width() + 1).max().unwrap_or(0);
    let column = widest.min(usize::from(inside.width) * 2 / 5) as u16;
    for (row, index, hit, label) in shown {
        canvas.text(
            Rect { width: column, ..row },
            &tail(&label, column.into()),
            app.theme[Role::Muted],
        );
        let room = Rect { x: row.x + column, width: row.width - column, ..row };
        let room = canvas.text(room, &hit.excerpt[..hit.found.start], Style::new());
        let room =
            canvas.text(room, &hit.excerpt[hit.found.clone()], app.theme[Role::FocusedTitle]);
        canvas.text(room, &hit.excerpt[hit.found.end..], Style::new());
        if index == search.selected {
            canvas.tint(row, app.theme[Role::Selected]);
        }
    }
}

/// The end of a path says more than its start.
fn tail(label: &str, width: usize) -> String {
    match label
        .char_indices()
        .map(|(start, _)| &label[start..])
        .find(|rest| rest.width() + 2 <= width)
    {
        Some(rest) if label.width() > width => format!(" …{rest}"),
        _ => label.to_owned(),
    }
}
