//! Breakpoints, which move with their lines while a file is edited, and are kept for the next start.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cocode_dart::dap::Adapter;
use cocode_text::file::{self, Encoding};
use cocode_text::{Bias, Rope, Text, Transaction};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::app::dialog::{self, Field};
use crate::app::editor::{Content, Document, DocumentId};
use crate::app::language::Spot;

#[derive(Serialize, Deserialize)]
pub struct Breakpoint {
    /// Counted from 0.
    pub line: usize,
    /// Empty if it always stops.
    pub condition: String,
    /// Where the line's code starts, while the file is open.
    #[serde(skip)]
    anchor: Option<(DocumentId, usize)>,
}

type ByFile = BTreeMap<PathBuf, Vec<Breakpoint>>;

#[derive(Default)]
pub struct Breakpoints {
    by_file: ByFile,
    is_restored: bool,
}

impl Breakpoints {
    pub fn of(&self, path: &Path) -> &[Breakpoint] {
        self.by_file.get(path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn send_all(&self, adapter: &Adapter) {
        self.by_file.keys().for_each(|path| self.send(adapter, path));
    }

    fn send(&self, adapter: &Adapter, path: &Path) {
        adapter.set_breakpoints(path, self.of(path).iter().map(|it| (it.line + 1, &*it.condition)));
    }

    /// `document` may be some more edits ahead, which follow at once.
    pub fn on_edit(&mut self, document: &Document, edit: &Transaction) {
        for breakpoint in self.by_file.get_mut(&document.real_path).into_iter().flatten() {
            if let Some((_, offset)) = breakpoint.anchor.as_mut().filter(|it| it.0 == document.id) {
                *offset = edit.map(*offset, Bias::After);
                breakpoint.line = document.text().byte_to_line(document.text().floor_char(*offset));
            }
        }
    }
}

fn stored_at(app: &App) -> PathBuf {
    app.state_dir.join("breakpoints.json")
}

/// A file that is missing or damaged gives none.
fn restore(app: &App) {
    let path = stored_at(app);
    let read = move || serde_json::from_slice::<ByFile>(&std::fs::read(path).ok()?).ok();
    app.disk.run(read, |app, stored| {
        for (path, all) in stored.into_iter().flatten() {
            app.debug.breakpoints.by_file.entry(path).or_insert(all);
        }
    });
}

/// Failing to store them loses nothing that is worth interrupting the user for.
fn store(app: &App) {
    let all = app.debug.breakpoints.by_file.iter().filter(|(_, all)| !all.is_empty());
    let Ok(text) = serde_json::to_string(&all.collect::<BTreeMap<_, _>>()) else { return };
    let path = stored_at(app);
    app.disk.run(move || file::save(&path, &text.into(), Encoding::default()).is_ok(), |_, _| {});
}

/// The lines that they have moved to are now those of the file.
pub fn on_saved(app: &App, path: &Path) {
    if !app.debug.breakpoints.of(path).is_empty() {
        store(app);
    }
}

/// Ties breakpoints to a file that has been opened again.
pub fn after_frame(app: &mut App) {
    if !std::mem::replace(&mut app.debug.breakpoints.is_restored, true) {
        restore(app);
    }
    for document in app.editor.documents().filter(|document| document.content == Content::Text) {
        for breakpoint in
            app.debug.breakpoints.by_file.get_mut(&document.real_path).into_iter().flatten()
        {
            if breakpoint.anchor.is_none_or(|(id, _)| id != document.id) {
                breakpoint.anchor =
                    Some((document.id, code_start(document.text(), breakpoint.line)));
            }
        }
    }
}

fn code_start(text: &Rope, line: usize) -> usize {
    text.indentation(text.offset_of(line, 0)).end
}

fn at<'a>(app: &'a App, spot: &Spot) -> Option<&'a Breakpoint> {
    app.debug.breakpoints.of(&spot.path).iter().find(|it| it.line == spot.position().line)
}

pub fn toggle(app: &mut App) {
    if let Some(spot) = Spot::needed(app) {
        set(app, &spot, at(app, &spot).is_none().then(String::new));
    }
}

pub fn ask_for_condition(app: &mut App) {
    let Some(spot) = Spot::needed(app) else { return };
    let field = Field::selected(at(app, &spot).map_or("", |breakpoint| &breakpoint.condition));
    dialog::prompt(app, "Stop here when", field, move |app, condition| {
        set(app, &spot, Some(condition.trim().to_owned()))
    });
}

fn set(app: &mut App, spot: &Spot, condition: Option<String>) {
    let line = spot.position().line;
    let anchor = Some((spot.document, code_start(&spot.text, line)));
    let all = app.debug.breakpoints.by_file.entry(spot.path.clone()).or_default();
    all.retain(|breakpoint| breakpoint.line != line);
    all.extend(condition.map(|condition| Breakpoint { line, condition, anchor }));
    super::adapters(app).for_each(|adapter| app.debug.breakpoints.send(adapter, &spot.path));
    store(app);
}

pub fn clear(app: &mut App) {
    app.debug.breakpoints.by_file.values_mut().for_each(Vec::clear);
    super::adapters(app).for_each(|adapter| app.debug.breakpoints.send_all(adapter));
    store(app);
}
