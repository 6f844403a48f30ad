//! Following changes that others make on disk, and settling a clash with unsaved text.

use std::path::Path;

use cocode_text::file::{self, LoadError, Loaded, Stamp};
use cocode_text::{Transaction, diff};

use super::{Content, Document, DocumentId, change_document, moves, saving};
use crate::app::dialog::{self, Item};
use crate::app::{App, shown_name};

enum Found {
    Same,
    Deleted,
    /// With the edits that turn the buffer into it, if the buffer had nothing unsaved.
    Changed(Loaded, Option<Transaction>),
    Unreadable,
}

/// Checks the open files in `folder`.
pub fn follow_disk(app: &mut App, folder: &Path) {
    let is_inside = |document: &&Document| {
        document.real_path.starts_with(folder) && document.content != Content::Loading
    };
    for id in
        app.editor.documents().filter(is_inside).map(|document| document.id).collect::<Vec<_>>()
    {
        check(app, id);
    }
}

pub(super) fn check(app: &mut App, id: DocumentId) {
    let Some(document) =
        app.editor.documents.get(&id).filter(|document| document.content == Content::Text)
    else {
        return;
    };
    let (path, on_disk, revision) =
        (document.path.clone(), document.on_disk.clone(), document.buffer.revision());
    let (clean_text, has_clash) =
        ((!document.is_unsaved()).then(|| document.text().clone()), document.has_clash);
    let look = move || {
        let known = on_disk.lock().clone();
        match Stamp::read(&path) {
            Ok(stamp) if stamp == known.stamp => return Found::Same,
            Ok(None) => return Found::Deleted,
            _ if has_clash && clean_text.is_none() => return Found::Unreadable,
            _ => {}
        }
        match file::load(&path, known.encoding, |_| {}) {
            Ok(now) if now.text == known.text && now.encoding == known.encoding => {
                on_disk.lock().stamp = now.stamp;
                Found::Same
            }
            Ok(now) => {
                let edits = clean_text.map(|text| diff::between(&text, &now.text));
                Found::Changed(now, edits)
            }
            Err(_) => Found::Unreadable,
        }
    };
    app.disk.run(look, move |app, found| {
        let Some(document) =
            app.editor.documents.get_mut(&id).filter(|document| document.content == Content::Text)
        else {
            return;
        };
        let was_there = !document.is_deleted;
        document.is_deleted = matches!(found, Found::Deleted);
        match found {
            Found::Deleted if was_there => {
                document.has_clash = false;
                moves::look_soon(app);
            }
            Found::Same | Found::Deleted => document.has_clash = false,
            Found::Changed(..) if document.buffer.revision() != revision => check(app, id),
            Found::Changed(now, Some(edits)) => adopt(app, id, now, edits, true),
            Found::Changed(now, None) if now.text == *document.text() => {
                adopt(app, id, now, Transaction::default(), true)
            }
            Found::Changed(..) | Found::Unreadable => document.has_clash = true,
        }
    });
}

/// Applies `edits` as one undoable change, and takes `now` as what is on disk.
fn adopt(app: &mut App, id: DocumentId, now: Loaded, edits: Transaction, equals_disk: bool) {
    change_document(app, id, edits);
    let Some(document) = app.editor.documents.get_mut(&id) else { return };
    document.saved =
        if equals_disk { document.buffer.revision() } else { cocode_text::Revision::NONE };
    (document.encoding, document.has_clash) = (now.encoding, false);
    *document.on_disk.lock() = now;
}

/// What is on disk now, and the ways from the buffer to it. No key is taken meanwhile.
struct Comparison {
    now: Loaded,
    replace: Transaction,
    merge: Option<Transaction>,
}

fn compare(
    app: &mut App,
    id: DocumentId,
    then: impl FnOnce(&mut App, Option<Stamp>, Result<Comparison, LoadError>) + Send + 'static,
) {
    let Some(document) =
        app.editor.documents.get(&id).filter(|document| document.content == Content::Text)
    else {
        return;
    };
    let (path, mine, on_disk) =
        (document.path.clone(), document.text().clone(), document.on_disk.clone());
    let revision = document.buffer.revision();
    let look = move || {
        let (known, stamp) = (on_disk.lock().clone(), Stamp::read(&path).ok().flatten());
        let comparison = file::load(&path, known.encoding, |_| {}).map(|now| Comparison {
            replace: diff::between(&mine, &now.text),
            merge: diff::merge(&known.text, &mine, &now.text),
            now,
        });
        (stamp, comparison)
    };
    app.wait_for(look, move |app, (stamp, comparison)| {
        if is_at(app, id, revision) {
            then(app, stamp, comparison);
        }
    });
}

fn is_at(app: &App, id: DocumentId, revision: cocode_text::Revision) -> bool {
    app.editor.documents.get(&id).is_some_and(|document| document.buffer.revision() == revision)
}

pub(super) fn revert(app: &mut App, id: DocumentId) {
    compare(app, id, move |app, stamp, comparison| match comparison {
        Ok(_) if stamp.is_none() => app.complain("The file is not on disk"),
        Ok(Comparison { now, replace, .. }) => adopt(app, id, now, replace, true),
        Err(error) => app.complain(format!("Cannot read the file: {error}")),
    });
}

/// Asks what to do after a save was refused because the file had changed.
pub(super) fn resolve_clash(app: &mut App, id: DocumentId) {
    compare(app, id, move |app, stamp, comparison| {
        let Some(document) = app.editor.documents.get_mut(&id) else { return };
        document.has_clash = true;
        let revision = document.buffer.revision();
        let question = format!(
            "{} changed on disk while you had unsaved changes.",
            shown_name(&document.path)
        );
        let mut options = Vec::new();
        if let Ok(Comparison { now, replace, merge }) = comparison {
            let merged = now.clone();
            options.extend(merge.map(|edits| {
                Item::new("Merge both and save", "they touch different lines", move |app| {
                    if is_at(app, id, revision) {
                        adopt(app, id, merged, edits, false);
                        saving::save(app, id);
                    }
                })
            }));
            options.push(Item::new(
                "Load what is on disk",
                "undo brings your text back",
                move |app| {
                    if is_at(app, id, revision) {
                        adopt(app, id, now, replace, true);
                    }
                },
            ));
        }
        options.push(Item::new("Overwrite it with my text", "", move |app| {
            // Only the version that was asked about is overwritten.
            app.editor.documents.get(&id).inspect(|document| document.on_disk.lock().stamp = stamp);
            saving::save(app, id);
        }));
        dialog::ask_warily(app, question, options);
    });
}
