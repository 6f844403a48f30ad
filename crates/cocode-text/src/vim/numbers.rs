//! Ctrl+A and Ctrl+X.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Session;
use super::lines::Lines;
use super::operators::Region;
use crate::{Edit, Text};

/// How far from the caret a number is looked for.
const REACH: usize = 4096;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("0[xX][0-9a-fA-F]+|0[bB][01]+|-?[0-9]+").expect("a valid expression")
});

impl Session<'_> {
    /// Adds to the number at the caret, or the next on the line.
    pub(super) fn add(&mut self, amount: i128) -> Option<()> {
        let (text, line) = (self.text(), self.text().line_around(self.at));
        let start = text.floor_char(self.at.saturating_sub(REACH)).max(line.start);
        let edit =
            self.added(start..text.floor_char(self.at + REACH).min(line.end), self.at, amount)?;
        let end = self.replace(edit.range, &edit.text);
        self.at = self.text().left(end);
        Some(())
    }

    /// Adds to the first number on each line. With `counts_up`, each gets `amount` more.
    pub(super) fn add_to_each(&mut self, region: &Region, amount: i128, counts_up: bool) {
        let mut edits = Vec::new();
        for range in self.parts_of(region) {
            let factor = if counts_up { edits.len() as i128 + 1 } else { 1 };
            edits.extend(self.added(range.clone(), range.start, amount * factor));
        }
        self.apply(edits);
    }

    /// The edit to the first number in `range` that ends after `from`.
    fn added(&self, range: Range<usize>, from: usize, amount: i128) -> Option<Edit> {
        let text = self.text().string(range.clone());
        let found = NUMBER.find_iter(&text).find(|found| range.start + found.end() > from)?;
        let old = found.as_str();
        let new = match old.split_at_checked(2) {
            Some((prefix @ ("0x" | "0X" | "0b" | "0B"), digits)) => {
                let radix = if prefix.ends_with(['x', 'X']) { 16 } else { 2 };
                let value = u64::from_str_radix(digits, radix).ok()?.wrapping_add(amount as u64);
                let width = digits.len();
                match old.chars().rfind(char::is_ascii_alphabetic) {
                    _ if radix == 2 => format!("{prefix}{value:0width$b}"),
                    Some('A'..='Z') => format!("{prefix}{value:0width$X}"),
                    _ => format!("{prefix}{value:0width$x}"),
                }
            }
            _ => {
                let (value, digits) =
                    (old.parse::<i128>().ok()?.checked_add(amount)?, old.trim_start_matches('-'));
                let width = if digits.starts_with('0') { digits.len() } else { 0 };
                format!("{}{:0width$}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
            }
        };
        Some(Edit::replace(range.start + found.start()..range.start + found.end(), new))
    }
}
