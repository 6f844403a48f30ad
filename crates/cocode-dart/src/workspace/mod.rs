//! The workspace's sources and packages, with a task's edits or without them.

pub mod directives;
pub mod options;
mod packages;
mod tree;

pub use packages::{Package, Packages, Pubspec};
pub use tree::{Folder, Stamp, Tree, text};
