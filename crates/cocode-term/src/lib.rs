//! The embedded terminal: a child on a pty, and the screen that its output draws.
//!
//! Threads read, parse and write, so no call on a [`Terminal`] waits for the child. The owner is
//! woken at most once between two calls of [`Terminal::screen`], however fast output comes.

mod input;
mod link;
mod screen;
mod session;

pub use input::Input;
pub use link::Link;
pub use screen::Screen;
pub use session::{Notice, Pick, Terminal};

#[cfg(all(test, unix))]
mod tests;
