//! The workspace's sources and packages, with a task's edits or without them.

pub mod directives;
pub mod options;
mod packages;
mod resolution;
mod tree;

pub use packages::{Package, Packages, Pubspec};
pub use resolution::{PACKAGE_CONFIG, Resolution};
pub use tree::{Folder, Stamp, Tree, text};
