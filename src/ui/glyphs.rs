//! One row of a rope on one row of the screen.

use std::ops::Range;

use cocode_text::syntax::Span;
use cocode_text::{Shape, Strip};
use ratatui::layout::Rect;

use super::{Canvas, Role};
use crate::app::App;

/// Writes from column `left` on, and keeps the background.
pub fn write(
    app: &App,
    strip: &Strip,
    left: usize,
    mut spans: &[Span],
    area: Rect,
    canvas: &mut Canvas,
) {
    let cells = canvas.row(area);
    for glyph in strip.glyphs().skip_while(|glyph| glyph.column < left) {
        let Some(cells) = cells.get_mut(glyph.column - left..glyph.column - left + glyph.width)
        else {
            break;
        };
        match &glyph.shape {
            Shape::Tab | Shape::Text(" ") => {}
            Shape::Mark(mark) => {
                for (cell, c) in cells.iter_mut().zip(mark.chars()) {
                    cell.set_char(c).set_style(app.theme[Role::Mark]);
                }
            }
            Shape::Text(grapheme) => {
                while let [passed, rest @ ..] = spans
                    && passed.range.end <= glyph.offset
                {
                    spans = rest;
                }
                cells[0].set_symbol(grapheme);
                if let Some(span) = spans.first().filter(|span| span.range.start <= glyph.offset) {
                    cells[0].set_style(app.theme[span.highlight.into()]);
                }
            }
        }
    }
}

/// The cells of `area` that show `range`, for a strip that is not scrolled.
pub fn cells(strip: &Strip, range: Range<usize>, area: Rect) -> Rect {
    let [start, end] = [range.start, range.end]
        .map(|offset| strip.column_of(offset).min(area.width.into()) as u16);
    Rect { x: area.x + start, width: end - start, ..area }
}
