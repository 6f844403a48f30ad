//! `:substitute`.

use std::ops::Range;

use ropey::Rope;

use super::Session;
use super::lines::Lines;
use super::pattern::{self, Case, Found};
use crate::{Bias, Edit, Text, Transaction};

#[derive(Clone, Default)]
pub struct Substitution {
    pattern: String,
    replacement: String,
    flags: String,
}

impl Session<'_> {
    /// `argument` is what follows `:s` or `:&`.
    pub(super) fn substitute(&mut self, lines: Range<usize>, argument: &str) -> Option<()> {
        let Substitution { pattern, replacement, flags } = self.substitution(argument)?;
        let case = match flags.chars().rfind(|flag| matches!(flag, 'i' | 'I')) {
            Some(flag) => Case { ignores: flag == 'i', is_smart: false },
            None => self.vim.search.case,
        };
        let regex = self.use_pattern(&pattern, case)?;
        self.vim.search.substitution = Some(Substitution {
            pattern: self.last_pattern(),
            replacement: replacement.clone(),
            flags: flags.clone(),
        });

        let (text, span) = (self.text(), self.text().span(&lines));
        let (mut edits, mut line_end) = (Vec::<Edit>::new(), None);
        for found in regex.matches(text, span.start..span.end + 1) {
            let start = found.range.start;
            if let Some(last) = edits.last().filter(|_| line_end >= Some(start)) {
                let is_spent = last.range.end == start
                    || line_end == Some(start) && text.left(start) <= last.range.end;
                if !flags.contains('g') || found.range.is_empty() && is_spent {
                    continue;
                }
            } else {
                line_end = Some(text.line_around(start).end);
            }
            let new =
                self.window.conventions.with_line_endings(&expand(&replacement, text, &found));
            edits.push(Edit::replace(start..found.range.end.min(text.last_end()), new));
        }
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else {
            // Under `:global`, most lines may well lack a match.
            return if flags.contains('e') || self.visits_lines {
                Some(())
            } else {
                self.not_found()
            };
        };
        let (first, last, count) =
            (text.line_around(first.range.start).start, last.range.start, edits.len());
        if !flags.contains('n') {
            let end = Transaction::new(edits.clone()).map(last, Bias::After);
            self.window.marks.leave(self.mark());
            self.at = first;
            self.apply(edits);
            self.at =
                self.text().first_text(self.text().byte_to_line(end.min(self.text().last_end())));
        }
        if !self.visits_lines {
            let verb = if flags.contains('n') { "Found" } else { "Replaced" };
            self.say(format!("{verb} {count} {}", if count == 1 { "match" } else { "matches" }));
        }
        Some(())
    }

    fn substitution(&mut self, argument: &str) -> Option<Substitution> {
        let last = self.vim.search.substitution.clone();
        let mut chars = argument.chars();
        let (mut new, flags) = match chars.next() {
            Some(delimiter) if delimiter.is_ascii_punctuation() && delimiter != '&' => {
                let (pattern, rest) = pattern::split_at_delimiter(chars.as_str(), delimiter);
                let (replacement, flags) =
                    pattern::split_at_delimiter(rest.unwrap_or(""), delimiter);
                (Substitution { pattern, replacement, flags: String::new() }, flags.unwrap_or(""))
            }
            _ => (
                last.clone().or_else(|| self.refuse("There is no substitution to repeat"))?,
                argument,
            ),
        };
        let earlier = last.map(|last| last.flags).unwrap_or_default();
        new.flags = flags.trim().replacen('&', &earlier, 1);
        match new.flags.chars().find(|&flag| !"giIne".contains(flag)) {
            Some('c') => self
                .refuse("The c flag is not supported; `cgn` and then `.` or `n` go match by match"),
            Some(flag) => self.refuse(format!("`{flag}` is not one of the flags g, i, I, n and e")),
            None => Some(new),
        }
    }
}

/// `replacement` with its groups, escapes and changes of case worked out for `found`.
fn expand(replacement: &str, text: &Rope, found: &Found) -> String {
    let (mut result, mut chars) = (String::new(), replacement.chars());
    let (mut next_case, mut lasting_case) = (None, None);
    while let Some(c) = chars.next() {
        let piece = match (c, if c == '\\' { chars.next() } else { None }) {
            ('&', _) | (_, Some('0')) => text.string(found.range.clone()),
            (_, Some(digit @ '1'..='9')) => text.string(
                found.groups.get(digit as usize - '1' as usize).cloned().unwrap_or_default(),
            ),
            (_, Some(case @ ('u' | 'l'))) => {
                next_case = Some(case == 'u');
                continue;
            }
            (_, Some(case @ ('U' | 'L' | 'E' | 'e'))) => {
                lasting_case = matches!(case, 'U' | 'L').then_some(case == 'U');
                continue;
            }
            (_, Some('r' | 'n')) => "\n".into(),
            (_, Some('t')) => "\t".into(),
            (c, escaped) => escaped.unwrap_or(c).to_string().into(),
        };
        for c in piece.chars() {
            match next_case.take().or(lasting_case) {
                Some(true) => result.extend(c.to_uppercase()),
                Some(false) => result.extend(c.to_lowercase()),
                None => result.push(c),
            }
        }
    }
    result
}
