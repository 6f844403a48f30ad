//! The command palette and the list of keys, both made from the action table.

use super::App;
use super::actions::{self, Action};
use super::dialog::{Item, Picker};

pub const ACTIONS: &[Action] = &[
    Action::key("app.palette", "Open the command palette", |app| {
        list(app, "Commands", |action| action.is_in_palette)
    }),
    Action::new("app.keys", "Help: list every action and its keys", |app| {
        list(app, "Keys", |_| true)
    }),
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
