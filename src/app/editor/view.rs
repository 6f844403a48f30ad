//! A window onto a document: its cursors and how far it is scrolled.

use std::ops::Range;

use cocode_text::{Layout, Rope, Row, Selection, Text, merged};
use ratatui::layout::{Position, Rect};
use serde::{Deserialize, Serialize};

use super::{Document, DocumentId};

/// Rows kept between the caret and the top or bottom.
pub(super) const MARGIN: isize = 3;

/// A line and a character in it, both counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub line: usize,
    pub character: usize,
}

impl Place {
    pub fn line(line: usize) -> Self {
        Self { line, character: 0 }
    }
}

/// How to bring the caret into view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reveal {
    Nearest,
    /// In the middle, unless it shows already.
    Centre,
}

#[derive(Clone)]
pub struct View {
    pub document: DocumentId,
    pub selection: Selection,
    /// An offset in the first row.
    pub top: usize,
    /// The first column.
    pub left: usize,
    pub reveal: Option<Reveal>,
    /// Where the caret goes once the document has loaded.
    pub(super) destination: Option<Place>,
    /// The rest is as of the last frame. This is where the text goes, beside the gutter.
    pub area: Rect,
    pub layout: Layout,
    pub rows: Vec<Row>,
}

impl View {
    pub(super) fn new(document: DocumentId) -> Self {
        Self {
            document,
            selection: Selection::at(0),
            top: 0,
            left: 0,
            reveal: None,
            destination: None,
            area: Rect::new(0, 0, 80, 24),
            layout: Layout { tab_width: 4, wrap: None },
            rows: Vec::new(),
        }
    }

    pub fn jump_to(&mut self, selection: impl Into<Selection>) {
        (self.selection, self.reveal) = (selection.into(), Some(Reveal::Centre));
    }

    pub fn go_to(&mut self, text: &Rope, place: Place) {
        self.jump_to(Selection::at(text.offset_of(place.line, place.character)));
    }

    /// Scrolls `rows` down and leaves the cursors where they are.
    pub fn scroll(&mut self, text: &Rope, rows: isize) {
        // Keys that came since the last frame scroll first.
        self.reveal_caret(text);
        self.top = self.layout.row_by(text, self.top, rows).start;
    }

    /// The offset drawn at `position`, which may lie outside the view.
    pub fn offset_at(&self, text: &Rope, position: Position) -> usize {
        let row = self.layout.row_by(text, self.top, position.y as isize - self.area.y as isize);
        let column = self.left + usize::from(position.x.saturating_sub(self.area.x));
        if self.layout.wrap.is_some() {
            return self.layout.offset_at(text, &row, column);
        }
        self.layout.strip(text, &row, self.left, self.area.width.into()).offset_at(column)
    }

    /// The text that is on screen, as one range unless lines are very long.
    pub(super) fn visible(&self, text: &Rope) -> Vec<Range<usize>> {
        const NEAR: usize = 4096;
        let (Some(first), Some(last)) = (self.rows.first(), self.rows.last()) else {
            return Vec::new();
        };
        if last.end - first.start <= 4 * NEAR {
            return std::iter::once(first.start..last.end).collect();
        }
        let shown =
            |row: &Row| self.layout.strip(text, row, self.left, self.area.width.into()).range();
        let reaching =
            merged(self.rows.iter().map(shown).map(|range| range.start..range.end + NEAR));
        reaching.into_iter().map(|range| range.start..range.end - NEAR).collect()
    }

    pub(super) fn prepare(&mut self, area: Rect, document: &Document, wraps: bool) {
        let text = document.text();
        let gutter = (text.len_lines().max(document.expected_lines).ilog10() as u16 + 1).max(3) + 3;
        // The last column is the scroll bar's.
        let area =
            Rect { x: area.x + gutter, width: area.width.saturating_sub(gutter + 1), ..area };
        if area != self.area
            && self.rows_hold(self.top)
            && self.rows_hold(self.selection.primary().head)
        {
            self.reveal.get_or_insert(Reveal::Nearest);
        }
        self.area = area;
        let wrap = wraps.then_some(usize::from(area.width.saturating_sub(1)).max(8));
        self.layout = Layout { tab_width: document.conventions.tab_width, wrap };
        self.reveal_caret(text);
        self.rows = self.layout.rows_from(text, self.top).take(area.height.into()).collect();
    }

    fn rows_hold(&self, offset: usize) -> bool {
        self.rows.iter().any(|row| (row.start..=row.end).contains(&offset))
    }

    fn reveal_caret(&mut self, text: &Rope) {
        if !self.area.is_empty()
            && let Some(reveal) = self.reveal.take()
        {
            self.reveal_row(text, reveal);
            self.reveal_column(text);
        }
    }

    fn reveal_row(&mut self, text: &Rope, reveal: Reveal) {
        let (caret, height) = (self.selection.primary().head, self.area.height as isize);
        let margin = MARGIN.min((height - 1) / 2);
        let above = |rows: isize| self.layout.row_by(text, caret, -rows).start;
        self.top = if reveal == Reveal::Centre && !(above(height - 1)..=caret).contains(&self.top) {
            above(height / 2)
        } else {
            self.top.clamp(above(height - 1 - margin), above(margin))
        };
    }

    fn reveal_column(&mut self, text: &Rope) {
        let (caret, width) = (self.selection.primary().head, usize::from(self.area.width));
        let row = self.layout.row_at(text, caret);
        let column = self.layout.column_of(text, &row, caret);
        let shows_from = |left: usize| {
            let strip = self.layout.strip(text, &row, left, width);
            left <= column && caret <= strip.range().end && strip.column_of(caret) < left + width
        };
        // Scrolling by a good part of the width leaves room for the next keys.
        let nearer =
            (1..).map(|halvings| column.saturating_sub((width * 3 / 2) >> halvings)).take(17);
        self.left =
            [0, self.left].into_iter().chain(nearer).find(|&left| shows_from(left)).unwrap_or(0);
    }
}
