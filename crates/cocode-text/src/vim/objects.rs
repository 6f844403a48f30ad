//! Text objects: `iw`, `a(`, `i"`, `ap` and the like. Each sets the anchor and the caret.

use std::ops::Range;

use super::command::Command;
use super::lines::Lines;
use super::motions::Reach;
use super::words::Walk;
use super::{Mode, Session, Shape, brackets};
use crate::Text;
use crate::text::is_blank;

pub fn is_object(name: &str) -> bool {
    name.len() > 1 && name.starts_with(['i', 'a']) || matches!(name, "gn" | "gN")
}

impl Session<'_> {
    pub(super) fn select_object(&mut self, command: &Command) -> Option<Reach> {
        let (around, times) = (command.name.starts_with('a'), command.times());
        let kind = &command.name[1..];
        let reach = match kind {
            "n" | "N" if command.name.starts_with('g') => self.select_match(kind == "n"),
            "w" | "W" => self.select_words(times, around, kind == "W"),
            "p" => self.select_paragraphs(times, around),
            "\"" | "'" | "`" => self.select_quoted(kind.as_bytes()[0], times, around),
            "(" | ")" | "b" => self.select_bracketed(b'(', times, around),
            "{" | "}" | "B" => self.select_bracketed(b'{', times, around),
            "[" | "]" => self.select_bracketed(b'[', times, around),
            "<" | ">" => self.select_bracketed(b'<', times, around),
            _ => self.refuse(format!("`{}` is not a text object here", command.name)),
        };
        self.goal = None;
        if let Some((reach, shape)) = reach.zip(self.shape()) {
            let keeps_block = shape == Shape::Block && "wWp\"'`".contains(kind);
            self.vim.mode = Mode::Visual(match reach {
                Reach::Lines => Shape::Lines,
                _ if keeps_block => Shape::Block,
                _ => Shape::Characters,
            });
        }
        reach
    }

    fn select_words(&mut self, times: usize, around: bool, is_big: bool) -> Option<Reach> {
        let text = self.text().clone();
        let mut walk = Walk::new(&text, self.at, is_big);
        let (is_fresh, mut wants_blanks, mut reach) =
            (self.at == self.anchor, false, Reach::Inclusive);
        let done = (1..=times).try_for_each(|step| {
            reach = Reach::Inclusive;
            if is_fresh && step == 1 {
                walk.rewind();
                let start = walk.at;
                if walk.is_blank() == around {
                    walk.next_end(true)?;
                } else {
                    walk.next_start(true);
                    walk.previous_character();
                    wants_blanks = around;
                }
                self.anchor = start;
            } else if self.shape().is_some() && walk.at < self.anchor {
                walk.previous_character()?;
                if walk.is_blank() == around {
                    walk.previous_start(true);
                } else {
                    walk.previous_end(true);
                    walk.next_character();
                }
            } else {
                walk.next_character()?;
                if walk.is_blank() == around {
                    walk.next_end(true)?;
                } else {
                    walk.next_start(true).or((step == times).then_some(()))?;
                    reach = walk.left().map_or(Reach::Exclusive, |()| Reach::Inclusive);
                }
            }
            Some(())
        });
        self.at = walk.at;
        done?;
        // With no blanks after the word, those before it go instead, unless they indent the line.
        let start = text.skip_backward(self.anchor, is_blank);
        if wants_blanks
            && (!walk.is_blank() || reach == Reach::Exclusive)
            && !text.starts_line(start)
        {
            self.anchor = start;
        }
        Some(reach)
    }

    fn select_paragraphs(&mut self, times: usize, around: bool) -> Option<Reach> {
        let (text, line) = (self.text(), self.line());
        let last = text.last_line();
        let is_gap = |line| text.ends_line(text.skip_forward(text.line_to_byte(line), is_blank));
        let run_start = |line: usize| {
            (0..line)
                .rev()
                .take_while(|&above| is_gap(above) == is_gap(line))
                .last()
                .unwrap_or(line)
        };
        let run_end = |line: usize| {
            (line..=last).take_while(|&below| is_gap(below) == is_gap(line)).last().unwrap_or(line)
        };
        let anchor_line = text.byte_to_line(self.anchor);
        let runs = if around { 2 * times } else { times };
        if line == anchor_line {
            let (mut start, mut end) = (run_start(line), run_end(line));
            for run in 1..runs {
                if end < last {
                    end = run_end(end + 1);
                } else if !around || run + 1 < runs || is_gap(line) {
                    return None;
                }
            }
            if around && !is_gap(line) && !is_gap(end) && start > 0 {
                start = run_start(start - 1);
            }
            if start != line || self.shape() != Some(Shape::Lines) {
                let keeps_anchor = self.shape().is_some() && start == line;
                let anchor = if keeps_anchor { self.anchor } else { text.line_to_byte(start) };
                (self.anchor, self.at) = (anchor, text.line_to_byte(end));
                return Some(Reach::Lines);
            }
        }
        // A selection of several lines grows at the caret's end, and keeps its shape.
        let next_run = |&line: &usize| match line < anchor_line {
            true => line.checked_sub(1).map(run_start),
            false => (line < last).then(|| run_end(line + 1)),
        };
        let ends: Vec<_> = std::iter::successors(next_run(&line), next_run).take(runs).collect();
        self.at = text.line_to_byte(*ends.last().unwrap_or(&line));
        let reach =
            if self.shape() == Some(Shape::Lines) { Reach::Lines } else { Reach::Inclusive };
        (ends.len() + usize::from(around) >= runs).then_some(reach)
    }

    fn select_quoted(&mut self, quote: u8, times: usize, around: bool) -> Option<Reach> {
        let text = self.text();
        let Range { mut start, mut end } = self.quotes_at_caret(quote)?;
        let is_selected = self.at != self.anchor
            && (self.anchor.min(self.at), text.right(self.anchor.max(self.at))) == (start + 1, end);
        if around {
            let after = text.skip_forward(end + 1, is_blank);
            if after == end + 1 {
                start = text.skip_backward(start, is_blank);
            }
            end = after;
        } else if times > 1 || is_selected {
            end += 1;
        } else {
            start += 1;
        }
        let is_visual = self.shape().is_some();
        (self.anchor, self.at) = (start, if is_visual { text.left(end) } else { end });
        Some(Reach::Exclusive)
    }

    /// From the opening quote to the closing one, around the caret or after it on the line.
    fn quotes_at_caret(&self, quote: u8) -> Option<Range<usize>> {
        let (text, line) = (self.text(), self.text().line_around(self.at));
        let is_quote = |&(at, byte): &(usize, u8)| byte == quote && !brackets::is_escaped(text, at);
        let next = |from: usize| Some((from..line.end).zip(text.bytes_at(from)).find(is_quote)?.0);
        let pair_from = |from: usize| next(from).and_then(|start| Some(start..next(start + 1)?));
        if text.get_byte(self.at) == Some(quote) {
            // Only counting from the line's start tells whether this one opens or closes.
            let mut pairs =
                std::iter::successors(pair_from(line.start), |pair| pair_from(pair.end + 1));
            return pairs.find(|pair| pair.end >= self.at).filter(|pair| pair.start <= self.at);
        }
        let before =
            (line.start..self.at).rev().zip(text.bytes_at(self.at).reversed()).find(is_quote);
        pair_from(before.map_or(self.at, |found| found.0))
    }

    fn select_bracketed(&mut self, opener: u8, times: usize, around: bool) -> Option<Reach> {
        let text = self.text();
        let selected = self.anchor.min(self.at)..=self.anchor.max(self.at);
        let mut from = *selected.start();
        if self.anchor == self.at {
            if opener == b'{' {
                from = from.max(text.indentation(from).end);
            }
            from += usize::from(text.get_byte(from) == Some(opener));
        }
        // Outside any pair, the next one is meant.
        let find = |from, forward| brackets::unmatched_anywhere(text, from, opener, forward);
        let forward = find(from, false).is_none();
        let mut open = (0..times).try_fold(from, |at, _| find(at, forward))?;
        let is_visual = self.shape().is_some();
        loop {
            let close = brackets::unmatched(text, open, brackets::partner(opener), true)?;
            if around {
                (self.anchor, self.at) = (open, close);
                return Some(Reach::Inclusive);
            }
            let (mut first, mut last) =
                (Walk::new(text, open, false), Walk::new(text, close, false));
            first.next_character();
            last.previous_character();
            let has_own_line = text.indentation(close).end == close;
            while last.at < text.indentation(last.at).end {
                last.at = text.indentation(last.at).start;
                last.previous_character();
            }
            if is_visual && first.at == close {
                return None;
            }
            if is_visual
                && first.at != last.at
                && *selected.start() <= first.at
                && last.at <= *selected.end()
            {
                open = brackets::unmatched(text, open, opener, false)?;
                continue;
            }
            let line_end = text.line_around(last.at).end;
            let (at, reach) = match (has_own_line, is_visual) {
                (true, true) => (line_end, Reach::Inclusive),
                (true, false) => (text.right(line_end), Reach::Exclusive),
                _ if first.at <= last.at => (last.at, Reach::Inclusive),
                _ => (first.at, Reach::Exclusive),
            };
            (self.anchor, self.at) = (first.at, at);
            return Some(reach);
        }
    }
}
