//! The review pane: the selected task's net change, its timeline, or a conflict over it.

mod actions;
mod colours;
pub mod comments;
pub mod file;
pub mod sheet;
pub mod timeline;
pub mod words;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use cocode_core::diff::{self, FileDiff};
use cocode_core::engine::TaskView;
use cocode_core::history::{Blobs, Change};
use cocode_core::rollback::{Conflict, Target};
use cocode_core::task::{Status, Task, TaskId};
use ratatui::layout::{Margin, Rect};

pub use self::actions::ACTIONS;
pub(super) use self::actions::on_input;
use self::colours::Colours;
use self::comments::Comment;
use self::file::File;
use self::sheet::Sheet;
use self::timeline::Timeline;
use super::panes::{Hint, Pane};
use super::tasks::buttons::{self, Button};
use super::tasks::orders::{STALE, Undo};
use super::{App, tasks, wrap};

#[derive(Clone, Default, PartialEq)]
pub enum Scope {
    #[default]
    Changes,
    Timeline,
    /// An index into the task's snapshots.
    Snapshot(usize),
    /// With the order that was refused, if merge or force can carry it out.
    Conflict(Vec<Conflict>, Option<Undo>),
}

/// All that a diff depends on.
#[derive(PartialEq)]
struct Source {
    id: TaskId,
    scope: Scope,
    in_effect: Vec<u32>,
    staged: Vec<Change>,
}

#[derive(Default)]
pub struct Review {
    pub scope: Scope,
    pub sheet: Sheet,
    pub timeline: Timeline,
    pub colours: Colours,
    pub buttons: Vec<(Button, Rect)>,
    /// What the reviewer must know before reading, wrapped.
    pub banner: Vec<String>,
    /// Files, lines removed and lines added in the net change, once it has been read.
    pub totals: Option<[usize; 3]>,
    pub comments: HashMap<TaskId, Vec<Comment>>,
    /// Of what `sheet` holds.
    loaded: Option<Source>,
    /// Why there is nothing to show.
    pub fault: Option<String>,
    is_loading: bool,
}

impl Review {
    pub fn comments_on(&self, id: TaskId) -> &[Comment] {
        self.comments.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn hints(&self) -> &'static [Hint] {
        const DECIDE: Hint = ("review.decide", "decide");
        const BACK: Hint = ("review.close", "back");
        const HUNK: Hint = ("review.next_hunk", "hunk");
        const SIDES: Hint = ("review.side_by_side", "sides");
        match self.scope {
            Scope::Changes => &[
                DECIDE,
                BACK,
                ("review.reject", "reject hunk"),
                ("review.comment", "comment"),
                ("review.timeline", "timeline"),
                SIDES,
                HUNK,
                ("review.next_file", "file"),
                ("review.enter", "edit"),
            ],
            Scope::Timeline => &[DECIDE, BACK, ("review.enter", "show, or roll back to it")],
            Scope::Snapshot(_) | Scope::Conflict(..) => &[DECIDE, BACK, SIDES, HUNK],
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded.is_some()
    }

    fn clear_sheet(&mut self) {
        self.sheet = Sheet { is_side_by_side: self.sheet.is_side_by_side, ..Sheet::default() };
        (self.loaded, self.fault) = (None, None);
    }
}

/// Another task has been selected.
pub fn reset(app: &mut App) {
    let review = &mut app.review;
    (review.scope, review.timeline, review.totals) = (Scope::Changes, Timeline::default(), None);
    review.clear_sheet();
}

fn set_scope(app: &mut App, scope: Scope) {
    let review = &mut app.review;
    let shows_net = |scope: &Scope| matches!(scope, Scope::Changes | Scope::Timeline);
    if !shows_net(&scope) || !shows_net(&review.scope) {
        review.clear_sheet();
    }
    review.scope = scope;
    refresh(app);
}

/// Leaves a conflict or a snapshot that an order has made out of date.
pub fn show_changes(app: &mut App) {
    if app.review.scope != Scope::Timeline {
        set_scope(app, Scope::Changes);
    }
}

pub fn show_conflicts(app: &mut App, id: TaskId, conflicts: Vec<Conflict>, undo: Option<Undo>) {
    tasks::select(app, id);
    set_scope(app, Scope::Conflict(conflicts, undo));
    app.focus(Pane::Review);
}

/// Reads the diff again if the task has changed in a way that bears on it.
pub fn refresh(app: &mut App) {
    app.review.timeline.width = None;
    let is_wanted = app.panes.is_shown(Pane::Review) || app.panes.is_shown(Pane::Tasks);
    let Some(task) = app.tasks.detail().map(|detail| &detail.view.task) else { return };
    let source = source(task, &app.review.scope);
    if !is_wanted || app.review.is_loading || app.review.loaded.as_ref() == Some(&source) {
        return;
    }
    app.review.is_loading = true;
    let (task, root) = (task.clone(), app.workspace.clone());
    app.sender.spawn(
        move || (read(&task, &source.scope, &root), source),
        |app, (files, source)| {
            app.review.is_loading = false;
            let wanted =
                app.tasks.detail().map(|it| self::source(&it.view.task, &app.review.scope));
            if wanted.is_some_and(|wanted| (wanted.id, &wanted.scope) == (source.id, &source.scope))
            {
                adopt(app, files, source);
            }
            refresh(app);
        },
    );
}

fn source(task: &Task, scope: &Scope) -> Source {
    Source {
        id: task.id,
        scope: if *scope == Scope::Timeline { Scope::Changes } else { scope.clone() },
        in_effect: task.in_effect().map(|snapshot| snapshot.sequence_no).collect(),
        staged: task.proposed().cloned().collect(),
    }
}

fn read(task: &Task, scope: &Scope, root: &Path) -> io::Result<Vec<File>> {
    let (blobs, plain) = (Blobs::reader(root)?, |diff: &FileDiff| File::new(diff, None));
    match scope {
        Scope::Changes | Scope::Timeline => {
            Ok(diff::net(task, &blobs)?.iter().map(plain).collect())
        }
        Scope::Snapshot(index) => {
            Ok(vec![plain(&FileDiff::of(&task.snapshots[*index].change, &blobs)?)])
        }
        Scope::Conflict(conflicts, _) => {
            let mut files = Vec::new();
            for Conflict { path, task: other, .. } in conflicts {
                let other = other.map_or("someone else".into(), |id| format!("task {id}"));
                let own = diff::net_where(task, &blobs, |it| it == path)?;
                files.extend(own.iter().map(|diff| File::new(diff, Some("this task".into()))));
                let others = diff::by_others(task, path, root, &blobs)?;
                files.extend(others.iter().map(|diff| File::new(diff, Some(other.clone()))));
            }
            Ok(files)
        }
    }
}

fn adopt(app: &mut App, files: io::Result<Vec<File>>, source: Source) {
    let review = &mut app.review;
    review.fault = files.as_ref().err().map(|error| format!("Cannot read the diff: {error}"));
    let files = files.unwrap_or_default();
    if source.scope == Scope::Changes && review.fault.is_none() {
        let lines = |side: usize| files.iter().map(|file| file.counts[side]).sum();
        review.totals = Some([files.len(), lines(0), lines(1)]);
    }
    let comments = review.comments.get(&source.id).filter(|_| source.scope == Scope::Changes);
    review.sheet.lay_out(Arc::new(files), comments.map_or(&[], Vec::as_slice));
    review.loaded = Some(source);
}

/// Call when the comments, the folds or the arrangement have changed.
pub fn lay_out(app: &mut App) {
    let review = &mut app.review;
    let id = app.tasks.selected.filter(|_| review.scope == Scope::Changes);
    let comments = id.and_then(|id| review.comments.get(&id)).map_or(&[][..], Vec::as_slice);
    review.sheet.lay_out(review.sheet.files.clone(), comments);
}

fn decisions(app: &App) -> Vec<Button> {
    match (&app.review.scope, app.tasks.detail()) {
        (Scope::Conflict(_, Some(Undo::Rollback(Target::Hunk { .. }))), _) => {
            vec![Button::new("Merge", "review.merge")]
        }
        (Scope::Conflict(_, Some(_)), _) => {
            vec![Button::new("Merge", "review.merge"), Button::new("Force", "review.force")]
        }
        (_, detail) => detail.map(|detail| buttons::decisions(&detail.view)).unwrap_or_default(),
    }
}

fn banner(app: &App, view: &TaskView) -> Vec<String> {
    const NAMED: usize = 3;
    let task = &view.task;
    let Scope::Conflict(conflicts, undo) = &app.review.scope else {
        let fate = if task.status.is_live() || matches!(task.status, Status::AwaitingApproval(_)) {
            "take effect only if you approve"
        } else {
            "were never applied"
        };
        let staged = Some(task.proposed().count()).filter(|count| *count > 0).map(|count| {
            let files = crate::phrases::count(count, "existing test file");
            format!("STAGED: changes to {files}. They {fate}.")
        });
        let is_stale = view.stale && task.status != Status::RolledBack;
        let stale = is_stale.then(|| STALE.to_owned());
        return staged.into_iter().chain(task.reason.clone()).chain(stale).collect();
    };
    let way_out = match undo {
        Some(Undo::Rollback(Target::Hunk { .. })) => {
            "Merge keeps the other changes, unless they overlap."
        }
        Some(_) => "Merge keeps the other changes. Force overwrites them, and history keeps them.",
        None => "Go back and reject the staged file, or have an agent revise it.",
    };
    let more = conflicts.len().checked_sub(NAMED + 1).map(|more| format!("and {} more", more + 1));
    let named = conflicts.iter().take(NAMED).map(ToString::to_string).chain(more);
    named.chain([format!("Nothing was changed. {way_out}")]).collect()
}

pub(super) fn prepare(app: &mut App, area: Rect) {
    let inner = area.inner(Margin::new(1, 0));
    let below = |top: u16, area: Rect| Rect { y: top, ..area }.intersection(area);
    app.review.buttons = buttons::place(decisions(app), below(area.y + 1, inner));
    let Some(detail) = app.tasks.detail() else { return };
    let banner = banner(app, &detail.view);
    let banner = banner.iter().flat_map(|text| wrap::lines(text, inner.width));
    let review = &mut app.review;
    review.banner = banner.take((area.height / 3).into()).collect();
    let top = review.buttons.last().map_or(area.y + 1, |last| last.1.bottom())
        + review.banner.len() as u16;
    if review.scope == Scope::Timeline {
        return review.timeline.prepare(detail, below(top, area));
    }
    review.sheet.prepare(below(top, area));
    colours::request(app);
}
