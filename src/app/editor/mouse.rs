//! The mouse in the editor: tabs, the wheel, the scroll bar and selecting.

use cocode_text::{Cursor, motion};
use crossterm::event::{KeyModifiers, MouseButton, MouseEventKind};

use super::{Reveal, tabs};
use crate::app::App;
use crate::app::input::Mouse;

const SIDEWAYS_COLUMNS: usize = 6;

pub fn on_mouse(app: &mut App, mouse: Mouse) {
    let (editor, position) = (&mut app.editor, mouse.position());
    let under = editor.groups.iter().position(|group| group.area.contains(position));
    let is_press = matches!(mouse.event.kind, MouseEventKind::Down(_));
    if is_press {
        editor.active = under.unwrap_or(editor.active);
    }
    let group = &mut editor.groups[under.filter(|_| !mouse.is_drag()).unwrap_or(editor.active)];
    if is_press && position.y == group.area.y {
        let Some(tab) = group
            .tabs
            .iter()
            .find(|tab| tab.area.contains(position) && tab.index < group.views.len())
        else {
            return;
        };
        let is_on_cross = tab.index == group.active && position.x + 2 == tab.area.right();
        group.active = tab.index;
        if is_on_cross || mouse.event.kind == MouseEventKind::Down(MouseButton::Middle) {
            tabs::close(app);
        }
        return;
    }
    let Some(view) = group.views.get_mut(group.active) else { return };
    let text = editor.documents[&view.document].text();
    if mouse.is_click() {
        editor.drags_scroll_bar = position.x == view.area.right();
    }
    match mouse.event.kind {
        MouseEventKind::ScrollLeft => view.left = view.left.saturating_sub(SIDEWAYS_COLUMNS),
        MouseEventKind::ScrollRight if view.layout.wrap.is_none() => view.left += SIDEWAYS_COLUMNS,
        _ if !mouse.is_click() && !mouse.is_drag() => view.scroll(text, mouse.wheel().unwrap_or(0)),
        _ if editor.drags_scroll_bar => {
            let row =
                position.y.saturating_sub(view.area.y).min(view.area.height.saturating_sub(1));
            view.top = text.line_to_byte(
                text.len_lines() * usize::from(row) / usize::from(view.area.height.max(1)),
            );
        }
        _ => {
            let (offset, held) = (view.offset_at(text, position), mouse.event.modifiers);
            let extends = mouse.is_drag() || held.contains(KeyModifiers::SHIFT);
            let cursor = match mouse.clicks {
                _ if extends => view.selection.primary().moved(offset, true),
                2 => motion::word_around(text, offset).into(),
                1 if position.x >= view.area.x => Cursor::at(offset),
                _ => motion::whole_lines(text, offset..offset).into(),
            };
            view.selection = if extends {
                view.selection.with_primary_replaced(cursor)
            } else if held.intersects(KeyModifiers::ALT | KeyModifiers::CONTROL) {
                view.selection.with(cursor)
            } else {
                cursor.into()
            };
            if mouse.is_drag() && !view.area.contains(position) {
                view.reveal = Some(Reveal::Nearest);
            }
        }
    }
}
