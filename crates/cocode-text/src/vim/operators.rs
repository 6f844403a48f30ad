//! What operators do to the text that a motion, an object or a selection covers.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::block::Block;
use super::command::{Command, Operator};
use super::insert::Copies;
use super::lines::Lines;
use super::motions::{self, Reach};
use super::registers::Register;
use super::{Mode, Session, Shape, objects};
use crate::text::is_blank;
use crate::{Edit, Text, Transaction};

#[derive(Clone)]
pub enum Region {
    Characters(Range<usize>),
    Lines(Range<usize>),
    Block(Block),
}

impl Session<'_> {
    /// An operator and its motion, in normal mode.
    pub(super) fn operate_on_motion(
        &mut self,
        operator: Operator,
        command: &Command,
    ) -> Option<()> {
        self.anchor = self.at;
        let column = self.wanted_column();
        let is_object = objects::is_object(&command.name);
        let reach = if is_object { self.select_object(command) } else { self.go(command) }?;

        let reach = match (command.forced, reach) {
            (Some(Shape::Lines), _) => Reach::Lines,
            (Some(Shape::Characters), Reach::Exclusive) => Reach::Inclusive,
            (Some(Shape::Characters), _) => Reach::Exclusive,
            (_, reach) => reach,
        };
        let (text, start, end) = (self.text(), self.anchor.min(self.at), self.anchor.max(self.at));
        let mut lines = text.byte_to_line(start)..text.byte_to_line(end) + 1;
        let starts_in_indentation = || start <= text.indentation(start).end;
        let mut range = start..end;
        let mut is_whole = reach == Reach::Lines;
        let mut keeps_column = true;
        if reach == Reach::Inclusive && !text.ends_line(end) {
            range.end = text.right(end);
        } else if reach == Reach::Exclusive && lines.len() > 1 && text.starts_line(end) {
            // A motion to the start of a line leaves the line break, or takes whole lines.
            let joins = command.name == "<BS>"
                && !text.is_empty_line(start)
                && matches!(operator, Operator::Delete | Operator::Change);
            if !joins {
                (lines.end, range.end) = (lines.end - 1, text.left(end));
                (is_whole, keeps_column) = (starts_in_indentation(), false);
            }
        }
        is_whole |= operator == Operator::Delete
            && command.forced.is_none()
            && lines.len() > 1
            && starts_in_indentation()
            && text.ends_line(text.skip_forward(range.end, is_blank));
        let region = match command.forced {
            Some(Shape::Block) => Region::Block(Block::between(self.grid(), start, end, self.goal)),
            _ if is_whole || matches!(operator, Operator::Indent | Operator::Outdent) => {
                Region::Lines(lines)
            }
            _ => Region::Characters(range),
        };
        self.goal = match operator {
            Operator::Indent | Operator::Outdent => self.goal.or(Some(column)),
            _ => keeps_column.then_some(column),
        };
        self.at = start;
        self.operate(operator, &region, command, 1)
    }

    /// The caret is at the start of `region`. Whole lines leave it in the goal column, if any.
    pub(super) fn operate(
        &mut self,
        operator: Operator,
        region: &Region,
        command: &Command,
        levels: usize,
    ) -> Option<()> {
        let (goal, line) = (self.goal.take(), self.line());
        if let Region::Block(block) = region {
            self.at = self.grid().offset(line, block.columns.start);
        }
        match operator {
            Operator::Yank => self.keep_yanked(command.register, self.copied(region)),
            Operator::Delete => self.cut(region, command),
            Operator::Change => self.change(region, command),
            Operator::Indent => self.shift(region, levels as isize)?,
            Operator::Outdent => self.shift(region, -(levels as isize))?,
            Operator::Lower => self.transform(region, str::to_lowercase),
            Operator::Upper => self.transform(region, str::to_uppercase),
            Operator::SwapCase => self.transform(region, swap_case),
            Operator::Comment => {
                let span = self.text().span(&self.lines_of(region));
                self.assist(span.into(), |editing| editing.toggle_comment());
                self.at = self.text().first_text(line);
            }
        }
        if matches!(region, Region::Lines(_))
            && matches!(operator, Operator::Delete | Operator::Indent | Operator::Outdent)
        {
            let line = line.min(self.text().last_line());
            let first_text = self.text().first_text(line);
            self.at = goal.map_or(first_text, |column| self.grid().offset(line, column));
        }
        Some(())
    }

    pub(super) fn lines_of(&self, region: &Region) -> Range<usize> {
        match region {
            Region::Characters(range) => crate::motion::lines_of(self.text(), range.clone()),
            Region::Lines(lines) | Region::Block(Block { lines, .. }) => lines.clone(),
        }
    }

    /// The region's part of each of its lines.
    pub(super) fn parts_of(&self, region: &Region) -> Vec<Range<usize>> {
        let lines = self.lines_of(region).map(|line| self.text().line_range(line));
        match region {
            Region::Characters(range) => {
                lines.map(|line| line.start.max(range.start)..line.end.min(range.end)).collect()
            }
            Region::Lines(_) => lines.collect(),
            Region::Block(block) => block.insides(self.grid()),
        }
    }

    pub(super) fn copied(&self, region: &Region) -> Register {
        let text = self.text();
        match region {
            Region::Characters(range) => {
                Register::new(&text.string(range.clone()), Shape::Characters)
            }
            Region::Lines(lines) => {
                Register::new(&(text.string(text.span(lines)) + "\n"), Shape::Lines)
            }
            Region::Block(block) => block.copied(self.grid()),
        }
    }

    fn keep(&mut self, region: &Region, command: &Command) {
        if self.text().len_bytes() > 0 {
            let jumped = motions::is_far(&command.name);
            self.keep_deleted(command.register, self.copied(region), jumped);
        }
    }

    /// Deletes the region, and keeps its text if it has any.
    pub(super) fn cut(&mut self, region: &Region, command: &Command) {
        let is_empty = match region {
            Region::Characters(range) => range.is_empty(),
            Region::Lines(_) => false,
            Region::Block(block) => block.lines.len() == 1 && self.text().is_empty_line(self.at),
        };
        if !is_empty {
            self.keep(region, command);
        }
        self.delete(region);
    }

    pub(super) fn delete(&mut self, region: &Region) {
        let text = self.text();
        match region {
            Region::Characters(range) => self.at = self.replace(range.clone(), ""),
            Region::Lines(lines) => {
                let span = text.span(lines);
                if span.end < text.last_end() {
                    self.replace(span.start..text.right(span.end), "");
                } else if span.start > 0 {
                    self.replace(text.left(span.start)..span.end, "");
                } else {
                    self.commit(Transaction::new([Edit::delete(0..text.len_bytes())]));
                }
            }
            Region::Block(block) => {
                self.apply(block.filled(self.grid(), None));
                self.at = self.grid().offset(block.lines.start, block.columns.start);
            }
        }
    }

    fn change(&mut self, region: &Region, command: &Command) {
        // `C` on an empty line empties the register; `s` does not.
        if command.name == "$" || !matches!(region, Region::Characters(range) if range.is_empty()) {
            self.keep(region, command);
        }
        let has_text = self.text().len_bytes() > 0;
        if let Region::Lines(lines) = region {
            let span = self.text().span(lines);
            self.at = self.replace(self.text().indentation(span.start).end..span.end, "");
        } else {
            self.delete(region);
        }
        self.begin_insert(Mode::Insert, 1);
        match region {
            Region::Lines(_) => self.vim.insertion.has_bare_indent = has_text,
            Region::Block(block) => self.copy_insertion(Copies::before(block)),
            Region::Characters(_) => {}
        }
    }

    pub(super) fn shift(&mut self, region: &Region, levels: isize) -> Option<()> {
        let (cells, lines) = (levels * self.level() as isize, self.lines_of(region));
        self.allow(lines.len().saturating_mul(cells.max(0).unsigned_abs()))?;
        if let Region::Block(block) = region {
            self.shift_block(block, cells);
            return Some(());
        }
        let text = self.text();
        let starts =
            lines.map(|line| text.line_to_byte(line)).filter(|&start| !text.ends_line(start));
        let edits = starts.map(|start| {
            let indentation = text.indentation(start);
            let width = self.grid().column(indentation.end).saturating_add_signed(cells);
            Edit::replace(indentation, self.indentation_of(width))
        });
        self.apply(edits.collect::<Vec<_>>());
        Some(())
    }

    /// Changes the region's text in place. The caret stays.
    pub(super) fn transform(&mut self, region: &Region, change: impl Fn(&str) -> String) {
        let text = self.text();
        let edit = |range: Range<usize>| {
            let old = text.string(range.clone());
            Some(change(&old)).filter(|new| *new != old).map(|new| Edit::replace(range, new))
        };
        let edits: Vec<_> = self.parts_of(region).into_iter().filter_map(edit).collect();
        self.apply_in_place(edits);
    }

    /// `r` on a selection.
    pub(super) fn overwrite(&mut self, region: &Region, with: char) {
        if let Region::Block(block) = region {
            self.at = self.grid().offset(block.lines.start, block.columns.start);
            self.apply(block.filled(self.grid(), Some(with)));
        } else {
            self.at = self.parts_of(region)[0].start;
            self.transform(region, |text| text.graphemes(true).map(|_| with).collect());
        }
    }

    /// Joins `lines` into one. With `tidies`, one space takes the place of each indentation.
    /// A comment or list item that follows another loses its leader.
    pub(super) fn join(&mut self, lines: Range<usize>, tidies: bool) {
        let text = self.text();
        let mut previous = text.line_range(lines.start);
        let (mut edits, mut joined_end, mut seam) = (Vec::new(), previous.end, previous.start);
        let mut has_text = !previous.is_empty();
        let mut is_comment = self.leader_end(lines.start).is_some();
        for line in lines.skip(1) {
            let mut next = text.line_range(line);
            let leader_end = self.leader_end(line);
            next.start = leader_end.filter(|_| is_comment).unwrap_or(next.start);
            is_comment = leader_end.is_some();
            if tidies {
                next.start = text.skip_forward(next.start, is_blank);
            }
            let ends_blank =
                !previous.is_empty() && text.char_before(previous.end).is_some_and(is_blank);
            let is_spaced = tidies
                && has_text
                && !ends_blank
                && !next.is_empty()
                && text.char_after(next.start) != Some(')');
            edits.push(Edit::replace(previous.end..next.start, if is_spaced { " " } else { "" }));
            seam = joined_end;
            joined_end += usize::from(is_spaced) + next.len();
            has_text |= !next.is_empty();
            previous = next;
        }
        self.apply(edits);
        self.at = seam;
    }

    /// Where the `//`, `#` or `-` ends, if `line` starts with one that means something here.
    fn leader_end(&self, line: usize) -> Option<usize> {
        let (text, language) = (self.text(), self.window.conventions.language);
        let start = text.indentation(text.line_to_byte(line)).end;
        let end = text.skip_forward(start, |c| "/#-".contains(c));
        let stands_alone = text.char_after(end).is_none_or(char::is_whitespace);
        match (&*text.string(start..end), language.comment().0) {
            ("//" | "///", "//") => Some(end),
            ("#", "#") if stands_alone => Some(end),
            ("-", _) if stands_alone && language.is_prose() => Some(end),
            _ => None,
        }
    }
}

pub fn swap_case(text: &str) -> String {
    let swap = |c: char| -> String {
        if c.is_uppercase() { c.to_lowercase().collect() } else { c.to_uppercase().collect() }
    };
    text.chars().map(swap).collect()
}
