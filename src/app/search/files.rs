//! Opening a file by part of its name.

use std::path::Path;
use std::time::Duration;

use ignore::DirEntry;

use super::walk::{self, Batch, Limits};
use crate::app::dialog::{Dialog, Item, Picker};
use crate::app::{App, editor, shown};

/// Keys wait for the first batch, so a name and Enter typed ahead choose from the whole list.
const LIMITS: Limits = Limits { patience: Duration::from_secs(1), most: 1_000_000 };

pub fn open(app: &mut App) {
    let current = app.editor.document().map(|document| &document.path);
    let mut open: Vec<_> = app.editor.documents().map(|document| document.path.clone()).collect();
    open.sort_by_key(|path| Some(path) == current);
    let items = open.iter().map(|path| item(&app.workspace, path, "open")).collect();
    let root = app.workspace.clone();
    let visit = move |entry: &DirEntry, found: &mut Vec<Item>| {
        let path = entry.path();
        let is_file = entry
            .file_type()
            .is_some_and(|kind| kind.is_file() || kind.is_symlink() && path.is_file());
        if is_file && !open.iter().any(|open| open.as_os_str() == path.as_os_str()) {
            found.push(item(&root, path, ""));
        }
    };
    let mut picker = Picker::new("Open a file", items);
    (picker.source, picker.holds_keys) = (Some(walk::start(app, LIMITS, visit, add)), true);
    picker.open(app);
}

fn item(root: &Path, path: &Path, detail: &str) -> Item {
    let (label, path) = (shown(path.strip_prefix(root).unwrap_or(path)), path.to_owned());
    Item::new(label, detail, move |app| editor::open(app, &path, None))
}

fn add(app: &mut App, mut batch: Batch<Item>) {
    let Some(Dialog::Picker(picker)) = &mut app.dialog else { return };
    batch.found.sort_unstable_by(|a, b| a.label.cmp(&b.label));
    picker.extend(batch.found);
    picker.holds_keys = false;
    if batch.is_last {
        picker.source = None;
    }
}
