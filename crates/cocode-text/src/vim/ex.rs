//! `:` commands and their ranges. Those that do not work on the text become requests.

use std::ops::Range;

use super::command::{Awaited, Command};
use super::lines::Lines;
use super::operators::Region;
use super::{Mode, Request, Session, keys, pattern};
use crate::text::{is_blank, is_line_break};
use crate::{Buffer, Text};

const MOST_DEPTH: usize = 20;
/// The part before the bracket is the least that must be typed.
const COMMANDS: [&str; 16] = [
    "d[elete]",
    "y[ank]",
    "pu[t]",
    "m[ove]",
    "co[py]",
    "t[]",
    "j[oin]",
    "s[ubstitute]",
    "g[lobal]",
    "v[global]",
    "norm[al]",
    "sor[t]",
    "u[ndo]",
    "red[o]",
    "noh[lsearch]",
    "se[t]",
];

/// Whether `typed` is the command that Vim's manual writes as `spelling`, such as `w[rite]`.
pub fn is_spelled(typed: &str, spelling: &str) -> bool {
    let (least, rest) = spelling.split_once('[').unwrap_or((spelling, ""));
    typed.strip_prefix(least).is_some_and(|more| rest.trim_end_matches(']').starts_with(more))
}

/// Takes the leading characters that pass `test` off `text`.
fn take<'a>(text: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn take_one(text: &mut &str, wanted: &str) -> Option<char> {
    let c = text.chars().next().filter(|&c| wanted.is_empty() || wanted.contains(c))?;
    *text = &text[c.len_utf8()..];
    Some(c)
}

fn take_number(text: &mut &str) -> Option<isize> {
    let digits = take(text, |c| c.is_ascii_digit());
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(i32::MAX) as isize)
}

impl Session<'_> {
    pub(super) fn ex(&mut self, line: &str) -> Option<()> {
        if self.depth == MOST_DEPTH {
            return self.refuse("Stopped: commands run one another too deeply");
        }
        self.depth += 1;
        let done = self.ex_line(line.trim_start_matches([' ', ':']));
        self.depth -= 1;
        self.settle();
        done
    }

    fn ex_line(&mut self, mut rest: &str) -> Option<()> {
        let range = self.range(&mut rest)?;
        let count = self.text().last_line() + 1;
        let name = match rest.chars().next() {
            Some(c @ ('>' | '<')) => take(&mut rest, |next| next == c),
            Some('&') => take_one(&mut rest, "&").map_or("", |_| "s"),
            _ => take(&mut rest, |c| c.is_ascii_alphabetic()),
        };
        let is_forced = take_one(&mut rest, "!").is_some();
        let (first, last) = range.unwrap_or((self.line() as isize + 1, self.line() as isize + 1));
        if name.is_empty() && rest.is_empty() && !is_forced {
            if range.is_some() {
                self.window.marks.leave(self.mark());
                self.go_to_line(last.clamp(1, count as isize) as usize - 1);
            }
            return Some(());
        }
        if first.min(last) < 0 || first.max(last) > count as isize {
            return self.refuse(format!("That range is outside the file's {count} lines"));
        }
        let lines = first.min(last).max(1) as usize - 1..first.max(last).max(1) as usize;
        let all_unless_given = if range.is_some() { lines.clone() } else { 0..count };
        let argument = rest.trim_start();
        match COMMANDS.into_iter().find(|spelling| is_spelled(name, spelling)) {
            Some("d[elete]") => self.ex_operate("d", lines, argument),
            Some("y[ank]") => self.ex_operate("y", lines, argument),
            None if name.starts_with(['>', '<']) => self.ex_operate(name, lines, argument),
            Some("pu[t]") => {
                let register = self.register(argument.chars().next())?;
                let line = if is_forced { lines.end - 1 } else { last as usize };
                self.put_lines_and_follow(register.body(), line);
                Some(())
            }
            Some(name @ ("m[ove]" | "co[py]" | "t[]")) => {
                self.transfer(lines, argument, name == "m[ove]")
            }
            Some("j[oin]") => {
                let is_pair = range.is_some() && lines.len() > 1;
                let end = if is_pair { lines.end } else { count.min(lines.start + 2) };
                self.go_to_byte(lines.start, self.position().1);
                (end > lines.start + 1).then_some(())?;
                self.join(lines.start..end, !is_forced);
                self.at = self.text().first_text(lines.start);
                Some(())
            }
            Some("s[ubstitute]") => self.substitute(lines, argument),
            Some("g[lobal]") => self.global(all_unless_given, argument, !is_forced),
            Some("v[global]") => self.global(all_unless_given, argument, false),
            Some("norm[al]") => self.normal(range.map(|_| lines), argument),
            Some("sor[t]") => self.sort(all_unless_given, argument, is_forced),
            Some("u[ndo]") => self.travel(1, Buffer::undo),
            Some("red[o]") => self.travel(1, Buffer::redo),
            Some("noh[lsearch]") => {
                self.vim.requests.push(Request::Highlight(None));
                Some(())
            }
            Some(_) => argument.split_whitespace().try_for_each(|option| self.set(option)),
            None if range.is_some() => self.refuse(format!("`:{name}` takes no range here")),
            None => {
                let (name, argument) = (name.to_owned(), argument.trim_end().to_owned());
                self.vim.requests.push(Request::Run { name, is_forced, argument });
                Some(())
            }
        }
    }

    /// The first and last line, counted from 1, if `rest` starts with a range.
    fn range(&mut self, rest: &mut &str) -> Option<Option<(isize, isize)>> {
        let current = self.line() as isize + 1;
        if take_one(rest, "%").is_some() {
            take(rest, |c| c == ' ');
            return Some(Some((1, self.text().last_line() as isize + 1)));
        }
        let first = self.address(rest, current)?;
        let Some(separator) = take_one(rest, ",;") else { return Some(first.zip(first)) };
        let first = first.unwrap_or(current);
        let from = if separator == ';' { first } else { current };
        Some(Some((first, self.address(rest, from)?.unwrap_or(from))))
    }

    /// The line, counted from 1, if `rest` starts with an address.
    fn address(&mut self, rest: &mut &str, current: isize) -> Option<Option<isize>> {
        take(rest, |c| c == ' ');
        let last = self.text().last_line();
        let mut line = match take_one(rest, ".$'/?") {
            None => take_number(rest),
            Some('.') => Some(current),
            Some('$') => Some(last as isize + 1),
            Some('\'') => {
                let offset = self.marked(take_one(rest, "")?)?;
                Some(self.text().byte_to_line(offset) as isize + 1)
            }
            Some(delimiter) => {
                let (pattern, after) = pattern::split_at_delimiter(rest, delimiter);
                *rest = after.unwrap_or("");
                let (regex, forward) =
                    (self.use_pattern(&pattern, self.vim.search.case)?, delimiter == '/');
                let line = (current - isize::from(!forward)).clamp(0, last as isize + 1);
                let from = self.text().line_to_byte(line as usize);
                let found = self.match_from(&regex, from, forward)?;
                Some(self.text().byte_to_line(found.start) as isize + 1)
            }
        };
        while let Some(sign) = take_one(rest, "+-") {
            let step = take_number(rest).unwrap_or(1);
            line = Some(line.unwrap_or(current) + if sign == '+' { step } else { -step });
        }
        take(rest, |c| c == ' ');
        Some(line)
    }

    /// `:delete`, `:yank`, `:>` and `:<`, each with a register and a count if given.
    fn ex_operate(
        &mut self,
        name: &str,
        mut lines: Range<usize>,
        mut argument: &str,
    ) -> Option<()> {
        let register = take(&mut argument, |c| !c.is_ascii_digit()).trim().chars().next();
        let last = self.text().last_line();
        if let Some(count @ 1..) = take_number(&mut argument) {
            lines = lines.end - 1..(last + 1).min(lines.end - 1 + count as usize);
        }
        let region = Region::Lines(lines.clone());
        if name == "y" {
            self.keep_yanked(register, self.copied(&region));
            return Some(());
        }
        self.go_to_line(lines.start);
        if name == "d" {
            self.cut(&region, &Command { register, ..Command::default() });
            self.at = self.text().first_text(lines.start.min(self.text().last_line()));
            return Some(());
        }
        // The caret keeps its byte in the line: the end of the last indentation that changed.
        let (levels, goal, bytes) = (name.len() as isize, self.goal, self.position().1);
        let (text, deepens) = (self.text(), name.starts_with('>'));
        let changed = lines.clone().rfind(|&line| {
            let first = text.line(line).get_char(0);
            first.is_some_and(|c| is_blank(c) || deepens && !is_line_break(c))
        });
        self.shift(&region, if deepens { levels } else { -levels })?;
        let depth = |line| self.text().indentation(self.text().line_to_byte(line)).len();
        self.go_to_byte(lines.end - 1, changed.map_or(bytes, depth));
        self.goal = goal;
        Some(())
    }

    /// Goes to `line`, and still aims for the column that the caret had.
    fn go_to_byte(&mut self, line: usize, bytes: usize) {
        self.goal = Some(self.wanted_column());
        self.at = self.text().within_line(self.text().line_to_byte(line), bytes);
    }

    /// Leaves the caret on the last of the new lines.
    fn put_lines_and_follow(&mut self, body: &str, line: usize) {
        self.put_lines(body, line, 1);
        self.at = self.text().first_text(line + body.matches('\n').count());
    }

    /// `:move` and `:copy`.
    fn transfer(&mut self, lines: Range<usize>, mut argument: &str, moves: bool) -> Option<()> {
        let target = self.address(&mut argument, self.line() as isize + 1)?;
        let target = target.and_then(|line| usize::try_from(line).ok());
        let Some(mut target) = target.filter(|&line| line <= self.text().last_line() + 1) else {
            return self.refuse("Give a line of the file to put them below, or 0");
        };
        if moves && lines.start < target && target < lines.end {
            return self.refuse("Lines cannot be moved into themselves");
        }
        let (column, count) = (self.wanted_column(), lines.len());
        let (is_downward, region) = (target >= lines.end, Region::Lines(lines.clone()));
        if !moves || target < lines.start || target > lines.end {
            self.put_lines(self.copied(&region).body(), target, 1);
            let pushed = Region::Lines(lines.start + count..lines.end + count);
            if moves {
                self.delete(if is_downward { &region } else { &pushed });
            }
        }
        target -= if moves && is_downward { count } else { 0 };
        self.goal = Some(column);
        self.go_to_line(target + count - 1);
        Some(())
    }

    /// Runs a command on each line that matches, or on each that does not.
    fn global(&mut self, lines: Range<usize>, mut argument: &str, matches: bool) -> Option<()> {
        let delimiter = take_one(&mut argument, "").filter(|_| !self.visits_lines);
        let delimiter = delimiter
            .or_else(|| self.refuse("Write it as :g/pattern/command, with no :g inside"))?;
        let (pattern, command) = pattern::split_at_delimiter(argument, delimiter);
        let regex = self.use_pattern(&pattern, self.vim.search.case)?;
        let (text, span) = (self.text(), self.text().span(&lines));
        let found = regex.matches(text, span.start..span.end + 1);
        let found: Vec<_> = found.map(|found| text.byte_to_line(found.range.start)).collect();
        let chosen = lines.rev().filter(|line| found.binary_search(line).is_ok() == matches);
        self.unvisited = chosen.map(|line| text.len_bytes() - text.line_to_byte(line)).collect();
        if self.unvisited.is_empty() {
            return self.not_found();
        }
        self.window.marks.leave(self.mark());
        self.visits_lines = true;
        let (mut done, column) = (Some(()), self.wanted_column());
        while let Some(back) = self.unvisited.pop().filter(|_| done.is_some()) {
            let start = self.text().len_bytes() - back;
            (self.at, self.goal) =
                (self.text().line_around(start.min(self.text().last_end())).start, Some(column));
            done = self.ex(command.unwrap_or(""));
        }
        (self.visits_lines, self.unvisited) = (false, Vec::new());
        done
    }

    /// Runs `keys` at the start of each of `lines`, or else at the caret.
    fn normal(&mut self, lines: Option<Range<usize>>, keys: &str) -> Option<()> {
        let outer = std::mem::take(&mut self.vim.queue);
        let done = lines.clone().unwrap_or(0..1).try_for_each(|line| {
            if lines.is_some() {
                self.at = self.text().line_to_byte(line.min(self.text().last_line()));
            }
            (self.vim.queue, self.goal) = (keys.chars().collect(), None);
            self.replay(false);
            // A command that the keys left unfinished is dropped.
            self.vim.pending.clear();
            (self.vim.awaited, self.vim.prompt) = (Awaited::Key, None);
            if self.vim.mode != Mode::Normal {
                self.take(keys::ESC);
            }
            self.spend(1)
        });
        self.vim.queue = outer;
        done
    }

    fn sort(&mut self, lines: Range<usize>, flags: &str, is_reversed: bool) -> Option<()> {
        if flags.contains(|flag| !"iu ".contains(flag)) {
            return self.refuse("`:sort` takes the flags i and u here");
        } else if lines.len() == 1 {
            return Some(());
        }
        let text = self.text();
        let key =
            |line: &String| if flags.contains('i') { line.to_lowercase() } else { line.clone() };
        let mut sorted: Vec<_> =
            lines.clone().map(|line| text.string(text.line_range(line)).into_owned()).collect();
        sorted.sort_by_cached_key(key);
        if is_reversed {
            sorted.reverse();
        }
        if flags.contains('u') {
            sorted.dedup_by_key(|line| key(line));
        }
        self.replace(text.span(&lines), &sorted.join("\n"));
        self.at = self.text().first_text(lines.start);
        Some(())
    }

    fn set(&mut self, option: &str) -> Option<()> {
        let (name, is_on) = option.strip_prefix("no").map_or((option, true), |name| (name, false));
        match name {
            "ic" | "ignorecase" => self.vim.search.case.ignores = is_on,
            "scs" | "smartcase" => self.vim.search.case.is_smart = is_on,
            "wrap" if is_on == self.window.layout.wrap.is_some() => {}
            "wrap" => self.ex("wrap")?,
            _ => return self.refuse("`:set` knows ignorecase, smartcase and wrap"),
        }
        Some(())
    }
}
