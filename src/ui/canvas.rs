//! One frame being drawn. Every method clips, so no size of window can make it panic.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::Widget;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CursorShape {
    Bar,
    Block,
}

#[derive(Default)]
pub struct Canvas {
    pub cells: Buffer,
    pub(super) cursor: Option<(Position, CursorShape)>,
    /// Whether what is being drawn has the focus.
    pub(super) takes_cursor: bool,
}

impl Canvas {
    /// Puts the real cursor on the caret. It does nothing for a pane that lacks the focus.
    pub fn set_cursor(&mut self, position: Position) {
        self.set_shaped_cursor(position, CursorShape::Bar);
    }

    pub fn set_shaped_cursor(&mut self, position: Position, shape: CursorShape) {
        if self.takes_cursor && self.cells.area.contains(position) {
            self.cursor = Some((position, shape));
        }
    }

    pub fn render(&mut self, widget: impl Widget, area: Rect) {
        let area = area.intersection(self.cells.area);
        if !area.is_empty() {
            widget.render(area, &mut self.cells);
        }
    }

    /// Blanks `area`.
    pub fn fill(&mut self, area: Rect, style: Style) {
        let mut styled = Cell::EMPTY;
        let &mut Cell { fg, bg, modifier, .. } = styled.set_style(style);
        // Cloning a cell takes several times as long as making one.
        let blank = || {
            let mut cell = Cell::EMPTY;
            (cell.fg, cell.bg, cell.modifier) = (fg, bg, modifier);
            cell
        };
        area.rows().for_each(|row| self.row(row).fill_with(blank));
    }

    /// Lays `style` over what is in `area`.
    pub fn tint(&mut self, area: Rect, style: Style) {
        self.cells.set_style(area, style);
    }

    pub fn repeat(&mut self, area: Rect, symbol: &str, style: Style) {
        for row in area.rows() {
            self.row(row).iter_mut().for_each(|cell| _ = cell.set_symbol(symbol).set_style(style));
        }
    }

    /// Writes one line of untrusted text and returns the part of `area` to the right of it.
    pub fn text(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        let area = area.intersection(self.cells.area);
        if area.is_empty() {
            return area;
        }
        let text = cocode_text::visible_line(text);
        let (mut x, room) = (area.x, usize::from(area.width));
        for (grapheme, width) in text.graphemes(true).map(|grapheme| (grapheme, grapheme.width())) {
            if usize::from(x - area.x) + width > room {
                self.cells[(x.min(area.right() - 1), area.y)].set_symbol("…").set_style(style);
                return Rect { x: area.right(), width: 0, ..area };
            }
            for (index, cell) in
                self.row(Rect::new(x, area.y, width as u16, 1)).iter_mut().enumerate()
            {
                cell.set_symbol(if index == 0 { grapheme } else { " " }).set_style(style);
            }
            x += width as u16;
        }
        Rect { x, width: area.right() - x, ..area }
    }

    /// Writes at the right of `area` if there is room, and returns the part to the left of it.
    pub fn text_right(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        let Some(left) = usize::from(area.width).checked_sub(text.width()).map(|left| left as u16)
        else {
            return area;
        };
        self.text(Rect { x: area.x + left, width: area.width - left, ..area }, text, style);
        Rect { width: left, ..area }
    }

    /// The cells of the first row of `area`.
    pub fn row(&mut self, area: Rect) -> &mut [Cell] {
        let area = area.intersection(self.cells.area);
        if area.is_empty() {
            return &mut [];
        }
        let start = self.cells.index_of(area.x, area.y);
        &mut self.cells.content[start..start + usize::from(area.width)]
    }
}
