//! The terminal pane.

use ratatui::layout::{Position, Rect};
use ratatui::style::Color;

use super::canvas::CursorShape;
use super::{Canvas, Role};
use crate::app::{App, terminal};

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (screen, area) = (&app.terminals.screen, terminal::text_area(area));
    let rows = screen.cells.content.chunks(usize::from(screen.cells.area.width).max(1));
    for (line, row) in area.rows().zip(rows) {
        for (shown, cell) in canvas.row(line).iter_mut().zip(row) {
            let or_theme = |own, theme| if own == Color::Reset { theme } else { own };
            let colours = (or_theme(cell.fg, shown.fg), or_theme(cell.bg, shown.bg));
            *shown = cell.clone();
            (shown.fg, shown.bg) = colours;
        }
    }
    if screen.scrolled > 0 {
        canvas.text_right(area, &format!(" {} lines up ", screen.scrolled), app.theme[Role::Badge]);
    }
    let cursor = screen.cursor.map(|cursor| Position::new(area.x + cursor.x, area.y + cursor.y));
    let cursor = cursor.filter(|&cursor| area.contains(cursor));
    canvas.set_shaped_cursor(
        cursor.unwrap_or(Position::new(area.x, area.bottom() - 1)),
        CursorShape::Block,
    );
}
