//! Breakpoints, which move with their lines while a file is edited.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cocode_dart::dap::Adapter;
use cocode_text::{Bias, Rope, Text, Transaction};

use crate::app::App;
use crate::app::dialog::{self, Field};
use crate::app::editor::{Content, Document, DocumentId};
use crate::app::language::Spot;

pub struct Breakpoint {
    /// Counted from 0.
    pub line: usize,
    /// Empty if it always stops.
    pub condition: String,
    /// Where the line's code starts, while the file is open.
    anchor: Option<(DocumentId, usize)>,
}

#[derive(Default)]
pub struct Breakpoints(BTreeMap<PathBuf, Vec<Breakpoint>>);

impl Breakpoints {
    pub fn of(&self, path: &Path) -> &[Breakpoint] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn send_all(&self, adapter: &Adapter) {
        self.0.keys().for_each(|path| self.send(adapter, path));
    }

    fn send(&self, adapter: &Adapter, path: &Path) {
        adapter.set_breakpoints(path, self.of(path).iter().map(|it| (it.line + 1, &*it.condition)));
    }

    /// `document` may be some more edits ahead, which follow at once.
    pub fn on_edit(&mut self, document: &Document, edit: &Transaction) {
        for breakpoint in self.0.get_mut(&document.real_path).into_iter().flatten() {
            if let Some((_, offset)) = breakpoint.anchor.as_mut().filter(|it| it.0 == document.id) {
                *offset = edit.map(*offset, Bias::After);
                breakpoint.line = document.text().byte_to_line(document.text().floor_char(*offset));
            }
        }
    }
}

/// Ties breakpoints to a file that has been opened again.
pub fn after_frame(app: &mut App) {
    for document in app.editor.documents().filter(|document| document.content == Content::Text) {
        for breakpoint in app.debug.breakpoints.0.get_mut(&document.real_path).into_iter().flatten()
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
    let all = app.debug.breakpoints.0.entry(spot.path.clone()).or_default();
    all.retain(|breakpoint| breakpoint.line != line);
    all.extend(condition.map(|condition| Breakpoint { line, condition, anchor }));
    super::adapters(app).for_each(|adapter| app.debug.breakpoints.send(adapter, &spot.path));
}

pub fn clear(app: &mut App) {
    app.debug.breakpoints.0.values_mut().for_each(Vec::clear);
    super::adapters(app).for_each(|adapter| app.debug.breakpoints.send_all(adapter));
}
