//! Visual mode: what is selected, and the commands that work on it.

use std::ops::Range;

use ropey::Rope;

use super::block::Block;
use super::command::{Command, Operator};
use super::insert::Copies;
use super::lines::Lines;
use super::marks::{Mark, Visual};
use super::operators::Region;
use super::session::{Grid, LINE_END};
use super::{Mode, Session, Shape, Vim, objects};
use crate::{Cursor, Selection, Text};

/// How much was selected, so that `.` can select as much again.
#[derive(Clone, Copy)]
pub struct Extent {
    shape: Shape,
    more_lines: usize,
    /// The last column if characters span lines, else how many columns follow the first.
    columns: usize,
}

fn region(grid: Grid, shape: Shape, cursor: Cursor) -> Region {
    let (text, end) = (grid.text, cursor.end());
    match shape {
        Shape::Characters => {
            Region::Characters(cursor.start()..text.right(end).min(text.last_end()))
        }
        Shape::Lines => {
            Region::Lines(text.byte_to_line(cursor.start())..text.byte_to_line(end) + 1)
        }
        Shape::Block => {
            Region::Block(Block::between(grid, cursor.anchor, cursor.head, cursor.goal))
        }
    }
}

impl Vim {
    /// What visual mode selects of `lines`, with the line endings that it takes. `None` if
    /// `selection` is an ordinary one.
    pub fn selected(
        &self,
        text: &Rope,
        tab_width: usize,
        selection: &Selection,
        lines: Range<usize>,
    ) -> Option<Vec<Range<usize>>> {
        let Mode::Visual(shape) = self.mode else { return None };
        let cursor = Some(selection.primary()).filter(|cursor| *cursor == self.left_at)?;
        let grid = Grid::new(text, tab_width);
        let whole = match region(grid, shape, cursor) {
            Region::Characters(range) => range,
            Region::Lines(lines) => text.line_to_byte(lines.start)..text.line_to_byte(lines.end),
            Region::Block(block) => {
                let lines = block.lines.start.max(lines.start)..block.lines.end.min(lines.end);
                let edges = lines.map(|line| block.edges(grid, line));
                return Some(
                    edges.map(|(left, right)| left.range.start..right.range.end).collect(),
                );
            }
        };
        Some(vec![whole])
    }

    /// Leaves visual mode, with what it selected as an ordinary selection for other actions.
    pub fn hand_over(&mut self, text: &Rope, tab_width: usize, selection: &mut Selection) {
        let Some(ranges) = self.selected(text, tab_width, selection, 0..usize::MAX) else { return };
        *selection = Selection::new(ranges.into_iter().map(Cursor::from).collect(), 0);
        self.change_window();
        self.left_at = Cursor::default();
    }
}

impl Session<'_> {
    pub(super) fn end_visual(&mut self) {
        let Some(shape) = self.shape() else { return };
        let (anchor, head) = (Mark::new(self.text(), self.anchor), self.mark());
        self.window.marks.visual = Some(Visual { anchor, head, shape, goal: self.wanted_column() });
        self.vim.mode = Mode::Normal;
    }

    /// `gv`. In visual mode, the two selections change places.
    pub(super) fn reselect(&mut self) -> Option<()> {
        let last = self.window.marks.visual?;
        self.end_visual();
        (self.anchor, self.at) = (last.anchor.offset(self.text()), last.head.offset(self.text()));
        (self.vim.mode, self.goal) = (Mode::Visual(last.shape), Some(last.goal));
        Some(())
    }

    /// Ends visual mode and returns what was selected, with the caret at its start.
    pub(super) fn take_selection(&mut self) -> Option<Region> {
        let shape = self.shape()?;
        let cursor = Cursor { anchor: self.anchor, head: self.at, goal: self.goal };
        let mut region = region(self.grid(), shape, cursor);
        if let (Region::Block(block), Some(extent)) = (&mut region, self.repeated) {
            block.columns.start = self.grid().column(self.anchor);
            if block.columns.end != LINE_END {
                block.columns.end = block.columns.start + extent.columns + 1;
            }
        }
        self.goal = Some(self.wanted_column());
        self.end_visual();
        let anchor_line = self.text().line_around(self.anchor);
        self.at = self.at.min(if shape == Shape::Lines && self.repeated.is_none() {
            anchor_line.start
        } else {
            self.anchor
        });
        Some(region)
    }

    pub(super) fn extent(&self) -> Option<Extent> {
        let (shape, grid) = (self.shape()?, self.grid());
        let block = Block::between(grid, self.anchor, self.at, self.goal);
        let more_lines = block.lines.len() - 1;
        let columns = match shape {
            _ if block.columns.end == LINE_END => LINE_END,
            Shape::Characters if more_lines > 0 => grid.cells(self.anchor.max(self.at)).end - 1,
            _ => block.columns.len() - 1,
        };
        Some(Extent { shape, more_lines, columns })
    }

    pub(super) fn select_extent(&mut self, Extent { shape, more_lines, columns }: Extent) {
        // After `$`, a block reaches the ends of its lines however wide it was.
        if shape == Shape::Characters || shape == Shape::Block && self.goal != Some(LINE_END) {
            self.goal = None;
        }
        let first =
            if shape == Shape::Characters && more_lines > 0 { 0 } else { self.wanted_column() };
        self.goal = Some(if shape == Shape::Lines { first } else { first.saturating_add(columns) });
        (self.vim.mode, self.anchor) = (Mode::Visual(shape), self.at);
        self.go_to_line(self.text().last_line().min(self.line() + more_lines));
    }

    /// Returns whether `.` is to repeat the command.
    pub(super) fn visual_command(&mut self, command: &Command, shape: Shape) -> Option<bool> {
        let name = &*command.name;
        match (name, Shape::named(name)) {
            (_, Some(other)) if other != shape => self.vim.mode = Mode::Visual(other),
            (_, Some(_)) => {
                self.end_visual();
                self.goal = None;
            }
            ("O", _) if shape == Shape::Block => self.swap_sides(),
            ("o" | "O", _) => (self.at, self.anchor, self.goal) = (self.anchor, self.at, None),
            ("*" | "#", _) => self.search_selection(command)?,
            _ if objects::is_object(name) => _ = self.select_object(command)?,
            _ => return self.change_selection(command, shape),
        }
        Some(false)
    }

    fn swap_sides(&mut self) {
        let (text, grid) = (self.text(), self.grid());
        let columns = Block::between(grid, self.anchor, self.at, None).columns;
        let (mut own, mut other) = (columns.end - 1, columns.start);
        if grid.offset(self.line(), own) == self.at {
            (own, other) = (other, own);
        }
        let anchor = grid.offset(text.byte_to_line(self.anchor), other);
        (self.at, self.anchor, self.goal) = (grid.offset(self.line(), own), anchor, Some(own));
    }

    /// Capitals take whole lines, or the rest of each line in a block.
    pub(super) fn widen_for(&mut self, name: &str) {
        match (name, self.shape()) {
            ("D" | "C", Some(Shape::Block)) => self.goal = Some(LINE_END),
            ("X" | "Y", Some(Shape::Block)) => {}
            ("X" | "Y" | "D" | "C" | "S" | "R", Some(_)) => {
                self.vim.mode = Mode::Visual(Shape::Lines);
            }
            _ => {}
        }
    }

    fn change_selection(&mut self, command: &Command, shape: Shape) -> Option<bool> {
        let (name, times) = (&*command.name, command.times());
        let operator = Operator::named(match name {
            "x" | "X" | "D" => "d",
            "s" | "S" | "C" | "R" => "c",
            "Y" => "y",
            "u" => "gu",
            "U" => "gU",
            "~" => "g~",
            name => name,
        });
        let adds = name.ends_with("<C-a>") || name.ends_with("<C-x>");
        if operator.is_none() && !adds && !matches!(name, "J" | "gJ" | "r" | "I" | "A") {
            return self.common_command(command);
        }
        let (anchor, head) = (self.anchor, self.at);
        let line_of = |offset| self.text().byte_to_line(offset);
        let lines = line_of(anchor.min(head))..line_of(anchor.max(head)) + 1;
        let mut region = self.take_selection()?;
        match operator {
            Some(operator) => {
                if shape == Shape::Characters && matches!(name, ">" | "<") {
                    region = Region::Lines(lines);
                }
                self.operate(operator, &region, command, times)?;
            }
            None if adds => {
                let amount = if name.ends_with("<C-a>") { times as i128 } else { -(times as i128) };
                self.add_to_each(&region, amount, name.starts_with('g'));
            }
            None if name == "r" => {
                let with = Some(command.character()).filter(|&c| super::keys::is_text(c))?;
                self.overwrite(&region, with);
            }
            None if name.ends_with('J') => {
                let end = lines.end.max(lines.start + 2);
                self.goal = None;
                (end <= self.text().last_line() + 1)
                    .then(|| self.join(lines.start..end, name == "J"))?;
            }
            None => self.insert_beside(&region, anchor.max(head), name == "A", times),
        }
        self.goal = None;
        Some(operator != Some(Operator::Yank))
    }

    /// `I` and `A`. `end` is the last selected character.
    fn insert_beside(&mut self, region: &Region, end: usize, is_after: bool, times: usize) {
        let text = self.text();
        let Region::Block(block) = region else {
            self.at = match region {
                Region::Characters(_) | Region::Lines(_) if !is_after => {
                    text.line_around(self.at).start
                }
                _ if text.ends_line(end) => end,
                _ => text.right(end),
            };
            return self.begin_insert(Mode::Insert, times);
        };
        let mut copies = if is_after { Copies::after(block) } else { Copies::before(block) };
        copies.corner = Some(block.columns.start);
        let cut = self.grid().cut(block.lines.start, copies.column);
        self.at = if is_after { cut.range.end } else { cut.range.start };
        if is_after && copies.column != LINE_END {
            self.at = self.replace(self.at..self.at, &" ".repeat(cut.missing));
        }
        self.begin_insert(Mode::Insert, times);
        self.copy_insertion(copies);
    }
}
