//! Searching the whole workspace, for a file's name or for text.

pub mod files;
mod hits;
mod replace;
pub mod walk;

use std::time::Duration;

use ignore::DirEntry;
use ratatui::layout::{Rect, Size};

pub use self::hits::Hit;
use self::walk::{Batch, Limits, Walk};
use super::actions::Action;
use super::dialog::{self, Dialog, scrolled_to, stepped};
use super::editor::find::{self, Query};
use super::input::Input;
use super::panes::Hint;
use super::{App, editor};
use crate::phrases;

const MOST_LINES: usize = 50_000;
const LIMITS: Limits = Limits { pace: Duration::from_millis(100), most: MOST_LINES };

pub const ACTIONS: &[Action] = &[
    Action::new("file.open", "Open a file by name", files::open),
    Action::new("search.open", "Search the workspace", |app| open(app, false)),
    Action::new("search.replace", "Replace in the workspace", |app| open(app, true)),
    Action::key("search.replace_all", "Replace every match in the workspace", replace::ask),
];

#[derive(Default)]
pub struct Search {
    pub query: Query,
    /// By path, then line.
    pub hits: Vec<Hit>,
    pub selected: usize,
    pub top: usize,
    /// Nothing once the search has ended.
    walk: Option<Walk>,
    /// Whether `hits` still answer an earlier query.
    is_stale: bool,
}

impl Search {
    pub fn hints(&self) -> &'static [Hint] {
        if self.query.replacement.is_some() {
            &[
                ("search.replace_all", "replace all"),
                ("dialog.accept", "open"),
                ("dialog.cancel", "close"),
            ]
        } else {
            &[
                ("dialog.accept", "open"),
                ("query.other_field", "replace"),
                ("dialog.cancel", "close"),
            ]
        }
    }

    pub fn frame(screen: Size) -> Rect {
        let width = screen.width.saturating_sub(4).min(132);
        Rect::new(
            (screen.width - width) / 2,
            screen.height.min(1),
            width,
            screen.height.saturating_sub(3),
        )
    }

    /// The query and the rule below it.
    pub fn head_rows(&self) -> u16 {
        self.query.rows() + 1
    }

    pub(super) fn prepare(&mut self, screen: Size) {
        let rows = dialog::inside(Self::frame(screen)).height.saturating_sub(self.head_rows());
        self.top = scrolled_to(self.top, self.selected, rows.into());
    }

    pub(super) fn step(&mut self, by: isize) {
        self.selected = stepped(self.selected, by, self.hits.len());
    }

    fn files(&self) -> impl Iterator<Item = &Hit> {
        self.hits.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.path, &b.path)).map(|hits| &hits[0])
    }

    fn summary(&self) -> String {
        let matches = self.hits.iter().map(|hit| hit.matches).sum();
        tally(matches, self.files().count())
    }
}

fn tally(matches: usize, files: usize) -> String {
    format!("{} in {}", phrases::count(matches, "match"), phrases::count(files, "file"))
}

fn current(app: &mut App) -> Option<&mut Search> {
    match &mut app.dialog {
        Some(Dialog::Search(search)) => Some(search),
        _ => None,
    }
}

/// It opens on the entry that was last chosen, so the matches can be visited one by one.
fn open(app: &mut App, replaces: bool) {
    let mut search = std::mem::take(&mut app.last_search);
    let old = search.query.text.text().to_owned();
    search.query.restart(find::selected_text(app), replaces);
    if search.query.text.text() != old {
        search.selected = 0;
    }
    search.is_stale = true;
    app.dialog = Some(Dialog::Search(search));
    start(app);
}

pub(super) fn on_input(app: &mut App, input: Input) {
    let frame = Search::frame(app.panes.size);
    let Input::Mouse(mouse) = input else {
        return change_query(app, |query| query.on_input(&input));
    };
    let Some(search) = current(app) else { return };
    search.step(mouse.wheel().unwrap_or(0));
    let clicked = dialog::clicked_row(mouse, frame, search.head_rows()).map(|row| search.top + row);
    if let Some(index) = clicked.filter(|&index| index < search.hits.len()) {
        search.selected = index;
        accept(app);
    }
}

/// Searches again if `change` returns true, once for however many keys have come.
pub fn change_query(app: &mut App, change: impl FnOnce(&mut Query) -> bool) {
    let Some(search) = current(app) else { return };
    if change(&mut search.query) {
        (search.walk, search.is_stale, search.selected) = (None, true, 0);
        app.timers.within("search", Duration::ZERO, start);
    }
}

fn start(app: &mut App) {
    let Some(pattern) = current(app).map(|search| search.query.pattern()) else { return };
    let unsaved = app.editor.documents().filter(|document| document.is_unsaved());
    let unsaved =
        unsaved.map(|document| (document.real_path.clone(), document.text().clone())).collect();
    let finder = pattern.map_err(|error| error.to_string()).and_then(|pattern| {
        hits::Finder::new(pattern.ok_or_else(String::new)?, unsaved, MOST_LINES)
    });
    let walk = finder.map(|mut finder| {
        walk::start(
            app,
            LIMITS,
            move |entry: &DirEntry, hits: &mut Vec<Hit>| finder.visit(entry, hits),
            add,
        )
    });
    let Some(search) = current(app) else { return };
    match walk {
        Ok(walk) => (search.walk, search.query.outcome) = (Some(walk), "searching".to_owned()),
        Err(reason) => (search.hits, search.query.outcome) = (Vec::new(), reason),
    }
}

fn add(app: &mut App, batch: Batch<Hit>) {
    let Some(search) = current(app) else { return };
    if batch.is_first {
        (search.hits, search.is_stale) = (Vec::new(), false);
    }
    search.hits.extend(batch.found);
    search.hits.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    search.query.outcome = match search.hits.len() {
        _ if !batch.is_last => format!("searching: {}", search.summary()),
        0 => "no match".to_owned(),
        MOST_LINES => format!("the first {}", search.summary()),
        _ => search.summary(),
    };
    if batch.is_last {
        search.walk = None;
        search.step(0);
    }
}

pub(super) fn accept(app: &mut App) {
    let Some(search) = current(app).filter(|search| !search.is_stale) else { return };
    let Some((path, place)) =
        search.hits.get(search.selected).map(|hit| (hit.path.clone(), hit.place))
    else {
        return;
    };
    (app.editor.search, app.editor.shows_matches) = (search.query.pattern().ok().flatten(), true);
    dialog::close(app);
    editor::open(app, &path, Some(place));
}

pub(super) fn put_away(app: &mut App, search: Search) {
    app.last_search = Search { walk: None, hits: Vec::new(), ..search };
}
