//! Has a tab follow its file to a new name, with its unsaved text and its undo history.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cocode_core::entry::Hash;
use cocode_core::path::WsPath;
use cocode_core::task::Snapshot;
use cocode_text::file::Stamp;
use ignore::DirEntry;

use super::{Document, follow};
use crate::app::search::walk::{self, Batch, Limits};
use crate::app::tasks::link;
use crate::app::{App, watch};

/// Another editor may move a file aside only to write a new one in its place.
const DELAY: Duration = Duration::from_millis(50);
/// A task that nothing has happened to for so long did not move the file that has just gone.
const RECENT: Duration = Duration::from_secs(30);

struct Move {
    from: PathBuf,
    to: PathBuf,
}

/// Has the open files at or under `from` follow it to `to`.
pub fn follow_move(app: &mut App, from: &Path, to: &Path) {
    for document in app.editor.documents.values_mut() {
        if let Ok(rest) = document.path.strip_prefix(from) {
            document.set_path(to.iter().chain(rest).collect());
        }
    }
    watch::update(app);
}

/// Call when an open file has gone from its place.
pub(super) fn look_soon(app: &mut App) {
    app.timers.within("look for moved files", DELAY, search_workspace);
    follow_tasks(app);
}

/// Call when a task has changed, since word of its rename may come after the file has gone.
pub fn follow_tasks(app: &mut App) {
    if missing(app).next().is_some() {
        app.timers.within("ask for moved files", DELAY, ask_tasks);
    }
}

fn missing(app: &App) -> impl Iterator<Item = &Document> {
    app.editor.documents().filter(|document| document.is_deleted)
}

/// Finds the very file, whoever moved it, unless it has been written since.
fn search_workspace(app: &mut App) {
    let wanted: Vec<_> = missing(app)
        .filter_map(|document| Some((document.path.clone(), document.on_disk.lock().stamp?)))
        .collect();
    if wanted.is_empty() {
        return;
    }
    let limits = Limits { pace: DELAY, most: wanted.len() };
    let visit = move |entry: &DirEntry, found: &mut Vec<Move>| {
        let is_plain = entry.file_type().is_some_and(|kind| kind.is_file());
        let Some(Ok(Some(stamp))) = is_plain.then(|| Stamp::read(entry.path())) else { return };
        let same = wanted.iter().find(|(_, known)| known.is_renamed_to(stamp));
        found.extend(same.map(|(from, _)| Move { from: from.clone(), to: entry.path().into() }));
    };
    let report = |app: &mut App, batch: Batch<Move>| follow_each(app, batch.found);
    app.editor.search_for_moved = Some(walk::start(app, limits, visit, report));
}

/// The gate and a rollback make a new file for a rename, so only the history can tell of it.
fn ask_tasks(app: &mut App) {
    let paths: Vec<_> =
        missing(app).filter_map(|document| link::inside(&app.workspace, &document.path)).collect();
    // A live task may have moved the file aside, and be writing a new one in its place.
    let ended = app.tasks.summaries.values().filter(|it| !paths.is_empty() && !it.status.is_live());
    let recent = ended.filter(|task| task.updated.elapsed().unwrap_or_default() < RECENT);
    for id in recent.map(|task| task.id) {
        let paths = paths.clone();
        link::request(
            app,
            move |client, workspace| {
                let (snapshots, root) = (client.show(id, false)?.task.snapshots, &workspace.root);
                let moved = |from: &WsPath| {
                    let names = later_names(&snapshots, from).into_iter();
                    let to = names.map(|to| to.under(root)).find(|to| to.is_file())?;
                    Some(Move { from: from.under(root), to })
                };
                Ok(paths.iter().filter_map(moved).collect())
            },
            |app, moves| follow_each(app, moves.unwrap_or_default()),
        );
    }
}

/// What a snapshot's file held before and after the last thing that happened to the snapshot.
fn sides(snapshot: &Snapshot) -> [Option<Hash>; 2] {
    let (base, result) = (snapshot.change.base, snapshot.change.result);
    (if snapshot.undone { [result, base] } else { [base, result] })
        .map(|side| side.map(|it| it.hash))
}

/// Where `snapshots` took what was removed from `path`, and from there on; the likeliest first.
fn later_names<'a>(snapshots: &'a [Snapshot], path: &'a WsPath) -> Vec<&'a WsPath> {
    let (mut names, mut next) = (vec![path], 0);
    while let Some(&name) = names.get(next) {
        let removal = |(at, snapshot): (usize, &Snapshot)| match sides(snapshot) {
            [Some(content), None] if snapshot.change.path == *name => Some((at, content)),
            _ => None,
        };
        for (at, content) in snapshots.iter().enumerate().filter_map(removal) {
            let is_arrival = |(_, snapshot): &(usize, &Snapshot)| {
                let [before, after] = sides(snapshot);
                after == Some(content) && before != after && !names.contains(&&snapshot.change.path)
            };
            // Files that are moved together may hold the same text.
            let distance = |(other, snapshot): &(usize, &Snapshot)| {
                (snapshot.change.path.name() != name.name(), other.abs_diff(at))
            };
            let arrival = snapshots.iter().enumerate().filter(is_arrival).min_by_key(distance);
            names.extend(arrival.map(|(_, snapshot)| &snapshot.change.path));
        }
        next += 1;
    }
    names.split_off(1)
}

fn follow_each(app: &mut App, mut moves: Vec<Move>) {
    if moves.is_empty() {
        return;
    }
    // After the saves under way, one of which may write the old name again.
    let still_gone = move || {
        moves.retain(|it| !it.from.exists());
        moves
    };
    app.disk.run(still_gone, |app, moves| {
        for Move { from, to } in moves {
            // Two documents on one file would each overwrite the other's edits.
            let is_open = app.editor.documents().any(|document| document.real_path == to);
            let gone = missing(app).find(|document| document.path == from && !is_open);
            let Some(id) = gone.map(|document| document.id) else { continue };
            follow_move(app, &from, &to);
            follow::check(app, id);
            if app.message.is_none() {
                app.say(format!("{} is now {}", app.relative(&from), app.relative(&to)));
            }
        }
    });
}
