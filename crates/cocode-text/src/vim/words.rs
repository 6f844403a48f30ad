//! Walking over words. A walk that fails stays where it got to, because operators use that.

use ropey::Rope;
use unicode_width::UnicodeWidthChar;

use super::lines::Lines;
use crate::Text;

/// A word is a run of one class, so `cart를` is two words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Blank,
    Symbol,
    Letter,
    Hangul,
    Hiragana,
    Katakana,
    Han,
    Emoji,
}

impl Class {
    pub fn of(c: Option<char>) -> Self {
        match c.unwrap_or(' ') {
            c if c.is_whitespace() => Self::Blank,
            '가'..='힣' => Self::Hangul,
            '\u{3040}'..='\u{309f}' => Self::Hiragana,
            '\u{30a0}'..='\u{30ff}' => Self::Katakana,
            '\u{3300}'..='\u{9fff}' => Self::Han,
            '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}' => Self::Emoji,
            c if c.is_alphanumeric() || c == '_' || c.width() == Some(0) => Self::Letter,
            _ => Self::Symbol,
        }
    }

    pub fn is_keyword(self) -> bool {
        !matches!(self, Self::Blank | Self::Symbol)
    }
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    text: &'a Rope,
    pub at: usize,
    last_end: usize,
    /// Whether only blanks part words, as for `W`.
    is_big: bool,
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a Rope, at: usize, is_big: bool) -> Self {
        Self { text, at, last_end: text.last_end(), is_big }
    }

    pub fn class(&self) -> Class {
        match Class::of(self.text.char_after(self.at)) {
            class if self.is_big && class != Class::Blank => Class::Symbol,
            class => class,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.class() == Class::Blank
    }

    fn is_in_gap(&self) -> bool {
        self.is_blank() && !self.text.is_empty_line(self.at)
    }

    pub fn forward(&mut self) -> Option<()> {
        (self.at < self.last_end).then(|| self.at = self.text.right(self.at))
    }

    pub fn back(&mut self) -> Option<()> {
        (self.at > 0).then(|| self.at = self.text.left(self.at))
    }

    /// One step that does not rest after a line's last character.
    pub fn next_character(&mut self) -> Option<()> {
        self.forward()?;
        if self.text.on_character(self.at) == self.at { Some(()) } else { self.forward() }
    }

    pub fn previous_character(&mut self) -> Option<()> {
        self.back().map(|()| self.at = self.text.on_character(self.at))
    }

    /// One step back that stays on the line.
    pub fn left(&mut self) -> Option<()> {
        if self.text.starts_line(self.at) { None } else { self.back() }
    }

    /// To the start of the run of one class that the walk is in.
    pub fn rewind(&mut self) {
        let (class, mut before) = (self.class(), *self);
        while before.left().is_some() && before.class() == class {
            self.at = before.at;
        }
    }

    /// `w`. With `stays_on_line` it stops on reaching or passing the line's end.
    pub fn next_start(&mut self, stays_on_line: bool) -> Option<()> {
        let (class, from_line_end) = (self.class(), self.text.ends_line(self.at));
        self.forward().filter(|()| self.at < self.last_end || from_line_end)?;
        let mut is_in_word = class != Class::Blank;
        while !(stays_on_line && (from_line_end || self.text.ends_line(self.at))) {
            is_in_word &= self.class() == class;
            if !(is_in_word || self.is_in_gap()) || self.forward().is_none() {
                break;
            }
        }
        Some(())
    }

    /// `e`. With `stays`, a word's last character is far enough, and so is an empty line.
    pub fn next_end(&mut self, stays: bool) -> Option<()> {
        let class = self.class();
        self.forward()?;
        if !stays || class == Class::Blank || self.class() == class {
            while self.is_blank() {
                if stays && !self.is_in_gap() {
                    return Some(());
                }
                self.forward()?;
            }
            let class = self.class();
            while self.class() == class {
                self.forward()?;
            }
        }
        self.back()
    }

    /// `b`. With `stays`, a word's first character is far enough. It fails at the text's start.
    pub fn previous_start(&mut self, stays: bool) -> Option<()> {
        let class = self.class();
        self.back()?;
        if stays && class != Class::Blank && self.class() != class {
            return self.forward();
        }
        while self.is_in_gap() {
            self.back()?;
        }
        self.rewind();
        (self.at > 0 || self.is_blank()).then_some(())
    }

    /// `ge`. With `stays_on_line` it stops at the end of the line above.
    pub fn previous_end(&mut self, stays_on_line: bool) -> Option<()> {
        let class = self.class();
        self.back()?;
        let mut is_in_word = class != Class::Blank;
        while !(stays_on_line && self.text.ends_line(self.at)) {
            is_in_word &= self.class() == class;
            if !(is_in_word || self.is_in_gap()) {
                break;
            }
            self.back()?;
        }
        Some(())
    }
}
