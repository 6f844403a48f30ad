//! Places in one document that outlast its edits.

use std::collections::BTreeMap;

use ropey::Rope;

use super::Shape;
use super::lines::Lines;
use crate::text::is_line_break;
use crate::{Bias, Text, Transaction};

const MOST_JUMPS: usize = 100;

/// It follows its line and keeps its column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark {
    line_start: usize,
    bytes: usize,
}

impl Mark {
    pub fn new(text: &Rope, offset: usize) -> Self {
        let line_start = text.line_around(offset).start;
        Self { line_start, bytes: offset - line_start }
    }

    pub fn offset(self, text: &Rope) -> usize {
        text.within_line(self.line_start, self.bytes)
    }

    fn follow(&mut self, transaction: &Transaction) {
        let edits = transaction.edits();
        let here = edits.binary_search_by_key(&self.line_start, |edit| edit.range.start);
        let gets_lines_above = here.is_ok_and(|index| {
            edits[index].range.is_empty() && edits[index].text.ends_with(is_line_break)
        });
        let bias = if gets_lines_above { Bias::After } else { Bias::Before };
        self.line_start = transaction.map(self.line_start, bias);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Visual {
    pub anchor: Mark,
    pub head: Mark,
    pub shape: Shape,
    pub goal: usize,
}

#[derive(Default)]
pub struct Marks {
    pub(super) named: BTreeMap<char, Mark>,
    /// The last selection.
    pub(super) visual: Option<Visual>,
    earlier: Vec<Mark>,
    later: Vec<Mark>,
}

impl Marks {
    /// To be called for each edit that Vim did not make.
    pub fn follow(&mut self, transaction: &Transaction) {
        let ends = self.visual.iter_mut().flat_map(|visual| [&mut visual.anchor, &mut visual.head]);
        let jumps = self.earlier.iter_mut().chain(&mut self.later);
        self.named.values_mut().chain(ends).chain(jumps).for_each(|mark| mark.follow(transaction));
    }

    pub(super) fn offset(&self, text: &Rope, name: char) -> Option<usize> {
        let ends = || self.visual.map(|last| (last.anchor.offset(text), last.head.offset(text)));
        match name {
            '<' if self.visual?.shape == Shape::Lines => {
                ends().map(|(anchor, head)| text.line_around(anchor.min(head)).start)
            }
            '<' => ends().map(|(anchor, head)| anchor.min(head)),
            '>' => ends().map(|(anchor, head)| anchor.max(head)),
            '`' => self.offset(text, '\''),
            _ => self.named.get(&name).map(|mark| mark.offset(text)),
        }
    }

    /// Notes a jump away from `from`.
    pub(super) fn leave(&mut self, from: Mark) {
        self.named.insert('\'', from);
        self.later.clear();
        self.earlier.retain(|mark| mark.line_start != from.line_start);
        self.earlier.push(from);
        self.earlier.drain(..self.earlier.len().saturating_sub(MOST_JUMPS));
    }

    /// Ctrl+O, or Ctrl+I if `forward`.
    pub(super) fn retrace(&mut self, from: Mark, forward: bool) -> Option<Mark> {
        let Self { earlier, later, .. } = self;
        let (ahead, behind) = if forward { (later, earlier) } else { (earlier, later) };
        ahead.pop().inspect(|_| behind.push(from))
    }
}
