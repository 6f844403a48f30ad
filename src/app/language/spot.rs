//! A caret in one text of a Dart file, and positions as the server counts them.

use std::ops::Range;
use std::path::PathBuf;

use cocode_dart::lsp::{self, Position};
use cocode_text::{Cursor, Rope, Text};
use serde_json::{Value, json};

use super::sync;
use crate::app::App;
use crate::app::editor::DocumentId;
use crate::app::panes::Pane;

#[derive(Clone)]
pub struct Spot {
    pub document: DocumentId,
    pub path: PathBuf,
    pub text: Rope,
    pub cursor: Cursor,
}

impl Spot {
    pub fn here(app: &App) -> Option<Self> {
        let document = app.editor.document().filter(|document| sync::is_served(document))?;
        Some(Self {
            document: document.id,
            path: document.real_path.clone(),
            text: document.text().clone(),
            cursor: app.editor.view()?.selection.primary(),
        })
    }

    /// Like [`Self::here`], for a command: it says why there is none.
    pub fn needed(app: &mut App) -> Option<Self> {
        let spot = Self::here(app);
        match spot {
            Some(_) => app.focus(Pane::Editor),
            None => app.complain("This needs a Dart file"),
        }
        spot
    }

    /// The spot that the next key would type at, if that is in this one's document.
    pub(super) fn now(&self, app: &App) -> Option<Self> {
        Self::here(app).filter(|now| editor_has_keys(app) && now.document == self.document)
    }

    pub(super) fn is_current(&self, app: &App) -> bool {
        self.now(app)
            .is_some_and(|now| now.cursor == self.cursor && now.text.is_instance(&self.text))
    }

    pub fn position(&self) -> Position {
        position(&self.text, self.cursor.head)
    }

    pub(super) fn params(&self) -> Value {
        json!({"textDocument": {"uri": lsp::uri(&self.path)}, "position": self.position()})
    }
}

pub fn editor_has_keys(app: &App) -> bool {
    app.dialog.is_none() && app.panes.focused() == Pane::Editor
}

pub fn position(text: &Rope, offset: usize) -> Position {
    let line = text.byte_to_line(offset);
    let units = |chars| text.char_to_utf16_cu(chars);
    Position { line, character: units(text.byte_to_char(offset)) - units(text.line_to_char(line)) }
}

/// A position past the end of its line or of the text is taken as that end.
pub fn offset(text: &Rope, at: Position) -> usize {
    if at.line >= text.len_lines() {
        return text.len_bytes();
    }
    let line = text.line_range(at.line);
    let units = text.char_to_utf16_cu(text.byte_to_char(line.start)).saturating_add(at.character);
    text.char_to_byte(text.utf16_cu_to_char(units.min(text.len_utf16_cu()))).min(line.end)
}

pub fn offsets(text: &Rope, range: lsp::Range) -> Range<usize> {
    let start = offset(text, range.start);
    start..offset(text, range.end).max(start)
}

pub fn positions(text: &Rope, range: Range<usize>) -> lsp::Range {
    lsp::Range { start: position(text, range.start), end: position(text, range.end) }
}
