//! Making the edits that the server has worked out. Each is one undoable change of a buffer.

use std::ops::Range;
use std::sync::mpsc;
use std::time::Duration;

use cocode_dart::launch;
use cocode_dart::lsp::snippet::Snippet;
use cocode_dart::lsp::{TextEdit, WorkspaceEdit};
use cocode_text::{Conventions, Edit, Rope, Transaction};

use super::{Spot, placeholders, server, spot, sync};
use crate::app::App;
use crate::app::editor::{self, Document, DocumentId};

pub const OUTDATED: &str = "The code changed meanwhile, so nothing was edited; try again";
/// A save waits this long for the formatter, and then writes the text as it is.
const FORMATTING: Duration = Duration::from_secs(2);

type Stops = Vec<(u32, Range<usize>)>;

pub fn snippet(conventions: &Conventions, text: &str, is_snippet: bool) -> Snippet {
    let text = conventions.with_line_endings(text);
    if is_snippet { Snippet::parse(&text) } else { Snippet::plain(text) }
}

/// One transaction, and where the snippets' places are after it.
pub fn combined(mut edits: Vec<(Range<usize>, Snippet)>) -> (Transaction, Stops) {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut stops, mut growth) = (Vec::new(), 0);
    let transaction = Transaction::new(edits.into_iter().map(|(range, snippet)| {
        let start = range.start.saturating_add_signed(growth);
        growth += snippet.text.len() as isize - range.len() as isize;
        stops.extend(
            snippet.stops.into_iter().map(|(turn, at)| (turn, start + at.start..start + at.end)),
        );
        Edit::replace(range, snippet.text)
    }));
    (transaction, stops)
}

pub fn located(document: &Document, edits: &[TextEdit]) -> (Transaction, Stops) {
    located_in(document.text(), &document.conventions, edits)
}

fn located_in(text: &Rope, conventions: &Conventions, edits: &[TextEdit]) -> (Transaction, Stops) {
    let locate = |edit: &TextEdit| {
        (spot::offsets(text, edit.range), snippet(conventions, &edit.new_text, edit.is_snippet()))
    };
    combined(edits.iter().map(locate).collect())
}

/// Edits every file or none. Files that are not open are opened, so that each can be undone.
pub fn apply(
    app: &mut App,
    edit: WorkspaceEdit,
    then: impl FnOnce(&mut App, Result<(), String>) + Send + 'static,
) {
    for change in &edit.document_changes {
        editor::open_behind(app, &change.text_document.path);
    }
    app.wait_for(
        || (),
        move |app, ()| {
            let outcome = apply_to_open_files(app, edit);
            if let Err(reason) = &outcome {
                app.complain(reason);
            }
            then(app, outcome);
        },
    );
}

fn apply_to_open_files(app: &mut App, edit: WorkspaceEdit) -> Result<(), String> {
    sync::flush(app);
    let mut planned = Vec::new();
    for change in &edit.document_changes {
        let path = &change.text_document.path;
        let document =
            app.editor.documents().find(|it| it.real_path == *path && sync::is_served(it));
        let document = document
            .ok_or_else(|| format!("Nothing was edited: {} cannot be", app.relative(path)))?;
        let version = app.language.link.server().and_then(|server| server.version(path));
        // Without a version the server read the file from disk, as it was before it was opened.
        if version != change.text_document.version.or(Some(1)) {
            return Err(OUTDATED.to_owned());
        }
        planned.push((document.id, located(document, &change.edits)));
    }
    let ids: Vec<_> = planned.iter().map(|(id, _)| *id).collect();
    for (id, (transaction, stops)) in planned {
        editor::change_document(app, id, transaction);
        if app.editor.document().is_some_and(|document| document.id == id) {
            placeholders::begin(app, stops);
        }
    }
    // Half a rename on disk would not compile.
    if ids.len() > 1 {
        ids.iter().for_each(|&id| editor::save(app, id));
        let count = ids.len();
        editor::when_saved(app, ids, move |app| app.say(format!("Edited and saved {count} files")));
    }
    Ok(())
}

pub fn format(app: &mut App) {
    let Some(spot) = Spot::needed(app) else { return };
    server::when_ready(app, move |app| {
        let (Some(server), sender) = (app.language.link.server(), app.sender.clone()) else {
            return;
        };
        server.format(&spot.path.clone(), move |answer| {
            sender.send(move |app| {
                let document = app.editor.documents().find(|it| it.text().is_instance(&spot.text));
                match (answer, document) {
                    (Err(reason), _) => app.complain(format!("Not formatted: {reason}")),
                    (_, None) => app.complain(OUTDATED),
                    (Ok(edits), _) if edits.is_empty() => {
                        app.say("No change: the file is formatted, or has a syntax error")
                    }
                    (Ok(edits), Some(document)) => {
                        editor::change_document(app, document.id, located(document, &edits).0)
                    }
                }
            });
        });
    });
}

/// Asks for the document to be formatted. What it returns waits for the edits, on the disk worker.
pub fn format_for_save(
    app: &mut App,
    id: DocumentId,
) -> impl FnOnce() -> Transaction + Send + use<> {
    sync::flush(app);
    let document = app.editor.documents().find(|it| it.id == id && sync::is_served(it));
    let server = app.language.link.server().filter(|_| app.settings.format_on_save);
    let asked = document.zip(server).map(|(document, server)| {
        let (answered, answer) = mpsc::channel();
        server.format(&document.real_path, move |edits| _ = answered.send(edits));
        (answer, document.real_path.clone(), document.text().clone(), document.conventions.clone())
    });
    move || {
        let edits = asked.and_then(|(answer, path, text, conventions)| {
            launch::package_of(&path)?;
            Some(located_in(&text, &conventions, &answer.recv_timeout(FORMATTING).ok()?.ok()?).0)
        });
        edits.unwrap_or_default()
    }
}
