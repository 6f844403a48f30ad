//! The tabs and splits, as they are stored between runs.

use cocode_text::Text;
use cocode_text::file::Encoding;
use serde::{Deserialize, Serialize};

use super::{Content, Group, Place, View, opening};
use crate::app::{App, tree};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Splits {
    splits: Vec<Vec<Tab>>,
    active: usize,
    is_stacked: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Tab {
    /// From the workspace.
    path: String,
    encoding: String,
    caret: Place,
    is_shown: bool,
}

impl Splits {
    /// Files outside the workspace, and such as a commit message, were only passing through.
    pub fn of(app: &App) -> Self {
        let tab = |view: &View, is_shown| {
            let document = app.editor.document_of(view);
            let path = document.path.strip_prefix(&app.workspace).ok()?;
            let head =
                if document.content == Content::Text { view.selection.primary().head } else { 0 };
            let (line, character) = document.text().position_of(head);
            let caret = view.destination.unwrap_or(Place { line, character });
            let is_lasting = tree::is_listed(app, &document.path);
            let (path, encoding) = (path.to_str()?.to_owned(), document.encoding.name().to_owned());
            is_lasting.then_some(Tab { path, encoding, caret, is_shown })
        };
        let tabs = |group: &Group| {
            group
                .views
                .iter()
                .enumerate()
                .filter_map(|(index, view)| tab(view, index == group.active))
                .collect()
        };
        let editor = &app.editor;
        Self {
            splits: editor.groups.iter().map(tabs).collect(),
            active: editor.active,
            is_stacked: editor.is_stacked,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.splits.iter().all(Vec::is_empty)
    }

    /// Into an editor that has nothing open. Files that are gone are left out.
    pub fn restore(self, app: &mut App) {
        app.editor.groups.resize_with(self.splits.len().max(1), Group::default);
        for (index, tabs) in self.splits.into_iter().enumerate() {
            app.editor.active = index;
            let mut shown = 0;
            for tab in tabs {
                let path = app.workspace.join(tab.path);
                if path.is_file() {
                    opening::open_as(
                        app,
                        &path,
                        Some(tab.caret),
                        Encoding::named(&tab.encoding).unwrap_or_default(),
                    );
                    shown = if tab.is_shown { app.editor.groups[index].active } else { shown };
                }
            }
            app.editor.groups[index].active = shown;
        }
        (app.editor.active, app.editor.is_stacked) =
            (self.active.min(app.editor.active), self.is_stacked);
        app.editor.close_views(|_, _| false);
    }
}
