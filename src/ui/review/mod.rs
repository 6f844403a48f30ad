//! The review pane: a heading, the decisions, what must be known first, and then the diff.

mod sheet;
mod timeline;

use ratatui::layout::{Margin, Rect};

use super::tasks::{draw_buttons, draw_totals, sign};
use super::{Canvas, Role};
use crate::app::App;
use crate::app::review::Scope;
use crate::app::tasks::Detail;
use crate::phrases;

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (review, theme) = (&app.review, &app.theme);
    canvas.set_cursor(area.as_position());
    let Some(detail) = app.tasks.detail() else {
        let what = if app.tasks.selected.is_some() { "" } else { "There is no task to review." };
        canvas.text(area.inner(Margin::new(2, 1)), what, theme[Role::Muted]);
        return;
    };
    let body =
        if review.scope == Scope::Timeline { review.timeline.area } else { review.sheet.area };
    let head = Rect { height: if body.is_empty() { area.height } else { body.y - area.y }, ..area };
    canvas.fill(head, theme[Role::Panel]);
    draw_heading(app, detail, Rect { height: 1, ..area }, canvas);
    draw_buttons(app, &review.buttons, None, canvas);
    for (line, row) in review.banner.iter().rev().zip(head.rows().rev()) {
        canvas.fill(row, theme[Role::Banner]);
        canvas.text(row.inner(Margin::new(1, 0)), line, theme[Role::Banner]);
    }
    if review.scope == Scope::Timeline {
        timeline::draw(app, &detail.view.task, canvas);
    } else if review.sheet.rows.is_empty() {
        draw_empty(app, detail, body.inner(Margin::new(2, 1)), canvas);
    } else {
        sheet::draw(app, canvas);
    }
}

fn draw_heading(app: &App, detail: &Detail, row: Rect, canvas: &mut Canvas) {
    let (task, theme) = (&detail.view.task, &app.theme);
    let (sign, role) = sign(task.status);
    let room =
        canvas.text_right(row, &format!(" {sign} {} ", phrases::status(task.status)), theme[role]);
    let scope = match app.review.scope {
        Scope::Changes => "Review of".into(),
        Scope::Timeline => "Timeline of".into(),
        Scope::Snapshot(index) => format!("Snapshot {} of", index + 1),
        Scope::Conflict(..) => "Conflict in".into(),
    };
    let room = canvas.text(room, &format!(" {scope} task {} ", task.id), theme[Role::FocusedTitle]);
    let room = draw_totals(app, room, canvas);
    canvas.text(room, &format!("· {}", phrases::title(task)), theme[Role::Muted]);
}

fn draw_empty(app: &App, detail: &Detail, area: Rect, canvas: &mut Canvas) {
    let (review, task) = (&app.review, &detail.view.task);
    let folders = Vec::from_iter(task.edited_folders().into_iter().map(phrases::folder));
    let what = match &review.fault {
        Some(fault) => fault,
        None if !review.is_loaded() => "Reading the diff…",
        None if !folders.is_empty() => "This task changed only folders:",
        None if task.status.is_live() => "No edits so far.",
        None if task.snapshots.is_empty() => "This task changed no file.",
        None => "None of this task's edits is in effect.",
    };
    let why = review.buttons.iter().filter_map(|it| it.0.disabled);
    let lines = [what]
        .into_iter()
        .chain(folders.iter().map(String::as_str))
        .chain(why.map(|it| it as &str))
        .flat_map(|text| crate::app::wrap::lines(text, area.width));
    for (line, row) in lines.zip(area.rows()) {
        canvas.text(
            row,
            &line,
            app.theme[if review.fault.is_some() { Role::Error } else { Role::Muted }],
        );
    }
}
