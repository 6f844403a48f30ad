//! Tabs, and the splits that each hold a row of them.

use std::collections::BTreeMap;
use std::path::Path;

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{Document, DocumentId, Editor, View, saving};
use crate::app::actions::Action;
use crate::app::dialog::{Item, Picker};
use crate::app::panes::Pane;
use crate::app::{App, shown, shown_name, watch};

const MOST_SPLITS: usize = 6;

pub const TAB_ACTIONS: &[Action] = &[
    Action::new("tab.next", "Go to the next tab", |app| switch(app, 1)),
    Action::new("tab.previous", "Go to the previous tab", |app| switch(app, -1)),
    Action::new("tab.list", "Go to an open file", list),
    Action::new("tab.close", "Close the tab", close),
    Action::new("tab.close_others", "Close the other tabs that are saved", |app| {
        let current = app.editor.view().map(|view| view.document);
        close_saved(app, |document| Some(document.id) != current);
    }),
    Action::new("split.right", "Split the editor side by side", |app| split(app, false)),
    Action::new("split.down", "Split the editor one above the other", |app| split(app, true)),
    Action::new("split.next", "Go to the next split", |app| {
        app.editor.active = (app.editor.active + 1) % app.editor.groups.len();
        app.focus(Pane::Editor);
    }),
];

pub struct Tab {
    pub index: usize,
    pub name: String,
    pub area: Rect,
}

/// One split.
#[derive(Default)]
pub struct Group {
    pub views: Vec<View>,
    pub active: usize,
    /// The rest is as of the last frame.
    pub area: Rect,
    pub tabs: Vec<Tab>,
}

impl Group {
    pub fn view(&self) -> Option<&View> {
        self.views.get(self.active)
    }

    pub(super) fn view_mut(&mut self) -> Option<&mut View> {
        self.views.get_mut(self.active)
    }

    /// Goes to the tab of `document`, adding one after the current tab if there is none.
    pub(super) fn show(&mut self, document: DocumentId) -> &mut View {
        self.active =
            self.views.iter().position(|view| view.document == document).unwrap_or_else(|| {
                let index = self.views.len().min(self.active + 1);
                self.views.insert(index, View::new(document));
                index
            });
        &mut self.views[self.active]
    }

    pub(super) fn prepare(
        &mut self,
        area: Rect,
        documents: &BTreeMap<DocumentId, Document>,
        wraps: bool,
    ) {
        self.area = area;
        self.place_tabs(documents);
        let Some(view) = self.views.get_mut(self.active) else { return };
        let document = &documents[&view.document];
        let above = 1 + u16::from(document.has_clash || document.is_deleted);
        view.prepare(
            Rect { y: area.y + above, height: area.height.saturating_sub(above), ..area },
            document,
            wraps,
        );
    }

    /// Leaves out as few of the first tabs as lets the active one show.
    fn place_tabs(&mut self, documents: &BTreeMap<DocumentId, Document>) {
        let paths: Vec<&Path> =
            self.views.iter().map(|view| &*documents[&view.document].path).collect();
        let name = |path: &&Path| match path.parent().and_then(Path::file_name) {
            Some(folder)
                if paths
                    .iter()
                    .any(|other| other != path && other.file_name() == path.file_name()) =>
            {
                format!("{}/{}", shown(folder), shown_name(path))
            }
            _ => shown_name(path),
        };
        let width = |name: &String| name.width() + 4;
        let mut used = 0;
        let fits = |name: &String| {
            used += width(name);
            used <= usize::from(self.area.width)
        };
        let up_to_active = paths.iter().take(self.active + 1).rev().map(name);
        let first = self.active + 1 - up_to_active.take_while(fits).count().max(1);
        let (row, mut x) = (Rect { height: self.area.height.min(1), ..self.area }, self.area.x);
        let place = |(index, name): (usize, String)| {
            let area =
                Rect { x, width: width(&name).min(usize::from(row.right() - x)) as u16, ..row };
            x = area.right();
            (!area.is_empty()).then_some(Tab { index, name, area })
        };
        self.tabs = (first..).zip(paths.iter().skip(first).map(name)).map_while(place).collect();
    }
}

impl Editor {
    /// Closes the tabs for which `closes(split, view)` holds, and the splits and documents left over.
    pub(super) fn close_views(&mut self, closes: impl Fn(usize, &View) -> bool) {
        for (index, group) in self.groups.iter_mut().enumerate() {
            let kept = group
                .views
                .iter()
                .take(group.active + 1)
                .filter(|view| !closes(index, view))
                .count();
            group.views.retain(|view| !closes(index, view));
            group.active = kept.saturating_sub(1);
        }
        let kept =
            self.groups[..=self.active].iter().filter(|group| !group.views.is_empty()).count();
        self.groups.retain(|group| !group.views.is_empty());
        self.active = kept.saturating_sub(1);
        if self.groups.is_empty() {
            self.groups.push(Group::default());
        }
        let is_shown = |id: &DocumentId| {
            self.groups.iter().flat_map(|group| &group.views).any(|view| view.document == *id)
        };
        self.documents.retain(|id, _| is_shown(id));
    }
}

fn switch(app: &mut App, step: isize) {
    let group = &mut app.editor.groups[app.editor.active];
    let count = group.views.len().max(1);
    group.active = (group.active + count).saturating_add_signed(step) % count;
    app.focus(Pane::Editor);
}

fn list(app: &mut App) {
    let item = |document: &Document| {
        let (path, state) =
            (document.path.clone(), if document.is_unsaved() { "unsaved" } else { "" });
        Item::new(app.relative(&path), state, move |app| super::open(app, &path, None))
    };
    Picker::new("Open files", app.editor.documents().map(item).collect()).open(app);
}

fn split(app: &mut App, is_stacked: bool) {
    let Some(view) = app.editor.view().cloned() else { return };
    if app.editor.groups.len() == MOST_SPLITS {
        return app.complain(format!("There is room for {MOST_SPLITS} splits; close one first"));
    }
    app.editor.active += 1;
    app.editor.groups.insert(app.editor.active, Group { views: vec![view], ..Group::default() });
    app.editor.is_stacked = is_stacked;
    app.focus(Pane::Editor);
}

pub(super) fn close(app: &mut App) {
    let Some(id) = app.editor.view().map(|view| view.document) else { return };
    let is_last_view = app.editor.views_mut().filter(|view| view.document == id).count() == 1;
    // Another tab may come forward meanwhile, as when the debugger stops.
    let split = app.editor.active;
    let close = move |app: &mut App| close_view(app, split, id);
    saving::when_settled(app, if is_last_view { vec![id] } else { Vec::new() }, close);
}

pub(super) fn close_unasked(app: &mut App) {
    if let Some(id) = app.editor.view().map(|view| view.document) {
        close_view(app, app.editor.active, id);
    }
}

fn close_view(app: &mut App, split: usize, id: DocumentId) {
    app.editor.close_views(|index, view| index == split && view.document == id);
    watch::update(app);
}

/// Closes the files at or under `path`, except those with unsaved text.
pub fn close_saved_under(app: &mut App, path: &Path) {
    close_saved(app, |document| document.path.starts_with(path));
}

fn close_saved(app: &mut App, closes: impl Fn(&Document) -> bool) {
    let is_closed = |document: &&Document| closes(document) && !document.is_unsaved();
    let ids: Vec<_> =
        app.editor.documents().filter(is_closed).map(|document| document.id).collect();
    app.editor.close_views(|_, view| ids.contains(&view.document));
    watch::update(app);
}
