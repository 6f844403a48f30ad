//! Keeps the colours of what is in view up to date, off the event loop's thread.
//!
//! A key is drawn at once with the old colours, moved along with the text; the new ones follow.

use std::ops::Range;
use std::time::Duration;

use cocode_text::syntax::{Colourer, Highlight, Span};
use cocode_text::{Bias, Language, Transaction, merged};

use super::{DocumentId, Group};
use crate::app::App;
use crate::app::panes::Pane;

/// Bytes coloured on each side of the view, so that scrolling finds its colours ready.
const MARGIN: usize = 6 << 10;
/// Each key has all of it parsed again, so it holds just the next few lines.
const MARGIN_WHILE_TYPING: usize = 512;
/// The rest of a file is scanned after a pause, this much at a time, so that a jump is quick.
const READ_AHEAD: usize = 1 << 20;
const PAUSE: Duration = Duration::from_millis(300);
/// Without typing, the scan only lets the colours around the view go first.
const AFTER_MARGINS: Duration = Duration::from_millis(20);

pub struct Colours {
    language: Language,
    /// Nothing while it is at work on the syntax worker.
    colourer: Option<Box<Colourer>>,
    spans: Vec<Span>,
    covered: Vec<Range<usize>>,
    /// The edits that the colourer has not seen.
    edits: Vec<Transaction>,
    /// Where the text first differs from what the colourer has read.
    changed_from: Option<usize>,
    is_stale: bool,
    has_read_all: bool,
    /// Text is in view that has no colours yet.
    pub(super) is_awaited: bool,
}

impl Colours {
    pub(super) fn new(language: Language) -> Self {
        Self {
            language,
            colourer: Some(Box::new(Colourer::new(language))),
            spans: Vec::new(),
            covered: Vec::new(),
            edits: Vec::new(),
            changed_from: None,
            is_stale: false,
            has_read_all: false,
            is_awaited: false,
        }
    }

    /// The spans that end after `offset`.
    pub fn spans_from(&self, offset: usize) -> &[Span] {
        &self.spans[self.spans.partition_point(|span| span.range.end <= offset)..]
    }

    /// False in a string or comment, where brackets do not count.
    pub fn is_code(&self, offset: usize) -> bool {
        let span = self.spans_from(offset).first().filter(|span| span.range.start <= offset);
        !span.is_some_and(|span| matches!(span.highlight, Highlight::String | Highlight::Comment))
    }

    pub(super) fn on_edit(&mut self, transaction: Transaction) {
        let Some(first) = transaction.edits().first() else { return };
        self.on_replaced_from(first.range.start);
        self.shift(&transaction);
        if self.colourer.is_none() {
            self.edits.push(transaction);
        }
    }

    pub(super) fn on_replaced_from(&mut self, offset: usize) {
        self.changed_from = Some(self.changed_from.map_or(offset, |earlier| earlier.min(offset)));
        (self.is_stale, self.has_read_all) = (true, false);
    }

    fn shift(&mut self, transaction: &Transaction) {
        let ([first, ..], [.., last]) = (transaction.edits(), transaction.edits()) else { return };
        let untouched = self.spans.partition_point(|span| span.range.end < first.range.start);
        let past = self.spans.partition_point(|span| span.range.start <= last.range.end);
        let map = |offset| transaction.map(offset, Bias::After);
        for span in &mut self.spans[untouched..past] {
            span.range = map(span.range.start)..map(span.range.end);
        }
        let by = map(last.range.end).wrapping_sub(last.range.end);
        for Span { range, .. } in &mut self.spans[past..] {
            *range = range.start.wrapping_add(by)..range.end.wrapping_add(by);
        }
        for range in &mut self.covered {
            *range = transaction.map(range.start, Bias::Before)..map(range.end);
        }
    }

    fn covers(&self, ranges: &[Range<usize>]) -> bool {
        let holds = |range: &Range<usize>| {
            self.covered.iter().any(|known| known.start <= range.start && range.end <= known.end)
        };
        self.language == Language::Plain
            || ranges.iter().filter(|range| !range.is_empty()).all(holds)
    }
}

/// What is in view of each document, with `margin` bytes around it.
fn in_view(app: &App, id: DocumentId, margin: usize) -> Vec<Range<usize>> {
    let text = app.editor.documents[&id].text();
    let views = app.editor.groups.iter().filter_map(Group::view).filter(|view| view.document == id);
    let widen = |range: Range<usize>| {
        range.start.saturating_sub(margin)..text.len_bytes().min(range.end + margin)
    };
    merged(views.flat_map(|view| view.visible(text)).map(widen))
}

fn shown_documents(app: &App) -> Vec<DocumentId> {
    app.editor.shown_documents().map(|document| document.id).collect()
}

fn colours_of(app: &mut App, id: DocumentId) -> Option<&mut Colours> {
    app.editor.documents.get_mut(&id).map(|document| &mut document.colours)
}

/// Asks for just the colours that this frame lacks.
pub(super) fn before_frame(app: &mut App) {
    for id in shown_documents(app) {
        let ranges = in_view(app, id, 0);
        let Some(colours) = colours_of(app, id) else { continue };
        colours.is_awaited = !colours.covers(&ranges);
        if colours.is_awaited {
            request(app, id, ranges);
        }
    }
}

/// Asks for fresh colours and a margin once the frame is out, so the work never delays a key.
pub(super) fn after_frame(app: &mut App) {
    // The rows of a pane that was not drawn may no longer fit the text.
    if app.panes.area(Pane::Editor).is_empty() {
        return;
    }
    for id in shown_documents(app) {
        let colours = &app.editor.documents[&id].colours;
        if colours.is_stale && colours.language != Language::Plain {
            app.editor.is_typing = true;
            app.timers.after_pause("margins", PAUSE / 2, |app| app.editor.is_typing = false);
            request(app, id, in_view(app, id, MARGIN_WHILE_TYPING));
        } else if !app.editor.is_typing && !colours.covers(&in_view(app, id, MARGIN / 2)) {
            request(app, id, in_view(app, id, MARGIN));
        }
    }
}

fn request(app: &mut App, id: DocumentId, ranges: Vec<Range<usize>>) {
    let work = move |colourer: &mut Colourer, text: &_| {
        (ranges.iter().flat_map(|range| colourer.colour(text, range.clone())).collect(), ranges)
    };
    let is_sent = lend(app, id, work, move |app, (spans, covered), edits| {
        let Some(colours) = colours_of(app, id) else { return };
        (colours.spans, colours.covered) = (spans, covered);
        edits.iter().for_each(|transaction| colours.shift(transaction));
        if !colours.has_read_all {
            let pause = if app.editor.is_typing { PAUSE } else { AFTER_MARGINS };
            app.timers.after_pause("read ahead", pause, read_ahead);
        }
    });
    if let Some(colours) = colours_of(app, id).filter(|_| is_sent) {
        colours.is_stale = false;
    }
}

fn read_ahead(app: &mut App) {
    let is_unread = |id: &DocumentId| !app.editor.documents[id].colours.has_read_all;
    let Some(id) = shown_documents(app).into_iter().find(is_unread) else { return };
    let work = |colourer: &mut Colourer, text: &_| colourer.read_ahead(text, READ_AHEAD);
    lend(app, id, work, move |app, has_more, _| {
        if let Some(colours) = colours_of(app, id).filter(|colours| !colours.is_stale) {
            colours.has_read_all = !has_more;
            // A view that waits for its colours goes first, and starts the scan again.
            if !colours.is_awaited {
                read_ahead(app);
            }
        }
    });
}

/// Lends the colourer to the worker, unless it is there. `then` also gets the edits made meanwhile.
fn lend<T: Send + 'static>(
    app: &mut App,
    id: DocumentId,
    work: impl FnOnce(&mut Colourer, &cocode_text::Rope) -> T + Send + 'static,
    then: impl FnOnce(&mut App, T, Vec<Transaction>) + Send + 'static,
) -> bool {
    let Some(document) = app.editor.documents.get_mut(&id) else { return false };
    let Some(mut colourer) = document.colours.colourer.take() else { return false };
    if let Some(offset) = document.colours.changed_from.take() {
        colourer.forget_from(offset);
    }
    let (text, language) = (document.text().clone(), document.colours.language);
    app.editor.syntax.run(
        move || (work(&mut colourer, &text), colourer),
        move |app, (result, colourer)| {
            // After a rename or a reload the document may have another colourer by now.
            let is_lender =
                |colours: &&mut Colours| colours.colourer.is_none() && colours.language == language;
            let Some(colours) = colours_of(app, id).filter(is_lender) else { return };
            colours.colourer = Some(colourer);
            let edits = std::mem::take(&mut colours.edits);
            then(app, result, edits);
        },
    );
    true
}
