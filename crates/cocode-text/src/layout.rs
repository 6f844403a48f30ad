//! Where text falls on a grid of cells. No answer costs more than a few thousand characters.

use std::borrow::Cow;
use std::ops::Range;

use ropey::Rope;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::visible::{is_hidden, mark_of};
use crate::{Cursor, Text};

/// A line with more bytes counts its columns in characters, which the rope knows without reading.
const LONG_LINE: usize = 4096;
/// Wrapping starts afresh after this many characters of a line.
const WRAP_BLOCK: usize = 2048;

/// The text on one screen row: a line without its ending, or a wrapped part of one.
pub type Row = Range<usize>;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub tab_width: usize,
    /// The width to wrap lines at.
    pub wrap: Option<usize>,
}

/// How a grapheme is drawn.
#[derive(Debug, PartialEq, Eq)]
pub enum Shape<'a> {
    Text(&'a str),
    Tab,
    /// Stands in for what would be invisible or would drive the terminal.
    Mark(String),
}

pub struct Glyph<'a> {
    pub offset: usize,
    pub column: usize,
    pub width: usize,
    pub shape: Shape<'a>,
}

/// The part of a row that may be on screen.
pub struct Strip<'a> {
    start: usize,
    column: usize,
    text: Cow<'a, str>,
    tab_width: usize,
}

impl Strip<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        let (mut index, mut column) = (0, self.column);
        std::iter::from_fn(move || {
            let rest = &self.text[index..];
            let (length, width, shape) = match rest.as_bytes() {
                [] => return None,
                [b'\t', ..] => (1, self.tab_width - column % self.tab_width, Shape::Tab),
                [b' '..=b'~'] | [b' '..=b'~', 0..0x80, ..] => (1, 1, Shape::Text(&rest[..1])),
                _ => shape_of(rest.graphemes(true).next()?),
            };
            let glyph = Glyph { offset: self.start + index, column, width, shape };
            index += length;
            column += width;
            Some(glyph)
        })
    }

    /// The column at which `offset` is drawn.
    pub fn column_of(&self, offset: usize) -> usize {
        let before = self.glyphs().take_while(|glyph| glyph.offset < offset);
        before.last().map_or(self.column, |glyph| glyph.column + glyph.width)
    }

    /// The offset of what is drawn at `column`.
    pub fn offset_at(&self, column: usize) -> usize {
        let covering = self.glyphs().find(|glyph| glyph.column + glyph.width > column);
        covering.map_or(self.range().end, |glyph| glyph.offset)
    }
}

fn shape_of(grapheme: &str) -> (usize, usize, Shape<'_>) {
    let first = grapheme.chars().next().unwrap_or_default();
    match grapheme.width() {
        width if width > 0 && !is_hidden(first) => (grapheme.len(), width, Shape::Text(grapheme)),
        _ => {
            let mark = mark_of(first);
            (grapheme.len(), mark.width(), Shape::Mark(mark))
        }
    }
}

impl Layout {
    /// The row that holds `offset`. At a wrap, that is the later row.
    pub fn row_at(&self, text: &Rope, offset: usize) -> Row {
        let line = text.line_around(offset);
        let Some(width) = self.wrap else { return line };
        let block = wrap_block(text, &line, offset);
        let mut start = block.start;
        let rest = text.string(block.clone());
        loop {
            let part = Cow::Borrowed(&rest[start - block.start..]);
            let end =
                row_end(&Strip { start, column: 0, text: part, tab_width: self.tab_width }, width);
            if offset < end || end == block.end {
                return start..end;
            }
            start = end;
        }
    }

    fn row_after(&self, text: &Rope, row: &Row) -> Option<Row> {
        let next = match text.char_after(row.end)? {
            '\n' => row.end + 1,
            '\r' => text.next_grapheme(row.end),
            _ => row.end,
        };
        Some(self.row_at(text, next))
    }

    fn row_before(&self, text: &Rope, row: &Row) -> Option<Row> {
        (row.start > 0).then(|| self.row_at(text, text.previous_grapheme(row.start)))
    }

    /// The rows from the one that holds `offset` to the end.
    pub fn rows_from(self, text: &Rope, offset: usize) -> impl Iterator<Item = Row> {
        std::iter::successors(Some(self.row_at(text, offset)), move |row| self.row_after(text, row))
    }

    /// The row `count` rows below the one that holds `offset`, or the nearest there is.
    pub fn row_by(&self, text: &Rope, offset: usize, count: isize) -> Row {
        if self.wrap.is_none() {
            let line = text.byte_to_line(offset).saturating_add_signed(count);
            return text.line_range(line.min(text.len_lines() - 1));
        }
        let mut row = self.row_at(text, offset);
        for _ in 0..count.unsigned_abs() {
            let next =
                if count < 0 { self.row_before(text, &row) } else { self.row_after(text, &row) };
            let Some(next) = next else { break };
            row = next;
        }
        row
    }

    /// What may show of `row` in `width` cells from column `left`.
    pub fn strip<'a>(&self, text: &'a Rope, row: &Row, left: usize, width: usize) -> Strip<'a> {
        let (range, column) = if self.is_long(row) {
            let start = self.offset_at(text, row, left);
            (start..text.floor_char(start + width * 8).min(row.end), left)
        } else {
            (row.clone(), 0)
        };
        Strip { start: range.start, column, text: text.string(range), tab_width: self.tab_width }
    }

    pub fn column_of(&self, text: &Rope, row: &Row, offset: usize) -> usize {
        if self.is_long(row) {
            text.byte_to_char(offset) - text.byte_to_char(row.start)
        } else {
            self.strip(text, row, 0, 0).column_of(offset)
        }
    }

    /// The caret position in `row` that is nearest to `column`.
    pub fn offset_at(&self, text: &Rope, row: &Row, column: usize) -> usize {
        if self.is_long(row) {
            let wanted = text.byte_to_char(row.start).saturating_add(column);
            let offset = text.char_to_byte(wanted.min(text.byte_to_char(row.end)));
            let is_end = offset == row.end;
            return if is_end {
                offset
            } else {
                text.previous_grapheme(text.next_grapheme(offset))
            };
        }
        let offset = self.strip(text, row, 0, 0).offset_at(column);
        let wraps_here = offset == row.end && row.end < text.line_around(row.start).end;
        if wraps_here { text.previous_grapheme(offset) } else { offset }
    }

    /// Moves the caret `count` rows down, keeping its column.
    pub fn move_rows(&self, text: &Rope, cursor: Cursor, count: isize, extend: bool) -> Cursor {
        let row = self.row_at(text, cursor.head);
        let goal = cursor.goal.unwrap_or_else(|| self.column_of(text, &row, cursor.head));
        let head = match self.row_by(text, cursor.head, count) {
            target if target != row => self.offset_at(text, &target, goal),
            _ if count < 0 => row.start,
            _ => row.end,
        };
        Cursor { goal: Some(goal), ..cursor.moved(head, extend) }
    }

    fn is_long(&self, row: &Row) -> bool {
        self.wrap.is_none() && row.len() > LONG_LINE
    }
}

fn wrap_block(text: &Rope, line: &Range<usize>, offset: usize) -> Range<usize> {
    if line.len() <= WRAP_BLOCK {
        return line.clone();
    }
    let (first, end) = (text.byte_to_char(line.start), text.byte_to_char(line.end));
    let start = first + (text.byte_to_char(offset).min(end - 1) - first) / WRAP_BLOCK * WRAP_BLOCK;
    text.char_to_byte(start)..text.char_to_byte(end.min(start + WRAP_BLOCK))
}

/// Ends a row after its last blank that fits, or where the width runs out if it has none.
fn row_end(strip: &Strip, width: usize) -> usize {
    let (mut word_start, mut after_blank, mut has_text) = (None, false, false);
    for glyph in strip.glyphs() {
        let is_blank = matches!(glyph.shape, Shape::Tab | Shape::Text(" "));
        if after_blank && has_text && !is_blank {
            word_start = Some(glyph.offset);
        }
        if glyph.column + glyph.width > width && glyph.column > 0 {
            return word_start.unwrap_or(glyph.offset);
        }
        after_blank = is_blank;
        has_text |= !is_blank;
    }
    strip.range().end
}
