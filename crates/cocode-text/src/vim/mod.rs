//! Vim's keys, over a [`Buffer`]. Neovim with its default options is the reference.
//!
//! [`Vim`] holds what lasts between keys and across files: the mode, the registers, the last
//! change. Each key is given a [`Window`] to work on. Whatever lies beyond the text, such as
//! saving or the clipboard, comes back as a [`Request`].
//!
//! A command that cannot be done returns `None`, which also ends the macro that it is part of.

mod block;
mod brackets;
mod command;
mod ex;
mod insert;
pub mod keys;
mod lines;
mod marks;
mod motions;
mod normal;
mod numbers;
mod objects;
mod operators;
mod pattern;
mod prompt;
mod put;
mod registers;
mod scrolling;
mod search;
mod session;
mod substitute;
mod visual;
mod words;

use std::collections::VecDeque;

use self::command::{Awaited, Command};
pub use self::ex::is_spelled;
use self::insert::{Insertion, Typed};
pub use self::marks::Marks;
use self::normal::Repeat;
use self::prompt::Prompt;
use self::registers::{Register, Registers};
use self::search::Search;
use self::session::Session;
use crate::{Buffer, Conventions, Cursor, Layout, Selection, hangul};

/// What a pause counts as, towards the keys after which a macro is taken to be endless.
const KEYS_FOR_A_PAUSE: usize = 1000;

/// How text is selected, and so how it is put back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Characters,
    Lines,
    Block,
}

impl Shape {
    fn named(name: &str) -> Option<Self> {
        match name {
            "v" => Some(Self::Characters),
            "V" => Some(Self::Lines),
            "<C-v>" => Some(Self::Block),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Normal,
    Insert,
    Replace,
    Visual(Shape),
}

impl Mode {
    pub fn is_typing(self) -> bool {
        matches!(self, Self::Insert | Self::Replace)
    }
}

/// What only the program around the text can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Say(String),
    Complain(String),
    /// A `:` command that does not work on the text. Keys such as `ZZ` come as their command.
    Run {
        name: String,
        is_forced: bool,
        argument: String,
    },
    /// Answer with [`Vim::set_clipboard`].
    ReadClipboard,
    WriteClipboard(String),
    /// Show the matches of this regular expression, or none.
    Highlight(Option<String>),
}

/// The document that has the caret, and the view onto it.
pub struct Window<'a> {
    pub buffer: &'a mut Buffer,
    pub marks: &'a mut Marks,
    pub conventions: &'a Conventions,
    pub auto_pairs: bool,
    /// In visual mode, both ends are on selected characters.
    pub selection: &'a mut Selection,
    pub layout: Layout,
    /// An offset in the first row.
    pub top: &'a mut usize,
    pub height: usize,
    /// The rows that the view keeps between the caret and its top or bottom.
    pub margin: usize,
}

#[derive(Default)]
pub struct Vim {
    mode: Mode,
    /// The keys of the command so far.
    pending: Vec<char>,
    awaited: Awaited,
    prompt: Option<Prompt>,
    /// The lines entered after `:`, and after `/` or `?`.
    histories: [Vec<String>; 2],
    insertion: Insertion,
    /// Set by Ctrl+O in insert mode, which goes on after one command.
    resumes_insert: bool,
    registers: Registers,
    recording: Option<(char, String)>,
    last_macro: Option<char>,
    /// The keys of macros that are yet to run, and how many have since a key was pressed.
    queue: VecDeque<char>,
    replayed: usize,
    repeat: Option<Repeat>,
    last_find: Option<Command>,
    search: Search,
    /// The line and byte at which the open undo step began.
    change_start: Option<(usize, usize)>,
    /// The cursor as the last key left it. Any other was put there by something else.
    left_at: Cursor,
    requests: Vec<Request>,
}

impl Vim {
    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn pending_keys(&self) -> String {
        self.pending.iter().copied().map(keys::name).collect()
    }

    /// The register that keys are being recorded into.
    pub fn recording(&self) -> Option<char> {
        self.recording.as_ref().map(|recording| recording.0)
    }

    /// The `:` or `/` line being typed, and the caret's offset in it.
    pub fn prompt(&self) -> Option<(String, usize)> {
        self.prompt.as_ref().map(Prompt::shown)
    }

    /// Takes one key. Where a command is due, Hangul counts as the keys that typed it.
    pub fn press(&mut self, key: char, window: Window) {
        self.replayed = 0;
        Session::run(self, window, |session| {
            let is_command = session.vim.awaits_command();
            let strokes = if is_command { hangul::strokes(key) } else { vec![key] };
            for stroke in strokes {
                let is_key = is_command && !session.vim.mode.is_typing();
                let key = if is_key { hangul::key_of(stroke) } else { stroke };
                session.vim.recording.iter_mut().for_each(|recording| recording.1.push(key));
                session.take(key)?;
            }
            Some(())
        });
    }

    /// Takes text that is not keys. Outside insert mode it goes in as `P` would put it.
    pub fn paste(&mut self, text: &str, window: Window) {
        Session::run(self, window, |session| match &mut session.vim.prompt {
            Some(prompt) => {
                prompt.insert(text);
                Some(())
            }
            None if session.vim.mode.is_typing() => session.type_in(Typed::Text(text.to_owned())),
            None => session.put(&Register::new(text, Shape::Characters), "P", 1),
        });
    }

    /// Whether a macro waits for its requests to be carried out. [`Self::resume`] goes on.
    pub fn is_paused(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn resume(&mut self, window: Window) {
        Session::run(self, window, |session| session.spend(KEYS_FOR_A_PAUSE));
    }

    pub fn stop_macro(&mut self) {
        self.queue.clear();
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    pub fn set_clipboard(&mut self, text: &str) {
        if self.registers.get(Some('+')).is_none_or(|known| *known.text != *text) {
            let shape = if text.ends_with('\n') { Shape::Lines } else { Shape::Characters };
            self.registers.set('+', Register::new(text, shape));
        }
    }

    /// Forgets what belonged to the window that had the caret until now.
    pub fn change_window(&mut self) {
        self.pending.clear();
        (self.mode, self.awaited, self.prompt) = (Mode::Normal, Awaited::Key, None);
        (self.resumes_insert, self.change_start) = (false, None);
    }

    fn awaits_command(&self) -> bool {
        self.prompt.is_none() && !self.mode.is_typing() && self.awaited == Awaited::Key
    }
}
