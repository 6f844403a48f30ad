//! The editor pane: each split's tabs, and its text or the reason that it has none.

mod gutter;
mod text;

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Role};
use crate::app::editor::{Content, Document, Group};
use crate::app::panes::{Hint, Pane};
use crate::app::{App, shown_name};

const WELCOME: &[Hint] = &[
    ("app.palette", "All commands"),
    ("task.new", "Delegate a task"),
    ("file.open", "Open a file"),
    ("search.open", "Search the workspace"),
    ("pane.tree", "File tree"),
    ("pane.terminal", "Terminal"),
    ("app.quit", "Quit"),
];

pub fn draw(app: &App, area: Rect, canvas: &mut Canvas) {
    canvas.set_cursor(area.as_position());
    let has_focus = canvas.takes_cursor;
    for (index, group) in app.editor.groups.iter().enumerate() {
        let is_active = index == app.editor.active;
        canvas.takes_cursor = has_focus && is_active;
        if group.area.x > area.x {
            canvas.repeat(
                Rect { x: group.area.x - 1, width: 1, ..group.area },
                "│",
                app.theme[Role::Border],
            );
        }
        let Some(view) = group.view() else {
            return draw_notice(app, area, "cocode", WELCOME, canvas);
        };
        let document = app.editor.document_of(view);
        draw_tabs(app, group, is_active && app.panes.focused() == Pane::Editor, canvas);
        if let Content::Unreadable(reason) = &document.content {
            let title = format!("{} is not shown: {reason}.", shown_name(&document.path));
            let ways_on =
                [("file.reopen_with_encoding", "Reopen with an encoding"), ("tab.close", "Close")];
            draw_notice(app, group.area, &title, &ways_on, canvas);
            continue;
        }
        draw_banner(
            app,
            document,
            Rect { y: group.area.y + 1, height: 1, ..group.area }.intersection(group.area),
            canvas,
        );
        gutter::draw(app, view, group.area.x, canvas);
        text::draw(app, view, is_active, canvas);
        super::language::draw_marks(app, view, canvas);
        super::debug::draw_marks(app, view, group.area.x, canvas);
    }
}

fn draw_tabs(app: &App, group: &Group, has_focus: bool, canvas: &mut Canvas) {
    let theme = &app.theme;
    canvas.fill(Rect { height: group.area.height.min(1), ..group.area }, theme[Role::Panel]);
    for tab in &group.tabs {
        let is_shown = tab.index == group.active;
        if is_shown {
            canvas.fill(tab.area, theme[Role::Text]);
        }
        let role = match is_shown {
            true if has_focus => Role::FocusedTitle,
            true => Role::Title,
            false => Role::Muted,
        };
        let room = canvas.text(tab.area, &format!(" {} ", tab.name), theme[role]);
        if app.editor.document_of(&group.views[tab.index]).is_unsaved() {
            canvas.text(room, "●", theme[Role::Accent]);
        } else if is_shown {
            canvas.text(room, "×", theme[Role::Muted]);
        }
    }
}

fn draw_banner(app: &App, document: &Document, area: Rect, canvas: &mut Canvas) {
    let text = match document {
        Document { has_clash: true, .. } => " Changed on disk. Save to choose which text to keep.",
        Document { is_deleted: true, .. } => " Deleted on disk. Save to write it again.",
        _ => return,
    };
    canvas.fill(area, app.theme[Role::Banner]);
    canvas.text(area, text, app.theme[Role::Banner]);
}

/// A title in the middle of `area`, above some actions and their keys.
fn draw_notice(app: &App, area: Rect, title: &str, actions: &[Hint], canvas: &mut Canvas) {
    let centred = |width: usize, line: usize| {
        let width = width.min(area.width.into()) as u16;
        Rect::new(
            area.x + (area.width - width) / 2,
            area.y + area.height / 3 + line as u16,
            width,
            1,
        )
        .intersection(area)
    };
    canvas.text(centred(title.width(), 0), title, app.theme[Role::FocusedTitle]);
    let key_of = |action| app.keymap.key(Pane::Editor.contexts(), action);
    for (index, (action, label)) in actions.iter().enumerate() {
        let through_palette = || key_of("app.palette").map(|key| format!("in {key}"));
        let key =
            key_of(action).map(|key| key.to_string()).or_else(through_palette).unwrap_or_default();
        let room = canvas.text_right(centred(34, 2 + index), &key, app.theme[Role::Accent]);
        canvas.text(room, label, app.theme[Role::Muted]);
    }
}
