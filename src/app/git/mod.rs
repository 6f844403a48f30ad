//! What git says of the workspace: the branch, each file's status, and the changed lines.

mod command;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cocode_text::diff::{self, Hunk};
use cocode_text::file::{Encoding, Stamp};
use cocode_text::{Conventions, Edit, Revision, Rope, Text, Transaction};

pub use self::command::{Repository, Status};
use super::actions::Action;
use super::editor::{self, Content, Document, DocumentId, Place};
use super::events::{Sender, Worker};
use super::{App, watch};

const BEFORE_STATUS: Duration = Duration::from_millis(150);
const BEFORE_COMPARING: Duration = Duration::from_millis(100);
/// A larger file gets no marks, because each comparison reads all of it.
const LARGEST_COMPARED: usize = 8 << 20;

pub const ACTIONS: &[Action] = &[
    Action::new("git.next_change", "Git: go to the next changed lines", |app| {
        go_to_change(app, true)
    }),
    Action::new("git.previous_change", "Git: go to the previous changed lines", |app| {
        go_to_change(app, false)
    }),
    Action::new("git.revert_change", "Git: revert the changed lines at the caret", revert_change),
];

pub struct Git {
    pub repository: Option<Repository>,
    comparisons: BTreeMap<DocumentId, Comparison>,
    worker: Worker,
    /// How long the last status took. A slow one is asked for less often.
    cost: Duration,
    is_reading: bool,
    reads_again: bool,
    is_comparing: bool,
}

/// A document beside its text in git's index.
struct Comparison {
    source: Source,
    base: Option<Rope>,
    revision: Revision,
    hunks: Vec<Hunk>,
}

/// The base is read again when any of this changes.
type Source = (PathBuf, Encoding, Option<Stamp>);

impl Git {
    pub fn new(sender: &Sender) -> Self {
        let (repository, comparisons, worker) = (None, BTreeMap::new(), Worker::new(sender));
        Self {
            repository,
            comparisons,
            worker,
            cost: Duration::ZERO,
            is_reading: false,
            reads_again: false,
            is_comparing: false,
        }
    }

    /// They may lag a moment behind the text.
    pub fn hunks(&self, document: DocumentId) -> &[Hunk] {
        self.comparisons.get(&document).map_or(&[], |comparison| &comparison.hunks)
    }

    /// What to compare `document` with, unless that has been done.
    fn due(&self, document: &Document) -> Option<Source> {
        let source =
            (document.real_path.clone(), document.encoding, self.repository.as_ref()?.index);
        let is_current = self.comparisons.get(&document.id).is_some_and(|known| {
            known.source == source
                && (known.base.is_none() || known.revision == document.buffer.revision())
        });
        let is_comparable =
            document.content == Content::Text && document.text().len_bytes() <= LARGEST_COMPARED;
        (is_comparable && !is_current).then_some(source)
    }
}

/// Call when files may have changed.
pub fn refresh(app: &mut App) {
    app.timers.within("git status", BEFORE_STATUS + app.git.cost * 4, |app| {
        if std::mem::replace(&mut app.git.is_reading, true) {
            return app.git.reads_again = true;
        }
        let (root, started) = (app.workspace.clone(), Instant::now());
        app.git.worker.run(
            move || command::read(&root),
            move |app, repository| {
                app.git.cost = started.elapsed().min(Duration::from_secs(2));
                (app.git.repository, app.git.is_reading) = (repository, false);
                watch::update(app);
                if std::mem::take(&mut app.git.reads_again) {
                    refresh(app);
                }
            },
        );
    });
}

pub(super) fn after_frame(app: &mut App) {
    if !app.git.is_comparing
        && app.editor.shown_documents().any(|document| app.git.due(document).is_some())
    {
        app.timers.within("git comparison", BEFORE_COMPARING, compare);
    }
}

fn compare(app: &mut App) {
    app.git.comparisons.retain(|id, _| app.editor.by_id(*id).is_some());
    let due =
        app.editor.shown_documents().find_map(|document| Some((document, app.git.due(document)?)));
    let Some((document, source)) = due else { return };
    let (id, root, conventions) =
        (document.id, app.workspace.clone(), document.conventions.clone());
    let (text, revision) = (document.text().clone(), document.buffer.revision());
    let known = app
        .git
        .comparisons
        .get(&id)
        .filter(|known| known.source == source)
        .map(|known| known.base.clone());
    let work = move || {
        let base = known.unwrap_or_else(|| read_base(&root, &source, &conventions));
        let hunks = base.as_ref().map(|base| diff::hunks(base, &text)).unwrap_or_default();
        Comparison { source, base, revision, hunks }
    };
    app.git.is_comparing = true;
    app.git.worker.run(work, move |app, comparison| {
        app.git.comparisons.insert(id, comparison);
        app.git.is_comparing = false;
    });
}

fn read_base(root: &Path, (path, encoding, _): &Source, conventions: &Conventions) -> Option<Rope> {
    let text = encoding.decode(&command::staged(root, path)?)?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    // Git may store LF where the file has CRLF.
    Some(if text.contains('\r') { text.into() } else { conventions.with_line_endings(text).into() })
}

/// The line whose gutter shows a hunk first. Removed lines show on the line above them.
pub fn first_marked(hunk: &Hunk) -> usize {
    hunk.new.start.saturating_sub(usize::from(hunk.new.is_empty()))
}

pub fn hunk_at(hunks: &[Hunk], line: usize) -> Option<&Hunk> {
    let hunk = hunks[..hunks.partition_point(|hunk| first_marked(hunk) <= line)].last()?;
    (line < hunk.new.end.max(1)).then_some(hunk)
}

fn go_to_change(app: &mut App, is_forward: bool) {
    let Some((view, document)) = app.editor.current() else { return };
    let (hunks, caret) =
        (app.git.hunks(document.id), document.text().byte_to_line(view.selection.primary().head));
    let mut lines = hunks.iter().map(first_marked);
    let line = if is_forward {
        lines.clone().find(|&line| line > caret).or(lines.next())
    } else {
        lines.clone().rfind(|&line| line < caret).or(lines.next_back())
    };
    match line {
        Some(line) => view.go_to(document.text(), Place::line(line)),
        None => app.say("No line has changed"),
    }
}

fn revert_change(app: &mut App) {
    let Some((view, document)) = app.editor.current() else { return };
    let (id, text) = (document.id, document.text());
    let Some(base) = app.git.comparisons.get(&id).and_then(|known| known.base.as_ref()) else {
        return app.say("Git does not hold this file");
    };
    let hunks = diff::hunks(base, text);
    let Some(hunk) = hunk_at(&hunks, text.byte_to_line(view.selection.primary().head)) else {
        return app.say("This line has not changed");
    };
    let was = base.string(base.line_to_byte(hunk.old.start)..base.line_to_byte(hunk.old.end));
    let edit =
        Edit::replace(text.line_to_byte(hunk.new.start)..text.line_to_byte(hunk.new.end), was);
    editor::change_document(app, id, Transaction::new([edit]));
}
