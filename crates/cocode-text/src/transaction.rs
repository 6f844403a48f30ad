//! Edits that apply together, can be inverted, and carry offsets across.

use std::ops::Range;

use ropey::Rope;

use crate::{Cursor, Selection, Text};

/// Replaces `range` with `text`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

/// Which side of new text an offset lands on when an edit touches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bias {
    Before,
    After,
}

/// Edits in ascending order, all in the offsets of the text before any of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transaction {
    edits: Vec<Edit>,
    /// Where each edit's text starts afterwards.
    new_starts: Vec<usize>,
}

impl Transaction {
    /// An edit that reaches back into the one before it is clipped.
    pub fn new(edits: impl IntoIterator<Item = Edit>) -> Self {
        let mut transaction = Self::default();
        let (mut old_end, mut new_end) = (0, 0);
        for mut edit in edits {
            edit.range = edit.range.start.max(old_end)..edit.range.end.max(old_end);
            let new_start = new_end + edit.range.start - old_end;
            (old_end, new_end) = (edit.range.end, new_start + edit.text.len());
            transaction.new_starts.push(new_start);
            transaction.edits.push(edit);
        }
        transaction
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    pub fn is_empty(&self) -> bool {
        self.edits.iter().all(|edit| edit.range.is_empty() && edit.text.is_empty())
    }

    /// Changes `text` and returns the transaction that changes it back.
    pub fn apply(&self, text: &mut Rope) -> Self {
        let inverse = Self::new(self.edits.iter().zip(&self.new_starts).map(|(edit, &start)| {
            Edit::replace(start..start + edit.text.len(), text.string(edit.range.clone()))
        }));
        for edit in self.edits.iter().rev() {
            let start = text.byte_to_char(edit.range.start);
            if !edit.range.is_empty() {
                text.remove(start..text.byte_to_char(edit.range.end));
            }
            text.insert(start, &edit.text);
        }
        inverse
    }

    /// Where `offset` is afterwards.
    pub fn map(&self, offset: usize, bias: Bias) -> usize {
        let passed = self.edits.partition_point(|edit| match bias {
            Bias::Before => edit.range.start < offset,
            Bias::After => edit.range.start <= offset,
        });
        let Some(index) = passed.checked_sub(1) else { return offset };
        let (edit, new_start) = (&self.edits[index], self.new_starts[index]);
        if bias == Bias::Before && offset < edit.range.end {
            new_start
        } else {
            new_start + edit.text.len() + offset.saturating_sub(edit.range.end)
        }
    }
}

/// A transaction and the selection that follows it.
#[derive(Clone, Debug)]
pub struct Change {
    pub transaction: Transaction,
    pub selection: Selection,
}

impl Change {
    /// Makes `edits` and lets the cursors keep their places.
    pub fn around(selection: &Selection, edits: impl IntoIterator<Item = Edit>) -> Self {
        let transaction = Transaction::new(edits);
        Self { selection: selection.map(&transaction, Bias::After), transaction }
    }

    /// One edit for each cursor. The new cursor is counted from the start of the edit's text.
    pub(crate) fn at_each(
        selection: &Selection,
        edit: impl FnMut(Cursor) -> (Edit, Cursor),
    ) -> Self {
        let (edits, cursors): (Vec<_>, Vec<_>) =
            selection.cursors().iter().copied().map(edit).unzip();
        let transaction = Transaction::new(edits);
        let cursors = (cursors.iter().zip(&transaction.new_starts))
            .map(|(cursor, start)| Cursor::new(start + cursor.anchor, start + cursor.head))
            .collect();
        Self { selection: Selection::new(cursors, selection.primary_index()), transaction }
    }
}
