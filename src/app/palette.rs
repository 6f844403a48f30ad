//! The command palette and the list of keys, both made from the action table.

use super::actions::{self, Action};
use super::dialog::{Item, Picker};
use super::host::Exit;
use super::{App, editor};

pub const ACTIONS: &[Action] = &[
    Action::key("app.palette", "Open the command palette", |app| {
        list(app, "Commands", |action| action.is_in_palette)
    }),
    Action::new("app.keys", "Help: list every action and its keys", |app| {
        list(app, "Keys", |_| true)
    }),
    Action::new("app.quit", "Quit", |app| {
        editor::when_nothing_is_unsaved(app, |app| app.host.exit = Some(Exit::Quit))
    }),
    Action::new("app.suspend", "Suspend to the shell", |app| app.host.suspend = true),
    Action::new("app.repaint", "Redraw the screen", |app| app.host.repaint = true),
];

fn list(app: &mut App, title: &str, includes: fn(&Action) -> bool) {
    let item = |action: &'static Action| {
        let keys: Vec<_> =
            app.keymap.keys_anywhere(action.name).iter().map(ToString::to_string).collect();
        Item::new(action.description, keys.join("  "), action.run)
    };
    let items = actions::all().filter(|action| includes(action)).map(item).collect();
    Picker::new(title, items).open(app);
}
