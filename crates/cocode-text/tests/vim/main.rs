//! The Vim keys, against real Neovim where it is the reference.

mod editor;
mod generate;
mod neovim;
mod own_rules;
