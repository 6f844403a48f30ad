//! Finding and replacing in a rope, a block of lines at a time.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use ropey::Rope;

use crate::motion::is_word;
use crate::{Edit, Text};

const BLOCK: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SearchOptions {
    pub regex: bool,
    /// Without this, a query in lower case matches any case.
    pub match_case: bool,
    pub whole_word: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadPattern(String);

#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    ignores_case: bool,
    expands: bool,
    is_by_line: bool,
}

impl Pattern {
    pub fn new(query: &str, options: SearchOptions) -> Result<Self, BadPattern> {
        let mut source = if options.regex { query.to_owned() } else { regex::escape(query) };
        if options.whole_word {
            let edge =
                |c: Option<char>| if options.regex || c.is_some_and(is_word) { r"\b" } else { "" };
            source =
                format!("{}(?:{source}){}", edge(query.chars().next()), edge(query.chars().last()));
        }
        let ignores_case = !options.match_case && !query.chars().any(char::is_uppercase);
        let built = RegexBuilder::new(&source)
            .case_insensitive(ignores_case)
            .multi_line(true)
            .crlf(true)
            .build();
        let regex = built.map_err(|error| {
            let text = error.to_string();
            BadPattern(
                text.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned(),
            )
        })?;
        Ok(Self { regex, ignores_case, expands: options.regex, is_by_line: false })
    }

    /// Matches each line by itself and without its ending, as a search of files on disk does.
    pub fn within_lines(self) -> Self {
        Self { is_by_line: true, ..self }
    }

    /// The regular expression, for searching files on disk the same way.
    pub fn source(&self) -> &str {
        self.regex.as_str()
    }

    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }

    pub fn matches_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.regex.find_iter(text).map(|found| found.range())
    }

    /// The matches that start in `range`, in order.
    pub fn matches(&self, text: &Rope, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        self.scan(text, range, |_, _, found| found)
    }

    /// The first match that starts at or after `offset`, going round the end.
    pub fn next(&self, text: &Rope, offset: usize) -> Option<Range<usize>> {
        let below = self.matches(text, offset..usize::MAX).next();
        below.or_else(|| self.matches(text, 0..offset).next())
    }

    /// The last match that starts before `offset`, going round the start.
    pub fn previous(&self, text: &Rope, offset: usize) -> Option<Range<usize>> {
        let step = if self.spans_lines() { usize::MAX } else { BLOCK };
        let last_in = |range: Range<usize>| {
            let ends = (range.start + 1..=range.end).rev().step_by(step);
            ends.filter_map(|end| {
                self.matches(text, end.saturating_sub(step).max(range.start)..end).last()
            })
            .next()
        };
        last_in(0..offset).or_else(|| last_in(offset..text.len_bytes() + 1))
    }

    /// An edit for each match that starts in `range`. With a regex, `$1` and `\n` are expanded.
    pub fn replacements(
        &self,
        text: &Rope,
        range: Range<usize>,
        with: &str,
        line_ending: &str,
    ) -> impl Iterator<Item = Edit> {
        let template = self.expands.then(|| unescape(with, line_ending));
        self.scan(text, range, move |block, start, found| {
            let Some(template) = &template else { return Edit::replace(found, with) };
            let mut replacement = String::new();
            if let Some(groups) = self.regex.captures_at(block, start) {
                groups.expand(template, &mut replacement);
            }
            Edit::replace(found, replacement)
        })
    }

    /// Gives `make` each match's block, its start in the block, and its range in the text.
    fn scan<T>(
        &self,
        text: &Rope,
        range: Range<usize>,
        make: impl Fn(&str, usize, Range<usize>) -> T,
    ) -> impl Iterator<Item = T> {
        let length = text.len_bytes();
        let size = match self.spans_lines() {
            _ if self.is_by_line => 0,
            true => length,
            false => BLOCK.min(range.len()),
        };
        let block_from = move |start: usize| {
            start..text.line_to_byte(text.byte_to_line(length.min(start + size)) + 1)
        };
        let first = block_from(text.line_to_byte(text.byte_to_line(range.start.min(length))));
        let blocks = std::iter::successors(Some(first), move |block| {
            (block.end < length.min(range.end)).then(|| block_from(block.end))
        });
        blocks.flat_map(move |block| {
            let content = text.string(if self.is_by_line {
                text.line_around(block.start)
            } else {
                block.clone()
            });
            // An empty match at the end of a block belongs to the next one.
            let end = range.end.min(block.end + usize::from(block.end == length));
            (self.matches_in(&content))
                .map(|found| (found.start, block.start + found.start..block.start + found.end))
                .skip_while(|(_, found)| found.start < range.start)
                .take_while(|(_, found)| found.start < end)
                .map(|(start, found)| make(&content, start, found))
                .collect::<Vec<_>>()
        })
    }

    /// Whether a match may hold a line break, so that the text cannot be cut into blocks.
    fn spans_lines(&self) -> bool {
        ["\n", r"\n", r"\s", r"\W", r"\D", "[^", "(?s"]
            .iter()
            .any(|part| self.source().contains(part))
    }
}

/// Expands `\n`, `\t` and `\\`, and braces `$1` so that letters may follow it.
fn unescape(template: &str, line_ending: &str) -> String {
    let (mut plain, mut chars) = (String::new(), template.chars().peekable());
    while let Some(c) = chars.next() {
        match (c, chars.peek().copied()) {
            ('\\', Some('n')) => plain += line_ending,
            ('\\', Some('t')) => plain.push('\t'),
            ('\\', Some('\\')) => plain.push('\\'),
            ('$', Some(digit @ '0'..='9')) => plain += &format!("${{{digit}}}"),
            ('$', Some('$')) => plain += "$$",
            // Dart's own `$name` must survive, so only numbers name groups.
            ('$', _) => {
                plain += "$$";
                continue;
            }
            _ => {
                plain.push(c);
                continue;
            }
        }
        chars.next();
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Transaction;

    const REGEX: SearchOptions =
        SearchOptions { regex: true, match_case: false, whole_word: false };

    fn replaced(text: &str, query: &str, options: SearchOptions, with: &str) -> String {
        let (mut text, pattern) = (Rope::from(text), Pattern::new(query, options).unwrap());
        let edits = Transaction::new(pattern.replacements(&text, 0..usize::MAX, with, "\r\n"));
        edits.apply(&mut text);
        text.to_string()
    }

    #[test]
    fn replacing_expands_only_numbered_groups_and_only_for_a_regex() {
        assert_eq!(replaced("a.b aXb", "a.b", SearchOptions::default(), r"$1\n"), r"$1\n aXb");
        assert_eq!(
            replaced("f(x)", r"f\((.)\)", REGEX, r"$1y\n'$name ${z}'"),
            "xy\r\n'$name ${z}'"
        );
        assert_eq!(replaced("a\r\nb", "$", REGEX, ";"), "a;\r\nb;");
    }

    #[test]
    fn a_match_within_lines_never_takes_a_line_ending() {
        let pattern = Pattern::new(r"\s+|^$", REGEX).unwrap().within_lines();
        let found: Vec<_> = pattern.matches(&Rope::from("a \r\n\n b\n"), 0..usize::MAX).collect();
        assert_eq!(found, [1..2, 4..4, 5..6]);
    }

    #[test]
    fn case_and_word_options_narrow_the_matches() {
        let word = SearchOptions { whole_word: true, ..SearchOptions::default() };
        assert_eq!(replaced("cart Cart carts", "cart", word, "x"), "x x carts");
        assert_eq!(replaced("cart Cart", "Cart", SearchOptions::default(), "x"), "cart x");
    }

    #[test]
    fn blocks_give_the_same_matches_as_the_whole_text() {
        let whole = "한 one\n\ntwo\n".repeat(20_000);
        let text = Rope::from(whole.as_str());
        for query in ["^", "one", r"two\n한"] {
            let pattern = Pattern::new(query, REGEX).unwrap();
            assert!(
                pattern.matches(&text, 0..usize::MAX).eq(pattern.matches_in(&whole)),
                "{query}"
            );
            assert_eq!(pattern.previous(&text, 0), pattern.matches_in(&whole).last(), "{query}");
        }
    }
}
