//! Putting a register's text at the caret, or in place of the selection.

use unicode_width::UnicodeWidthStr;

use super::block::spaces;
use super::command::Command;
use super::lines::Lines;
use super::operators::Region;
use super::registers::Register;
use super::{Session, Shape};
use crate::{Bias, Text, Transaction};

impl Session<'_> {
    /// `name` is `p`, `P`, `gp` or `gP`.
    pub(super) fn put(&mut self, register: &Register, name: &str, times: usize) -> Option<()> {
        let (is_after, line) = (name.ends_with('p'), self.line());
        let selected = self.take_selection();
        let size = register.text.len().max(register.width * register.text.split('\n').count());
        let copies = match (&selected, register.shape) {
            (Some(Region::Block(block)), Shape::Characters) => block.lines.len(),
            _ => 1,
        };
        self.allow(size.saturating_mul(times).saturating_mul(copies))?;
        let end = match selected {
            Some(region) => self.put_over(&region, register, is_after.then_some(line), times),
            None if register.shape == Shape::Lines => {
                self.put_lines(register.body(), line + usize::from(is_after), times)
            }
            None => {
                let moves_on = is_after && !self.text().ends_line(self.at);
                let at = if moves_on { self.text().right(self.at) } else { self.at };
                self.put_at(at, register, times)
            }
        };
        if name.starts_with('g') && !register.text.is_empty() {
            self.at = end;
        }
        self.goal = None;
        Some(())
    }

    /// Makes `body` the lines from number `line` on, and returns where the next line starts.
    pub(super) fn put_lines(&mut self, body: &str, line: usize, times: usize) -> usize {
        let text = self.text();
        let end = if line > text.last_line() {
            let at = text.last_end();
            let end = self.replace(at..at, &format!("\n{body}").repeat(times));
            self.text().line_around(end).start
        } else {
            let at = text.line_to_byte(line);
            self.replace(at..at, &format!("{body}\n").repeat(times))
        };
        self.at = self.text().first_text(line);
        end
    }

    fn put_at(&mut self, at: usize, register: &Register, times: usize) -> usize {
        if register.shape == Shape::Block {
            return self.put_block(at, register, times);
        }
        let end = self.replace(at..at, &register.text.repeat(times));
        if end > at {
            self.at = if register.text.contains(['\n', '\r']) { at } else { self.text().left(end) };
        }
        end
    }

    fn put_block(&mut self, at: usize, register: &Register, times: usize) -> usize {
        let (first, column) = (self.text().byte_to_line(at), self.grid().column(at));
        let rows: Vec<_> = register.text.split('\n').collect();
        let lacking = (first + rows.len() - 1).saturating_sub(self.text().last_line());
        let last_end = self.text().last_end();
        self.replace(last_end..last_end, &"\n".repeat(lacking));
        let grid = self.grid();
        let edit = |(line, row): (usize, &&str)| {
            let tabs = row.matches('\t').count() * self.window.conventions.tab_width;
            let cells = tabs + row.split('\t').map(str::width).sum::<usize>();
            let padding = spaces(register.width.saturating_sub(cells));
            let mut text = format!("{row}{padding}").repeat(times);
            if grid.text.ends_line(grid.offset(line, column)) {
                text.truncate(text.len() - padding.len());
            }
            grid.insertion(line, column, &text)
        };
        let edits: Vec<_> = (first..).zip(&rows).map(edit).collect();
        let end =
            Transaction::new(edits.clone()).map(edits[rows.len() - 1].range.start, Bias::After);
        self.apply(edits);
        self.at = at;
        end
    }

    /// `after` is the caret's line for `p`, which leaves the replaced text in the unnamed register.
    fn put_over(
        &mut self,
        region: &Region,
        register: &Register,
        after: Option<usize>,
        times: usize,
    ) -> usize {
        let command = Command { register: after.is_none().then_some('_'), ..Command::default() };
        self.cut(region, &command);
        let was_emptied = self.text().len_bytes() == 0
            && (register.shape == Shape::Lines || matches!(region, Region::Lines(_)));
        let end = match (region, register.shape) {
            (Region::Lines(lines), _) => self.put_lines(register.body(), lines.start, times),
            (Region::Block(block), Shape::Lines) => {
                let is_past_text = self.text().on_character(self.at) != self.at;
                let line =
                    after.map_or(block.lines.start + usize::from(is_past_text), |line| line + 1);
                self.put_lines(register.body(), line, times)
            }
            (Region::Characters(_), Shape::Lines) => {
                let line = self.line();
                let end =
                    self.replace(self.at..self.at, &format!("\n{}", register.text.repeat(times)));
                self.at = self.text().first_text(line + 1);
                end
            }
            (Region::Block(block), Shape::Characters) if !register.text.contains('\n') => {
                let (grid, column) = (self.grid(), block.columns.start);
                let text = register.text.repeat(times);
                let reached =
                    block.lines.clone().skip(1).filter(|&line| grid.cut(line, column).missing == 0);
                self.apply(
                    reached.map(|line| grid.insertion(line, column, &text)).collect::<Vec<_>>(),
                );
                self.put_at(self.at, register, times)
            }
            _ => self.put_at(self.at, register, times),
        };
        let (at, last) = (self.at, self.text().last_line());
        if was_emptied && self.text().is_empty_line(self.text().last_end()) {
            self.delete(&Region::Lines(last..last + 1));
            self.at = at.min(self.text().last_end());
        }
        end.min(self.text().last_end())
    }
}
