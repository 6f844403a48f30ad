//! The editor pane: open documents, and the tabs and splits that show them.

mod colours;
mod cursor_actions;
mod document;
pub mod drafts;
mod edit_actions;
pub mod find;
mod follow;
mod mouse;
mod moves;
mod opening;
mod saving;
mod stored;
mod tabs;
mod view;
pub mod vim;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc;

use cocode_text::{Bias, Change, Editing, Grouping, Pattern, Selection};
use ratatui::layout::{Constraint, Direction, Layout, Rect};

pub use self::cursor_actions::CURSOR_ACTIONS;
pub use self::document::{Content, Document, DocumentId};
pub use self::edit_actions::EDIT_ACTIONS;
pub use self::follow::follow_disk;
pub use self::moves::{follow_move, follow_tasks};
pub use self::opening::{open, open_behind};
pub use self::saving::{FILE_ACTIONS, save, save_all_then, when_nothing_is_unsaved, when_saved};
pub use self::stored::Splits;
pub use self::tabs::{Group, TAB_ACTIONS, close_saved_under};
pub use self::view::{Place, Reveal, View};
use super::App;
use super::events::{Sender, Worker};
use super::input::{self, Input};
use super::search::walk::Walk;

pub struct Editor {
    documents: BTreeMap<DocumentId, Document>,
    documents_opened: u64,
    /// The splits. There is always one, and only then may it be empty.
    pub groups: Vec<Group>,
    pub active: usize,
    /// Whether splits are above one another rather than side by side.
    pub is_stacked: bool,
    /// What the last search looked for.
    pub search: Option<Pattern>,
    pub shows_matches: bool,
    vim: vim::State,
    last_query: find::Query,
    drags_scroll_bar: bool,
    is_typing: bool,
    /// Dropping it lets the file whose start is on show be read to its end.
    paused_read: Option<mpsc::Sender<()>>,
    /// The search for files that have gone from their places.
    search_for_moved: Option<Walk>,
    syntax: Worker,
    drafts: drafts::Drafts,
}

impl Editor {
    pub fn new(sender: &Sender) -> Self {
        Self {
            documents: BTreeMap::new(),
            documents_opened: 0,
            groups: vec![Group::default()],
            active: 0,
            is_stacked: false,
            search: None,
            shows_matches: false,
            vim: vim::State::default(),
            last_query: find::Query::default(),
            drags_scroll_bar: false,
            is_typing: false,
            paused_read: None,
            search_for_moved: None,
            syntax: Worker::new(sender),
            drafts: drafts::Drafts::new(sender),
        }
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    pub fn by_id(&self, id: DocumentId) -> Option<&Document> {
        self.documents.get(&id)
    }

    /// The document in each split.
    pub fn shown_documents(&self) -> impl Iterator<Item = &Document> {
        self.groups.iter().filter_map(Group::view).map(|view| self.document_of(view))
    }

    pub fn unsaved_paths(&self) -> impl Iterator<Item = &Path> {
        self.documents().filter(|document| document.is_unsaved()).map(|document| &*document.path)
    }

    pub fn document_of(&self, view: &View) -> &Document {
        &self.documents[&view.document]
    }

    /// The view that has the caret.
    pub fn view(&self) -> Option<&View> {
        self.groups[self.active].view()
    }

    pub fn document(&self) -> Option<&Document> {
        self.view().map(|view| self.document_of(view))
    }

    /// The view that has the caret and its document, if that is text that can be edited.
    pub fn current(&mut self) -> Option<(&mut View, &mut Document)> {
        let view = self.groups[self.active].view_mut()?;
        let document = self.documents.get_mut(&view.document)?;
        (document.content == Content::Text).then_some((view, document))
    }

    pub fn is_loading(&self) -> bool {
        self.document().is_some_and(|document| document.content == Content::Loading)
    }

    /// Whether a frame drawn now would lack text or colours that are on their way.
    pub fn is_incomplete(&self) -> bool {
        let lacks = |view: &View| {
            let document = self.document_of(view);
            document.content == Content::Loading && document.text().len_bytes() == 0
                || document.colours.is_awaited
        };
        self.groups.iter().filter_map(Group::view).any(lacks)
    }

    pub fn reveal_all(&mut self) {
        self.views_mut().for_each(|view| view.reveal = Some(Reveal::Nearest));
    }

    fn views_mut(&mut self) -> impl Iterator<Item = &mut View> {
        self.groups.iter_mut().flat_map(|group| &mut group.views)
    }
}

/// Applies the change that `command` makes at the current cursors.
pub fn edit(app: &mut App, grouping: Grouping, command: impl FnOnce(Editing) -> Change) {
    let auto_pairs = app.settings.auto_pairs;
    change_current(app, |view, document| {
        let change = command(document.editing(&view.selection, auto_pairs));
        document.buffer.apply(&mut view.selection, change, grouping);
    });
}

/// Lets `change` alter the current document and its cursors, and has all else keep up.
pub fn change_current(app: &mut App, change: impl FnOnce(&mut View, &mut Document)) {
    let Some((view, document)) = app.editor.current() else { return };
    change(view, document);
    view.reveal.get_or_insert(Reveal::Nearest);
    let (id, selection) = (view.document, std::mem::replace(&mut view.selection, Selection::at(0)));
    keep_up(app, id);
    if let Some((view, _)) = app.editor.current() {
        view.selection = selection;
    }
}

/// Applies `transaction` as one undoable change that no cursor made.
pub fn change_document(app: &mut App, id: DocumentId, transaction: cocode_text::Transaction) {
    let shown =
        app.editor.views_mut().find(|view| view.document == id).map(|view| view.selection.clone());
    let Some(document) = app.editor.documents.get_mut(&id) else { return };
    let mut selection = shown.unwrap_or(Selection::at(0));
    let change = Change { selection: selection.map(&transaction, Bias::Before), transaction };
    document.buffer.apply(&mut selection, change, Grouping::Alone);
    keep_up(app, id);
}

/// Carries views and colours across the document's latest edits.
fn keep_up(app: &mut App, id: DocumentId) {
    let Editor { documents, groups, drafts, vim, .. } = &mut app.editor;
    let Some(document) = documents.get_mut(&id) else { return };
    for transaction in document.buffer.drain_applied() {
        for view in
            groups.iter_mut().flat_map(|group| &mut group.views).filter(|view| view.document == id)
        {
            view.selection = view.selection.map(&transaction, Bias::Before);
            view.top = transaction.map(view.top, Bias::Before);
        }
        drafts.on_edit(id, &transaction);
        super::language::on_edit(&mut app.language, id, &transaction);
        app.debug.breakpoints.on_edit(document, &transaction);
        vim.on_edit(id, &transaction);
        document.colours.on_edit(transaction);
    }
}

pub(super) fn on_input(app: &mut App, input: Input) {
    match input {
        Input::Key(key) if vim::mode(app).is_some() => vim::on_key(app, key),
        Input::Paste(text) if vim::mode(app).is_some() => vim::paste(app, &text),
        Input::Key(key) => {
            let Some(c) = input::typed(key) else { return };
            // Undo takes back a word at a time.
            if c == ' '
                && let Some((_, document)) = app.editor.current()
            {
                document.buffer.end_group();
            }
            edit(app, Grouping::Typing, |editing| editing.type_char(c));
            super::language::on_typed(app, c);
        }
        Input::Paste(text) => edit(app, Grouping::Alone, |editing| editing.paste(&text)),
        Input::Mouse(event) => mouse::on_mouse(app, event),
    }
}

pub(super) fn after_frame(app: &mut App) {
    app.editor.paused_read = None;
    colours::after_frame(app);
    drafts::after_frame(app);
}

pub(super) fn prepare(app: &mut App, area: Rect) {
    let area = Rect { height: area.height.saturating_sub(find::rows_in_editor(app)), ..area };
    let Editor { documents, groups, is_stacked, .. } = &mut app.editor;
    let direction = if *is_stacked { Direction::Vertical } else { Direction::Horizontal };
    let shares = Layout::new(direction, groups.iter().map(|_| Constraint::Fill(1)))
        .spacing(u16::from(!*is_stacked));
    let areas = if groups.len() == 1 { [area].into() } else { shares.split(area) };
    for (group, &area) in groups.iter_mut().zip(areas.iter()) {
        group.prepare(area, documents, app.settings.soft_wrap);
    }
    colours::before_frame(app);
}
