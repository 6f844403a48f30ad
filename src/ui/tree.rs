//! The file tree.

use ratatui::layout::Rect;

use super::{Canvas, Role};
use crate::app::App;
use crate::app::git::Status;
use crate::app::panes::Pane;
use crate::app::tasks::Mark;
use crate::app::tree::Row;

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    let (tree, theme) = (&app.tree, &app.theme);
    canvas.set_cursor(area.as_position());
    if let Some(key) = app.keymap.key(&["tree"], "tree.open").filter(|_| tree.is_bare()) {
        let offer = [
            (" No files yet.".into(), Role::Muted),
            (format!(" {key}: new project"), Role::Accent),
        ];
        for (line, (text, role)) in area.rows().zip(offer) {
            canvas.text(line, &text, theme[role]);
        }
    }
    for (line, (index, row)) in area.rows().zip(tree.rows.iter().enumerate().skip(tree.top)) {
        let (mark, role) = mark_of(app, row);
        let room = canvas.text_right(line, &format!("{mark} "), theme[role]);
        let arrow = match row.is_folder {
            true if tree.is_open(&row.path) => "▾",
            true => "▸",
            false => " ",
        };
        let room =
            canvas.text(room, &format!("{:1$}{arrow} ", "", 1 + 2 * row.depth), theme[Role::Muted]);
        canvas.text(room, &row.name, theme[role]);
        if index == tree.selected {
            let is_focused = app.panes.focused() == Pane::Tree;
            canvas.tint(
                line,
                theme[if is_focused { Role::Selected } else { Role::SelectedUnfocused }],
            );
            canvas.set_cursor(line.as_position());
        }
    }
}

/// The sign at the right of an entry, and the style of both.
fn mark_of(app: &App, row: &Row) -> (&'static str, Role) {
    if app.editor.unsaved_paths().any(|path| path == row.path) {
        return ("●", Role::Accent);
    }
    match app.tasks.mark(&row.path) {
        Some(Mark::Locked) => return ("⊘", Role::Error),
        Some(Mark::Edited) => return ("◆", Role::Warning),
        None => {}
    }
    match app.git.repository.as_ref().and_then(|repository| repository.status(&row.path)) {
        None => ("", Role::Panel),
        Some(Status::Ignored) => ("", Role::Muted),
        Some(Status::Untracked) => ("U", Role::Success),
        Some(Status::Added) => ("A", Role::Success),
        Some(Status::Modified) => ("M", Role::Warning),
        Some(Status::Conflicted) => ("!", Role::Error),
    }
}
