//! Sends the terminal what changed since the last frame, in one write, and nothing if nothing did.

use std::fmt::Write as _;
use std::io::{self, Write as _};

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect, Size};
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, CursorShape};
use super::theme::Depth;

const MODIFIERS: [(Modifier, u8); 7] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
    (Modifier::HIDDEN, 8),
    (Modifier::CROSSED_OUT, 9),
];

pub struct Screen {
    shown: Canvas,
    next: Canvas,
    pen: Pen,
}

impl Screen {
    pub fn new(depth: Depth) -> Self {
        let pen = Pen { depth, output: String::new(), position: None, style: None };
        Self { shown: Canvas::default(), next: Canvas::default(), pen }
    }

    /// Has the next frame drawn whole, because the terminal may show anything now.
    pub fn forget(&mut self) {
        self.shown = Canvas::default();
    }

    /// `draw` must cover every cell.
    pub fn show(&mut self, size: Size, draw: impl FnOnce(&mut Canvas)) -> io::Result<()> {
        let area = Rect::from((Position::ORIGIN, size));
        if self.next.cells.area != area {
            self.next.cells = Buffer::empty(area);
        }
        self.next.cursor = None;
        draw(&mut self.next);
        let frame = self.pen.frame(&self.shown, &self.next);
        if !frame.is_empty() {
            let mut terminal = io::stdout().lock();
            terminal.write_all(frame.as_bytes())?;
            terminal.flush()?;
        }
        std::mem::swap(&mut self.shown, &mut self.next);
        Ok(())
    }
}

/// Runs for every cell of every frame, where `==` would call `memcmp` for a single byte.
fn look_alike(a: &Cell, b: &Cell) -> bool {
    (a.fg, a.bg, a.modifier) == (b.fg, b.bg, b.modifier)
        && match (a.symbol().as_bytes(), b.symbol().as_bytes()) {
            ([a], [b]) => a == b,
            (a, b) => a == b,
        }
}

/// Writes escape sequences, and leaves out those that would change nothing.
struct Pen {
    depth: Depth,
    output: String,
    position: Option<Position>,
    style: Option<(Color, Color, Modifier)>,
}

impl Pen {
    fn frame(&mut self, old: &Canvas, new: &Canvas) -> &str {
        const BEGIN: &str = "\x1b[?2026h";
        let is_fresh = old.cells.area != new.cells.area;
        BEGIN.clone_into(&mut self.output);
        (self.position, self.style) = (None, None);
        let width = usize::from(new.cells.area.width).max(1);
        for (y, row) in new.cells.content.chunks(width).enumerate() {
            self.row(
                y as u16,
                if is_fresh { &[] } else { &old.cells.content[y * width..][..width] },
                row,
            );
        }
        if self.output == BEGIN && old.cursor == new.cursor {
            return "";
        }
        match new.cursor {
            Some((position, shape)) => {
                self.move_to(position);
                if old.cursor.map(|cursor| cursor.1) != Some(shape) {
                    self.output += if shape == CursorShape::Bar {
                        "\x1b[6 q\x1b[?25h"
                    } else {
                        "\x1b[2 q\x1b[?25h"
                    };
                }
            }
            None => self.output += "\x1b[?25l",
        }
        self.output += "\x1b[?2026l";
        &self.output
    }

    fn row(&mut self, y: u16, old: &[Cell], new: &[Cell]) {
        let width_of =
            |cell: &Cell| if cell.symbol().len() == 1 { 1 } else { cell.symbol().width().max(1) };
        // Half of a wide character that was overwritten leaves its other half to be drawn again.
        let (mut x, mut damaged_until) = (0, 0);
        while let Some(cell) = new.get(x) {
            let width = width_of(cell);
            if x < damaged_until || !old.get(x).is_some_and(|old| look_alike(old, cell)) {
                let covered = old.iter().enumerate().skip(x).take(width);
                damaged_until =
                    covered.map(|(x, cell)| x + width_of(cell)).fold(damaged_until, usize::max);
                self.cell(Position::new(x as u16, y), cell, width, x + width <= new.len());
            }
            x += width;
        }
    }

    fn cell(&mut self, position: Position, cell: &Cell, width: usize, fits: bool) {
        self.move_to(position);
        self.set_style(cell);
        let symbol = cell.symbol();
        // Whatever a pane put in a cell, it cannot become an escape sequence.
        let is_safe = fits && !symbol.is_empty() && !symbol.contains(char::is_control);
        self.output += if is_safe { symbol } else { " " };
        // Terminals disagree on the width of a sequence such as an emoji, so none is relied on.
        let is_certain = is_safe && symbol.len() <= 3;
        self.position = is_certain.then(|| Position::new(position.x + width as u16, position.y));
    }

    fn move_to(&mut self, position: Position) {
        if self.position.replace(position) != Some(position) {
            let _ = write!(self.output, "\x1b[{};{}H", position.y + 1, position.x + 1);
        }
    }

    fn set_style(&mut self, cell: &Cell) {
        let style = (cell.fg, cell.bg, cell.modifier);
        let old = self.style.replace(style).filter(|old| old.2 == cell.modifier);
        if old == Some(style) {
            return;
        }
        self.output += "\x1b[";
        if old.is_none() {
            self.output += "0;";
            for (_, code) in MODIFIERS.iter().filter(|known| cell.modifier.contains(known.0)) {
                let _ = write!(self.output, "{code};");
            }
        }
        for (base, colour, was) in
            [(30, cell.fg, old.map(|old| old.0)), (40, cell.bg, old.map(|old| old.1))]
        {
            if was != Some(colour) {
                self.colour(base, colour);
            }
        }
        self.output.pop();
        self.output.push('m');
    }

    /// `base` is 30 for the foreground and 40 for the background.
    fn colour(&mut self, base: u8, colour: Color) {
        let _ = match self.depth.fit(colour) {
            Color::Rgb(r, g, b) => write!(self.output, "{};2;{r};{g};{b};", base + 8),
            Color::Indexed(index @ 0..8) => write!(self.output, "{};", base + index),
            Color::Indexed(index @ 8..16) => write!(self.output, "{};", base + 52 + index),
            Color::Indexed(index) => write!(self.output, "{};5;{index};", base + 8),
            _ => write!(self.output, "{};", base + 9),
        };
    }
}
