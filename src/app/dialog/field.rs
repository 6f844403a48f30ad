//! One line of text being typed.

use cocode_text::{Cursor, Rope, Text, motion};
use crossterm::event::{KeyCode, KeyModifiers};

use crate::app::input::{self, Input};

#[derive(Clone, Default)]
pub struct Field {
    text: String,
    pub cursor: Cursor,
}

impl Field {
    /// With the caret at the end.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { cursor: Cursor::at(text.len()), text }
    }

    /// With all of it selected, so that typing replaces it.
    pub fn selected(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { cursor: Cursor::new(0, text.len()), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns whether the text changed.
    pub fn on_input(&mut self, input: &Input) -> bool {
        let key = match input {
            Input::Key(key) => *key,
            Input::Paste(text) => {
                return self
                    .replace(self.cursor, text.split(['\r', '\n']).next().unwrap_or_default());
            }
            Input::Mouse(_) => return false,
        };
        if let Some(c) = input::typed(key) {
            return self.replace(self.cursor, c.encode_utf8(&mut [0; 4]));
        }
        let (rope, head) = (Rope::from(self.text()), self.cursor.head);
        let by_word = key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
        let reach = match key.code {
            KeyCode::Left | KeyCode::Backspace | KeyCode::Char('w') if by_word => {
                motion::word_left(&rope, head)
            }
            KeyCode::Right | KeyCode::Delete if by_word => motion::word_right(&rope, head),
            KeyCode::Left | KeyCode::Backspace => rope.previous_grapheme(head),
            KeyCode::Right | KeyCode::Delete => rope.next_grapheme(head),
            KeyCode::Home | KeyCode::Char('u' | 'a') => 0,
            KeyCode::End => self.text.len(),
            _ => return false,
        };
        match key.code {
            KeyCode::Backspace | KeyCode::Delete | KeyCode::Char('w' | 'u') => {
                return self.replace(
                    if self.cursor.is_empty() { Cursor::new(head, reach) } else { self.cursor },
                    "",
                );
            }
            KeyCode::Char(_) => self.cursor = Cursor::new(0, self.text.len()),
            _ => {
                self.cursor = self.cursor.moved(reach, key.modifiers.contains(KeyModifiers::SHIFT))
            }
        }
        false
    }

    fn replace(&mut self, part: Cursor, with: &str) -> bool {
        self.text.replace_range(part.range(), with);
        self.cursor = Cursor::at(part.start() + with.len());
        !part.is_empty() || !with.is_empty()
    }
}
