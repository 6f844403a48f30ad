//! The Debug pane, and the breakpoints and the paused line in the editor.

use ratatui::layout::Rect;

use super::{Canvas, Role};
use crate::app::debug::pause::Column;
use crate::app::editor::View;
use crate::app::{App, debug, shown_name};

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let theme = &app.theme;
    canvas.set_cursor(area.as_position());
    let Some(pause) = &app.debug.pause else {
        let text = if debug::is_on(app) { " Running" } else { " Nothing is being debugged" };
        canvas.text(area, text, theme[Role::Muted]);
        return;
    };
    canvas.text(
        area,
        &format!(" Paused: {}", pause.stop.reason.replace('\n', " ")),
        theme[Role::Warning],
    );
    if pause.frames.is_empty() {
        canvas.text(pause.stack.area, " Between two events", theme[Role::Muted]);
    }
    let (stack, variables) = (&pause.stack, &pause.variables);
    canvas.repeat(Rect { x: stack.area.right(), width: 1, ..stack.area }, "│", theme[Role::Border]);
    for (row, frame) in stack.area.rows().zip(pause.frames.iter().skip(stack.top)) {
        let path = frame.source.as_ref().and_then(|source| source.path.as_ref());
        let place = path.map(|path| format!(" {}:{} ", shown_name(path), frame.line));
        let room = canvas.text_right(row, &place.unwrap_or_default(), theme[Role::Muted]);
        canvas.text(
            room,
            &format!(" {}", frame.name),
            theme[if frame.is_own() { Role::Text } else { Role::Muted }],
        );
    }
    for (area, row) in variables.area.rows().zip(pause.rows.iter().skip(variables.top)) {
        let arrow = match row.variable.variables_reference {
            0 => " ",
            _ if row.is_open => "▾",
            _ => "▸",
        };
        let room =
            canvas.text(area, &format!("{:1$}{arrow} ", "", 1 + 2 * row.depth), theme[Role::Muted]);
        let room = canvas.text(room, &row.variable.name, theme[Role::Property]);
        if !row.variable.value.is_empty() {
            canvas.text(room, &format!(" = {}", row.variable.value), theme[Role::Text]);
        }
    }
    mark_selected(app, stack, pause.is_in_stack, canvas);
    if canvas.takes_cursor {
        mark_selected(app, variables, !pause.is_in_stack, canvas);
    }
}

fn mark_selected(app: &App, column: &Column, is_active: bool, canvas: &mut Canvas) {
    let Some(row) = column.area.rows().nth(column.selected.saturating_sub(column.top)) else {
        return;
    };
    let has_keys = is_active && canvas.takes_cursor;
    canvas.tint(row, app.theme[if has_keys { Role::Selected } else { Role::SelectedUnfocused }]);
    if has_keys {
        canvas.set_cursor(row.as_position());
    }
}

/// `left` is the first column of the gutter.
pub fn draw_marks(app: &App, view: &View, left: u16, canvas: &mut Canvas) {
    let (theme, document) = (&app.theme, app.editor.document_of(view));
    let row_of = |line: usize| {
        let start = document.text().try_line_to_byte(line).ok()?;
        view.area.rows().nth(view.rows.binary_search_by_key(&start, |row| row.start).ok()?)
    };
    for breakpoint in app.debug.breakpoints.of(&document.real_path) {
        if let Some(row) = row_of(breakpoint.line) {
            let sign = if breakpoint.condition.is_empty() { "●" } else { "◆" };
            canvas.text(Rect { x: left, width: 1, ..row }, sign, theme[Role::Error]);
        }
    }
    let frame = app.debug.pause.as_ref().and_then(|pause| pause.frame());
    let frame = frame.filter(|it| {
        it.source.as_ref().is_some_and(|at| at.path.as_ref() == Some(&document.real_path))
    });
    if let Some(row) = frame.and_then(|frame| row_of(frame.line.saturating_sub(1))) {
        canvas.text(Rect { x: left, width: 1, ..row }, "►", theme[Role::Warning]);
        canvas.tint(row, theme[Role::Match]);
    }
}
