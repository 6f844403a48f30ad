//! The file tree. A folder is read when it is opened, and again when it changes.

mod files;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use ratatui::layout::Rect;

use super::actions::Action;
use super::dialog::{scrolled_to, stepped};
use super::events::{Sender, Worker};
use super::input::{self, Input};
use super::panes::Pane;
use super::{App, editor, shown_name, watch};

pub const ACTIONS: &[Action] = &[
    Action::key("tree.down", "Tree: go down", |app| app.tree.step(1)),
    Action::key("tree.up", "Tree: go up", |app| app.tree.step(-1)),
    Action::key("tree.page_down", "Tree: go down a page", |app| {
        app.tree.step(app.tree.height as isize)
    }),
    Action::key("tree.page_up", "Tree: go up a page", |app| {
        app.tree.step(-(app.tree.height as isize))
    }),
    Action::key("tree.first", "Tree: go to the first entry", |app| app.tree.step(isize::MIN)),
    Action::key("tree.last", "Tree: go to the last entry", |app| app.tree.step(isize::MAX)),
    Action::key("tree.open", "Tree: open the file, or open or close the folder", activate),
    Action::key("tree.expand", "Tree: open the folder, or go into it", |app| {
        match app.tree.current() {
            Some(row) if row.is_folder && app.tree.is_open(&row.path) => app.tree.step(1),
            _ => activate(app),
        }
    }),
    Action::key("tree.collapse", "Tree: close the folder, or go to its parent", collapse),
    Action::new("tree.reveal", "Tree: show the current file", |app| {
        if let Some(path) = app.editor.document().map(|document| document.path.clone()) {
            reveal(app, &path);
        }
        app.focus(Pane::Tree);
    }),
    Action::new("tree.create", "New file or folder", files::create),
    Action::new("tree.rename", "Rename or move a file or folder", files::rename),
    Action::new("tree.delete", "Delete a file or folder", files::delete),
];

/// The tools' own folders, which are not for editing.
pub const HIDDEN: [&str; 2] = [".git", ".cocode"];

#[derive(Clone, PartialEq, Eq)]
pub struct Row {
    pub path: PathBuf,
    pub name: String,
    pub is_folder: bool,
    pub depth: usize,
}

pub struct Tree {
    root: PathBuf,
    /// The open folders and what they hold.
    listings: BTreeMap<PathBuf, Vec<Row>>,
    pub rows: Vec<Row>,
    pub selected: usize,
    pub top: usize,
    height: usize,
    follows_selection: bool,
    is_read: bool,
    worker: Worker,
}

impl Tree {
    pub fn new(root: &Path, sender: &Sender) -> Self {
        Self {
            root: root.to_owned(),
            listings: BTreeMap::from([(root.to_owned(), Vec::new())]),
            rows: Vec::new(),
            selected: 0,
            top: 0,
            height: 0,
            follows_selection: true,
            is_read: false,
            worker: Worker::new(sender),
        }
    }

    pub fn open_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.listings.keys()
    }

    /// Whether the workspace has been read, and holds nothing.
    pub fn is_bare(&self) -> bool {
        self.is_read && self.rows.is_empty()
    }

    pub fn is_open(&self, folder: &Path) -> bool {
        self.listings.contains_key(folder)
    }

    pub(super) fn prepare(&mut self, area: Rect) {
        self.height = area.height.into();
        if std::mem::take(&mut self.follows_selection) {
            self.top = scrolled_to(self.top, self.selected, self.height);
        }
        self.top = self.top.min(self.rows.len().saturating_sub(self.height));
    }

    fn current(&self) -> Option<&Row> {
        self.rows.get(self.selected)
    }

    fn step(&mut self, by: isize) {
        self.selected = stepped(self.selected, by, self.rows.len());
        self.follows_selection = true;
    }

    fn select(&mut self, path: &Path) {
        if let Some(index) = self.rows.iter().position(|row| row.path == path) {
            (self.selected, self.follows_selection) = (index, true);
        }
    }

    /// Lays the open folders out as rows, and keeps the selection on its entry.
    fn flatten(&mut self) {
        let selected = self.current().map(|row| row.path.clone());
        self.is_read = true;
        self.rows.clear();
        let mut open = vec![self.listings[&self.root].iter()];
        while let Some(level) = open.last_mut() {
            let Some(row) = level.next() else {
                open.pop();
                continue;
            };
            self.rows.push(Row { depth: open.len() - 1, ..row.clone() });
            open.extend(self.listings.get(&row.path).map(|rows| rows.iter()));
        }
        let kept = self.rows.iter().position(|row| Some(&row.path) == selected.as_ref());
        self.selected = kept.unwrap_or(stepped(self.selected, 0, self.rows.len()));
    }
}

fn list(folder: &Path) -> io::Result<Vec<Row>> {
    let row = |entry: std::fs::DirEntry| {
        let path = entry.path();
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && path.is_dir());
        Row { name: shown_name(&path), path, is_folder, depth: 0 }
    };
    let is_shown =
        |row: &Row| !HIDDEN.contains(&row.name.as_str()) && !row.name.starts_with(".cocode-save-");
    let mut rows: Vec<_> = folder.read_dir()?.flatten().map(row).filter(is_shown).collect();
    rows.sort_by_cached_key(|row| (!row.is_folder, row.name.to_lowercase()));
    Ok(rows)
}

/// Reads the workspace's folder, and those that lead to `file`.
pub(super) fn start(app: &mut App, file: Option<PathBuf>) {
    let file = file.filter(|file| is_listed(app, file));
    let folders =
        file.as_ref().map_or(vec![app.workspace.clone()], |file| folders_above(app, file));
    open_folders(app, folders, file, app.panes.focused() == Pane::Tree);
}

pub(super) fn reopen(app: &mut App, folders: Vec<PathBuf>) {
    open_folders(app, folders, None, false);
}

/// Opens `folders`, then selects `target`. With `holds_keys`, later keys see the result.
fn open_folders(app: &mut App, folders: Vec<PathBuf>, target: Option<PathBuf>, holds_keys: bool) {
    if holds_keys {
        app.input.hold();
    }
    let read =
        move || folders.into_iter().map(|folder| (list(&folder), folder)).collect::<Vec<_>>();
    app.tree.worker.run(read, move |app, listings| {
        for (rows, folder) in listings {
            match rows {
                Ok(rows) => _ = app.tree.listings.insert(folder, rows),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => app.complain(format!("Cannot read {}: {error}", shown_name(&folder))),
            }
        }
        app.tree.flatten();
        target.inspect(|target| app.tree.select(target));
        if holds_keys {
            app.input.release();
        }
        watch::update(app);
    });
}

pub(super) fn reread(app: &mut App, folder: &Path) {
    if !app.tree.is_open(folder) {
        return;
    }
    let (read, folder) = (folder.to_owned(), folder.to_owned());
    app.tree.worker.run(
        move || list(&read).unwrap_or_default(),
        move |app, rows| {
            if let Some(listing) =
                app.tree.listings.get_mut(&folder).filter(|listing| **listing != rows)
            {
                *listing = rows;
                app.tree.flatten();
            }
        },
    );
}

/// Opens the folders above `path` and selects it.
pub fn reveal(app: &mut App, path: &Path) {
    open_folders(app, folders_above(app, path), Some(path.to_owned()), true);
}

/// Whether `path` is in the workspace, and in none of the tools' own folders.
pub fn is_listed(app: &App, path: &Path) -> bool {
    let is_hidden = |part| HIDDEN.iter().any(|hidden| part == *hidden);
    path.strip_prefix(&app.workspace).is_ok_and(|inside| !inside.iter().any(is_hidden))
}

fn folders_above(app: &App, path: &Path) -> Vec<PathBuf> {
    let above = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&app.workspace));
    above.map(Path::to_owned).collect()
}

fn activate(app: &mut App) {
    match app.tree.current().cloned() {
        Some(row) if !row.is_folder => editor::open(app, &row.path, None),
        Some(row) if app.tree.is_open(&row.path) => collapse(app),
        Some(row) => open_folders(app, vec![row.path], None, true),
        None => super::new_project::start(app),
    }
}

fn collapse(app: &mut App) {
    let Some(path) = app.tree.current().map(|row| row.path.clone()) else { return };
    if app.tree.is_open(&path) {
        app.tree.listings.retain(|folder, _| !folder.starts_with(&path));
        app.tree.flatten();
        watch::update(app);
    } else if let Some(parent) = path.parent() {
        app.tree.select(parent);
    }
}

pub(super) fn on_input(app: &mut App, input: Input) {
    let tree = &mut app.tree;
    match input {
        // A letter goes to the next entry that starts with it.
        Input::Key(key) => {
            let Some(letter) = input::typed(key) else { return };
            let starts_with_it = |row: &&Row| row.name.to_lowercase().starts_with(letter);
            let mut round = tree.rows.iter().cycle().skip(tree.selected + 1).take(tree.rows.len());
            if let Some(path) = round.find(starts_with_it).map(|row| row.path.clone()) {
                tree.select(&path);
            }
        }
        Input::Mouse(mouse) => {
            tree.top = tree.top.saturating_add_signed(mouse.wheel().unwrap_or(0));
            let index = tree.top
                + usize::from(mouse.event.row.saturating_sub(app.panes.area(Pane::Tree).y));
            if mouse.is_click() && index < tree.rows.len() {
                tree.selected = index;
                activate(app);
            }
        }
        Input::Paste(_) => {}
    }
}
