//! Insert and replace mode. In code, Enter and brackets work as they do without Vim.

use std::ops::Range;

use super::block::{Block, spaces};
use super::command::Command;
use super::keys::{self, BACKSPACE, DELETE, ENTER};
use super::lines::Lines;
use super::marks::Mark;
use super::normal::Repeat;
use super::session::LINE_END;
use super::words::Walk;
use super::{Mode, Request, Session, Vim};
use crate::text::is_blank;
use crate::{Cursor, Edit, Text, Transaction};

const CLIPBOARD_READ: char = '\0';

#[derive(Clone)]
pub enum Typed {
    Key(char),
    /// Pasted, so it goes in as it is.
    Text(String),
}

/// The other lines of a block, which get what is typed on its first.
pub struct Copies {
    lines: Range<usize>,
    pub column: usize,
    /// Whether a line too short is padded rather than left out.
    pads: bool,
    /// The column that the caret goes back to.
    pub corner: Option<usize>,
}

impl Copies {
    pub fn before(block: &Block) -> Self {
        Self { lines: block.lines.clone(), column: block.columns.start, pads: false, corner: None }
    }

    pub fn after(block: &Block) -> Self {
        Self { lines: block.lines.clone(), column: block.columns.end, pads: true, corner: None }
    }
}

#[derive(Default)]
pub struct Insertion {
    typed: Vec<Typed>,
    times: usize,
    /// Whether each repeat starts a new line, as after `o`.
    opens_lines: bool,
    /// The line and byte at which Ctrl+W and Ctrl+U stop once.
    start: (usize, usize),
    /// Typing went on to the right of `start` after a move, so that only erasing shifts it now.
    keeps_start: bool,
    /// With the length that the first line had.
    copies: Option<(Copies, usize)>,
    /// The caret's line has only indentation that nobody typed, which goes if it stays so.
    pub has_bare_indent: bool,
    /// What replace mode wrote over, for Backspace to bring back.
    overwritten: Vec<String>,
    /// Ctrl+R or Ctrl+V, which act on the next key.
    prefix: Option<char>,
    /// Whether the caret was moved, so that what is typed next is a change of its own.
    has_moved: bool,
    /// Where Ctrl+O left the caret, if that was past the line's last character.
    left_line_end: Option<usize>,
}

impl Insertion {
    pub fn forget_places(&mut self) {
        (self.copies, self.has_bare_indent) = (None, false);
        self.overwritten.clear();
    }
}

fn is_eraser(key: char) -> bool {
    [BACKSPACE, keys::ctrl('w'), keys::ctrl('u')].contains(&key)
}

impl Vim {
    /// Takes in an edit from elsewhere. One that ends at the caret, such as a completion, counts
    /// as typed.
    pub fn note_edit(&mut self, transaction: &Transaction) {
        let is_typed =
            |edit: &&Edit| edit.range.end == self.left_at.head && self.mode == Mode::Insert;
        if let Some(edit) = transaction.edits().iter().find(is_typed) {
            self.insertion.typed.extend(edit.range.clone().map(|_| Typed::Key(BACKSPACE)));
            self.insertion.typed.push(Typed::Text(edit.text.clone()));
        }
    }
}

impl Session<'_> {
    pub(super) fn begin_insert(&mut self, mode: Mode, times: usize) {
        self.vim.insertion = Insertion { times, start: self.position(), ..Insertion::default() };
        (self.vim.mode, self.vim.resumes_insert, self.goal) = (mode, false, None);
    }

    pub(super) fn copy_insertion(&mut self, copies: Copies) {
        let length = self.text().line_around(self.at).len();
        self.vim.insertion.copies = Some((copies, length));
    }

    pub(super) fn open_line(&mut self, is_below: bool, times: usize) {
        let (text, line) = (self.text(), self.text().line_around(self.at));
        let closes =
            text.char_after(text.indentation(self.at).end).is_some_and(|c| ")]}".contains(c));
        let opens = text.char_before(line.end).is_some_and(|c| "([{".contains(c));
        let deepens = self.is_code() && if is_below { opens } else { closes };
        let depth = self.grid().column(text.indentation(self.at).end);
        let indentation = self.indentation_of(depth + usize::from(deepens) * self.level());
        self.at = if is_below {
            self.replace(line.end..line.end, &format!("\n{indentation}"))
        } else {
            self.replace(line.start..line.start, &format!("{indentation}\n"));
            line.start + indentation.len()
        };
        self.begin_insert(Mode::Insert, times);
        let insertion = &mut self.vim.insertion;
        (insertion.opens_lines, insertion.has_bare_indent, insertion.start.1) = (true, true, 0);
    }

    fn is_code(&self) -> bool {
        !self.window.conventions.language.is_prose()
    }

    pub(super) fn insert_key(&mut self, key: char) -> Option<()> {
        match (self.vim.insertion.prefix.take(), key) {
            (Some(_), key) if keys::cancels(key) => {}
            (Some(prefix), key) if prefix == keys::ctrl('v') => {
                self.type_in(Typed::Text(key.into()))?
            }
            (Some(prefix), '+' | '*') => {
                // The key is taken again, under another name, once the clipboard has been read.
                self.vim.insertion.prefix = Some(prefix);
                self.vim.requests.push(Request::ReadClipboard);
                self.vim.queue.push_front(CLIPBOARD_READ);
            }
            (Some(_), name) => {
                let name = if name == CLIPBOARD_READ { '+' } else { name };
                let text = self.register(Some(name))?.text;
                self.type_in(Typed::Text(text.to_string()))?;
            }
            (None, key) if keys::cancels(key) => {
                self.goal = None;
                let done = self.finish_insert();
                self.window.marks.named.insert('^', Mark::new(self.window.buffer.text(), self.at));
                if !self.text().starts_line(self.at) && done != Some(true) {
                    self.at = self.text().left(self.at);
                }
                self.vim.mode = Mode::Normal;
            }
            (None, keys::LEFT..=keys::END) => self.move_in_insert(key),
            (None, key) if key == keys::ctrl('o') => {
                self.vim.insertion.has_bare_indent = false;
                self.break_insert();
                let last = self.text().on_character(self.at);
                self.vim.insertion.left_line_end = (last != self.at).then_some(last);
                (self.vim.mode, self.vim.resumes_insert) = (Mode::Normal, true);
            }
            (None, key) if key == keys::ctrl('r') || key == keys::ctrl('v') => {
                self.vim.insertion.prefix = Some(key);
            }
            (None, key) => self.type_in(Typed::Key(key))?,
        }
        Some(())
    }

    /// Goes back to insert mode after the one command that Ctrl+O allows.
    pub(super) fn resume_insert(&mut self) {
        if self.vim.mode != Mode::Normal {
            return;
        }
        if self.vim.insertion.left_line_end == Some(self.at) || self.goal == Some(LINE_END) {
            self.at = self.text().line_around(self.at).end;
        }
        self.begin_insert(Mode::Insert, 1);
        self.vim.insertion.has_moved = true;
    }

    /// Ends the change, though not the mode.
    fn break_insert(&mut self) {
        (self.vim.insertion.times, self.vim.insertion.copies) = (1, None);
        self.finish_insert();
        self.end_change();
    }

    fn move_in_insert(&mut self, key: char) {
        let (goal, is_vertical) = (self.wanted_column(), matches!(key, keys::UP | keys::DOWN));
        let line = self.line_by(1, key == keys::DOWN);
        let (text, range) = (self.text(), self.text().line_around(self.at));
        let to = match key {
            keys::LEFT => text.left(self.at).max(range.start),
            keys::RIGHT => text.right(self.at).min(range.end),
            keys::HOME => range.start,
            keys::END => range.end,
            _ => line.map_or(self.at, |line| self.grid().offset(line, goal)),
        };
        if to == self.at && !matches!(key, keys::HOME | keys::END) {
            return;
        }
        self.vim.insertion.has_bare_indent &= is_vertical;
        self.break_insert();
        self.at = line.filter(|_| is_vertical).map_or(to, |line| self.grid().offset(line, goal));
        let Insertion { start, keeps_start, .. } = self.vim.insertion;
        self.vim.insertion =
            Insertion { times: 1, start, keeps_start, has_moved: true, ..Insertion::default() };
        self.goal = if key == keys::END { Some(LINE_END) } else { is_vertical.then_some(goal) };
    }

    /// Makes the repeats and copies. Returns whether that has placed the caret for normal mode.
    fn finish_insert(&mut self) -> Option<bool> {
        let typed = std::mem::take(&mut self.vim.insertion.typed);
        if let Some(repeat) = self.vim.repeat.as_mut().filter(|_| !self.vim.insertion.has_moved) {
            repeat.typed.clone_from(&typed);
        }
        let size = |typed: &Typed| if let Typed::Text(text) = typed { text.len() } else { 1 };
        let repeats = self.vim.insertion.times.saturating_sub(1);
        self.spend(repeats.saturating_mul(typed.iter().map(size).sum::<usize>() + 1))?;
        for _ in 0..repeats {
            let new_line = self.vim.insertion.opens_lines.then_some(&Typed::Key(ENTER));
            new_line.into_iter().chain(&typed).for_each(|typed| self.enter(typed));
        }
        self.drop_bare_indent();
        let Some((copies, length)) = self.vim.insertion.copies.take() else { return Some(false) };
        let (start, line) = (self.insertion_start()?, self.text().line_around(self.at));
        let added = line.len().checked_sub(length).filter(|&added| added > 0)?;

        let text = self.text().string(start..self.text().floor_char(start + added).min(line.end));
        let grid = self.grid();
        let others = copies.lines.skip(1);
        let reached =
            others.filter(|&line| copies.pads || grid.cut(line, copies.column).missing == 0);
        self.apply(
            reached.map(|line| grid.insertion(line, copies.column, &text)).collect::<Vec<_>>(),
        );
        let corner = copies.corner?;
        self.at = self.grid().offset(self.line(), corner);
        Some(true)
    }

    /// Where typing began, if that is still between two characters of the caret's line.
    fn insertion_start(&self) -> Option<usize> {
        let (line, bytes) = self.vim.insertion.start;
        let start = (line == self.line()).then(|| self.text().line_to_byte(line) + bytes)?;
        (self.text().floor_char(start) == start).then_some(start)
    }

    fn drop_bare_indent(&mut self) {
        if std::mem::take(&mut self.vim.insertion.has_bare_indent) && self.text().ends_line(self.at)
        {
            let column = self.wanted_column();
            self.at = self.replace(self.text().skip_backward(self.at, is_blank)..self.at, "");
            self.goal = (column > 0).then_some(column);
        }
    }

    /// Takes what changes the text, and notes it for `.` and the count.
    pub(super) fn type_in(&mut self, typed: Typed) -> Option<()> {
        if std::mem::take(&mut self.vim.insertion.has_moved) {
            let name = if self.vim.mode == Mode::Replace { "R" } else { "i" }.to_owned();
            let command = Command { name, ..Command::default() };
            self.vim.repeat = Some(Repeat { command, extent: None, typed: Vec::new() });
            let (position, insertion) = (self.position(), &mut self.vim.insertion);
            insertion.keeps_start |= position.1 > insertion.start.1;
            if !insertion.keeps_start {
                insertion.start = position;
            }
        }
        let before = (self.at, self.window.buffer.revision());
        self.enter(&typed);
        let erases = matches!(typed, Typed::Key(key) if is_eraser(key));
        if !erases || before != (self.at, self.window.buffer.revision()) {
            self.vim.insertion.typed.push(typed);
        }
        Some(())
    }

    fn enter(&mut self, typed: &Typed) {
        let had_bare_indent = std::mem::take(&mut self.vim.insertion.has_bare_indent);
        let (text, at) = (self.text(), self.at);
        let key = match typed {
            Typed::Key(key) => *key,
            Typed::Text(text) => return self.at = self.replace(at..at, text),
        };
        match key {
            ENTER | '\n' => self.break_line(had_bare_indent),
            DELETE => _ = self.replace(at..text.right(at).min(text.last_end()), ""),
            '\t' if self.window.conventions.indent != "\t" => {
                let is_indenting = at <= text.indentation(at).end;
                let stop =
                    if is_indenting { self.level() } else { self.window.conventions.tab_width };
                let cells = stop - self.grid().column(at) % stop;
                self.write(&spaces(cells));
            }
            _ if is_eraser(key) => {
                let line = self.line();
                self.erase(key);
                let keeps_indent = at == 0 || self.line() == line && self.position().1 > 1;
                self.vim.insertion.has_bare_indent = had_bare_indent && keeps_indent;
            }
            _ if key == keys::ctrl('t') || key == keys::ctrl('d') => {
                self.reindent(key == keys::ctrl('t'));
                self.vim.insertion.has_bare_indent =
                    had_bare_indent && self.text().ends_line(self.at);
            }
            _ if !keys::is_text(key) => {}
            _ if self.assists() => self.assist(Cursor::at(at), |editing| editing.type_char(key)),
            _ => self.write(key.encode_utf8(&mut [0; 4])),
        }
    }

    /// In a block, a partner that was never typed would be copied to every line.
    fn assists(&self) -> bool {
        self.is_code() && self.vim.mode == Mode::Insert && self.vim.insertion.copies.is_none()
    }

    fn write(&mut self, typed: &str) {
        let mut range = self.at..self.at;
        if self.vim.mode == Mode::Replace {
            range.end = self.characters_on(1).next().unwrap_or(self.at);
            let old = self.text().string(range.clone()).into_owned();
            let rest = typed.chars().skip(1).map(|_| String::new());
            self.vim.insertion.overwritten.extend([old].into_iter().chain(rest));
        }
        self.at = self.replace(range, typed);
    }

    fn break_line(&mut self, has_bare_indent: bool) {
        if self.assists() {
            self.assist(Cursor::at(self.at), |editing| editing.new_line());
            self.vim.insertion.has_bare_indent = self.at == self.text().indentation(self.at).end;
            return;
        }
        let (text, at) = (self.text(), self.at);
        let indentation = self.indentation_of(self.grid().column(text.indentation(at).end.min(at)));
        let start = if has_bare_indent { text.skip_backward(at, is_blank) } else { at };
        self.at = self.replace(start..text.skip_forward(at, is_blank), &format!("\n{indentation}"));
        self.vim.insertion.overwritten.clear();
        self.vim.insertion.has_bare_indent = true;
    }

    /// Backspace, Ctrl+W or Ctrl+U.
    fn erase(&mut self, key: char) {
        let (text, at, indentation) = (self.text(), self.at, self.text().indentation(self.at));
        let mut start = text.left(at);
        let leaves_first_line =
            at == indentation.start && self.vim.insertion.start.0 == self.line();
        if key != BACKSPACE && at > indentation.start {
            let mut walk = Walk::new(text, text.skip_backward(at, is_blank), false);
            if walk.left().is_some() {
                walk.rewind();
            }
            let line_start = if at > indentation.end { indentation.end } else { indentation.start };
            start = if key == keys::ctrl('w') { walk.at } else { line_start };
            start =
                self.insertion_start().filter(|first| (start..at).contains(first)).unwrap_or(start);
        }
        if self.vim.mode == Mode::Replace {
            while self.at > start {
                let before = self.text().left(self.at);
                if let Some(old) = self.vim.insertion.overwritten.pop() {
                    self.replace(before..self.at, &old);
                }
                self.at = before;
            }
        } else if key == BACKSPACE && indentation.start < at && at <= indentation.end {
            let stop = (self.grid().column(at) - 1) / self.level() * self.level();
            let cut = self.grid().cut(self.line(), stop);
            self.at = self.replace(cut.range.start..at, &spaces(cut.before));
        } else if key == BACKSPACE && self.assists() {
            self.assist(Cursor::at(at), |editing| editing.backspace());
        } else {
            self.at = self.replace(start..at, "");
        }
        let (position, insertion) = (self.position(), &mut self.vim.insertion);
        if insertion.keeps_start {
            if position.0 == insertion.start.0 {
                insertion.start = insertion.start.min(position);
            }
        } else if leaves_first_line {
            (insertion.start, insertion.copies) = (position, None);
        }
    }

    /// Ctrl+T and Ctrl+D, which go to the next or the previous level.
    fn reindent(&mut self, deepens: bool) {
        let (old, level) = (self.text().indentation(self.at), self.level());
        let cells = self.grid().column(old.end);
        self.vim.insertion.copies = None;
        let levels = if deepens { cells / level + 1 } else { cells.saturating_sub(1) / level };
        let (at, column) = (self.at, self.grid().column(self.at));
        let end = self.replace(old.clone(), &self.indentation_of(levels * level));
        self.at = match at.checked_sub(old.end) {
            Some(bytes) => end + bytes,
            None => {
                self.grid().offset(self.line(), (column + levels * level).saturating_sub(cells))
            }
        };
        if let (line, bytes @ 1..) = self.vim.insertion.start
            && line == self.line()
            && !self.vim.insertion.keeps_start
        {
            self.vim.insertion.start.1 =
                if at > old.end { (bytes + end).saturating_sub(old.end) } else { 0 };
        }
    }
}
