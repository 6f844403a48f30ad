//! Commands that move the view, or go by what is in it.

use super::Session;
use super::command::Command;
use super::lines::Lines;
use crate::Text;

impl Session<'_> {
    /// The start of the row `rows` below the one that holds `offset`.
    fn row_by(&self, offset: usize, rows: isize) -> usize {
        let text = self.text();
        self.window.layout.row_by(text, text.floor_char(offset), rows).start.min(text.last_end())
    }

    /// The line on row `row` of the view, or the last.
    fn line_on_row(&self, row: usize) -> usize {
        self.text().byte_to_line(self.row_by(*self.window.top, row as isize))
    }

    /// The first and last line that the caret can be on without the view moving.
    fn resting_lines(&self) -> (usize, usize) {
        let (last_row, margin) = (self.window.height.saturating_sub(1), self.window.margin);
        let first = if *self.window.top == 0 { 0 } else { self.line_on_row(margin) };
        (first, first.max(self.line_on_row(last_row.saturating_sub(margin))))
    }

    /// Where `H`, `M` or `L` goes.
    pub(super) fn line_in_view(&self, name: &str, times: usize) -> usize {
        let (first, last) = self.resting_lines();
        let (top, bottom) = (self.line_on_row(0), self.line_on_row(self.window.height.max(1) - 1));
        let line = match name {
            "H" => top + times - 1,
            "L" => bottom.saturating_sub(times - 1),
            _ => top.midpoint(bottom),
        };
        line.clamp(first, last)
    }

    /// `None` if `command` does not scroll.
    pub(super) fn scroll(&mut self, command: &Command) -> Option<()> {
        let (height, margin) = (self.window.height as isize, self.window.margin as isize);
        let (times, name) = (command.times() as isize, &*command.name);
        let rows = match name {
            "<C-e>" | "<C-y>" => times,
            "<C-d>" | "<C-u>" => command.count.map_or(height / 2, |_| times).max(1),
            "<C-f>" | "<C-b>" => times.saturating_mul((height - 2).max(1)),
            "zt" => margin,
            "zz" => (height - 1) / 2,
            "zb" => height - 1 - margin,
            _ => return None,
        };
        if name.starts_with('z') {
            *self.window.top = self.row_by(self.at, -rows);
            return Some(());
        }
        let rows = if matches!(name, "<C-e>" | "<C-d>" | "<C-f>") { rows } else { -rows };
        let line = match name {
            "<C-e>" | "<C-y>" => self.line(),
            _ => self.text().byte_to_line(self.row_by(self.at, rows)),
        };
        let lowest = self.row_by(self.text().last_end(), margin + 1 - height);
        let top = self.row_by(*self.window.top, rows);
        *self.window.top = top.min(lowest.max(*self.window.top));
        let (first, last) = self.resting_lines();
        self.go_to_line(line.clamp(first, last));
        Some(())
    }
}
