//! The terminal pane: its tabs, and which input goes to the child.

use std::path::PathBuf;

use cocode_term::{Link, Notice, Pick, Screen, Terminal};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::App;
use super::actions::Action;
use super::dialog::{Item, Picker};
use super::editor::{self, Place, find};
use super::host::clipboard::{self, Copied};
use super::input::{Input, Mouse};
use super::panes::Pane;

pub const ACTIONS: &[Action] = &[
    Action::new("terminal.new", "Terminal: open a new tab", |app| {
        app.panes.focus(Pane::Terminal);
        start(app);
    }),
    Action::new("terminal.next", "Terminal: go to the next tab", |app| switch(app, 1)),
    Action::new("terminal.previous", "Terminal: go to the previous tab", |app| switch(app, -1)),
    Action::new("terminal.close", "Terminal: close the tab", |app| {
        if let Some(id) = app.terminals.tabs.get(app.terminals.active).map(|tab| tab.0) {
            remove(app, id);
        }
    }),
    Action::key("terminal.page_up", "Terminal: scroll back a page", |app| {
        page(app, KeyCode::PageUp, 1)
    }),
    Action::key("terminal.page_down", "Terminal: scroll forward a page", |app| {
        page(app, KeyCode::PageDown, -1)
    }),
    Action::new("terminal.find", "Terminal: search the scrollback", find::open_in_terminal),
    Action::new("terminal.copy", "Terminal: copy the selection", copy),
    Action::new("terminal.copy_all", "Terminal: copy the whole scrollback", |app| {
        app.terminals.current().inspect(|terminal| terminal.select_all());
        copy(app);
    }),
    Action::new("terminal.paste", "Terminal: paste", |app| {
        clipboard::paste(app, |app, copied| on_input(app, Input::Paste(copied.text)));
    }),
    Action::new("terminal.links", "Terminal: go to a file:line in the output", list_links),
];

#[derive(Default)]
pub struct Terminals {
    /// Each with a number that is never used again.
    tabs: Vec<(u64, Terminal)>,
    active: usize,
    started: u64,
    /// The active tab, as of this frame.
    pub screen: Screen,
}

impl Terminals {
    pub fn current(&self) -> Option<&Terminal> {
        self.tabs.get(self.active).map(|tab| &tab.1)
    }

    pub fn title(&self) -> String {
        match self.current() {
            Some(terminal) if self.tabs.len() > 1 => {
                format!(
                    "Terminal {}/{} {}",
                    self.active + 1,
                    self.tabs.len(),
                    super::shown(terminal.name())
                )
            }
            _ => "Terminal".to_owned(),
        }
    }

    pub(super) fn prepare(&mut self, area: Rect) {
        self.screen =
            self.tabs.get_mut(self.active).map_or_else(Screen::default, |(_, terminal)| {
                terminal.resize(text_area(area).as_size());
                terminal.screen()
            });
    }
}

/// The pane without its margin.
pub fn text_area(pane: Rect) -> Rect {
    Rect { x: pane.x + 1, width: pane.width.saturating_sub(1), ..pane }
}

pub(super) fn start_if_none(app: &mut App) {
    if app.terminals.tabs.is_empty() {
        start(app);
    }
}

fn start(app: &mut App) {
    app.terminals.started += 1;
    let (id, sender) = (app.terminals.started, app.sender.clone());
    let (command, folder) = (app.settings.shell.clone(), app.workspace.clone());
    let size = text_area(app.panes.area(Pane::Terminal)).as_size();
    let notify = move |notice| {
        // Queued behind the start, so that a child that exits at once is still removed.
        sender.send(move |app| {
            if notice == Notice::Exited {
                app.wait_for(|| (), move |app, ()| remove(app, id))
            }
        });
    };
    app.wait_for(
        move || Terminal::start(&command, &folder, size, notify),
        move |app, started| match started {
            Ok(terminal) => {
                app.terminals.active = app.terminals.tabs.len();
                app.terminals.tabs.push((id, terminal));
            }
            Err(error) => {
                remove(app, id);
                app.complain(format!("Cannot start the shell: {error}"));
            }
        },
    );
}

fn remove(app: &mut App, id: u64) {
    let terminals = &mut app.terminals;
    let up_to_active =
        terminals.tabs.iter().take(terminals.active + 1).filter(|tab| tab.0 != id).count();
    terminals.tabs.retain(|tab| tab.0 != id);
    terminals.active = up_to_active.saturating_sub(1);
    if terminals.tabs.is_empty() {
        app.panes.hide(Pane::Terminal);
    }
}

fn switch(app: &mut App, step: isize) {
    let count = app.terminals.tabs.len().max(1);
    app.terminals.active = (app.terminals.active + count).saturating_add_signed(step) % count;
    app.focus(Pane::Terminal);
}

/// A full-screen program has no scrollback, so it gets the key.
fn page(app: &mut App, key: KeyCode, pages: i32) {
    match app.terminals.current() {
        Some(terminal) if terminal.is_full_screen() => {
            on_input(app, Input::Key(KeyEvent::from(key)))
        }
        Some(terminal) => terminal.scroll(pages * i32::from(app.panes.area(Pane::Terminal).height)),
        None => {}
    }
}

fn copy(app: &mut App) {
    if let Some(text) = app.terminals.current().and_then(Terminal::selected_text) {
        clipboard::copy(app, Copied { text, is_whole_lines: false });
        app.say("Copied");
    }
}

pub(super) fn on_input(app: &mut App, input: Input) {
    let Some(terminal) = app.terminals.current() else { return };
    match input {
        Input::Key(key) => _ = terminal.send(cocode_term::Input::Key(key)),
        Input::Paste(text) => _ = terminal.send(cocode_term::Input::Paste(&text)),
        Input::Mouse(mouse) => on_mouse(app, mouse),
    }
}

fn on_mouse(app: &mut App, mouse: Mouse) {
    let Some(terminal) = app.terminals.current() else { return };
    let area = text_area(app.panes.area(Pane::Terminal));
    let at = Position::new(
        mouse.event.column.saturating_sub(area.x),
        mouse.event.row.saturating_sub(area.y),
    );
    let is_plain = !mouse.event.modifiers.contains(KeyModifiers::SHIFT);
    if is_plain
        && terminal.send(cocode_term::Input::Mouse(MouseEvent {
            column: at.x,
            row: at.y,
            ..mouse.event
        }))
    {
        return;
    }
    if let Some(rows) = mouse.wheel() {
        terminal.scroll(-rows as i32);
    } else if mouse.is_click() {
        terminal.start_selection(
            at,
            [Pick::Cells, Pick::Words, Pick::Lines][usize::from(mouse.clicks - 1)],
        );
    } else if mouse.is_drag() {
        terminal.extend_selection(at);
    } else if mouse.event.kind == MouseEventKind::Up(MouseButton::Left) {
        match terminal.link_at(at).filter(|_| terminal.selected_text().is_none()) {
            Some(link) => follow(app, link),
            None => copy(app),
        }
    }
}

fn list_links(app: &mut App) {
    let links = app.terminals.current().map(Terminal::links).unwrap_or_default();
    let item = |(link, line): (Link, String)| Item::new(line, "", move |app| follow(app, link));
    Picker::new("Places in the output", links.into_iter().map(item).collect()).open(app);
}

pub(super) fn follow(app: &mut App, link: Link) {
    let (workspace, name) = (app.workspace.clone(), link.path.clone());
    app.wait_for(
        move || locate(workspace, &name),
        move |app, path| match path {
            Some(path) => {
                let place = Place {
                    line: link.line.saturating_sub(1),
                    character: link.column.saturating_sub(1),
                };
                editor::open(app, &path, Some(place));
            }
            None => app.complain(format!("There is no {} in the workspace", link.path)),
        },
    );
}

/// The shell may be in any package of the workspace, so a path may be the end of a longer one.
fn locate(workspace: PathBuf, name: &str) -> Option<PathBuf> {
    let in_package = name.strip_prefix("package:").and_then(|rest| rest.split_once('/'));
    let tails = match in_package {
        Some((package, rest)) => vec![format!("{package}/lib/{rest}"), format!("lib/{rest}")],
        None => vec![name.trim_start_matches("./").to_owned()],
    };
    let direct = tails.iter().map(|tail| workspace.join(tail)).find(|path| path.is_file());
    let search = |tail: &String| {
        ignore::Walk::new(&workspace).flatten().find(|entry| entry.path().ends_with(tail))
    };
    direct.or_else(|| tails.iter().find_map(search).map(ignore::DirEntry::into_path))
}
