//! The text of a prompt: a field that wraps, takes line breaks and recalls earlier prompts.

use cocode_text::{Cursor, Rope, Row, Text};
use crossterm::event::KeyCode;

use crate::app::dialog::{Field, scrolled_to};
use crate::app::input::Input;
use crate::app::wrap;

#[derive(Default)]
pub struct Draft {
    pub field: Field,
    /// As of the last frame.
    pub text: Rope,
    pub rows: Vec<Row>,
    pub top: usize,
    width: u16,
    recalled: Option<Recalled>,
}

/// An earlier prompt that is shown in place of what was being typed.
struct Recalled {
    at: isize,
    prompt: String,
    displaced: Field,
}

impl Draft {
    pub fn insert(&mut self, text: &str) {
        self.replace(self.field.cursor, &text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    pub fn replace(&mut self, part: Cursor, with: &str) {
        let mut text = self.field.text().to_owned();
        text.replace_range(part.range(), with);
        self.field = Field::new(text);
        self.field.cursor = Cursor::at(part.start() + with.len());
    }

    pub fn on_input(&mut self, input: &Input) {
        let line = || Rope::from(self.field.text()).line_around(self.field.cursor.head);
        match input {
            Input::Paste(text) => self.insert(text),
            Input::Key(key) if key.modifiers.is_empty() && key.code == KeyCode::Home => {
                self.field.cursor = Cursor::at(line().start)
            }
            Input::Key(key) if key.modifiers.is_empty() && key.code == KeyCode::End => {
                self.field.cursor = Cursor::at(line().end)
            }
            _ => _ = self.field.on_input(input),
        }
    }

    /// False if the caret is on the last row in that direction.
    pub fn move_rows(&mut self, by: isize) -> bool {
        let (text, layout, cursor) =
            (Rope::from(self.field.text()), wrap::layout(self.width.max(20)), self.field.cursor);
        let has_room = layout.row_by(&text, cursor.head, by) != layout.row_at(&text, cursor.head);
        if has_room {
            self.field.cursor = layout.move_rows(&text, cursor, by, false);
        }
        has_room
    }

    /// Steps through a list in which what was being typed lies between `below` and `above`.
    pub fn recall(&mut self, above: &[String], below: &[&str], by: isize) {
        let (at, mut prompt, typed) = match self.recalled.take() {
            Some(Recalled { at, prompt, displaced }) => (at, prompt, displaced),
            None => (0, String::new(), self.field.clone()),
        };
        let next = (at + by).clamp(-(above.len() as isize), below.len() as isize);
        match next {
            _ if next == at => {}
            0 => self.field = typed.clone(),
            1.. => self.field = Field::new(below[next as usize - 1]),
            _ => self.field = Field::new(&above[next.unsigned_abs() - 1]),
        }
        if next != at {
            prompt = self.field.text().to_owned();
        }
        self.recalled = (next != 0).then_some(Recalled { at: next, prompt, displaced: typed });
    }

    /// The texts that exist nowhere else: not an earlier prompt that is merely shown.
    pub fn typed(&self) -> impl Iterator<Item = &str> {
        let recalled = self.recalled.as_ref();
        let shown =
            Some(self.field.text()).filter(|text| recalled.is_none_or(|it| it.prompt != *text));
        recalled.map(|it| it.displaced.text()).into_iter().chain(shown)
    }

    pub fn caret_row(&self) -> usize {
        self.rows.partition_point(|row| row.start <= self.field.cursor.head).saturating_sub(1)
    }

    pub fn prepare(&mut self, width: u16, most_rows: usize) {
        if self.text != self.field.text() || width != self.width || self.rows.is_empty() {
            (self.text, self.width) = (Rope::from(self.field.text()), width);
            self.rows = wrap::layout(width).rows_from(&self.text, 0).collect();
        }
        self.top = scrolled_to(self.top, self.caret_row(), most_rows)
            .min(self.rows.len().saturating_sub(most_rows));
    }
}
