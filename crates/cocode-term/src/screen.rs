//! A copy of what the terminal shows, ready to draw.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::term::{Term, point_to_viewport};
use alacritty_terminal::vte::ansi;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};

const MODIFIERS: [(Flags, Modifier); 7] = [
    (Flags::BOLD, Modifier::BOLD),
    (Flags::DIM, Modifier::DIM),
    (Flags::ITALIC, Modifier::ITALIC),
    (Flags::ALL_UNDERLINES, Modifier::UNDERLINED),
    (Flags::INVERSE, Modifier::REVERSED),
    (Flags::HIDDEN, Modifier::HIDDEN),
    (Flags::STRIKEOUT, Modifier::CROSSED_OUT),
];

#[derive(Default)]
pub struct Screen {
    /// The default colours are [`Color::Reset`], and the selection is reversed.
    pub cells: Buffer,
    /// Also given while the child hides it, because an input method composes there.
    pub cursor: Option<Position>,
    /// How many lines the view is above the end.
    pub scrolled: usize,
}

impl Screen {
    pub(crate) fn of<T: alacritty_terminal::event::EventListener>(term: &Term<T>) -> Self {
        let content = term.renderable_content();
        let mut cells =
            Buffer::empty(Rect::new(0, 0, term.columns() as u16, term.screen_lines() as u16));
        for (cell, shown) in content.display_iter.zip(&mut cells.content) {
            match cell.zerowidth() {
                Some(marks) => shown.set_symbol(&[cell.c].iter().chain(marks).collect::<String>()),
                None => shown.set_char(if cell.c == '\t' { ' ' } else { cell.c }),
            };
            (shown.fg, shown.bg) = (colour(cell.fg), colour(cell.bg));
            let set = MODIFIERS.iter().filter(|(flag, _)| cell.flags.intersects(*flag));
            shown.modifier = set.map(|(_, modifier)| *modifier).collect();
            if content.selection.is_some_and(|selection| selection.contains(cell.point)) {
                shown.modifier.toggle(Modifier::REVERSED);
            }
        }
        let cursor = point_to_viewport(content.display_offset, content.cursor.point)
            .filter(|point| point.line < term.screen_lines())
            .map(|point| Position::new(point.column.0 as u16, point.line as u16));
        Self { cells, cursor, scrolled: content.display_offset }
    }
}

fn colour(colour: ansi::Color) -> Color {
    match colour {
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Named(name) => {
            u8::try_from(name as usize).map_or(Color::Reset, Color::Indexed)
        }
    }
}
