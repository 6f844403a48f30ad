//! Text with its undo history.

use ropey::Rope;

use crate::{Change, Selection, Transaction};

/// Which neighbouring changes one undo takes back together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Alone,
    /// Joins more of the same while the cursors stay where it left them.
    Typing,
    Deleting,
    /// Joins more of the same until [`Buffer::end_group`].
    Held,
}

/// Names one content of a buffer. Undo and redo come back to the same revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    /// No buffer is ever at this revision.
    pub const NONE: Self = Self(u64::MAX);
}

/// The way from one revision to a neighbouring one.
struct Step {
    /// Applied last to first.
    transactions: Vec<Transaction>,
    from: Selection,
    to: Selection,
    revision: Revision,
}

#[derive(Default)]
pub struct Buffer {
    text: Rope,
    revision: Revision,
    revisions_made: u64,
    undo: Vec<Step>,
    redo: Vec<Step>,
    open_group: Option<Grouping>,
    applied: Vec<Transaction>,
}

impl Buffer {
    pub fn new(text: Rope) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn text(&self) -> &Rope {
        &self.text
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn apply(&mut self, selection: &mut Selection, change: Change, grouping: Grouping) {
        let before = std::mem::replace(selection, change.selection);
        if change.transaction.is_empty() {
            return;
        }
        let inverse = change.transaction.apply(&mut self.text);
        self.applied.push(change.transaction);
        self.redo.clear();
        let is_open = self.open_group.replace(grouping) == Some(grouping);
        let joins = |step: &Step| match grouping {
            Grouping::Alone => false,
            Grouping::Typing | Grouping::Deleting => is_open && step.from == before,
            Grouping::Held => is_open,
        };
        match self.undo.last_mut() {
            Some(step) if joins(step) => {
                step.transactions.push(inverse);
                step.from = selection.clone();
            }
            _ => self.undo.push(Step {
                transactions: vec![inverse],
                from: selection.clone(),
                to: before,
                revision: self.revision,
            }),
        }
        self.revisions_made += 1;
        self.revision = Revision(self.revisions_made);
    }

    /// Makes the next change start a new undo step.
    pub fn end_group(&mut self) {
        self.open_group = None;
    }

    /// Returns whether there was anything to undo.
    pub fn undo(&mut self, selection: &mut Selection) -> bool {
        let back = self.undo.pop().map(|step| self.take(step, selection));
        back.map(|step| self.redo.push(step)).is_some()
    }

    /// Returns whether there was anything to redo.
    pub fn redo(&mut self, selection: &mut Selection) -> bool {
        let back = self.redo.pop().map(|step| self.take(step, selection));
        back.map(|step| self.undo.push(step)).is_some()
    }

    /// What [`Self::drain_applied`] would give.
    pub(crate) fn applied(&self) -> &[Transaction] {
        &self.applied
    }

    /// Every transaction since the last call, undo and redo included, oldest first.
    pub fn drain_applied(&mut self) -> Vec<Transaction> {
        std::mem::take(&mut self.applied)
    }

    /// Takes `step` and returns the way back.
    fn take(&mut self, step: Step, selection: &mut Selection) -> Step {
        self.end_group();
        let mut transactions = Vec::with_capacity(step.transactions.len());
        for transaction in step.transactions.into_iter().rev() {
            transactions.push(transaction.apply(&mut self.text));
            self.applied.push(transaction);
        }
        *selection = step.to.clone();
        let revision = std::mem::replace(&mut self.revision, step.revision);
        Step { transactions, from: step.to, to: step.from, revision }
    }
}
