//! Saving, and making sure that nothing unsaved is closed without a word.

use std::path::Path;

use cocode_text::file::{self, Encoding, Loaded, SaveError, Stamp};
use cocode_text::{Revision, Rope, Selection, Transaction};
use parking_lot::Mutex;

use super::{Content, DocumentId, follow, opening};
use crate::app::actions::Action;
use crate::app::dialog::{self, Field, Item, Picker};
use crate::app::tasks::link::as_the_person;
use crate::app::{App, settings, shown_name, watch};

pub const FILE_ACTIONS: &[Action] = &[
    Action::new("file.save", "Save the file", |app| {
        app.editor.document().map(|document| document.id).inspect(|&id| save(app, id));
    }),
    Action::new("file.save_all", "Save all files", |app| {
        unsaved(app).into_iter().for_each(|id| save(app, id))
    }),
    Action::new("file.save_as", "Save the file under another name", save_as),
    Action::new("file.revert", "Revert the file to what is on disk", |app| {
        app.editor.document().map(|document| document.id).inspect(|&id| follow::revert(app, id));
    }),
    Action::new("file.reopen_with_encoding", "Reopen with an encoding", |app| {
        choose_encoding(app, |app, id, encoding| {
            when_settled(app, vec![id], move |app| opening::load(app, id, encoding));
        });
    }),
    Action::new("file.save_with_encoding", "Save with an encoding", |app| {
        choose_encoding(app, |app, id, mut encoding| {
            encoding.bom = encoding.name().starts_with("UTF-16");
            write(app, id, Some(encoding));
        });
    }),
];

enum Outcome {
    Saved,
    /// Someone else wrote the file since it was read, so nothing was written.
    Clash,
}

pub(super) fn unsaved(app: &App) -> Vec<DocumentId> {
    app.editor
        .documents()
        .filter(|document| document.is_unsaved())
        .map(|document| document.id)
        .collect()
}

pub fn save(app: &mut App, id: DocumentId) {
    write(app, id, None);
}

/// Runs `then` if every file could be saved.
pub fn save_all_then(app: &mut App, then: impl FnOnce(&mut App) + Send + 'static) {
    let ids = unsaved(app);
    ids.iter().for_each(|&id| save(app, id));
    when_saved(app, ids, then);
}

fn write(app: &mut App, id: DocumentId, encoding: Option<Encoding>) {
    let Some(document) =
        app.editor.documents.get(&id).filter(|document| document.content == Content::Text)
    else {
        return;
    };
    let tidy = document.editing(&Selection::at(0), false).tidy();
    super::change_document(app, id, tidy.transaction);
    let format = crate::app::language::format_for_save(app, id);
    let Some(document) = app.editor.documents.get_mut(&id) else { return };
    document.buffer.end_group();
    let (path, text, revision) =
        (document.path.clone(), document.text().clone(), document.buffer.revision());
    let (encoding, on_disk) = (encoding.unwrap_or(document.encoding), document.on_disk.clone());
    let (root, real_path) = (app.workspace.clone(), document.real_path.clone());
    app.disk.run(
        move || {
            let (edits, mut text) = (format(), text);
            edits.apply(&mut text);
            let write = || write_if_unchanged(&path, text.clone(), encoding, &on_disk);
            (as_the_person(&root, &[&real_path], write), edits, text)
        },
        move |app, (outcome, edits, text)| {
            let revision = take_formatting(app, id, revision, edits, &text);
            let Some(document) = app.editor.documents.get_mut(&id) else { return };
            let name = shown_name(&document.path);
            match outcome {
                Ok(Outcome::Saved) => {
                    (document.saved, document.encoding) = (revision, encoding);
                    (document.has_clash, document.is_deleted) = (false, false);
                    let is_setting = document.path.starts_with(&app.config_dir)
                        || document.path.starts_with(app.workspace.join(".cocode"));
                    let path = document.real_path.clone();
                    app.say(format!("Saved {name}"));
                    crate::app::run::on_saved(app, &path);
                    if is_setting {
                        settings::load(app);
                    }
                }
                Ok(Outcome::Clash) => follow::resolve_clash(app, id),
                Err(error) => app.complain(format!("Cannot save {name}: {error}")),
            }
        },
    );
}

/// Makes the formatter's `edits` if the buffer is still at `revision`. Gives the revision that
/// holds the `written` text.
fn take_formatting(
    app: &mut App,
    id: DocumentId,
    revision: Revision,
    edits: Transaction,
    written: &Rope,
) -> Revision {
    if edits.is_empty() {
        return revision;
    }
    if app.editor.documents.get(&id).is_some_and(|document| document.buffer.revision() == revision)
    {
        super::change_document(app, id, edits);
    }
    let same = app.editor.documents.get(&id).filter(|document| document.text() == written);
    same.map_or(Revision::NONE, |document| document.buffer.revision())
}

/// Every save goes through here, on the disk worker.
fn write_if_unchanged(
    path: &Path,
    text: Rope,
    encoding: Encoding,
    on_disk: &Mutex<Loaded>,
) -> Result<Outcome, SaveError> {
    let known = on_disk.lock().clone();
    let stamp = Stamp::read(path)?;
    let is_as_known =
        || file::load(path, known.encoding, |_| {}).is_ok_and(|now| now.text == known.text);
    if stamp.is_some() && stamp != known.stamp && !is_as_known() {
        return Ok(Outcome::Clash);
    }
    let stamp = Some(file::save(path, &text, encoding)?);
    *on_disk.lock() = Loaded { text, encoding, stamp };
    Ok(Outcome::Saved)
}

fn save_as(app: &mut App) {
    let Some((_, document)) = app.editor.current() else { return };
    let (id, path) = (document.id, document.path.clone());
    dialog::prompt(app, "Save as", Field::new(app.relative(&path)), move |app, name| {
        save_under(app, id, Path::new(name.trim()));
    });
}

pub(super) fn save_under(app: &mut App, id: DocumentId, name: &Path) {
    let path = app.workspace.join(name);
    let is_open = app.editor.documents().any(|document| document.path == path);
    let probed = path.clone();
    app.wait_for(
        move || probed.symlink_metadata().is_ok(),
        move |app, exists| {
            if exists || is_open {
                return app.complain(format!(
                    "{} exists already; choose another name",
                    app.relative(&path)
                ));
            }
            let Some(document) = app.editor.documents.get_mut(&id) else { return };
            document.set_path(path);
            document.on_disk = std::sync::Arc::default();
            save(app, id);
            watch::update(app);
        },
    );
}

fn choose_encoding(app: &mut App, then: fn(&mut App, DocumentId, Encoding)) {
    let Some(id) = app.editor.document().map(|document| document.id) else { return };
    let item =
        |encoding: Encoding| Item::new(encoding.name(), "", move |app| then(app, id, encoding));
    let encodings = Encoding::NAMES.into_iter().filter_map(Encoding::named);
    Picker::new("Encoding", encodings.map(item).collect()).open(app);
}

pub fn when_nothing_is_unsaved(app: &mut App, then: fn(&mut App)) {
    when_settled(app, app.editor.documents.keys().copied().collect(), then);
}

/// Runs `then` once each of `ids` is saved, or the user has let its changes go.
pub(super) fn when_settled(
    app: &mut App,
    ids: Vec<DocumentId>,
    then: impl FnOnce(&mut App) + Clone + Send + 'static,
) {
    // A save that is under way counts, so wait for it.
    app.wait_for(
        || (),
        move |app, ()| {
            let ids: Vec<_> = unsaved(app).into_iter().filter(|id| ids.contains(id)).collect();
            let name = |id: &DocumentId| shown_name(&app.editor.documents[id].path);
            let question = match &ids[..] {
                [] => return then(app),
                [id] => format!("{} has unsaved changes.", name(id)),
                [id, others @ ..] => {
                    format!("{} and {} more have unsaved changes.", name(id), others.len())
                }
            };
            let after_saving = then.clone();
            let save_first = move |app: &mut App| {
                ids.iter().for_each(|&id| save(app, id));
                when_saved(app, ids, after_saving);
            };
            dialog::ask(
                app,
                question,
                vec![Item::new("Save", "", save_first), Item::new("Discard the changes", "", then)],
            );
        },
    );
}

/// Runs `then` if the saves under way leave all of `ids` saved. A failed save says why itself.
pub fn when_saved(
    app: &mut App,
    ids: Vec<DocumentId>,
    then: impl FnOnce(&mut App) + Send + 'static,
) {
    app.wait_for(
        || (),
        move |app, ()| {
            if !unsaved(app).iter().any(|id| ids.contains(id)) {
                then(app)
            }
        },
    );
}
