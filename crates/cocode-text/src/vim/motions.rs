//! Commands that move the caret, alone or after an operator.

use super::command::{Command, Operator, WHOLE_LINES};
use super::lines::Lines;
use super::session::LINE_END;
use super::words::Walk;
use super::{Session, brackets};
use crate::Text;
use crate::text::{is_blank, is_line_break};

/// How much of its destination a motion gives an operator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Exclusive,
    Inclusive,
    Lines,
}

/// Whether the motion is one that `''` and Ctrl+O come back from.
pub fn is_jump(name: &str) -> bool {
    matches!(name, "G" | "gg" | "H" | "M" | "L" | "'") || is_far(name)
}

/// Whether what the motion deletes is kept in the numbered registers, however little it is.
pub fn is_far(name: &str) -> bool {
    matches!(name, "%" | "`" | "/" | "?" | "n" | "N" | "*" | "#" | "g*" | "g#" | "{" | "}")
}

impl Session<'_> {
    pub(super) fn go(&mut self, command: &Command) -> Option<Reach> {
        let from = is_jump(&command.name).then(|| self.mark());
        let reach = match self.go_by_lines(command) {
            Some(done) => done,
            None => self.go_by_characters(command).inspect(|_| self.goal = None),
        }?;
        from.inspect(|&from| self.window.marks.leave(from));
        Some(reach)
    }

    /// The line `count` below or above. Only from the very last or first line is there none.
    pub(super) fn line_by(&self, count: usize, down: bool) -> Option<usize> {
        let line = self.line();
        let target = match down {
            true => self.text().last_line().min(line + count),
            false => line.saturating_sub(count),
        };
        (count == 0 || target != line).then_some(target)
    }

    /// The motions that set the goal column. `None` if `command` is not one of them.
    fn go_by_lines(&mut self, command: &Command) -> Option<Option<Reach>> {
        let (times, last) = (command.times(), self.text().last_line());
        let (line, reach) = match &*command.name {
            "j" => (self.line_by(times, true), Reach::Lines),
            "k" => (self.line_by(times, false), Reach::Lines),
            "gj" | "gk" if self.window.layout.wrap.is_none() => {
                (self.line_by(times, command.name == "gj"), Reach::Exclusive)
            }
            "gg" => (Some(last.min(times - 1)), Reach::Lines),
            "G" => (Some(command.count.map_or(last, |line| last.min(line - 1))), Reach::Lines),
            "%" if command.count.is_some() => {
                ((times <= 100).then(|| (times * (last + 1)).div_ceil(100) - 1), Reach::Lines)
            }
            "H" | "M" | "L" => (Some(self.line_in_view(&command.name, times)), Reach::Lines),
            "$" => {
                self.goal = Some(LINE_END);
                (self.line_by(times - 1, true), Reach::Inclusive)
            }
            "|" => {
                self.goal = Some(times - 1);
                (Some(self.line()), Reach::Exclusive)
            }
            WHOLE_LINES => {
                let Some(line) = self.line_by(times - 1, true) else { return Some(None) };
                self.go_to_line(line);
                if !matches!(
                    command.operator,
                    Some(Operator::Yank | Operator::Delete | Operator::Indent | Operator::Outdent)
                ) {
                    (self.at, self.goal) = (self.text().first_text(line), None);
                }
                return Some(Some(Reach::Lines));
            }
            _ => return None,
        };
        Some(line.map(|line| self.go_to_line(line)).map(|()| reach))
    }

    fn go_by_characters(&mut self, command: &Command) -> Option<Reach> {
        let (text, times, name) = (self.text(), command.times(), &*command.name);
        let to_text = |line: Option<usize>| Some((text.first_text(line?), Reach::Lines));
        let (to, reach) = match name {
            "h" | "l" | " " | "<BS>" => self.sideways(command)?,
            "0" => (text.line_around(self.at).start, Reach::Exclusive),
            "^" => (text.first_text(self.line()), Reach::Exclusive),
            "g_" => {
                let line = text.line_range(self.line_by(times - 1, true)?);
                (
                    text.left(text.skip_backward(line.end, is_blank)).max(line.start),
                    Reach::Inclusive,
                )
            }
            "+" => to_text(self.line_by(times, true))?,
            "-" => to_text(self.line_by(times, false))?,

            "gj" | "gk" => {
                let rows = if name == "gj" { times as isize } else { -(times as isize) };
                let moved =
                    self.window.layout.move_rows(text, (self.at..self.at).into(), rows, false);
                (moved.head.min(text.last_end()), Reach::Exclusive)
            }
            "w" | "W" | "e" | "E" | "b" | "B" | "ge" | "gE" => return self.go_by_words(command),
            "f" | "F" | "t" | "T" => {
                self.vim.last_find = Some(command.clone());
                self.find(command, times, false, false)?
            }
            ";" | "," => self.find(self.vim.last_find.as_ref()?, times, name == ",", times == 1)?,
            "{" | "}" => {
                self.goal = None;
                self.paragraph_edge(times, name == "}")?
            }
            "%" => (self.partner_on_line()?, Reach::Inclusive),
            "[(" | "[{" | "])" | "]}" => {
                let (bracket, forward) = (name.as_bytes()[1], name.starts_with(']'));
                let outwards = |&at: &usize| brackets::unmatched(text, at, bracket, forward);
                let found = std::iter::successors(outwards(&self.at), outwards).take(times);
                (found.last()?, Reach::Exclusive)
            }
            "'" => {
                let offset = self.marked(command.character())?;
                (self.text().first_text(self.text().byte_to_line(offset)), Reach::Lines)
            }
            "`" => {
                let offset = self.marked(command.character())?;
                let rests = self.shape().is_some();
                (if rests { offset } else { self.text().on_character(offset) }, Reach::Exclusive)
            }
            "/" | "?" | "n" | "N" | "*" | "#" | "g*" | "g#" => {
                let offset = self.search(command)?;
                let rests = self.shape().is_some();
                (if rests { offset } else { self.text().on_character(offset) }, Reach::Exclusive)
            }
            _ => return self.refuse(format!("`{name}` is not a key that cocode's Vim knows here")),
        };
        self.at = to;
        Some(reach)
    }

    pub(super) fn marked(&mut self, name: char) -> Option<usize> {
        let found = self.window.marks.offset(self.text(), name);
        found.or_else(|| self.refuse(format!("Mark {name} is not set in this file")))
    }

    /// Space and Backspace also go on to the next line.
    fn sideways(&self, command: &Command) -> Option<(usize, Reach)> {
        let (text, name) = (self.text(), &*command.name);
        let (forward, wraps) = (matches!(name, "l" | " "), matches!(name, " " | "<BS>"));
        let takes_breaks =
            |operator| forward || matches!(operator, Operator::Delete | Operator::Change);
        let may_pass_end = self.shape().is_some() || command.operator.is_some_and(takes_breaks);
        let (mut at, last_end) = (self.at, text.last_end());
        for _ in 0..command.times() {
            let is_stuck = if forward { text.ends_line(at) } else { text.starts_line(at) };
            let mut next = if forward { text.right(at) } else { text.left(at) };
            if !may_pass_end && text.on_character(next) != next {
                next = if forward { text.right(next) } else { text.left(next) };
                if !wraps || next == text.len_bytes() && forward {
                    break;
                }
            }
            if is_stuck && !wraps || next == at || next > last_end {
                break;
            }
            at = next;
        }
        if command.operator.is_some() && at > self.at && !text.starts_line(at) {
            return Some((text.left(at), Reach::Inclusive));
        }
        (at != self.at || command.operator.is_some()).then_some((at, Reach::Exclusive))
    }

    fn go_by_words(&mut self, command: &Command) -> Option<Reach> {
        let (text, name, times) = (self.text(), command.name.to_lowercase(), command.times());
        let mut walk = Walk::new(text, self.at, name != command.name);
        let has_operator = command.operator.is_some();
        // `cw` leaves the blanks after the word.
        let is_change =
            name == "w" && command.operator == Some(Operator::Change) && !walk.is_blank();
        let mut from = self.at;
        let done = (1..=times).try_for_each(|step| {
            from = walk.at;
            match &*name {
                "w" if !is_change => walk.next_start(has_operator && step == times),
                "w" | "e" => walk.next_end(is_change && step == 1),
                "b" => walk.previous_start(false),
                _ => walk.previous_end(false),
            }
        });
        let is_forward = matches!(&*name, "w" | "e");
        let mut is_inclusive = is_change || name.ends_with('e');
        let mut to = walk.at;
        if to > self.at && self.shape().is_none() && text.on_character(to) != to {
            (to, is_inclusive) = (text.left(to), true);
        }
        (self.at, self.goal) = (to, None);
        (done.is_some() || if is_forward { has_operator } else { from > 0 })
            .then_some(if is_inclusive { Reach::Inclusive } else { Reach::Exclusive })
    }

    /// With `moves_on`, a `t` does not stay before the character that it is at already.
    fn find(
        &self,
        find: &Command,
        times: usize,
        is_reversed: bool,
        moves_on: bool,
    ) -> Option<(usize, Reach)> {
        let text = self.text();
        let forward = matches!(&*find.name, "f" | "t") != is_reversed;
        let stops_short = matches!(&*find.name, "t" | "T");
        let step = |&at: &usize| match forward {
            true => (!text.ends_line(at)).then(|| text.right(at)),
            false => (!text.starts_line(at)).then(|| text.left(at)),
        };
        let found = std::iter::successors(step(&self.at), step)
            .skip(usize::from(stops_short && moves_on))
            .filter(|&at| !text.ends_line(at) && text.char_after(at) == Some(find.character()))
            .nth(times - 1)?;
        Some(match (forward, stops_short) {
            (true, true) => (text.left(found), Reach::Inclusive),
            (true, false) => (found, Reach::Inclusive),
            (false, true) => (text.right(found), Reach::Exclusive),
            (false, false) => (found, Reach::Exclusive),
        })
    }

    fn paragraph_edge(&self, times: usize, forward: bool) -> Option<(usize, Reach)> {
        let (text, mut line) = (self.text(), self.line());
        let last = text.last_line();
        let is_empty = |line| text.ends_line(text.line_to_byte(line));
        for step in 1..=times {
            let mut has_passed_text = false;
            loop {
                has_passed_text |= !is_empty(line);
                if line == if forward { last } else { 0 } {
                    (step == times).then_some(())?;
                    break;
                }
                line = if forward { line + 1 } else { line - 1 };
                if has_passed_text && is_empty(line) {
                    break;
                }
            }
        }
        Some(if forward && line == last && !is_empty(line) {
            (text.left(text.last_end()), Reach::Inclusive)
        } else {
            (text.line_to_byte(line), Reach::Exclusive)
        })
    }

    /// The partner of the first bracket from the caret on.
    fn partner_on_line(&self) -> Option<usize> {
        let text = self.text();
        let is_bracket = |c| "()[]{}".contains(c);
        let at =
            text.skip_forward(text.on_character(self.at), |c| !is_bracket(c) && !is_line_break(c));
        let own = text.char_after(at).filter(|&c| is_bracket(c))?;
        brackets::unmatched(text, at, brackets::partner(own as u8), "([{".contains(own))
    }
}
