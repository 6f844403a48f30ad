//! A rope as Vim sees it: lines, of which a final line ending does not start another.

use std::ops::Range;

use ropey::Rope;

use crate::Text;
use crate::text::is_line_break;

pub trait Lines {
    /// The end of the last line's text.
    fn last_end(&self) -> usize;
    fn last_line(&self) -> usize;
    fn starts_line(&self, offset: usize) -> bool;
    fn ends_line(&self, offset: usize) -> bool;
    /// One grapheme on. A line's end is a place of its own, and so is [`Self::last_end`].
    fn right(&self, offset: usize) -> usize;
    fn left(&self, offset: usize) -> usize;
    /// `offset`, or the line's last character if it is past that.
    fn on_character(&self, offset: usize) -> usize;
    /// The first character after the indentation of line `line`, or its last.
    fn first_text(&self, line: usize) -> usize;
    /// The text of `lines`, without the last one's ending.
    fn span(&self, lines: &Range<usize>) -> Range<usize>;
    /// The start of the grapheme that is `bytes` on from `start`, or the end of the line.
    fn within_line(&self, start: usize, bytes: usize) -> usize;

    fn is_empty_line(&self, offset: usize) -> bool {
        self.ends_line(offset) && self.starts_line(offset)
    }
}

impl Lines for Rope {
    fn last_end(&self) -> usize {
        let length = self.len_bytes();
        if self.starts_line(length) { self.left(length) } else { length }
    }

    fn last_line(&self) -> usize {
        self.byte_to_line(self.last_end())
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.char_before(offset).is_none_or(is_line_break)
    }

    fn ends_line(&self, offset: usize) -> bool {
        self.char_after(offset).is_none_or(is_line_break)
    }

    fn right(&self, offset: usize) -> usize {
        let (chunk, start, ..) = self.chunk_at_byte(offset);
        match chunk.as_bytes()[offset - start..] {
            [b' '..=b'~' | b'\n', 0..0x80, ..] => offset + 1,
            _ => self.next_grapheme(offset),
        }
    }

    fn left(&self, offset: usize) -> usize {
        let (chunk, start, ..) = self.chunk_at_byte(offset);
        match chunk.as_bytes()[..offset - start] {
            [.., b' '..=b'~' | b'\n', 0..0x80] => offset - 1,
            _ => self.previous_grapheme(offset),
        }
    }

    fn on_character(&self, offset: usize) -> usize {
        if self.ends_line(offset) && !self.starts_line(offset) { self.left(offset) } else { offset }
    }

    fn first_text(&self, line: usize) -> usize {
        self.on_character(self.indentation(self.line_to_byte(line)).end)
    }

    fn span(&self, lines: &Range<usize>) -> Range<usize> {
        self.line_to_byte(lines.start)..self.line_range(lines.end - 1).end
    }

    fn within_line(&self, start: usize, bytes: usize) -> usize {
        let end = self.line_around(start.min(self.last_end())).end;
        let offset = self.floor_char(start.saturating_add(bytes));
        if offset >= end { end } else { self.left(self.right(offset)) }
    }
}
