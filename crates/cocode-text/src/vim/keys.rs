//! A key is a `char`, so that a macro is text in a register. Keys that type nothing are control
//! characters, or code points that Unicode keeps out of text.

pub const ESC: char = '\x1b';
pub const ENTER: char = '\r';
pub const BACKSPACE: char = '\x08';
pub const DELETE: char = '\x7f';
pub const LEFT: char = '\u{fdd0}';
pub const RIGHT: char = '\u{fdd1}';
pub const UP: char = '\u{fdd2}';
pub const DOWN: char = '\u{fdd3}';
pub const HOME: char = '\u{fdd4}';
pub const END: char = '\u{fdd5}';

const NAMED: [(char, &str); 11] = [
    (ESC, "<Esc>"),
    (ENTER, "<CR>"),
    (BACKSPACE, "<BS>"),
    (DELETE, "<Del>"),
    ('\t', "<Tab>"),
    (LEFT, "<Left>"),
    (RIGHT, "<Right>"),
    (UP, "<Up>"),
    (DOWN, "<Down>"),
    (HOME, "<Home>"),
    (END, "<End>"),
];

pub const fn ctrl(letter: char) -> char {
    (letter as u8 & 0x1f) as char
}

/// The key as Vim's manual writes it.
pub fn name(key: char) -> String {
    match NAMED.iter().find(|named| named.0 == key) {
        Some((_, name)) => (*name).to_owned(),
        None if key < ' ' => format!("<C-{}>", char::from(key as u8 | 0x40).to_ascii_lowercase()),
        None => key.to_string(),
    }
}

pub(super) fn is_text(key: char) -> bool {
    key == '\t' || !(key.is_control() || (LEFT..=END).contains(&key))
}

pub(super) fn cancels(key: char) -> bool {
    key == ESC || key == ctrl('c')
}
