//! Places that a caret moves to.

use std::ops::Range;

use ropey::Rope;

use crate::Text;
use crate::text::{is_blank, is_line_break};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Word,
    Blank,
    Break,
    Symbol,
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || unicode_width::UnicodeWidthChar::width(c) == Some(0)
}

fn class(c: char) -> Class {
    match c {
        _ if is_word(c) => Class::Word,
        _ if is_blank(c) => Class::Blank,
        _ if is_line_break(c) => Class::Break,
        _ => Class::Symbol,
    }
}

/// The end of the next word or run of symbols.
pub fn word_right(text: &Rope, offset: usize) -> usize {
    let start = text.skip_forward(offset, is_blank);
    match text.char_after(start).map(class) {
        Some(Class::Break) if start == offset => text.next_grapheme(offset),
        Some(Class::Break) | None => start,
        Some(kind) => text.skip_forward(start, |c| class(c) == kind),
    }
}

/// The start of the previous word or run of symbols.
pub fn word_left(text: &Rope, offset: usize) -> usize {
    let end = text.skip_backward(offset, is_blank);
    match text.char_before(end).map(class) {
        Some(Class::Break) if end == offset => text.previous_grapheme(offset),
        Some(Class::Break) | None => end,
        Some(kind) => text.skip_backward(end, |c| class(c) == kind),
    }
}

/// The word that touches `offset`; empty if there is none.
pub fn word_around(text: &Rope, offset: usize) -> Range<usize> {
    text.skip_backward(offset, is_word)..text.skip_forward(offset, is_word)
}

/// The line's first text, or its very start when the caret is there already.
pub fn home(text: &Rope, offset: usize) -> usize {
    let indentation = text.indentation(offset);
    if offset == indentation.end { indentation.start } else { indentation.end }
}

/// The whole lines that `range` touches, with the last one's ending.
pub fn whole_lines(text: &Rope, range: Range<usize>) -> Range<usize> {
    let lines = lines_of(text, range);
    text.line_to_byte(lines.start)..text.line_to_byte(lines.end)
}

/// The numbers of the lines that `range` touches. One that it only ends before is left out.
pub fn lines_of(text: &Rope, range: Range<usize>) -> Range<usize> {
    let last = if range.is_empty() { range.end } else { range.end - 1 };
    text.byte_to_line(range.start)..text.byte_to_line(last) + 1
}

/// The partner of the bracket at `offset`, looked for in `within` and only where `counts`.
pub fn matching_bracket(
    text: &Rope,
    offset: usize,
    within: Range<usize>,
    counts: impl Fn(usize) -> bool,
) -> Option<usize> {
    let own = text.get_byte(offset)?;
    let index = b"()[]{}".iter().position(|&bracket| bracket == own)?;
    let partner = b"()[]{}"[index ^ 1];
    let mut depth = 0;
    let closes = |&(at, byte): &(usize, u8)| {
        if (byte == own || byte == partner) && (at == offset || counts(at)) {
            depth += if byte == own { 1 } else { -1 };
        }
        depth == 0
    };
    let found = if index % 2 == 0 {
        (offset..within.end).zip(text.bytes_at(offset)).find(closes)
    } else {
        (within.start..=offset).rev().zip(text.bytes_at(offset + 1).reversed()).find(closes)
    };
    found.map(|(at, _)| at)
}
