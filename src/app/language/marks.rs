//! Problems and closing labels, tied to the text that they are about while it is edited.

use std::ops::Range;
use std::path::Path;

use cocode_dart::lsp::{self, ClosingLabel, Diagnostic};
use cocode_text::{Bias, Transaction};

use super::{spot, sync};
use crate::app::App;

/// Edits are applied to every mark once this many have gathered.
const MOST_EDITS: usize = 64;
/// Problems lists them all.
const MOST_PROBLEMS: usize = 2000;

#[derive(Default)]
pub struct Marks {
    pub problems: Anchored<Diagnostic>,
    pub labels: Anchored<String>,
}

impl Marks {
    pub fn on_edit(&mut self, transaction: &Transaction) {
        self.problems.on_edit(transaction);
        self.labels.on_edit(transaction);
    }
}

/// An edit costs the same however many there are: only those that are looked at are moved.
pub struct Anchored<T> {
    /// In order of their starts.
    items: Vec<(Range<usize>, T)>,
    edits: Vec<Transaction>,
}

impl<T> Default for Anchored<T> {
    fn default() -> Self {
        Self { items: Vec::new(), edits: Vec::new() }
    }
}

impl<T> Anchored<T> {
    /// Those that start in `range` or at its end.
    pub fn starting_in(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &T)> {
        let first =
            self.items.partition_point(|item| moved(&self.edits, &item.0).start < range.start);
        let now = self.items[first..].iter().map(|(at, item)| (moved(&self.edits, at), item));
        now.take_while(move |(at, _)| at.start <= range.end)
    }

    fn on_edit(&mut self, transaction: &Transaction) {
        if self.edits.len() == MOST_EDITS {
            let edits = std::mem::take(&mut self.edits);
            self.items.iter_mut().for_each(|item| item.0 = moved(&edits, &item.0));
        }
        self.edits.extend((!self.items.is_empty()).then(|| transaction.clone()));
    }
}

fn moved(edits: &[Transaction], range: &Range<usize>) -> Range<usize> {
    edits.iter().fold(range.clone(), |range, edit| {
        let start = edit.map(range.start, Bias::After);
        start..edit.map(range.end, Bias::Before).max(start)
    })
}

pub fn place_problems(app: &mut App, path: &Path) {
    if app.language.synced.values().any(|synced| synced.path == path) {
        let problems = app.problems.of(path).iter().take(MOST_PROBLEMS);
        let problems = problems.map(|problem| (problem.range, problem.clone())).collect();
        place(app, path, problems, |marks| &mut marks.problems);
    }
}

pub fn place_labels(app: &mut App, path: &Path, labels: Vec<ClosingLabel>) {
    let at_its_end =
        |ClosingLabel { range, label }| (lsp::Range { start: range.end, ..range }, label);
    place(app, path, labels.into_iter().map(at_its_end).collect(), |marks| &mut marks.labels);
}

fn place<T: Send + 'static>(
    app: &mut App,
    path: &Path,
    items: Vec<(lsp::Range, T)>,
    slot: fn(&mut Marks) -> &mut Anchored<T>,
) {
    let Some((&id, synced)) = app.language.synced.iter().find(|(_, it)| it.path == path) else {
        return;
    };
    let text = synced.text.clone();
    let locate = move || {
        let mut items: Vec<_> =
            items.into_iter().map(|(at, item)| (spot::offsets(&text, at), item)).collect();
        items.sort_by_key(|item| item.0.start);
        (text, items)
    };
    app.language.worker.run(locate, move |app, (text, items)| {
        let document = app.editor.documents().find(|document| document.id == id);
        let Some((document, synced)) = document.zip(app.language.synced.get_mut(&id)) else {
            return;
        };
        let edits = vec![Transaction::new(sync::difference(&text, document.text()))];
        let earlier = std::mem::replace(slot(&mut synced.marks), Anchored { items, edits });
        app.language.worker.run(move || drop(earlier), |_, ()| {});
    });
}
