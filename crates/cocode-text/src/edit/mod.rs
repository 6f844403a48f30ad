//! Editing commands. Each reads the text and the selection, and returns a [`crate::Change`].

mod lines;
mod typing;

use ropey::Rope;

use crate::{Conventions, Selection};

/// What an editing command works on.
#[derive(Clone, Copy)]
pub struct Editing<'a> {
    pub text: &'a Rope,
    pub selection: &'a Selection,
    pub conventions: &'a Conventions,
    /// Whether typing an opening bracket or quote also types its partner.
    pub auto_pairs: bool,
}

#[cfg(test)]
mod tests;
