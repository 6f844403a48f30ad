//! What runs down the sides of the text: line numbers, git's marks and the scroll bar.

use ratatui::layout::Rect;

use crate::app::editor::View;
use crate::app::{App, git};
use crate::ui::{Canvas, Role};

pub fn draw(app: &App, view: &View, left: u16, canvas: &mut Canvas) {
    let (theme, text) = (&app.theme, app.editor.document_of(view).text());
    let Some(first) = view.rows.first().filter(|_| !view.area.is_empty()) else { return };
    let (first_line, caret_line) =
        (text.byte_to_line(first.start), text.byte_to_line(view.selection.primary().head));
    let (mut line, mut previous_end) = (first_line, None);
    for (area, row) in view.area.rows().zip(&view.rows) {
        let starts_line =
            previous_end.map_or(row.start == text.line_to_byte(line), |end| end < row.start);
        line += usize::from(starts_line && previous_end.is_some());
        previous_end = Some(row.end);
        if let Some(hunk) = git::hunk_at(app.git.hunks(view.document), line) {
            let (sign, role) = match hunk {
                _ if hunk.new.is_empty() => {
                    (if hunk.new.start == 0 { "▔" } else { "▁" }, Role::Error)
                }
                _ if hunk.old.is_empty() => ("▎", Role::Success),
                _ => ("▍", Role::Accent),
            };
            canvas.text(Rect { x: area.x - 1, width: 1, ..area }, sign, theme[role]);
        }
        if starts_line {
            let style = theme[if line == caret_line { Role::Title } else { Role::LineNumber }];
            canvas.text_right(
                Rect { x: left, width: area.x - left - 2, ..area },
                &(line + 1).to_string(),
                style,
            );
        }
    }

    let (height, lines) = (usize::from(view.area.height), text.len_lines());
    if lines > height {
        let length = (height * height / lines).max(1);
        let top = (first_line * height / lines).min(height - length);
        let thumb = Rect::new(view.area.right(), view.area.y + top as u16, 1, length as u16);
        canvas.repeat(thumb, "▐", theme[Role::Border]);
    }
}
