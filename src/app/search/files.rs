//! Opening a file by part of its name.

use std::path::Path;
use std::time::Duration;

use ignore::DirEntry;

use super::walk::{self, Batch, Limits};
use crate::app::dialog::{Dialog, Item, Picker};
use crate::app::{App, editor, shown};

pub const LIMITS: Limits = Limits { pace: Duration::from_millis(20), most: 1_000_000 };

pub fn open(app: &mut App) {
    let current = app.editor.document().map(|document| &document.path);
    let mut open: Vec<_> = app.editor.documents().map(|document| document.path.clone()).collect();
    open.sort_by_key(|path| Some(path) == current);
    let items = open.iter().map(|path| item(&app.workspace, path, "open")).collect();
    let root = app.workspace.clone();
    let visit = move |entry: &DirEntry, found: &mut Vec<Item>| {
        let path = entry.path();
        if walk::is_file(entry) && !open.iter().any(|open| open.as_os_str() == path.as_os_str()) {
            found.push(item(&root, path, ""));
        }
    };
    Picker::new("Open a file", items).filled_by(walk::start(app, LIMITS, visit, add)).open(app);
}

fn item(root: &Path, path: &Path, detail: &str) -> Item {
    let (label, path) = (shown(path.strip_prefix(root).unwrap_or(path)), path.to_owned());
    Item::new(label, detail, move |app| editor::open(app, &path, None))
}

fn add(app: &mut App, mut batch: Batch<Item>) {
    let Some(Dialog::Picker(picker)) = &mut app.dialog else { return };
    // Nobody reads past the first batch without typing a name, which orders them anew.
    if batch.is_first {
        batch.found.sort_unstable_by(|a, b| a.label.cmp(&b.label));
    }
    picker.extend(batch.found, batch.is_last);
}
