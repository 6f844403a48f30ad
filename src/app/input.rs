//! Takes keys, pastes and the mouse to the dialog or pane that they are for, strictly in order.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Size};

use super::editor::vim;
use super::panes::{Pane, Target};
use super::{App, dialog, keymap, watch};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);
const WHEEL_ROWS: isize = 3;

/// What the keymap has no action for.
pub enum Input {
    Key(KeyEvent),
    Paste(String),
    Mouse(Mouse),
}

#[derive(Clone, Copy)]
pub struct Mouse {
    pub event: MouseEvent,
    /// 2 for a double click, and so on.
    pub clicks: u8,
}

impl Mouse {
    pub fn position(self) -> Position {
        Position::new(self.event.column, self.event.row)
    }

    pub fn is_click(self) -> bool {
        self.event.kind == MouseEventKind::Down(MouseButton::Left)
    }

    pub fn is_drag(self) -> bool {
        self.event.kind == MouseEventKind::Drag(MouseButton::Left)
    }

    /// How many rows the wheel scrolls down.
    pub fn wheel(self) -> Option<isize> {
        match self.event.kind {
            MouseEventKind::ScrollDown => Some(WHEEL_ROWS),
            MouseEventKind::ScrollUp => Some(-WHEEL_ROWS),
            _ => None,
        }
    }
}

/// The character that `key` types, if it types one.
pub fn typed(key: KeyEvent) -> Option<char> {
    let KeyCode::Char(c) = key.code else { return None };
    let held = key.modifiers - KeyModifiers::SHIFT;
    // Windows reports AltGr as Ctrl+Alt.
    let is_alt_gr = cfg!(windows) && held == KeyModifiers::CONTROL | KeyModifiers::ALT;
    (held.is_empty() || is_alt_gr).then_some(c)
}

/// Input waits here while what it is meant for, such as a file being opened, is not ready.
#[derive(Default)]
pub struct Queue {
    events: VecDeque<Event>,
    holds: usize,
    dragged: Option<Target>,
    last_click: Option<(Instant, Mouse)>,
}

impl Queue {
    pub(super) fn push(&mut self, event: Event) {
        self.events.push_back(event);
    }

    pub(super) fn hold(&mut self) {
        self.holds += 1;
    }

    pub(super) fn release(&mut self) {
        self.holds -= 1;
    }
}

pub(super) fn deliver(app: &mut App) {
    while !is_held(app)
        && let Some(event) = app.input.events.pop_front()
    {
        app.reports.may_brief &=
            !matches!(event, Event::Key(_) | Event::Paste(_) | Event::Mouse(_));
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            Event::Key(key) => on_key(app, keymap::normalised(key)),
            Event::Paste(text) => give(app, Input::Paste(text)),
            Event::Mouse(event) => on_mouse(app, event),
            Event::Resize(width, height) => {
                app.panes.size = Size::new(width, height);
                app.host.repaint = true;
            }
            Event::FocusGained => watch::check_everything(app),
            Event::FocusLost => {}
        }
    }
}

fn is_held(app: &App) -> bool {
    let is_loading = app.panes.focused() == Pane::Editor && app.editor.is_loading();
    app.input.holds > 0 || is_loading || awaits_list(app) || app.host.exit.is_some()
}

/// A name can be typed while its list is on the way. The key that chooses from the list waits.
fn awaits_list(app: &App) -> bool {
    let chooses = |key: KeyEvent| {
        let action = app.keymap.action(contexts(app), keymap::normalised(key).into());
        action.is_some_and(|action| !matches!(action.name, "dialog.cancel" | "dialog.paste"))
    };
    matches!(&app.dialog, Some(dialog::Dialog::Picker(picker)) if picker.is_settling())
        && app.input.events.front().and_then(Event::as_key_event).is_some_and(chooses)
}

/// The keymap's contexts that apply now, the most particular first.
pub fn contexts(app: &App) -> &'static [&'static str] {
    let of_pane = || vim::contexts(app).unwrap_or(app.panes.focused().contexts());
    app.dialog.as_ref().map_or_else(of_pane, |dialog| dialog.contexts())
}

pub(super) fn on_key(app: &mut App, key: KeyEvent) {
    app.message = None;
    let mut open = super::language::contexts(app);
    open.extend(super::debug::context(app));
    open.extend(contexts(app));
    let action = app.keymap.action(&open, key.into());
    match vim::route(app, key, action) {
        Some(action) => (action.run)(app),
        None => give(app, Input::Key(key)),
    }
}

/// Gives `input` to the dialog, or else to the focused pane.
pub fn give(app: &mut App, input: Input) {
    if app.dialog.is_some() {
        dialog::on_input(app, input)
    } else {
        app.panes.focused().on_input(app, input)
    }
}

fn on_mouse(app: &mut App, event: MouseEvent) {
    let mut mouse = Mouse { event, clicks: 1 };
    let is_press = matches!(event.kind, MouseEventKind::Down(_));
    if is_press {
        let repeats =
            |(at, last): &(Instant, Mouse)| last.event == event && at.elapsed() < DOUBLE_CLICK;
        mouse.clicks += app.input.last_click.filter(repeats).map_or(0, |(_, last)| last.clicks % 3);
        app.input.last_click = Some((Instant::now(), mouse));
        app.message = None;
    }
    if app.dialog.is_some() {
        app.input.dragged = None;
        return dialog::on_input(app, Input::Mouse(mouse));
    }
    let target = match event.kind {
        MouseEventKind::Moved => None,
        MouseEventKind::Drag(_) => app.input.dragged,
        MouseEventKind::Up(_) => app.input.dragged.take(),
        _ => super::panes::target_at(app, mouse.position()),
    };
    if is_press {
        app.input.dragged = target;
    }
    match target {
        Some(Target::Edge(slot)) if mouse.is_drag() => app.panes.drag_edge(slot, mouse.position()),
        Some(Target::Title(pane)) if is_press => {
            app.focus(pane);
            app.panes.is_zoomed ^= mouse.clicks == 2;
        }
        Some(Target::Body(pane)) => {
            if is_press {
                app.focus(pane);
            }
            pane.on_input(app, Input::Mouse(mouse));
        }
        _ => {}
    }
}
