//! Replacing across the workspace. Each file opens in a tab, where the change is one undo.

use std::path::Path;
use std::sync::Arc;

use cocode_text::{Pattern, Transaction};

use super::{MOST_LINES, current, tally};
use crate::app::App;
use crate::app::dialog::{self, Item};
use crate::app::editor::{self, Content, DocumentId};
use crate::app::panes::Pane;

const MOST_FILES: usize = 2000;

#[derive(Clone)]
struct Replacement {
    pattern: Pattern,
    with: String,
    paths: Vec<Arc<Path>>,
}

pub fn ask(app: &mut App) {
    let Some(search) = current(app) else { return };
    let (Ok(Some(pattern)), Some(with)) = (search.query.pattern(), &search.query.replacement)
    else {
        return;
    };
    let paths: Vec<_> = search.files().map(|hit| hit.path.clone()).collect();
    if search.is_stale || search.walk.is_some() || paths.is_empty() {
        return;
    }
    if search.hits.len() == MOST_LINES || paths.len() > MOST_FILES {
        return app.complain(format!("At most {MOST_FILES} files and {MOST_LINES} lines are changed at once; narrow the search"));
    }
    let question = format!("Replace {} with `{}`?", search.summary(), with.text());
    let replacement =
        Replacement { pattern: pattern.within_lines(), with: with.text().to_owned(), paths };
    let option = |label, detail, saves| {
        let replacement = replacement.clone();
        Item::new(label, detail, move |app| replace(app, replacement, saves))
    };
    let options = vec![
        option("Replace", "the files open, unsaved", false),
        option("Replace and save", "", true),
    ];
    dialog::close(app);
    dialog::ask(app, question, options);
}

fn replace(app: &mut App, Replacement { pattern, with, paths }: Replacement, saves: bool) {
    let ids: Vec<DocumentId> =
        paths.iter().rev().map(|path| editor::open_behind(app, path)).collect();
    app.focus(Pane::Editor);
    app.wait_for(
        || (),
        move |app, ()| {
            let (mut matches, mut files) = (0, 0);
            for &id in &ids {
                let Some(document) =
                    app.editor.by_id(id).filter(|document| document.content == Content::Text)
                else {
                    continue;
                };
                let ending = document.conventions.line_ending;
                let edits = Transaction::new(pattern.replacements(
                    document.text(),
                    0..usize::MAX,
                    &with,
                    ending,
                ));
                (matches, files) = (matches + edits.edits().len(), files + 1);
                editor::change_document(app, id, edits);
                if saves {
                    editor::save(app, id);
                }
            }
            let done = format!("Replaced {}", tally(matches, files));
            app.wait_for(
                || (),
                move |app, ()| {
                    let is_unsaved = |id: &&DocumentId| {
                        app.editor.by_id(**id).is_some_and(|document| document.is_unsaved())
                    };
                    match (ids.len() - files, ids.iter().filter(is_unsaved).count()) {
                        (_, unsaved @ 1..) if saves => {
                            app.complain(format!("{done}, but {unsaved} could not be saved"))
                        }
                        (0, _) => app.say(done),
                        (left, _) => {
                            app.complain(format!("{done}; {left} could not be opened as text"))
                        }
                    }
                },
            );
        },
    );
}
