//! Text as the editor holds it: rope, selections, undo and syntax.

mod visible;

pub use visible::{visible, visible_line};
