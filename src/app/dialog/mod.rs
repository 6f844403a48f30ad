//! What takes the keys from the panes until it is accepted or cancelled.

mod field;
mod picker;

use ratatui::layout::{Margin, Rect, Size};

pub use self::field::Field;
pub use self::picker::{Item, Picker};
use super::actions::Action;
use super::editor::find::{self, Find};
use super::host::clipboard;
use super::input::{self, Input};
use super::panes::Hint;
use super::search::{self, Search};
use super::{App, reports, wrap};

pub const ACTIONS: &[Action] = &[
    Action::key("dialog.accept", "Accept the dialog", accept),
    Action::key("dialog.cancel", "Close the dialog", close),
    Action::key("dialog.next", "Choose the next entry", |app| step(app, 1)),
    Action::key("dialog.previous", "Choose the previous entry", |app| step(app, -1)),
    Action::key("dialog.next_page", "Choose an entry a page down", |app| {
        step(app, picker::ROWS as isize)
    }),
    Action::key("dialog.previous_page", "Choose an entry a page up", |app| {
        step(app, -(picker::ROWS as isize))
    }),
    Action::key("dialog.paste", "Paste into the field", |app| {
        clipboard::paste(app, |app, copied| input::give(app, Input::Paste(copied.text)));
    }),
];

pub enum Dialog {
    Picker(Picker),
    Prompt(Prompt),
    Choice(Choice),
    /// What it holds is in [`App::composer`].
    Task,
    Listing(reports::Listing),
    Find(Find),
    Search(Search),
}

impl Dialog {
    /// The sections of the keymap that apply in the dialog, the most particular first.
    pub fn contexts(&self) -> &'static [&'static str] {
        match self {
            Self::Picker(_) | Self::Prompt(_) | Self::Choice(_) | Self::Listing(_) => &["dialog"],
            Self::Task => &["prompt", "dialog"],
            Self::Find(_) => &["find", "query", "dialog"],
            Self::Search(_) => &["search", "query", "dialog"],
        }
    }

    pub fn hints(&self) -> &'static [Hint] {
        match self {
            Self::Picker(_) | Self::Prompt(_) | Self::Choice(_) => {
                &[("dialog.accept", "accept"), ("dialog.cancel", "cancel")]
            }
            Self::Task => &[
                ("prompt.send", "send"),
                ("prompt.new_line", "new line"),
                ("prompt.up", "earlier"),
                ("dialog.cancel", "close"),
            ],
            Self::Listing(_) => &[("dialog.accept", "go to the task"), ("dialog.cancel", "close")],
            Self::Find(find) => find.hints(),
            Self::Search(search) => search.hints(),
        }
    }

    pub(super) fn prepare(&mut self, screen: Size) {
        match self {
            Self::Picker(picker) => picker.prepare(),
            Self::Listing(listing) => listing.prepare(screen),
            Self::Search(search) => search.prepare(screen),
            _ => {}
        }
    }
}

pub fn close(app: &mut App) {
    if let Some(Dialog::Search(search)) = app.dialog.take() {
        search::put_away(app, search);
    }
}

pub(super) fn on_input(app: &mut App, input: Input) {
    let screen = app.panes.size;
    let is_chosen = match &mut app.dialog {
        Some(Dialog::Picker(picker)) => picker.on_input(input, screen),
        Some(Dialog::Choice(choice)) => choice.on_input(input, screen),
        Some(Dialog::Prompt(prompt)) => {
            prompt.field.on_input(&input);
            false
        }
        Some(Dialog::Task) => return super::compose::on_input(app, input),
        Some(Dialog::Listing(_)) => reports::on_input(app, input),
        Some(Dialog::Find(_)) => return find::on_input(app, input),
        Some(Dialog::Search(_)) => return search::on_input(app, input),
        None => false,
    };
    if is_chosen {
        accept(app);
    }
}

fn accept(app: &mut App) {
    match app.dialog.take() {
        Some(Dialog::Picker(picker)) => picker.accept(app),
        Some(Dialog::Listing(listing)) => reports::accept(app, &listing),
        Some(Dialog::Prompt(prompt)) => (prompt.on_accept)(app, prompt.field.text()),
        Some(Dialog::Choice(mut choice)) => choice.options.swap_remove(choice.selected).run(app),
        other => {
            app.dialog = other;
            search::accept(app);
        }
    }
}

fn step(app: &mut App, by: isize) {
    match &mut app.dialog {
        Some(Dialog::Picker(picker)) => picker.step(by),
        Some(Dialog::Listing(listing)) => listing.step(by),
        Some(Dialog::Search(search)) => search.step(by),
        Some(Dialog::Choice(choice)) => {
            choice.selected = stepped(choice.selected, by, choice.options.len())
        }
        _ => {}
    }
}

/// Moves an index within a list of `length`, stopping at its ends.
pub fn stepped(index: usize, by: isize, length: usize) -> usize {
    index.saturating_add_signed(by).min(length.saturating_sub(1))
}

/// The first row to show so that `selected` is among `height` rows, moving as little as can be.
pub fn scrolled_to(top: usize, selected: usize, height: usize) -> usize {
    top.max((selected + 1).saturating_sub(height)).min(selected)
}

/// Where a dialog with `rows` rows inside its border goes.
pub fn frame(screen: Size, rows: usize) -> Rect {
    let width = screen.width.saturating_sub(4).min(84);
    let area = Rect::new(
        (screen.width - width) / 2,
        screen.height / 10,
        width,
        (rows as u16).saturating_add(2),
    );
    area.intersection(Rect::new(0, 0, screen.width, screen.height.saturating_sub(1)))
}

pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(1, 1))
}

type OnText = Box<dyn FnOnce(&mut App, &str)>;

/// Asks for one line of text.
pub struct Prompt {
    pub title: String,
    pub field: Field,
    on_accept: OnText,
}

pub fn prompt(
    app: &mut App,
    title: impl Into<String>,
    field: Field,
    on_accept: impl FnOnce(&mut App, &str) + 'static,
) {
    app.dialog =
        Some(Dialog::Prompt(Prompt { title: title.into(), field, on_accept: Box::new(on_accept) }));
}

/// A question whose answers are chosen with arrows or digits, which no input method holds back.
pub struct Choice {
    pub question: String,
    pub options: Vec<Item>,
    pub selected: usize,
}

/// Adds "Cancel" to `options`. The first is preselected, so it must be one that loses nothing.
pub fn ask(app: &mut App, question: impl Into<String>, options: Vec<Item>) {
    open_choice(app, question.into(), 0, options);
}

/// Like [`ask`], with "Cancel" preselected, so that a stray Enter does nothing.
pub fn ask_warily(app: &mut App, question: impl Into<String>, options: Vec<Item>) {
    open_choice(app, question.into(), options.len(), options);
}

fn open_choice(app: &mut App, question: String, selected: usize, mut options: Vec<Item>) {
    options.push(Item::new("Cancel", "", |_| {}));
    app.dialog = Some(Dialog::Choice(Choice { question, options, selected }));
}

impl Choice {
    /// The rows above the options: as much of the question as leaves room for them, and a gap.
    pub fn head(&self, screen: Size) -> Vec<String> {
        let most = inside(frame(screen, screen.height.into()));
        let mut lines = wrap::lines(&self.question, most.width.saturating_sub(2));
        lines.push(String::new());
        lines.truncate(usize::from(most.height).saturating_sub(self.options.len()));
        lines
    }

    pub fn frame(&self, screen: Size) -> Rect {
        frame(screen, self.head(screen).len() + self.options.len())
    }

    /// Returns whether an option was chosen.
    fn on_input(&mut self, input: Input, screen: Size) -> bool {
        let index = match input {
            Input::Key(key) => input::typed(key)
                .and_then(|c| c.to_digit(10)?.checked_sub(1))
                .map(|index| index as usize),
            Input::Mouse(mouse) => {
                clicked_row(mouse, self.frame(screen), self.head(screen).len() as u16)
            }
            Input::Paste(_) => None,
        };
        index
            .filter(|&index| index < self.options.len())
            .map(|index| self.selected = index)
            .is_some()
    }
}

/// The row that a click hit, counted from `skipped` rows inside `frame`.
pub fn clicked_row(mouse: input::Mouse, frame: Rect, skipped: u16) -> Option<usize> {
    let is_hit = mouse.is_click() && inside(frame).contains(mouse.position());
    mouse.position().y.checked_sub(inside(frame).y + skipped).filter(|_| is_hit).map(usize::from)
}
