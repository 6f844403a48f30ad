//! Opening a file. Its first screen shows while the rest is still being read.

use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use cocode_text::file::{self, Encoding, LoadError, Loaded};
use cocode_text::{Buffer, Conventions, Rope, Selection};

use super::colours::Colours;
use super::{Content, Document, DocumentId, Place};
use crate::app::panes::Pane;
use crate::app::{App, watch};

/// Reading on would take a core from the first screen, so it waits for that, at most so long.
const FIRST_SCREEN: Duration = Duration::from_millis(10);

/// Shows `path` in the current split and focuses it. A file that does not exist opens empty.
pub fn open(app: &mut App, path: &Path, place: Option<Place>) {
    open_as(app, path, place, Encoding::default());
    app.focus(Pane::Editor);
}

/// Gives `path` a tab if it has none, and leaves the current tab on show. It loads on
/// [`App::disk`], so it is ready for whatever waits for that.
pub fn open_behind(app: &mut App, path: &Path) -> DocumentId {
    open_behind_as(app, path, Encoding::default())
}

pub(super) fn open_behind_as(app: &mut App, path: &Path, encoding: Encoding) -> DocumentId {
    let current = app.editor.view().map(|view| view.document);
    let id = open_as(app, path, None, encoding);
    app.editor.groups[app.editor.active].show(current.unwrap_or(id));
    id
}

pub(super) fn open_as(
    app: &mut App,
    path: &Path,
    place: Option<Place>,
    encoding: Encoding,
) -> DocumentId {
    let path: PathBuf =
        app.workspace.join(path).components().filter(|part| *part != Component::CurDir).collect();
    let is_it = |document: &&Document| document.path == path || document.real_path == path;
    let known = app.editor.documents().find(is_it).map(|document| document.id);
    let id = known.unwrap_or_else(|| {
        app.editor.documents_opened += 1;
        let id = DocumentId(app.editor.documents_opened);
        app.editor.documents.insert(id, Document::new(id, path));
        load(app, id, encoding);
        id
    });
    show(app, id, place);
    id
}

fn show(app: &mut App, id: DocumentId, place: Option<Place>) {
    let document = &app.editor.documents[&id];
    let view = app.editor.groups[app.editor.active].show(id);
    match place {
        Some(place) if document.content == Content::Text => view.go_to(document.text(), place),
        _ => view.destination = place.or(view.destination),
    }
}

/// Reads the document's file afresh, without any of its undo history.
pub(super) fn load(app: &mut App, id: DocumentId, encoding: Encoding) {
    let Some(document) = app.editor.documents.get_mut(&id) else { return };
    (document.content, document.buffer) = (Content::Loading, Buffer::default());
    (document.saved, document.has_clash) = (document.buffer.revision(), false);
    document.colours = Colours::new(document.conventions.language);
    let (path, sender) = (document.path.clone(), app.sender.clone());
    app.editor.drafts.start_afresh(id);
    for view in app.editor.views_mut().filter(|view| view.document == id) {
        (view.selection, view.top, view.rows) = (Selection::at(0), 0, Vec::new());
    }
    let read = move || {
        let loaded = file::load(&path, encoding, |head| {
            let size = path.metadata().map_or(0, |file| file.len() as usize);
            let (pause, drawn) = mpsc::channel();
            sender.send(move |app| show_head(app, id, head, size, pause));
            let _ = drawn.recv_timeout(FIRST_SCREEN);
        });
        let read = loaded.map(|loaded| (Conventions::read(&path, &loaded.text), loaded));
        (dunce::canonicalize(&path).unwrap_or(path), read)
    };
    app.disk.run(read, move |app, (real_path, read)| {
        finish(app, id, real_path, read);
        watch::update(app);
    });
}

fn show_head(app: &mut App, id: DocumentId, head: Rope, size: usize, pause: mpsc::Sender<()>) {
    let starts_elsewhere = app
        .editor
        .views_mut()
        .any(|view| view.document == id && view.destination.is_some_and(|place| place.line > 0));
    if let Some(document) = app.editor.documents.get_mut(&id).filter(|_| !starts_elsewhere) {
        document.expected_lines = (head.len_lines() - 1) * size.div_ceil(head.len_bytes().max(1));
        document.buffer = Buffer::new(head);
        let is_shown = app.editor.shown_documents().any(|document| document.id == id);
        app.editor.paused_read = is_shown.then_some(pause);
    }
}

fn finish(
    app: &mut App,
    id: DocumentId,
    real_path: PathBuf,
    read: Result<(Conventions, Loaded), LoadError>,
) {
    let is_twin = |other: &&Document| {
        other.id != id && other.real_path == real_path && other.content != Content::Loading
    };
    let twin = app.editor.documents().find(is_twin).map(|other| other.id);
    let Some(document) = app.editor.documents.get_mut(&id) else { return };
    if let Some(twin) = twin {
        // One file under two names is one document, or each would overwrite the other's edits.
        let place = app
            .editor
            .views_mut()
            .find(|view| view.document == id)
            .and_then(|view| view.destination);
        show(app, twin, place);
        return app.editor.close_views(|_, view| view.document == id);
    }
    (document.real_path, document.expected_lines) = (real_path, 0);
    document.colours.on_replaced_from(document.text().len_bytes());
    let (conventions, loaded) = match read {
        Ok(read) => read,
        Err(error) => {
            (document.content, document.buffer) =
                (Content::Unreadable(error.to_string()), Buffer::default());
            return app
                .editor
                .views_mut()
                .filter(|view| view.document == id)
                .for_each(|view| view.rows.clear());
        }
    };
    let text = loaded.text.clone();
    (document.content, document.buffer) = (Content::Text, Buffer::new(text.clone()));
    (document.conventions, document.encoding) = (conventions, loaded.encoding);
    *document.on_disk.lock() = loaded;
    for view in app.editor.views_mut().filter(|view| view.document == id) {
        if let Some(place) = view.destination.take() {
            view.go_to(&text, place);
        }
    }
}
