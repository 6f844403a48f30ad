//! The rows of a view. The work grows with the cells on screen and with nothing else.

use std::ops::Range;

use cocode_text::{Row, Strip, Text};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use crate::app::App;
use crate::app::editor::{Document, View, vim};
use crate::ui::canvas::CursorShape;
use crate::ui::{Canvas, Role, glyphs};

/// How far from the caret a matching bracket is looked for on each frame.
const BRACKET_REACH: usize = 1 << 14;

pub fn draw(app: &App, view: &View, is_active: bool, canvas: &mut Canvas) {
    let (theme, document) = (&app.theme, app.editor.document_of(view));
    let (Some(first), Some(last)) = (view.rows.first(), view.rows.last()) else { return };
    let (text, primary) = (document.text(), view.selection.primary());
    let near = first.start.max(primary.head.saturating_sub(BRACKET_REACH))
        ..last.end.min(primary.head + BRACKET_REACH);
    let brackets = document.brackets_at(primary.head, near).filter(|_| is_active);
    let search = app.editor.search.as_ref().filter(|_| app.editor.shows_matches);
    let visual = vim::selected(app, view).filter(|_| is_active);
    let is_on_character = vim::mode(app).is_some_and(|mode| !mode.is_typing());
    let shape = if is_on_character { CursorShape::Block } else { CursorShape::Bar };
    canvas.set_shaped_cursor(view.area.as_position(), shape);

    let mut indentation = 0;
    for (index, (area, row)) in view.area.rows().zip(&view.rows).enumerate() {
        let strip = view.layout.strip(text, row, view.left, area.width.into());
        let line = Line { view, area, strip: &strip };
        // At a wrap, a caret belongs to the later row.
        let wraps = view.rows.get(index + 1).is_some_and(|next| next.start == row.end);
        let holds = |offset: usize| (row.start..row.end + usize::from(!wraps)).contains(&offset);
        if is_active && primary.is_empty() && holds(primary.head) {
            canvas.tint(area, theme[Role::CurrentLine]);
        }
        glyphs::write(
            app,
            &strip,
            view.left,
            document.colours.spans_from(strip.range().start),
            area,
            canvas,
        );
        indentation = guide_depth(document, row, &strip, indentation);
        line.draw_guides(
            indentation,
            document.conventions.indent.len(),
            theme[Role::Guide],
            canvas,
        );

        let start = strip.range().start;
        for found in search.iter().flat_map(|pattern| pattern.matches_in(strip.text())) {
            canvas.tint(line.cells(start + found.start..start + found.end), theme[Role::Match]);
        }
        for bracket in brackets.into_iter().flatten().filter(|bracket| row.contains(bracket)) {
            canvas.tint(line.cells(bracket..bracket + 1), theme[Role::Bracket]);
        }
        for range in
            visual.iter().flatten().filter(|range| range.start <= row.end && row.start < range.end)
        {
            canvas.tint(line.cells(range.clone()), theme[Role::Selection]);
        }
        for cursor in view.selection.within(&strip.range()) {
            if !cursor.is_empty() && visual.is_none() {
                canvas.tint(line.cells(cursor.range()), theme[Role::Selection]);
            }
            let Some(caret) = line.caret(cursor.head).filter(|_| holds(cursor.head)) else {
                continue;
            };
            if *cursor == primary {
                canvas.set_shaped_cursor(caret, shape);
            } else {
                canvas.tint(Rect::new(caret.x, caret.y, 1, 1), theme[Role::Cursor]);
            }
        }
    }
}

/// The row's leading spaces. An empty row carries on the guides of the row above.
fn guide_depth(document: &Document, row: &Row, strip: &Strip, above: usize) -> usize {
    if row.is_empty() {
        let text = document.text();
        let next = text.skip_forward(row.end, |c| matches!(c, '\r' | '\n'));
        return above.min(text.chars_after(next).take(above).take_while(|&c| c == ' ').count());
    }
    strip
        .text()
        .bytes()
        .take_while(|&byte| byte == b' ' && strip.range().start == row.start)
        .count()
}

/// One row of text on one row of the screen.
struct Line<'a> {
    view: &'a View,
    area: Rect,
    strip: &'a Strip<'a>,
}

impl Line<'_> {
    fn draw_guides(&self, depth: usize, step: usize, style: Style, canvas: &mut Canvas) {
        let cells = canvas.row(self.area);
        for column in
            (0..depth).step_by(step.max(2)).filter_map(|column| column.checked_sub(self.view.left))
        {
            if let Some(cell) = cells.get_mut(column) {
                cell.set_symbol("│").set_style(style);
            }
        }
    }

    /// The cells that show `range`, and one more if it goes on past the end of the row.
    fn cells(&self, range: Range<usize>) -> Rect {
        let x = |column: usize| {
            column.saturating_sub(self.view.left).min(self.area.width.into()) as u16
        };
        let start = x(self.strip.column_of(range.start));
        let end =
            x(self.strip.column_of(range.end) + usize::from(range.end > self.strip.range().end));
        Rect { x: self.area.x + start, width: end - start, ..self.area }
    }

    fn caret(&self, offset: usize) -> Option<Position> {
        let x = self.strip.column_of(offset).checked_sub(self.view.left)?;
        let is_shown = x < usize::from(self.area.width) && offset >= self.strip.range().start;
        is_shown.then(|| Position::new(self.area.x + x as u16, self.area.y))
    }
}
