//! One key at work: where it goes, and the few ways in which commands touch the buffer.

use std::mem::discriminant;
use std::ops::Range;

use ropey::Rope;

use super::command::{self, Awaited};
use super::lines::Lines;
use super::marks::Mark;
use super::prompt::Prompt;
use super::visual::Extent;
use super::{Mode, Request, Shape, Vim, Window, keys};
use crate::{
    Bias, Buffer, Change, Cursor, Edit, Editing, Grouping, Layout, Selection, Text, Transaction,
};

/// A macro that has run this many keys is taken to be endless.
pub const MOST_KEYS: usize = 2_000_000;
/// The most bytes that a count may ask for.
const MOST_TEXT: usize = 1 << 27;
/// The goal after `$`.
pub const LINE_END: usize = usize::MAX;

pub struct Session<'a> {
    pub vim: &'a mut Vim,
    pub window: Window<'a>,
    pub at: usize,
    /// The other end of the selection, in visual mode.
    pub anchor: usize,
    /// The column that moving up and down aims for, if it is not the caret's own.
    pub goal: Option<usize>,
    /// The lines that `:global` has yet to visit, last first. Each is counted back from the end
    /// of the text, so that an edit above them costs nothing.
    pub unvisited: Vec<usize>,
    pub visits_lines: bool,
    /// While `.` repeats a change to a selection.
    pub repeated: Option<Extent>,
    /// How many `:` commands are running inside one another.
    pub depth: usize,
}

impl<'a> Session<'a> {
    /// Does `work`, then the macro keys that are due, and hands the cursor back.
    pub fn run<'b: 'a>(
        vim: &'a mut Vim,
        window: Window<'b>,
        work: impl FnOnce(&mut Self) -> Option<()>,
    ) {
        let cursor @ Cursor { anchor, head: at, goal } = window.selection.primary();
        let mut session = Self {
            vim,
            window,
            at,
            anchor,
            goal,
            unvisited: Vec::new(),
            visits_lines: false,
            repeated: None,
            depth: 0,
        };
        if cursor != session.vim.left_at {
            session.adopt(cursor);
        }
        session.settle();
        if work(&mut session).and_then(|()| session.replay(true)).is_none() {
            session.vim.queue.clear();
        }
        session.settle();
        if !session.vim.mode.is_typing() && !session.vim.is_paused() {
            session.end_change();
        }
        let anchor = if session.shape().is_some() { session.anchor } else { session.at };
        session.vim.left_at = Cursor { anchor, head: session.at, goal: session.goal };
        *session.window.selection = session.vim.left_at.into();
    }

    /// Takes over a cursor that the mouse or another action left.
    fn adopt(&mut self, cursor: Cursor) {
        self.vim.insertion.forget_places();
        if cursor.is_empty() && self.shape().is_some() {
            self.vim.mode = Mode::Normal;
        } else if !cursor.is_empty() && !self.vim.mode.is_typing() {
            self.vim.mode = Mode::Visual(Shape::Characters);
            let last = self.text().left(cursor.end());
            *(if self.at > self.anchor { &mut self.at } else { &mut self.anchor }) = last;
        }
    }

    /// Runs the queued keys. With `pauses`, a request that may change the window comes first.
    pub fn replay(&mut self, pauses: bool) -> Option<()> {
        let comes_first =
            |request: &Request| matches!(request, Request::Run { .. } | Request::ReadClipboard);
        while !(pauses && self.vim.requests.last().is_some_and(comes_first))
            && let Some(key) = self.vim.queue.pop_front()
        {
            self.spend(1)?;
            self.take(key)?;
        }
        Some(())
    }

    pub fn spend(&mut self, keys: usize) -> Option<()> {
        self.vim.replayed = self.vim.replayed.saturating_add(keys);
        if self.vim.replayed > MOST_KEYS {
            return self.refuse(format!("Stopped: that repeats over {MOST_KEYS} keys"));
        }
        Some(())
    }

    pub fn take(&mut self, key: char) -> Option<()> {
        let resumes_insert = self.vim.resumes_insert;
        let done = if self.vim.prompt.is_some() {
            self.prompt_key(key)
        } else if self.vim.mode.is_typing() {
            self.insert_key(key)
        } else {
            self.command_key(key)
        };
        if resumes_insert && self.vim.pending.is_empty() && self.vim.prompt.is_none() {
            self.resume_insert();
        }
        self.settle();
        done
    }

    fn command_key(&mut self, key: char) -> Option<()> {
        self.vim.awaited = Awaited::Key;
        if keys::cancels(key) {
            if std::mem::take(&mut self.vim.pending).is_empty() && self.shape().is_some() {
                self.end_visual();
                self.goal = None;
            }
            return Some(());
        }
        if self.vim.pending.last() == Some(&'"') && matches!(key, '+' | '*') {
            self.vim.requests.push(Request::ReadClipboard);
        }
        self.vim.pending.push(key);
        let is_recording = self.vim.recording.is_some();
        match command::parse(&self.vim.pending, self.shape().is_some(), is_recording) {
            Err(awaited) => self.vim.awaited = awaited,
            Ok(command) => {
                self.vim.pending.clear();
                if !matches!(&*command.name, ":" | "/" | "?") {
                    return self.execute(&command);
                }
                self.vim.prompt = Some(Prompt::new(command, self.shape().is_some()));
            }
        }
        Some(())
    }

    /// Brings the caret to a place where the mode lets it rest.
    pub fn settle(&mut self) {
        let last_end = self.text().last_end();
        (self.at, self.anchor) = (self.at.min(last_end), self.anchor.min(last_end));
        if self.vim.mode == Mode::Normal {
            self.at = self.text().on_character(self.at);
        }
    }

    pub fn refuse<T>(&mut self, reason: impl Into<String>) -> Option<T> {
        self.supersede(Request::Complain(reason.into()));
        None
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.supersede(Request::Say(text.into()));
    }

    /// Makes a request of which only the last counts, however many lines a command visits.
    pub fn supersede(&mut self, request: Request) {
        self.vim.requests.retain(|earlier| discriminant(earlier) != discriminant(&request));
        self.vim.requests.push(request);
    }

    pub fn text(&self) -> &Rope {
        self.window.buffer.text()
    }

    pub fn line(&self) -> usize {
        self.text().byte_to_line(self.at)
    }

    /// The caret's line, and its byte in that line.
    pub fn position(&self) -> (usize, usize) {
        (self.line(), self.at - self.text().line_to_byte(self.line()))
    }

    pub fn mark(&self) -> Mark {
        Mark::new(self.text(), self.at)
    }

    /// The shape of the selection, in visual mode.
    pub fn shape(&self) -> Option<Shape> {
        if let Mode::Visual(shape) = self.vim.mode { Some(shape) } else { None }
    }

    pub fn grid(&self) -> Grid<'_> {
        Grid::new(self.text(), self.window.conventions.tab_width)
    }

    /// The goal, or else the caret's column. On a tab, Vim's caret is in the last cell.
    pub fn wanted_column(&self) -> usize {
        self.goal.unwrap_or_else(|| {
            let is_at_start =
                self.vim.mode.is_typing() || self.shape().is_some() && self.at < self.anchor;
            if self.text().char_after(self.at) == Some('\t') && !is_at_start {
                self.grid().cells(self.at).end - 1
            } else {
                self.grid().column(self.at)
            }
        })
    }

    /// Goes to `line` and stays as near to the same column as it can.
    pub fn go_to_line(&mut self, line: usize) {
        let column = self.wanted_column();
        (self.at, self.goal) = (self.grid().offset(line, column), Some(column));
        self.settle();
    }

    /// The cells of one level of indentation.
    pub fn level(&self) -> usize {
        let conventions = self.window.conventions;
        if conventions.indent == "\t" { conventions.tab_width } else { conventions.indent.len() }
    }

    pub fn indentation_of(&self, cells: usize) -> String {
        self.window.conventions.indent.repeat(cells / self.level())
            + &" ".repeat(cells % self.level())
    }

    pub fn repeated(&mut self, text: &str, times: usize) -> Option<String> {
        self.allow(text.len().saturating_mul(times)).map(|()| text.repeat(times))
    }

    pub fn allow(&mut self, bytes: usize) -> Option<()> {
        if bytes > MOST_TEXT {
            return self.refuse(format!("That would add over {} MB of text", MOST_TEXT >> 20));
        }
        Some(())
    }

    /// Replaces `range` and returns the end of the new text.
    pub fn replace(&mut self, range: Range<usize>, text: &str) -> usize {
        let edit = Edit::replace(range, self.window.conventions.with_line_endings(text));
        let end = edit.range.start + edit.text.len();
        self.apply([edit]);
        end
    }

    /// Makes the change that one of the editor's own commands would at `cursor`.
    pub fn assist(&mut self, cursor: Cursor, command: impl FnOnce(Editing) -> Change) {
        let Window { conventions, auto_pairs, .. } = self.window;
        let selection = &cursor.into();
        let change = command(Editing { text: self.text(), selection, conventions, auto_pairs });
        self.apply(change.transaction.edits().to_vec());
        self.at = change.selection.primary().head;
    }

    /// Makes `edits`, none of which may touch the final line ending.
    pub fn apply(&mut self, edits: impl IntoIterator<Item = Edit>) {
        let length = self.text().len_bytes();
        let lacked_ending = self.text().last_end() == length;
        self.commit(Transaction::new(edits));
        // An empty last line exists only by its ending, and a new file gets one as in Vim.
        let end = self.text().len_bytes();
        if lacked_ending && end > 0 && (length == 0 || self.text().starts_line(end)) {
            self.commit(Transaction::new([Edit::insert(end, self.window.conventions.line_ending)]));
        }
    }

    /// Makes `edits` and leaves the caret as far into its line as it was.
    pub fn apply_in_place(&mut self, edits: Vec<Edit>) {
        let mark = self.mark();
        self.apply(edits);
        self.at = mark.offset(self.text());
    }

    pub fn commit(&mut self, transaction: Transaction) {
        self.goal = None;
        let Some(first) = transaction.edits().first().filter(|_| !transaction.is_empty()) else {
            return;
        };
        let changed = first.range.start;
        let mut after = self.text().clone();
        let (line, bytes) = self.vim.change_start.unwrap_or_else(|| self.position());
        self.vim.change_start = Some((line, bytes));
        transaction.apply(&mut after);
        // Redo, like undo, comes back to where the change began.
        let redone_at = after.within_line(after.line_to_byte(line.min(after.last_line())), bytes);
        self.skip_deleted_lines(&transaction, after.len_bytes());
        self.window.marks.follow(&transaction);
        self.window.marks.named.insert('.', Mark::new(&after, changed.min(after.last_end())));
        let mut selection = Selection::at(self.at);
        self.at = transaction.map(self.at, Bias::Before);
        self.anchor = transaction.map(self.anchor, Bias::Before);
        let change = Change { transaction, selection: Selection::at(redone_at) };
        self.window.buffer.apply(&mut selection, change, Grouping::Held);
    }

    /// Carries [`Self::unvisited`] across `transaction`, which leaves `length` bytes.
    fn skip_deleted_lines(&mut self, transaction: &Transaction, length: usize) {
        let (edits, old_length) = (transaction.edits(), self.text().len_bytes());
        let reach = edits.last().map_or(0, |edit| edit.range.end);
        let untouched = self.unvisited.partition_point(|&back| old_length - back > reach);
        for start in self.unvisited.split_off(untouched).into_iter().map(|back| old_length - back) {
            let end = self.text().line_around(start).end;
            let takes_line = |edit: &Edit| {
                edit.range.end == start
                    && self.text().on_character(edit.range.start) != edit.range.start
                    || edit.range.start < start && start < edit.range.end
                    || edit.range.contains(&start) && edit.range.contains(&end)
            };
            if !edits.iter().any(takes_line) {
                self.unvisited.push(length - transaction.map(start, Bias::After));
            }
        }
    }

    /// Makes the next edit start a new undo step.
    pub fn end_change(&mut self) {
        self.window.buffer.end_group();
        self.vim.change_start = None;
    }

    /// Undoes or redoes.
    pub fn travel(
        &mut self,
        times: usize,
        step: fn(&mut Buffer, &mut Selection) -> bool,
    ) -> Option<()> {
        self.end_change();
        self.unvisited.clear();
        for _ in 0..times {
            let (known, mut selection) = (self.window.buffer.applied().len(), Selection::at(0));
            step(self.window.buffer, &mut selection).then_some(())?;
            for transaction in &self.window.buffer.applied()[known..] {
                self.window.marks.follow(transaction);
            }
            (self.at, self.anchor, self.goal) = (selection.primary().start(), 0, None);
        }
        Some(())
    }
}

/// Lines as rows of cells, unwrapped.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub text: &'a Rope,
    layout: Layout,
}

impl<'a> Grid<'a> {
    pub fn new(text: &'a Rope, tab_width: usize) -> Self {
        Self { text, layout: Layout { tab_width, wrap: None } }
    }

    pub fn column(self, offset: usize) -> usize {
        self.layout.column_of(self.text, &self.text.line_around(offset), offset)
    }

    /// The columns that the grapheme at `offset` covers. A line's end covers one.
    pub fn cells(self, offset: usize) -> Range<usize> {
        let start = self.column(offset);
        let is_end = self.text.ends_line(offset);
        start..if is_end { start + 1 } else { self.column(self.text.right(offset)) }
    }

    /// What covers `column`, or the line's end.
    pub fn offset(self, line: usize, column: usize) -> usize {
        self.layout.offset_at(self.text, &self.text.line_range(line), column)
    }
}
