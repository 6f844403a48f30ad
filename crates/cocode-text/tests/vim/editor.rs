//! The least that Vim needs around it.

use cocode_text::vim::{Marks, Request, Vim, Window, keys};
use cocode_text::{Buffer, Conventions, Language, Layout, Rope, Selection};

pub struct Editor {
    pub vim: Vim,
    pub buffer: Buffer,
    pub selection: Selection,
    pub requests: Vec<Request>,
    pub top: usize,
    marks: Marks,
    conventions: Conventions,
}

impl Editor {
    pub fn new(text: &str, language: Language) -> Self {
        let text = Rope::from(text);
        Self {
            conventions: Conventions {
                indent: "  ".into(),
                ..Conventions::detect(language, &text)
            },
            vim: Vim::default(),
            buffer: Buffer::new(text),
            selection: Selection::at(0),
            requests: Vec::new(),
            top: 0,
            marks: Marks::default(),
        }
    }

    pub fn with_window(&mut self, work: impl FnOnce(&mut Vim, Window)) {
        let window = Window {
            buffer: &mut self.buffer,
            marks: &mut self.marks,
            conventions: &self.conventions,
            auto_pairs: true,
            selection: &mut self.selection,
            layout: Layout { tab_width: 4, wrap: None },
            top: &mut self.top,
            height: 20,
            margin: 3,
        };
        work(&mut self.vim, window);
        self.requests.extend(self.vim.take_requests());
    }

    /// `script` is in the notation of Vim's manual.
    pub fn press(&mut self, mut script: &str) -> &mut Self {
        let named = || ('\0'..' ').chain([keys::DELETE]).chain(keys::LEFT..=keys::END);
        while let Some(first) = script.chars().next() {
            let is_next = |&key: &char| script.starts_with(&keys::name(key));
            let key = if first == '<' { named().find(is_next).unwrap_or(first) } else { first };
            script = &script[keys::name(key).len()..];
            self.with_window(|vim, window| vim.press(key, window));
            while self.vim.is_paused() {
                self.with_window(Vim::resume);
            }
        }
        self
    }

    pub fn text(&self) -> String {
        self.buffer.text().to_string()
    }

    pub fn caret(&self) -> usize {
        self.selection.primary().head
    }
}
