//! Brings back the open files and the layout on the next start in the same workspace.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use cocode_text::file::{self, Encoding};
use serde::{Deserialize, Serialize};

use super::editor::Splits;
use super::panes::{Pane, Panes};
use super::{App, terminal, tree};

const PAUSE: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    editor: Splits,
    panes: Option<Panes>,
    /// The tree's open folders, from the workspace.
    folders: Vec<String>,
}

#[derive(Default)]
pub struct Session {
    is_restored: bool,
    written: String,
}

fn path(app: &App) -> PathBuf {
    app.state_dir.join("session.json")
}

/// A file that is missing or damaged gives a fresh start.
pub(super) fn restore(app: &mut App) {
    let written = fs::read_to_string(path(app)).unwrap_or_default();
    let stored: Stored = serde_json::from_str(&written).unwrap_or_default();
    app.session = Session { is_restored: true, written };
    if let Some(panes) = stored.panes {
        app.panes.restore(panes);
    }
    stored.editor.restore(app);
    let is_bare = app.editor.view().is_none() && app.panes.is_shown(Pane::Tree);
    app.focus(if is_bare { Pane::Tree } else { Pane::Editor });
    tree::reopen(app, stored.folders.iter().map(|folder| app.workspace.join(folder)).collect());
    if app.panes.is_shown(Pane::Terminal) {
        terminal::start_if_none(app);
    }
}

pub(super) fn on_input(app: &mut App) {
    app.timers.after_pause("session", PAUSE, store);
}

/// Failing to store it loses nothing that is worth interrupting the user for.
pub(super) fn store(app: &mut App) {
    let relative =
        |folder: &PathBuf| Some(folder.strip_prefix(&app.workspace).ok()?.to_str()?.to_owned());
    let folders =
        app.tree.open_folders().filter_map(relative).filter(|folder| !folder.is_empty()).collect();
    let stored = Stored { editor: Splits::of(app), panes: Some(app.panes.clone()), folders };
    let Ok(text) = serde_json::to_string(&stored) else { return };
    // A quick edit of something else, such as a commit message, leaves the last session be.
    if text != app.session.written && (app.session.is_restored || !stored.editor.is_empty()) {
        let (path, content) = (path(app), text.as_str().into());
        app.session.written = text;
        app.disk.run(move || file::save(&path, &content, Encoding::default()).is_ok(), |_, _| {});
    }
}
