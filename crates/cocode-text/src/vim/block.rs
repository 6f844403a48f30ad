//! A rectangle of cells. Its edges may pass through a tab or a wide character, or beyond a line.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::lines::Lines;
use super::registers::Register;
use super::session::{Grid, LINE_END};
use super::{Session, Shape};
use crate::text::is_blank;
use crate::{Edit, Text};

pub fn spaces(count: usize) -> String {
    " ".repeat(count)
}

#[derive(Clone)]
pub struct Block {
    pub lines: Range<usize>,
    /// Ends at [`LINE_END`] after `$`.
    pub columns: Range<usize>,
}

/// Where the boundary before a column falls in a line.
pub struct Cut {
    /// The grapheme that it passes through; empty if there is none.
    pub range: Range<usize>,
    /// That grapheme's cells on each side.
    pub before: usize,
    pub after: usize,
    /// The cells that the line lacks to get there.
    pub missing: usize,
}

impl Grid<'_> {
    pub fn cut(self, line: usize, column: usize) -> Cut {
        let at = self.offset(line, column);
        let cells = self.cells(at);
        let gap = column.saturating_sub(cells.start);
        if gap == 0 || self.text.ends_line(at) {
            return Cut { range: at..at, before: 0, after: 0, missing: gap };
        }
        let after = cells.end.saturating_sub(column);
        Cut { range: at..self.text.right(at), before: gap, after, missing: 0 }
    }

    /// The edit that puts `text` at `column`. A tab there is split; a wide character moves on.
    pub fn insertion(self, line: usize, column: usize, text: &str) -> Edit {
        let Cut { range, before, after, missing } = self.cut(line, column);
        let text = spaces(before + if column == LINE_END { 0 } else { missing }) + text;
        if self.text.char_after(range.start) == Some('\t') {
            Edit::replace(range, text + &spaces(after))
        } else {
            Edit::insert(range.start, text)
        }
    }
}

impl Block {
    pub fn between(grid: Grid, one: usize, other: usize, goal: Option<usize>) -> Self {
        let (first, last) = (one.min(other), one.max(other));
        let (one, other) = (grid.cells(first), grid.cells(last));
        let end = if goal == Some(LINE_END) { LINE_END } else { one.end.max(other.end) };
        Self {
            lines: grid.text.byte_to_line(first)..grid.text.byte_to_line(last) + 1,
            columns: one.start.min(other.start)..end,
        }
    }

    pub fn edges(&self, grid: Grid, line: usize) -> (Cut, Cut) {
        (grid.cut(line, self.columns.start), grid.cut(line, self.columns.end))
    }

    fn rows(&self, grid: Grid) -> impl Iterator<Item = (Cut, Cut)> {
        self.lines.clone().map(move |line| self.edges(grid, line))
    }

    /// The graphemes on each line that are wholly inside.
    pub fn insides(&self, grid: Grid) -> Vec<Range<usize>> {
        let inside =
            |(left, right): (Cut, Cut)| left.range.end..right.range.start.max(left.range.end);
        self.rows(grid).map(inside).collect()
    }

    pub fn copied(&self, grid: Grid) -> Register {
        let is_ragged = self.columns.end == LINE_END;
        let widths = self.lines.clone().map(|line| grid.column(grid.text.line_range(line).end));
        let end = if is_ragged { widths.max().unwrap_or(0) } else { self.columns.end };
        let width = end.saturating_sub(self.columns.start);
        let row = |(left, right): (Cut, Cut)| {
            if left.missing > 0 || left.range.end > right.range.start {
                return spaces(width + usize::from(is_ragged));
            }
            spaces(left.after)
                + &grid.text.string(left.range.end..right.range.start)
                + &spaces(right.before)
        };
        let text = self.rows(grid).map(row).collect::<Vec<_>>().join("\n");
        Register { text: text.into(), shape: Shape::Block, width: width.max(1) }
    }

    /// Fills the block with `filler`, as far as each line goes. With none, it is deleted.
    pub fn filled(&self, grid: Grid, filler: Option<char>) -> Vec<Edit> {
        let edit = |(left, right): (Cut, Cut)| {
            let mut text = spaces(left.before);
            if let Some(filler) = filler {
                let cells = (self.columns.end - right.missing).saturating_sub(self.columns.start);
                let width = filler.width().unwrap_or(1).max(1);
                text.extend(std::iter::repeat_n(filler, cells / width));
                text += &spaces(if right.missing == 0 { cells % width } else { 0 });
            }
            Edit::replace(left.range.start..right.range.end, text + &spaces(right.after))
        };
        self.rows(grid).map(edit).collect()
    }
}

impl Session<'_> {
    /// Widens or narrows the blanks at the block's left edge by `cells`.
    pub(super) fn shift_block(&mut self, block: &Block, cells: isize) {
        let (text, grid) = (self.text(), self.grid());
        let edit = |(left, _): (Cut, Cut)| {
            let is_wide = !text.char_after(left.range.start).is_some_and(is_blank);
            let start = match cells {
                0.. => text.skip_backward(left.range.start, is_blank),
                _ if is_wide => left.range.end,
                _ => left.range.start,
            };
            let end = text.skip_forward(start, is_blank);
            let (from, to) = (grid.column(start), grid.column(end));
            let kept = to.saturating_add_signed(cells).max(block.columns.start.clamp(from, to));
            let is_reached = left.missing == 0 && !text.is_empty_line(start);
            // Narrowing leaves the tabs that still fit.
            let fitting = || grid.offset(text.byte_to_line(start), kept).clamp(start, end);
            let start = if cells < 0 { fitting() } else { start };
            is_reached.then(|| Edit::replace(start..end, spaces(kept - grid.column(start))))
        };
        self.apply_in_place(block.rows(grid).filter_map(edit).collect());
    }
}
