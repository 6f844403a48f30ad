//! Carets and what they select.

use std::ops::Range;

use crate::{Bias, Transaction};

/// One caret (`head`) and the text between it and its `anchor`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub anchor: usize,
    pub head: usize,
    /// The column that moving up and down returns to after a shorter line.
    pub goal: Option<usize>,
}

impl Cursor {
    pub fn new(anchor: usize, head: usize) -> Self {
        Self { anchor, head, goal: None }
    }

    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub fn start(&self) -> usize {
        self.anchor.min(self.head)
    }

    pub fn end(&self) -> usize {
        self.anchor.max(self.head)
    }

    pub fn range(&self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn is_empty(&self) -> bool {
        self.anchor == self.head
    }

    /// Moves the caret, and the anchor with it unless `extend`.
    pub fn moved(self, head: usize, extend: bool) -> Self {
        Self::new(if extend { self.anchor } else { head }, head)
    }
}

impl From<Range<usize>> for Cursor {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// One or more cursors, in order and without overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    cursors: Vec<Cursor>,
    primary: usize,
}

impl Selection {
    /// Sorts `cursors` and merges those that overlap. `primary` indexes them as given.
    pub fn new(mut cursors: Vec<Cursor>, primary: usize) -> Self {
        let followed = cursors[primary].start();
        cursors.sort_by_key(|cursor| (cursor.start(), cursor.end()));
        cursors.dedup_by(|next, kept| {
            let touches = next.start() == kept.end() && (next.is_empty() || kept.is_empty());
            let overlaps = next.start() < kept.end() || touches;
            if overlaps && next.end() > kept.end() {
                *kept = Cursor::new(kept.start(), next.end());
            }
            overlaps
        });
        let primary = cursors.partition_point(|cursor| cursor.start() <= followed) - 1;
        Self { cursors, primary }
    }

    pub fn at(offset: usize) -> Self {
        Cursor::at(offset).into()
    }

    pub fn cursors(&self) -> &[Cursor] {
        &self.cursors
    }

    /// The cursor that the view follows.
    pub fn primary(&self) -> Cursor {
        self.cursors[self.primary]
    }

    pub(crate) fn primary_index(&self) -> usize {
        self.primary
    }

    /// Adds a cursor and makes it the primary one.
    pub fn with(&self, cursor: Cursor) -> Self {
        Self::new([&self.cursors[..], &[cursor]].concat(), self.cursors.len())
    }

    pub fn with_primary_replaced(&self, cursor: Cursor) -> Self {
        let mut cursors = self.cursors.clone();
        cursors[self.primary] = cursor;
        Self::new(cursors, self.primary)
    }

    pub fn transform(&self, change: impl FnMut(Cursor) -> Cursor) -> Self {
        Self::new(self.cursors.iter().copied().map(change).collect(), self.primary)
    }

    /// The same places after `transaction`.
    pub fn map(&self, transaction: &Transaction, bias: Bias) -> Self {
        let map = |offset| transaction.map(offset, bias);
        self.transform(|cursor| Cursor::new(map(cursor.anchor), map(cursor.head)))
    }

    /// The cursors that touch `range`.
    pub fn within(&self, range: &Range<usize>) -> &[Cursor] {
        let first = self.cursors.partition_point(|cursor| cursor.end() < range.start);
        let end = self.cursors.partition_point(|cursor| cursor.start() <= range.end);
        &self.cursors[first..end]
    }
}

impl From<Cursor> for Selection {
    fn from(cursor: Cursor) -> Self {
        Self { cursors: vec![cursor], primary: 0 }
    }
}
