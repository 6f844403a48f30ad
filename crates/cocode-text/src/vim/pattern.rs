//! Vim's regular expressions, translated for the `regex` crate.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

use ropey::Rope;
use unicode_segmentation::UnicodeSegmentation;

use super::lines::Lines;
use super::words::Class;
use crate::Text;

/// How far before and after a stretch of text a match is followed.
const REACH: usize = 1 << 16;
const LINE_BREAK: &str = r"(?:\r?\n)";
const ACCENTS: &str = r"[\u0300-\u036f]";
/// A letter after a backslash, and the characters that it stands for. A capital is all others.
const CLASSES: [(char, &str); 9] = [
    ('s', r" \t"),
    ('d', "0-9"),
    ('w', "0-9A-Za-z_"),
    ('a', "A-Za-z"),
    ('l', "a-z"),
    ('u', "A-Z"),
    ('x', "0-9A-Fa-f"),
    ('h', "A-Za-z_"),
    ('k', r"\w"),
];

/// The `ignorecase` and `smartcase` options.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Case {
    pub ignores: bool,
    pub is_smart: bool,
}

/// What a capture group is for. All but the first kind are empty, and only mark a place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Numbered,
    WordStart,
    WordEnd,
    MatchStart,
    MatchEnd,
}

#[derive(Clone)]
pub struct Regex {
    compiled: regex::Regex,
    groups: Vec<Group>,
}

pub struct Found {
    pub range: Range<usize>,
    /// `\1` and on.
    pub groups: Vec<Range<usize>>,
}

impl Regex {
    pub fn new(pattern: &str, case: Case) -> Result<Self, String> {
        let (source, groups) = translate(pattern, case)?;
        let compiled = regex::Regex::new(&source)
            .map_err(|_| format!("`{pattern}` is not a valid pattern"))?;
        Ok(Self { compiled, groups })
    }

    pub fn source(pattern: &str, case: Case) -> Result<String, String> {
        translate(pattern, case).map(|translated| translated.0)
    }

    pub fn as_str(&self) -> &str {
        self.compiled.as_str()
    }

    /// The matches that start in `range`, in order.
    pub fn matches(&self, text: &Rope, range: Range<usize>) -> impl Iterator<Item = Found> {
        let last = range.end.saturating_sub(1).clamp(range.start, text.len_bytes());
        let spans_lines = self.as_str().contains(LINE_BREAK);
        let limit = if spans_lines { text.len_bytes() } else { text.line_around(last).end };
        let from = text
            .line_around(range.start)
            .start
            .max(text.floor_char(range.start.saturating_sub(REACH)));
        // One character more tells `^` and `\<` what comes before.
        let base = text.floor_char(from.saturating_sub(1));
        let haystack = text.string(base..limit.min(text.floor_char(last + REACH)).max(from));
        let (mut next, end) = (Some(from - base), range.end.min(text.last_end() + 1));
        let found = std::iter::from_fn(move || {
            loop {
                let captures = self.compiled.captures_at(&haystack, next?)?;
                let whole = captures.get_match().range();
                let found = self.accept(&haystack, base, &captures);
                next = match &found {
                    Some(found) if found.range.end > base + whole.start => {
                        Some(found.range.end - base)
                    }
                    _ => haystack[whole.start..]
                        .graphemes(true)
                        .next()
                        .map(|first| whole.start + first.len()),
                };
                if found.is_some() {
                    return found;
                }
            }
        });
        found
            .skip_while(move |found| found.range.start < range.start)
            .take_while(move |found| found.range.start < end)
    }

    /// The match, unless a word's edge is not where it must be.
    fn accept(&self, haystack: &str, base: usize, captures: &regex::Captures) -> Option<Found> {
        let shifted = |found: regex::Match| base + found.start()..base + found.end();
        let mut found = Found { range: shifted(captures.get_match()), groups: Vec::new() };
        for (group, captured) in self.groups.iter().zip(captures.iter().skip(1)) {
            if *group == Group::Numbered {
                found.groups.push(captured.map_or(0..0, shifted));
            }
            let Some(at) = captured.map(|captured| captured.start()) else { continue };
            let before = Class::of(haystack[..at].chars().next_back());
            let after = Class::of(haystack[at..].chars().next());
            match group {
                Group::WordStart if before == after || !after.is_keyword() => return None,
                Group::WordEnd if before == after || !before.is_keyword() => return None,
                Group::MatchStart => found.range.start = base + at,
                Group::MatchEnd => found.range.end = base + at,
                _ => {}
            }
        }
        found.range.end = found.range.end.max(found.range.start);
        Some(found)
    }
}

fn translate(pattern: &str, case: Case) -> Result<(String, Vec<Group>), String> {
    let (mut source, mut groups) = (String::new(), Vec::new());
    let mut ignores_case = case.ignores && !(case.is_smart && has_capital(pattern));
    // Where only ASCII can match, the engine can look for word edges itself, and so backtrack.
    let is_ascii =
        pattern.is_ascii() && ![".", "[^", r"\S", r"\k"].iter().any(|any| pattern.contains(any));
    let (mut chars, mut magic, mut starts_branch) = (pattern.chars().peekable(), "^$.*[", true);
    while let Some(first) = chars.next() {
        let is_escaped = first == '\\' && chars.peek().is_some();
        let c = chars.next_if(|_| is_escaped).unwrap_or(first);
        let is_special = is_escaped != magic.contains(c);
        let was_branch_start = std::mem::take(&mut starts_branch);
        let mut mark = |group, text: &'static str| {
            groups.push(group);
            text
        };
        let owned;
        source += match c {
            'v' | 'm' | 'M' | 'V' | 'c' | 'C' if is_special => {
                match c {
                    'v' => magic = "^$.*[()|+?={@<>%&",
                    'm' => magic = "^$.*[",
                    'M' => magic = "^$",
                    'V' => magic = "",
                    _ => ignores_case = c == 'c',
                }
                starts_branch = was_branch_start;
                ""
            }
            '^' if is_special && (was_branch_start || magic.contains('(')) => "^",
            '$' if is_special && (ends_branch(&chars) || magic.contains('(')) => "$",
            '*' if is_special && !was_branch_start && !source.ends_with('^') => "*",
            '.' if is_special => ".",
            '+' if is_special => "+",
            '?' | '=' if is_special => "?",
            ')' if is_special => ")",
            '(' | '|' | '%' if is_special && (c != '%' || chars.next_if_eq(&'(').is_some()) => {
                starts_branch = true;
                match c {
                    '(' => mark(Group::Numbered, "("),
                    '|' => "|",
                    _ => "(?:",
                }
            }
            '<' if is_special => {
                mark(Group::WordStart, if is_ascii { r"(?-u:\b)()" } else { "()" })
            }
            '>' if is_special => mark(Group::WordEnd, if is_ascii { r"(?-u:\b)()" } else { "()" }),
            'z' if is_special && chars.next_if_eq(&'s').is_some() => mark(Group::MatchStart, "()"),
            'z' if is_special && chars.next_if_eq(&'e').is_some() => mark(Group::MatchEnd, "()"),
            'n' if is_special => {
                starts_branch = true;
                LINE_BREAK
            }
            't' if is_special => r"\t",
            _ => {
                owned = match c {
                    '{' if is_special => repetition(&mut chars),
                    '[' if is_special => collection(&mut chars).unwrap_or_else(|| r"\[".to_owned()),
                    _ if is_special && (c.is_ascii_alphanumeric() || "@%&_".contains(c)) => {
                        class(c).ok_or_else(|| format!("`\\{c}` is not supported in patterns"))?
                    }
                    _ => regex::escape(c.encode_utf8(&mut [0; 4])),
                };
                &owned
            }
        };
    }
    Ok((format!("(?mR{}){source}", if ignores_case { "i" } else { "-i" }), groups))
}

fn has_capital(pattern: &str) -> bool {
    let before = std::iter::once(' ').chain(pattern.chars());
    pattern.chars().zip(before).any(|(c, before)| c.is_uppercase() && before != '\\')
}

fn ends_branch(chars: &Peekable<Chars>) -> bool {
    let next: String = chars.clone().take(2).collect();
    matches!(&*next, "" | r"\|" | r"\)" | r"\n" | r"\c" | r"\C")
}

fn class(letter: char) -> Option<String> {
    let (_, set) = CLASSES.iter().find(|class| class.0 == letter.to_ascii_lowercase())?;
    Some(if letter.is_uppercase() {
        format!(r"(?-i:[^{set}\r\n])")
    } else {
        format!("(?-i:[{set}]{ACCENTS}*)")
    })
}

/// What follows `\{`.
fn repetition(chars: &mut Peekable<Chars>) -> String {
    let laziness = chars.next_if_eq(&'-').map_or("", |_| "?");
    let bounds: String = chars.take_while(|&c| c != '}').filter(|&c| c != '\\').collect();
    match &*bounds {
        "" => format!("*{laziness}"),
        _ if bounds.starts_with(',') => format!("{{0{bounds}}}{laziness}"),
        _ => format!("{{{bounds}}}{laziness}"),
    }
}

/// What follows `[`. If it is never closed, nothing is taken.
fn collection(chars: &mut Peekable<Chars>) -> Option<String> {
    let mut ahead = chars.clone();
    let mut source = ahead.next_if_eq(&'^').map_or("[", |_| r"[^\r\n").to_owned();
    source.extend(ahead.next_if_eq(&']').map(|_| r"\]"));
    source.extend(ahead.next_if_eq(&'-').map(|_| r"\-"));
    loop {
        match ahead.next()? {
            ']' => break,
            '[' if ahead.peek() == Some(&':') => {
                source +=
                    &format!("[{}]", ahead.by_ref().take_while(|&c| c != ']').collect::<String>());
            }
            '\\' => match ahead.next_if(|&c| r"]^-\tn".contains(c)) {
                Some(c) => source.extend(['\\', c]),
                None => source += r"\\",
            },
            c @ ('[' | '&' | '~' | '^') => source.extend(['\\', c]),
            c => source.push(c),
        }
    }
    *chars = ahead;
    Some(source + "]")
}

/// The text up to the first `delimiter` with no backslash before it, and the text after that.
pub fn split_at_delimiter(text: &str, delimiter: char) -> (String, Option<&str>) {
    let (mut part, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match c {
            _ if c == delimiter => return (part, Some(chars.as_str())),
            '\\' => match chars.next() {
                Some(next) if next == delimiter => part.push(next),
                next => part.extend([c].into_iter().chain(next)),
            },
            _ => part.push(c),
        }
    }
    (part, None)
}

/// A pattern that matches `text` itself.
pub fn literal(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '^' | '$' | '.' | '*' | '[' | '/' => format!("\\{c}"),
        '\n' => r"\n".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
