//! The places to fill in after a snippet has been inserted.

use std::ops::Range;

use cocode_text::{Bias, Cursor, Selection, Transaction};

use crate::app::App;
use crate::app::editor::DocumentId;

pub struct Placeholders {
    document: DocumentId,
    /// Each with its turn. The lowest turn is being filled in.
    stops: Vec<(u32, Range<usize>)>,
}

impl Placeholders {
    pub fn on_edit(&mut self, id: DocumentId, edit: &Transaction) {
        for (_, range) in self.stops.iter_mut().filter(|_| id == self.document) {
            *range = edit.map(range.start, Bias::Before)..edit.map(range.end, Bias::After);
        }
    }

    fn turn(&self) -> Option<u32> {
        self.stops.iter().map(|stop| stop.0).min()
    }
}

/// Selects the first of `stops` in the current document. A lone place leaves an outer snippet on.
pub fn begin(app: &mut App, stops: Vec<(u32, Range<usize>)>) {
    let Some((view, document)) = app.editor.current() else { return };
    let placeholders = Placeholders { document: document.id, stops };
    let Some(turn) = placeholders.turn() else { return };
    let first = placeholders.stops.iter().filter(|stop| stop.0 == turn);
    let cursors: Vec<Cursor> = first.map(|stop| stop.1.clone().into()).collect();
    let has_more = cursors.len() < placeholders.stops.len();
    view.jump_to(Selection::new(cursors, 0));
    if has_more {
        app.language.placeholders = Some(placeholders);
    }
}

pub fn advance(app: &mut App) {
    if let Some(placeholders) = app.language.placeholders.take() {
        let done = placeholders.turn();
        begin(app, placeholders.stops.into_iter().filter(|stop| Some(stop.0) != done).collect());
    }
}

/// Tab is a tab again once the caret has left the place.
pub fn keep_up(app: &mut App) {
    let view = app.editor.view().filter(|_| super::spot::editor_has_keys(app));
    app.language.placeholders.take_if(|open| {
        let caret =
            view.filter(|it| it.document == open.document).map(|it| it.selection.primary().head);
        let holds = |(turn, at): &(u32, Range<usize>)| {
            Some(*turn) == open.turn()
                && caret.is_some_and(|caret| (at.start..=at.end).contains(&caret))
        };
        !open.stops.iter().any(holds)
    });
}
