//! Lines, characters and graphemes of a rope, all by byte offset.

use std::borrow::Cow;
use std::ops::Range;

use ropey::Rope;
use unicode_segmentation::UnicodeSegmentation;

/// How far to look for the other end of a grapheme. A longer one is taken in pieces.
const GRAPHEME_REACH: usize = 256;

pub trait Text {
    fn string(&self, range: Range<usize>) -> Cow<'_, str>;
    /// The text of line `line`, without its line ending.
    fn line_range(&self, line: usize) -> Range<usize>;
    /// The text of the line that holds `offset`, without its line ending.
    fn line_around(&self, offset: usize) -> Range<usize>;
    /// The blanks at the start of the line that holds `offset`.
    fn indentation(&self, offset: usize) -> Range<usize>;
    fn char_after(&self, offset: usize) -> Option<char>;
    fn char_before(&self, offset: usize) -> Option<char>;
    fn chars_after(&self, offset: usize) -> impl Iterator<Item = char>;
    /// Nearest first.
    fn chars_before(&self, offset: usize) -> impl Iterator<Item = char>;
    /// The start of the character that holds `offset`, or the end of the text.
    fn floor_char(&self, offset: usize) -> usize;
    fn next_grapheme(&self, offset: usize) -> usize;
    fn previous_grapheme(&self, offset: usize) -> usize;
    /// The offset of a zero-based line and character, both clamped to the text.
    fn offset_of(&self, line: usize, character: usize) -> usize;
    /// The zero-based line and character of `offset`.
    fn position_of(&self, offset: usize) -> (usize, usize);

    /// The end of the run of characters from `offset` that pass `test`.
    fn skip_forward(&self, offset: usize, test: impl Fn(char) -> bool) -> usize {
        offset
            + self.chars_after(offset).take_while(|&c| test(c)).map(char::len_utf8).sum::<usize>()
    }

    /// The start of the run of characters before `offset` that pass `test`.
    fn skip_backward(&self, offset: usize, test: impl Fn(char) -> bool) -> usize {
        offset
            - self.chars_before(offset).take_while(|&c| test(c)).map(char::len_utf8).sum::<usize>()
    }
}

pub(crate) fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t')
}

pub(crate) fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

impl Text for Rope {
    fn string(&self, range: Range<usize>) -> Cow<'_, str> {
        if range.is_empty() { Cow::Borrowed("") } else { self.byte_slice(range).into() }
    }

    fn line_range(&self, line: usize) -> Range<usize> {
        let (start, next) = (self.line_to_byte(line), self.line_to_byte(line + 1));
        let ending = self.bytes_at(next).reversed().take((next - start).min(2));
        start..next - ending.take_while(|&byte| is_line_break(byte.into())).count()
    }

    fn line_around(&self, offset: usize) -> Range<usize> {
        self.line_range(self.byte_to_line(offset))
    }

    fn indentation(&self, offset: usize) -> Range<usize> {
        let start = self.line_to_byte(self.byte_to_line(offset));
        start..self.skip_forward(start, is_blank)
    }

    fn char_after(&self, offset: usize) -> Option<char> {
        let (chunk, start, ..) = self.chunk_at_byte(offset);
        chunk[offset - start..].chars().next()
    }

    fn char_before(&self, offset: usize) -> Option<char> {
        let (chunk, start, ..) = self.chunk_at_byte(offset.checked_sub(1)?);
        chunk[..offset - start].chars().next_back()
    }

    fn chars_after(&self, offset: usize) -> impl Iterator<Item = char> {
        self.chars_at(self.byte_to_char(offset))
    }

    fn chars_before(&self, offset: usize) -> impl Iterator<Item = char> {
        self.chars_at(self.byte_to_char(offset)).reversed()
    }

    fn floor_char(&self, offset: usize) -> usize {
        let offset = offset.min(self.len_bytes());
        let (chunk, start, ..) = self.chunk_at_byte(offset);
        start + chunk.floor_char_boundary(offset - start)
    }

    fn next_grapheme(&self, offset: usize) -> usize {
        let ahead = self.string(offset..self.floor_char(offset + GRAPHEME_REACH));
        offset + ahead.graphemes(true).next().map_or(0, str::len)
    }

    fn previous_grapheme(&self, offset: usize) -> usize {
        let behind = self.string(self.floor_char(offset.saturating_sub(GRAPHEME_REACH))..offset);
        offset - behind.graphemes(true).next_back().map_or(0, str::len)
    }

    fn offset_of(&self, line: usize, character: usize) -> usize {
        let line = self.line_range(line.min(self.len_lines() - 1));
        let wanted = self.byte_to_char(line.start).saturating_add(character);
        self.char_to_byte(wanted.min(self.byte_to_char(line.end)))
    }

    fn position_of(&self, offset: usize) -> (usize, usize) {
        let line = self.byte_to_line(offset);
        (line, self.byte_to_char(offset) - self.line_to_char(line))
    }
}
