//! The tasks pane: the list, and below it the selected task.

mod detail;

use std::time::Duration;

use cocode_core::report::Summary;
use cocode_core::task::Status;
use ratatui::layout::{Margin, Rect};

use super::{Canvas, Role};
use crate::app::panes::Pane;
use crate::app::tasks::buttons::Button;
use crate::app::{App, wrap};
use crate::phrases;

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (tasks, theme) = (&app.tasks, &app.theme);
    let is_focused = app.panes.focused() == Pane::Tasks;
    canvas.set_cursor(area.as_position());
    if tasks.order.is_empty() {
        let key = app
            .keymap
            .key(&["global"], "task.new")
            .map_or("\"New task\"".into(), |key| key.to_string());
        let inner = area.inner(Margin::new(1, 1));
        for (line, row) in wrap::lines(&format!("No tasks yet. {key} starts one."), inner.width)
            .iter()
            .zip(inner.rows())
        {
            canvas.text(row, line, theme[Role::Muted]);
        }
        return;
    }
    for (row, task) in tasks.list.rows().zip(tasks.listed().skip(tasks.top)) {
        let (sign, role) =
            if task.needs_user() { ("◆", Role::Warning) } else { sign(task.status) };
        let room = canvas.text_right(row, &format!(" {} ", state(task)), theme[role]);
        let room = canvas.text(room, &format!(" {sign} "), theme[role]);
        let room = canvas.text(room, &format!("{} ", task.id), theme[Role::Muted]);
        canvas.text(room, task.title(), Default::default());
        if Some(task.id) == tasks.selected {
            canvas.tint(
                row,
                theme[if is_focused { Role::Selected } else { Role::SelectedUnfocused }],
            );
            canvas.set_cursor(row.as_position());
        }
    }
    let Some(id) = tasks.selected else { return };
    let rule = Rect { y: tasks.list.bottom(), height: 1, ..area }.intersection(area);
    canvas.repeat(rule, "─", theme[Role::Border]);
    let room = canvas.text(rule.inner(Margin::new(1, 0)), &format!(" {id} "), theme[Role::Title]);
    draw_totals(app, room, canvas);
    draw_buttons(app, &tasks.buttons, tasks.chosen_button().filter(|_| is_focused), canvas);
    let top = tasks.buttons.last().map_or(rule.bottom(), |last| last.1.bottom());
    if let Some(detail) = tasks.detail() {
        detail::draw(
            app,
            detail,
            Rect { y: top, ..area }.intersection(area).inner(Margin::new(1, 0)),
            canvas,
        );
    }
}

pub fn sign(status: Status) -> (&'static str, Role) {
    match status {
        Status::Queued => ("○", Role::Muted),
        Status::Running | Status::Verifying => ("●", Role::Accent),
        Status::AwaitingApproval(_) => ("◆", Role::Warning),
        Status::Completed => ("✓", Role::Success),
        Status::Failed => ("✗", Role::Error),
        Status::Stopped | Status::Rejected => ("■", Role::Muted),
        Status::RolledBack => ("↶", Role::Muted),
    }
}

fn state(task: &Summary) -> String {
    let minutes = task.since.elapsed().unwrap_or(Duration::ZERO).as_secs() / 60;
    match task.status {
        _ if task.needs_user() => "needs you".into(),
        _ if task.waiting.is_some() => "waiting".into(),
        status if status.is_live() && minutes > 0 => {
            format!("{} {minutes}m", phrases::status(status))
        }
        status => phrases::status(status).into(),
    }
}

/// "2 files +18 −4". Returns the room to the right of it.
pub fn draw_totals(app: &App, area: Rect, canvas: &mut Canvas) -> Rect {
    let Some([files, removed, added]) = app.review.totals else { return area };
    let room =
        canvas.text(area, &format!("· {} ", phrases::count(files, "file")), app.theme[Role::Muted]);
    let room = canvas.text(room, &format!("+{added} "), app.theme[Role::Success]);
    canvas.text(room, &format!("−{removed} "), app.theme[Role::Error])
}

pub fn draw_buttons(
    app: &App,
    buttons: &[(Button, Rect)],
    chosen: Option<Button>,
    canvas: &mut Canvas,
) {
    for &(button, area) in buttons {
        let role = match button.disabled {
            None if Some(button) == chosen => Role::Badge,
            None => Role::Accent,
            Some(_) => Role::LineNumber,
        };
        canvas.text(area, &format!("[{}]", button.label), app.theme[role]);
        if Some(button) == chosen {
            canvas.set_cursor(area.as_position());
        }
    }
}
