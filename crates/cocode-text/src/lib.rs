//! Text as the editor holds it. This crate knows no terminal.
//!
//! A [`Buffer`] is a rope with its undo history. Commands ([`Editing`]) are pure: they read the
//! text and a [`Selection`] and return a [`Change`], whose [`Transaction`] can be inverted and
//! carries any offset across the edit. [`Layout`] places text on cells and [`syntax`] colours it;
//! both work on what is in view, however large the file.
//!
//! Every offset is in bytes and lies between characters. Line endings stay as the file has them.

mod buffer;
mod conventions;
pub mod diff;
mod edit;
pub mod file;
pub mod hangul;
mod language;
mod layout;
pub mod motion;
mod search;
mod selection;
pub mod syntax;
mod text;
mod transaction;
pub mod vim;
mod visible;

use std::ops::Range;

pub use buffer::{Buffer, Grouping, Revision};
pub use conventions::Conventions;
pub use edit::Editing;
pub use language::Language;
pub use layout::{Glyph, Layout, Row, Shape, Strip};
pub use ropey::Rope;
pub use search::{BadPattern, Pattern, SearchOptions};
pub use selection::{Cursor, Selection};
pub use text::Text;
pub use transaction::{Bias, Change, Edit, Transaction};
pub use visible::{visible, visible_line};

/// `ranges` in order, with those that touch joined.
pub fn merged(ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
