//! Gives the editor's keys to [`cocode_text::vim`] while the keymap binds [`KEY`].

mod commands;

use std::collections::BTreeMap;
use std::ops::Range;

use cocode_text::vim::{self, Marks, Mode, Request, Shape, Window, keys};
use cocode_text::{
    Buffer, Conventions, Grouping, Language, Layout, Pattern, SearchOptions, Selection, Transaction,
};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::view::MARGIN;
use super::{DocumentId, Editor, View, change_current};
use crate::app::actions::Action;
use crate::app::host::clipboard::{self, Copied};
use crate::app::panes::Pane;
use crate::app::{App, input, language};

/// Not something to run: it keeps a key from the action that a wider context has for it.
pub const KEY: Action = Action::key("vim.key", "Give the key to Vim", |_| {});

#[derive(Default)]
pub struct State {
    pub vim: vim::Vim,
    marks: BTreeMap<DocumentId, Marks>,
    /// The split and the document that had the last key.
    window: (usize, Option<DocumentId>),
}

impl State {
    /// For an edit that Vim did not make. During its own, it holds the document's marks.
    pub(super) fn on_edit(&mut self, id: DocumentId, transaction: &Transaction) {
        let Some(marks) = self.marks.get_mut(&id) else { return };
        marks.follow(transaction);
        if self.window.1 == Some(id) {
            self.vim.note_edit(transaction);
        }
    }
}

fn window_of(editor: &Editor) -> (usize, Option<DocumentId>) {
    (editor.active, editor.view().map(|view| view.document))
}

/// The mode, if the keymap is Vim's. Another window starts in normal mode.
pub fn mode(app: &App) -> Option<Mode> {
    app.keymap.contexts_of(KEY.name).next()?;
    let state = &app.editor.vim;
    Some(if state.window == window_of(&app.editor) { state.vim.mode() } else { Mode::Normal })
}

fn focused_mode(app: &App) -> Option<Mode> {
    mode(app).filter(|_| app.dialog.is_none() && app.panes.focused() == Pane::Editor)
}

/// The `:` or `/` line and the caret's offset in it, while keys go there.
pub fn prompt(app: &App) -> Option<(String, usize)> {
    focused_mode(app).and_then(|_| app.editor.vim.vim.prompt())
}

/// The keymap's contexts, while keys go to Vim.
pub fn contexts(app: &App) -> Option<&'static [&'static str]> {
    Some(if focused_mode(app)?.is_typing() || prompt(app).is_some() {
        &["vim_insert", "editor", "global", "always"]
    } else {
        &["vim", "editor", "global", "always"]
    })
}

/// What the status line says: the mode, a recording, and the keys of the command so far.
pub fn status(app: &App) -> Option<String> {
    let name = match mode(app)? {
        Mode::Normal => "NORMAL",
        Mode::Insert => "INSERT",
        Mode::Replace => "REPLACE",
        Mode::Visual(Shape::Characters) => "VISUAL",
        Mode::Visual(Shape::Lines) => "V-LINE",
        Mode::Visual(Shape::Block) => "V-BLOCK",
    };
    let vim = &app.editor.vim.vim;
    let recording = vim.recording().map(|name| format!(" recording @{name}")).unwrap_or_default();
    Some(format!("{name}{recording} {}", vim.pending_keys()).trim_end().to_owned())
}

/// What visual mode selects of the rows that `view` shows.
pub fn selected(app: &App, view: &View) -> Option<Vec<Range<usize>>> {
    mode(app).filter(|mode| matches!(mode, Mode::Visual(_)))?;
    let text = app.editor.document_of(view).text();
    let lines =
        text.byte_to_line(view.rows.first()?.start)..text.byte_to_line(view.rows.last()?.end) + 1;
    app.editor.vim.vim.selected(text, view.layout.tab_width, &view.selection, lines)
}

/// The action to run for `key`, given the one that the keymap has. With none, the pane gets it.
pub fn route(
    app: &mut App,
    key: KeyEvent,
    action: Option<&'static Action>,
) -> Option<&'static Action> {
    let Some(mode) = focused_mode(app) else { return action };
    let action = action.filter(|action| action.name != KEY.name)?;
    if key.code == KeyCode::Esc {
        // One Esc both closes a pop-up and ends insert mode.
        (action.run)(app);
        return None;
    }
    if is_after_escape(key) && mode != Mode::Normal {
        return None;
    }
    let mut vim = std::mem::take(&mut app.editor.vim.vim);
    if let Some((view, document)) = app.editor.current() {
        vim.hand_over(document.text(), view.layout.tab_width, &mut view.selection);
    }
    app.editor.vim.vim = vim;
    Some(action)
}

/// Esc and a key that follows it at once arrive as Alt and that key.
fn is_after_escape(key: KeyEvent) -> bool {
    matches!(key.code, KeyCode::Char(_)) && key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT
}

pub(super) fn on_key(app: &mut App, key: KeyEvent) {
    if is_after_escape(key) {
        press(app, keys::ESC);
    }
    let key = match key.code {
        KeyCode::Char(c) if input::typed(key).is_some() || is_after_escape(key) => c,
        KeyCode::Char(c @ ('a'..='z' | '[' | ']')) if key.modifiers == KeyModifiers::CONTROL => {
            keys::ctrl(c)
        }
        KeyCode::Esc => keys::ESC,
        KeyCode::Enter => keys::ENTER,
        KeyCode::Tab => '\t',
        KeyCode::Backspace => keys::BACKSPACE,
        KeyCode::Delete => keys::DELETE,
        KeyCode::Left => keys::LEFT,
        KeyCode::Right => keys::RIGHT,
        KeyCode::Up => keys::UP,
        KeyCode::Down => keys::DOWN,
        KeyCode::Home => keys::HOME,
        KeyCode::End => keys::END,
        KeyCode::PageUp => keys::ctrl('b'),
        KeyCode::PageDown => keys::ctrl('f'),
        _ => return,
    };
    let is_typed = !key.is_control() && mode(app) == Some(Mode::Insert);
    let has_selection = app.editor.view().is_some_and(|view| !view.selection.primary().is_empty());
    if is_typed && has_selection && !(keys::LEFT..=keys::END).contains(&key) {
        // A completion leaves its placeholder selected, to be typed over.
        super::edit(app, Grouping::Held, |editing| editing.cut());
    }
    press(app, key);
    if is_typed {
        language::on_typed(app, key);
    }
}

fn press(app: &mut App, key: char) {
    work(app, |vim, window| vim.press(key, window));
}

pub(super) fn paste(app: &mut App, text: &str) {
    work(app, |vim, window| vim.paste(text, window));
}

fn work(app: &mut App, work: impl FnOnce(&mut vim::Vim, Window)) {
    let (mut state, window) = (std::mem::take(&mut app.editor.vim), window_of(&app.editor));
    if std::mem::replace(&mut state.window, window) != window {
        state.vim.change_window();
        state.marks.retain(|&id, _| app.editor.by_id(id).is_some());
    }
    let auto_pairs = app.settings.auto_pairs;
    if app.editor.current().is_some() {
        change_current(app, |view, document| {
            let height = usize::from(view.area.height);
            let window = Window {
                buffer: &mut document.buffer,
                marks: state.marks.entry(document.id).or_default(),
                conventions: &document.conventions,
                auto_pairs,
                selection: &mut view.selection,
                layout: view.layout,
                top: &mut view.top,
                height,
                margin: MARGIN.unsigned_abs().min(height.saturating_sub(1) / 2),
            };
            work(&mut state.vim, window);
        });
    } else {
        work_without_text(&mut state.vim, work);
    }
    let (requests, is_paused) = (state.vim.take_requests(), state.vim.is_paused());
    app.editor.vim = state;
    requests.into_iter().for_each(|request| carry_out(app, request));
    if is_paused {
        app.wait_for(|| (), |app, ()| resume(app));
    }
}

/// `:e` and `:q` are needed most when no text is open.
fn work_without_text(vim: &mut vim::Vim, work: impl FnOnce(&mut vim::Vim, Window)) {
    let mut buffer = Buffer::default();
    let window = Window {
        conventions: &Conventions::detect(Language::Plain, buffer.text()),
        buffer: &mut buffer,
        marks: &mut Marks::default(),
        auto_pairs: false,
        selection: &mut Selection::at(0),
        layout: Layout { tab_width: 1, wrap: None },
        top: &mut 0,
        height: 1,
        margin: 0,
    };
    work(vim, window);
    if vim.mode() != Mode::Normal {
        vim.change_window();
    }
}

fn resume(app: &mut App) {
    if focused_mode(app).is_some() {
        work(app, vim::Vim::resume);
    } else {
        app.editor.vim.vim.stop_macro();
    }
}

fn carry_out(app: &mut App, request: Request) {
    match request {
        Request::Say(text) => app.say(text),
        Request::Complain(text) => app.complain(text),
        Request::Run { name, is_forced, argument } => {
            commands::run(app, &name, is_forced, &argument)
        }
        Request::ReadClipboard => {
            clipboard::paste(app, |app, copied| app.editor.vim.vim.set_clipboard(&copied.text));
        }
        Request::WriteClipboard(text) => {
            clipboard::copy(app, Copied { is_whole_lines: text.ends_with('\n'), text });
        }
        Request::Highlight(source) => {
            app.editor.shows_matches = source.is_some();
            let known = app.editor.search.as_ref().map(Pattern::source);
            if let Some(source) = source.filter(|source| Some(source.as_str()) != known) {
                let options = SearchOptions { regex: true, match_case: true, whole_word: false };
                app.editor.search = Pattern::new(&source, options).ok();
            }
        }
    }
}
