//! Keeps unsaved text on disk as it is typed, and brings it back after a crash.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cocode_text::file::{Draft, Encoding, Origin};
use cocode_text::{Revision, Rope, Transaction, diff};
use parking_lot::Mutex;

use super::{Content, Document, DocumentId, change_document, opening};
use crate::app::events::{Sender, Worker};
use crate::app::panes::Pane;
use crate::app::{App, shown_name};

/// So much typing is lost if the process is killed outright.
const DELAY: Duration = Duration::from_millis(250);
/// A draft is written afresh once its changes outweigh its text by this many bytes.
const SLACK: usize = 1 << 20;
/// About what an edit takes in a draft besides its text.
const EDIT_BYTES: usize = 48;

pub struct Drafts {
    kept: BTreeMap<DocumentId, Kept>,
    /// Only `worker` locks it.
    files: Arc<Mutex<BTreeMap<DocumentId, Draft>>>,
    worker: Worker,
}

struct Kept {
    /// A draft is good only for the file and the saved state that it was started for.
    base: (PathBuf, Revision),
    unwritten: Vec<Transaction>,
    logged: usize,
}

impl Kept {
    fn is_for(&self, document: &Document) -> bool {
        self.base.0 == document.path
            && self.base.1 == document.saved
            && self.logged < document.text().len_bytes() + SLACK
    }
}

impl Drafts {
    pub(super) fn new(sender: &Sender) -> Self {
        Self { kept: BTreeMap::new(), files: Arc::default(), worker: Worker::new(sender) }
    }

    pub(super) fn on_edit(&mut self, id: DocumentId, transaction: &Transaction) {
        if let Some(kept) = self.kept.get_mut(&id) {
            kept.logged = transaction
                .edits()
                .iter()
                .fold(kept.logged, |sum, edit| sum.saturating_add(EDIT_BYTES + edit.text.len()));
            kept.unwritten.push(transaction.clone());
        }
    }

    /// For when the text is no longer the draft's plus the edits since.
    pub(super) fn start_afresh(&mut self, id: DocumentId) {
        if let Some(kept) = self.kept.get_mut(&id) {
            kept.logged = usize::MAX;
        }
    }
}

fn folder(app: &App) -> PathBuf {
    app.state_dir.join("drafts")
}

pub(super) fn after_frame(app: &mut App) {
    let kept = &app.editor.drafts.kept;
    let is_kept = |document: &&Document| {
        kept.get(&document.id)
            .is_some_and(|kept| kept.unwritten.is_empty() && kept.is_for(document))
    };
    let unsaved = || app.editor.documents().filter(|document| document.is_unsaved());
    if unsaved().count() != kept.len() || unsaved().filter(is_kept).count() != kept.len() {
        app.timers.within("drafts", DELAY, write);
    }
}

fn write(app: &mut App) {
    let folder = folder(app);
    let super::Editor { documents, drafts, .. } = &mut app.editor;
    let is_over =
        |id: &DocumentId, _: &mut Kept| !documents.get(id).is_some_and(Document::is_unsaved);
    for (id, _) in drafts.kept.extract_if(.., is_over) {
        let files = drafts.files.clone();
        drafts.worker.run(move || files.lock().remove(&id).map_or(Ok(()), Draft::remove), report);
    }
    for document in documents.values().filter(|document| document.is_unsaved()) {
        let (id, files, folder) = (document.id, drafts.files.clone(), folder.clone());
        let (origin, text) = (origin_of(document), document.text().clone());
        let changes = match drafts.kept.get_mut(&id).filter(|kept| kept.is_for(document)) {
            Some(kept) if kept.unwritten.is_empty() => continue,
            Some(kept) => Some(std::mem::take(&mut kept.unwritten)),
            None => {
                let base = (document.path.clone(), document.saved);
                drafts.kept.insert(id, Kept { base, unwritten: Vec::new(), logged: 0 });
                None
            }
        };
        let work = move || {
            let mut files = files.lock();
            // A draft that missed a change is of no use for the next, so it is not put back.
            let mut old = files.remove(&id);
            let is_appended = old
                .as_mut()
                .zip(changes)
                .is_some_and(|(draft, changes)| draft.append(&changes).is_ok());
            let new =
                if is_appended { old.take() } else { Some(Draft::create(&folder, origin, &text)?) };
            files.extend(new.map(|draft| (id, draft)));
            old.map_or(Ok(()), Draft::remove)
        };
        drafts.worker.run(work, report);
    }
}

fn origin_of(document: &Document) -> Origin {
    let (path, encoding) = (document.path.clone().into(), document.encoding.name().to_owned());
    Origin { path, encoding, stamp: document.on_disk.lock().stamp }
}

fn report(app: &mut App, written: io::Result<()>) {
    if let Err(error) = written {
        app.complain(format!(
            "Unsaved text would not survive a crash: {error} in {}",
            folder(app).display()
        ));
    }
}

/// Call once the event loop has ended. After a deliberate quit, what is unsaved has been let go.
pub fn finish(app: &mut App, keeps_unsaved: bool) {
    for document in app.editor.documents.values_mut().filter(|_| !keeps_unsaved) {
        document.saved = document.buffer.revision();
    }
    // A panic may have come between an edit and its note.
    app.editor.drafts.kept.values_mut().for_each(|kept| kept.logged = usize::MAX);
    write(app);
    app.editor.drafts.worker.finish();
}

/// Opens what a crash left, as unsaved changes that one undo takes back.
pub fn recover(app: &mut App) {
    let folder = folder(app);
    let read = move || {
        Draft::abandoned(&folder).into_iter().map(|draft| (draft.read(), draft)).collect::<Vec<_>>()
    };
    app.wait_for(read, |app, drafts| {
        for (read, draft) in drafts {
            match read {
                Ok((origin, text)) => {
                    let encoding = Encoding::named(&origin.encoding).unwrap_or_default();
                    let id = opening::open_behind_as(app, origin.path.as_ref(), encoding);
                    app.wait_for(|| (), move |app, ()| restore(app, id, origin, text, draft));
                }
                Err(error) => {
                    app.complain(format!("Cannot recover {}: {error}", draft.path.display()))
                }
            }
        }
    });
}

fn restore(app: &mut App, id: DocumentId, origin: Origin, text: Rope, draft: Draft) {
    let name = shown_name(origin.path.as_ref());
    let Some(document) = app.editor.by_id(id).filter(|document| document.content == Content::Text)
    else {
        return app.complain(format!(
            "Cannot open {name}; its unsaved text is in {}",
            draft.path.display()
        ));
    };
    let (now, revision) = (document.text().clone(), document.buffer.revision());
    app.wait_for(
        move || (diff::between(&now, &text), text),
        move |app, (edits, text)| {
            let Some(document) = app
                .editor
                .documents
                .get_mut(&id)
                .filter(|document| document.buffer.revision() == revision)
            else {
                return restore(app, id, origin, text, draft);
            };
            if !edits.is_empty() {
                let mut on_disk = document.on_disk.lock();
                if on_disk.stamp.is_some() && on_disk.stamp != origin.stamp {
                    // The text that the draft grew from is gone, so a save must ask and cannot merge.
                    (on_disk.stamp, on_disk.text, document.has_clash) =
                        (origin.stamp, Rope::new(), true);
                }
                drop(on_disk);
                change_document(app, id, edits);
                app.focus(Pane::Editor);
                app.say(format!("Recovered the unsaved text of {name}; undo drops it"));
            }
            write(app);
            let (files, needs_copy) =
                (app.editor.drafts.files.clone(), app.editor.drafts.kept.contains_key(&id));
            let remove = move || {
                if !needs_copy || files.lock().contains_key(&id) { draft.remove() } else { Ok(()) }
            };
            app.editor.drafts.worker.run(remove, report);
        },
    );
}
