//! The one table of what a key or the palette can do. Help and the key reference come from it.

use super::{
    App, dialog, editor, git, new_project, palette, panes, search, settings, terminal, tree,
};

const TABLES: &[&[Action]] = &[
    palette::ACTIONS,
    super::compose::ACTIONS,
    super::review::ACTIONS,
    super::tasks::ACTIONS,
    super::tasks::orders::ORDERS,
    super::reports::ACTIONS,
    panes::ACTIONS,
    settings::ACTIONS,
    editor::FILE_ACTIONS,
    editor::TAB_ACTIONS,
    editor::EDIT_ACTIONS,
    editor::CURSOR_ACTIONS,
    editor::find::ACTIONS,
    search::ACTIONS,
    git::ACTIONS,
    tree::ACTIONS,
    new_project::ACTIONS,
    terminal::ACTIONS,
    super::language::ACTIONS,
    super::problems::ACTIONS,
    super::run::ACTIONS,
    super::debug::ACTIONS,
    super::host::ACTIONS,
    dialog::ACTIONS,
];

pub struct Action {
    /// What keymaps call it.
    pub name: &'static str,
    pub description: &'static str,
    pub run: fn(&mut App),
    pub is_in_palette: bool,
}

impl Action {
    pub const fn new(name: &'static str, description: &'static str, run: fn(&mut App)) -> Self {
        Self { name, description, run, is_in_palette: true }
    }

    /// An action that makes sense only on a key, such as moving down a list.
    pub const fn key(name: &'static str, description: &'static str, run: fn(&mut App)) -> Self {
        Self { name, description, run, is_in_palette: false }
    }
}

pub fn all() -> impl Iterator<Item = &'static Action> {
    TABLES.iter().copied().flatten()
}

pub fn named(name: &str) -> Option<&'static Action> {
    all().chain([&editor::vim::KEY]).find(|action| action.name == name)
}
