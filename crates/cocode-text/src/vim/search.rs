//! `/`, `n`, `*` and their kin. The work grows with the distance to the match.

use std::ops::Range;

use ropey::Rope;

use super::command::Command;
use super::lines::Lines;
use super::motions::Reach;
use super::pattern::{self, Case, Regex};
use super::substitute::Substitution;
use super::words::{Class, Walk};
use super::{Request, Session};
use crate::Text;
use crate::text::is_line_break;

/// Text is read in stretches that start small and double up to the largest.
const STRETCHES: Range<usize> = 1 << 8..1 << 20;

#[derive(Default)]
pub struct Search {
    /// The last pattern, compiled for the case that it was last used with.
    last: Option<(String, Case, Regex)>,
    is_backward: bool,
    pub case: Case,
    pub substitution: Option<Substitution>,
}

/// The first or last match that starts in `range`.
fn nearest(
    regex: &Regex,
    text: &Rope,
    mut range: Range<usize>,
    forward: bool,
) -> Option<Range<usize>> {
    let mut size = STRETCHES.start;
    while !range.is_empty() {
        let found = if forward {
            let stretch = range.start..range.end.min(range.start + size);
            range.start = stretch.end;
            regex.matches(text, stretch).next()
        } else {
            let stretch = range.start.max(range.end.saturating_sub(size))..range.end;
            range.end = stretch.start;
            regex.matches(text, stretch).last()
        };
        if let Some(found) = found {
            return Some(found.range);
        }
        size = STRETCHES.end.min(size * 2);
    }
    None
}

impl Session<'_> {
    /// Compiles `pattern` and makes it the last one. An empty one is the last one again.
    pub(super) fn use_pattern(&mut self, pattern: &str, case: Case) -> Option<Regex> {
        let last = &self.vim.search.last;
        let pattern = match last {
            _ if !pattern.is_empty() => pattern.to_owned(),
            Some((last, ..)) => last.clone(),
            None => return self.refuse("Nothing has been searched for yet"),
        };
        let known = last.as_ref().filter(|last| last.0 == pattern && last.1 == case);
        let regex =
            match known.map_or_else(|| Regex::new(&pattern, case), |last| Ok(last.2.clone())) {
                Ok(regex) => regex,
                Err(reason) => return self.refuse(reason),
            };
        self.supersede(Request::Highlight(Some(regex.as_str().to_owned())));
        self.vim.registers.set_text('/', &pattern);
        self.vim.search.last = Some((pattern, case, regex.clone()));
        Some(regex)
    }

    pub(super) fn last_pattern(&self) -> String {
        self.vim.search.last.as_ref().map(|last| last.0.clone()).unwrap_or_default()
    }

    pub(super) fn not_found<T>(&mut self) -> Option<T> {
        self.refuse(format!("Pattern not found: {}", self.last_pattern()))
    }

    /// The next match that starts at or after `from`, or the last before it, going round the end.
    pub(super) fn match_from(
        &mut self,
        regex: &Regex,
        from: usize,
        forward: bool,
    ) -> Option<Range<usize>> {
        let (text, end) = (self.text(), self.text().last_end() + 1);
        let (above, below) = (0..from.min(end), from..end);
        let (first, second) = if forward { (below, above) } else { (above, below) };
        nearest(regex, text, first, forward).or_else(|| {
            let Some(found) = nearest(regex, self.text(), second, forward) else {
                return self.not_found();
            };
            self.say(if forward {
                "Search went on from the top"
            } else {
                "Search went on from the bottom"
            });
            Some(found)
        })
    }

    /// Where the search that `command` asks for ends.
    pub(super) fn search(&mut self, command: &Command) -> Option<usize> {
        let (name, mut at, mut case) = (&*command.name, self.at, self.vim.search.case);
        let pattern = match name {
            "n" | "N" => String::new(),
            "/" | "?" => match pattern::split_at_delimiter(&command.argument, name.chars().next()?)
            {
                (pattern, None | Some("")) => pattern,
                _ => {
                    return self.refuse(format!(
                        "Search offsets are not supported; write `\\{name}` for a `{name}`"
                    ));
                }
            },
            _ => {
                let word =
                    self.word_at_caret().or_else(|| self.refuse("No word is under the caret"))?;
                (at, case.is_smart) = (word.start, false);
                let pattern = pattern::literal(&self.text().string(word));
                let is_whole =
                    Class::of(self.text().char_after(at)).is_keyword() && !name.starts_with('g');
                if is_whole { format!(r"\<{pattern}\>") } else { pattern }
            }
        };
        if !matches!(name, "n" | "N") {
            self.vim.search.is_backward = name.ends_with(['?', '#']);
        }
        self.goal = None;
        let regex = self.use_pattern(&pattern, case)?;
        let forward = self.vim.search.is_backward == (name == "N");
        self.spend(command.times() - 1)?;
        for step in 0..command.times() {
            let text = self.text();
            at = if step > 0 { text.on_character(at) } else { at };
            // A match at the line's end would leave the caret on its last character again.
            let next = if text.ends_line(at) { at + 1 } else { text.right(at) };
            let next = next + usize::from(!text.ends_line(at) && text.ends_line(next));
            at = self.match_from(&regex, if forward { next } else { at }, forward)?.start;
        }
        Some(at)
    }

    /// The first keyword from the caret on, or else the first run of symbols.
    pub(super) fn word_at_caret(&self) -> Option<Range<usize>> {
        let text = self.text();
        let first = |test: fn(Class) -> bool| {
            let at = text.skip_forward(self.at, |c| !test(Class::of(Some(c))) && !is_line_break(c));
            (!text.ends_line(at)).then_some(at)
        };
        let at = first(Class::is_keyword).or_else(|| first(|class| class != Class::Blank))?;
        let (mut start, mut end) = (Walk::new(text, at, false), Walk::new(text, at, false));
        start.rewind();
        end.next_end(true)?;
        Some(start.at..text.right(end.at))
    }

    /// `*` and `#` in visual mode.
    pub(super) fn search_selection(&mut self, command: &Command) -> Option<()> {
        let region = self.take_selection()?;
        let argument = pattern::literal(self.copied(&region).body());
        self.use_pattern(&argument, self.vim.search.case)?;
        self.vim.search.is_backward = command.name == "#";
        self.go(&Command { name: "n".to_owned(), ..command.clone() }).map(drop)
    }

    /// `gn` and `gN`: the match at the caret, or else the next.
    pub(super) fn select_match(&mut self, forward: bool) -> Option<Reach> {
        let regex = self.use_pattern("", self.vim.search.case)?;
        let (text, at, extends) =
            (self.text(), self.at, self.at != self.anchor && self.shape().is_some());
        let around =
            regex.matches(text, text.line_around(at).start..at + 1).last().map(|found| found.range);
        let found = match around.filter(|found| found.contains(&at) && !extends) {
            Some(found) => found,
            None => self.match_from(&regex, at + usize::from(forward && extends), forward)?,
        };
        self.at = self.text().left(found.end).max(found.start);
        if !extends {
            self.anchor = found.start;
        }
        Some(if found.is_empty() { Reach::Exclusive } else { Reach::Inclusive })
    }
}
