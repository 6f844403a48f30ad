//! Actions that change the text.

use cocode_text::Grouping::{Alone, Deleting};
use cocode_text::{Buffer, Selection, Text, motion};

use super::{Reveal, change_current, edit};
use crate::app::App;
use crate::app::actions::Action;
use crate::app::host::clipboard::{self, Copied};

pub const EDIT_ACTIONS: &[Action] = &[
    Action::new("edit.undo", "Undo", |app| travel(app, Buffer::undo)),
    Action::new("edit.redo", "Redo", |app| travel(app, Buffer::redo)),
    Action::new("edit.copy", "Copy the selection or the line", copy),
    Action::new("edit.cut", "Cut the selection or the line", |app| {
        copy(app);
        edit(app, Alone, |editing| editing.cut());
    }),
    Action::new("edit.paste", "Paste", paste),
    Action::key("edit.new_line", "Start a new line", |app| {
        edit(app, Alone, |editing| editing.new_line())
    }),
    Action::key("edit.backspace", "Delete backwards", |app| {
        edit(app, Deleting, |editing| editing.backspace())
    }),
    Action::key("edit.delete", "Delete forwards", |app| {
        edit(app, Deleting, |editing| editing.delete_to(Text::next_grapheme));
    }),
    Action::new("edit.delete_word_left", "Delete the word before the caret", |app| {
        edit(app, Alone, |editing| editing.delete_to(motion::word_left));
    }),
    Action::new("edit.delete_word_right", "Delete the word after the caret", |app| {
        edit(app, Alone, |editing| editing.delete_to(motion::word_right));
    }),
    Action::key("edit.tab", "Type a tab, or indent the selection", |app| {
        edit(app, Alone, |editing| editing.tab())
    }),
    Action::new("edit.indent", "Indent the lines", |app| {
        edit(app, Alone, |editing| editing.indent())
    }),
    Action::new("edit.outdent", "Outdent the lines", |app| {
        edit(app, Alone, |editing| editing.outdent())
    }),
    Action::new("edit.comment", "Toggle comment", |app| {
        edit(app, Alone, |editing| editing.toggle_comment())
    }),
    Action::new("edit.move_up", "Move the lines up", |app| {
        edit(app, Alone, |editing| editing.move_lines(false))
    }),
    Action::new("edit.move_down", "Move the lines down", |app| {
        edit(app, Alone, |editing| editing.move_lines(true))
    }),
    Action::new("edit.duplicate", "Duplicate the lines", |app| {
        edit(app, Alone, |editing| editing.duplicate_lines())
    }),
    Action::new("edit.delete_lines", "Delete the lines", |app| {
        edit(app, Alone, |editing| editing.delete_lines())
    }),
];

fn travel(app: &mut App, step: fn(&mut Buffer, &mut Selection) -> bool) {
    change_current(app, |view, document| {
        step(&mut document.buffer, &mut view.selection);
        view.reveal = Some(Reveal::Centre);
    });
}

fn copy(app: &mut App) {
    let Some((view, document)) = app.editor.current() else { return };
    let editing = document.editing(&view.selection, false);
    let copied = Copied { text: editing.copied(), is_whole_lines: !editing.has_selected_text() };
    clipboard::copy(app, copied);
}

fn paste(app: &mut App) {
    clipboard::paste(app, |app, Copied { text, is_whole_lines }| {
        edit(app, Alone, |editing| {
            let goes_above = is_whole_lines && !editing.has_selected_text();
            if goes_above { editing.paste_lines(&text) } else { editing.paste(&text) }
        });
    });
}
