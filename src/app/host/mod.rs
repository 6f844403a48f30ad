//! The terminal that cocode runs in: its modes, its signals and its clipboard.

#[cfg(any(windows, test))]
mod burst;
pub mod clipboard;
mod os;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};
use std::thread;

use crossterm::clipboard::CopyToClipboard;
use crossterm::{execute, terminal};
use ratatui::layout::Size;

use super::actions::Action;
use super::events::Sender;
use super::{App, editor};
use crate::ui::Screen;

pub const ACTIONS: &[Action] = &[
    Action::new("app.quit", "Quit", |app| {
        editor::when_nothing_is_unsaved(app, |app| app.host.exit = Some(Exit::Quit))
    }),
    Action::new("app.suspend", "Suspend to the shell", |app| app.host.suspend = true),
    Action::new("app.repaint", "Redraw the screen", |app| app.host.repaint = true),
];

/// The alternate screen, no wrapping, bracketed paste and focus reports.
const MODES_ON: &str = "\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[?1004h";
/// Also ends a frame that was cut short, and resets the colours and the cursor.
const MODES_OFF: &str =
    "\x1b[?2026l\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[m\x1b[0 q\x1b[?25h\x1b[?1049l";

#[derive(Clone, Copy)]
pub enum Exit {
    Quit,
    Signal(i32),
}

/// What the event loop is to do with the terminal before the next frame.
#[derive(Default)]
pub struct Requests {
    pub exit: Option<Exit>,
    pub suspend: bool,
    pub repaint: bool,
    clipboard: clipboard::Clipboard,
    alert: String,
}

impl Requests {
    /// Rings the bell. A `notification` must not start with a digit, which ConEmu and its heirs
    /// would take for a command.
    pub fn alert(&mut self, notification: Option<String>) {
        let sequence = |text: String| format!("\x1b]9;{}\x1b\\", cocode_text::visible_line(&text));
        self.alert = notification.map(sequence).unwrap_or_default() + "\x07";
    }
}

pub fn size() -> io::Result<Size> {
    terminal::size().map(Size::from)
}

pub fn enter() -> io::Result<()> {
    os::enable_raw_mode()?;
    io::stdout().write_all(MODES_ON.as_bytes())?;
    os::set_input_modes(true)
}

/// Does all it can, also when the terminal is gone.
pub fn leave() {
    let _ = os::set_input_modes(false);
    let _ = io::stdout().write_all(MODES_OFF.as_bytes()).and_then(|()| io::stdout().flush());
    let _ = terminal::disable_raw_mode();
}

/// Starts the threads that wait for keys and signals.
pub fn listen(sender: &Sender) -> io::Result<()> {
    os::listen_for_signals(sender.clone())?;
    let sender = sender.clone();
    thread::spawn(move || {
        while os::read_input().is_ok_and(|all| all.into_iter().all(|it| sender.send_input(it))) {}
        sender.send(|app| _ = app.host.exit.get_or_insert(Exit::Signal(1)));
    });
    Ok(())
}

/// Makes a panic on any thread end the event loop, so that the report shows on a sane terminal.
pub fn catch_panics(sender: &Sender) -> Arc<OnceLock<String>> {
    let (report, sender) = (Arc::new(OnceLock::new()), sender.clone());
    let first = report.clone();
    std::panic::set_hook(Box::new(move |panic| {
        let trace =
            Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        first.get_or_init(|| {
            trace.map_or_else(|| panic.to_string(), |trace| format!("{panic}\n{trace}"))
        });
        sender.send(|app| app.host.exit = Some(Exit::Quit));
    }));
    report
}

pub fn carry_out(app: &mut App, screen: &mut Screen) -> io::Result<()> {
    if let Some(text) = app.host.clipboard.take_unsent() {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?;
    }
    if !app.host.alert.is_empty() {
        execute!(io::stdout(), crossterm::style::Print(std::mem::take(&mut app.host.alert)))?;
    }
    if std::mem::take(&mut app.host.suspend) {
        leave();
        os::suspend()?;
        enter()?;
        app.panes.size = size()?;
        app.host.repaint = true;
    }
    if std::mem::take(&mut app.host.repaint) {
        screen.forget();
    }
    Ok(())
}
