//! `cocode keys`: the key reference, made from the action table and the default keymap.

use std::fmt::Write as _;

use crate::app::actions;
use crate::app::keymap::{self, Keymap};

const INTRODUCTION: &str = "# Keys

Every action, with its keys in the default keymap. `cocode keys` prints this page.
F1 lists the actions that make sense without a key. [Editor](editor.md#keymaps) shows how to rebind them.

| action | keys | where | name |
| --- | --- | --- | --- |
";

#[derive(serde::Serialize)]
pub struct Row {
    name: &'static str,
    description: &'static str,
    keys: Vec<String>,
    contexts: Vec<String>,
    in_palette: bool,
}

pub fn rows() -> Vec<Row> {
    let mut keymap = Keymap::default();
    keymap.add(keymap::BUILT_IN[0].1).expect("the built-in keymap is valid");
    let row = |action: &'static actions::Action| {
        let keys = keymap.keys_anywhere(action.name).iter().map(ToString::to_string).collect();
        let contexts = keymap.contexts_of(action.name).map(str::to_owned).collect();
        Row {
            name: action.name,
            description: action.description,
            keys,
            contexts,
            in_palette: action.is_in_palette,
        }
    };
    actions::all().map(row).collect()
}

pub fn markdown() -> String {
    let mut page = INTRODUCTION.to_owned();
    for Row { name, description, keys, contexts, .. } in rows() {
        let keys: Vec<_> =
            keys.iter().map(|key| format!("`{}`", key.replace('|', r"\|"))).collect();
        let _ = writeln!(
            page,
            "| {description} | {} | {} | `{name}` |",
            keys.join(" "),
            contexts.join(", ")
        );
    }
    page
}
