//! The rows of a diff, and which of them are on screen. A frame costs only what it shows.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use cocode_core::path::WsPath;
use cocode_text::Text;
use ratatui::layout::Rect;

use super::comments::Comment;
use super::file::{File, Pair, Side};
use crate::app::dialog::stepped;
use crate::app::wrap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Header,
    Note(usize),
    HunkStart,
    /// With a side, only that line of the pair; without, both side by side.
    Code(Pair, Option<Side>),
    Comment(usize),
}

#[derive(Clone, Copy)]
pub struct Row {
    pub file: usize,
    pub hunk: Option<usize>,
    pub kind: Kind,
}

/// A line of the screen: a row, or what wraps of it.
pub struct Shown {
    pub row: usize,
    pub is_first: bool,
    /// The bytes of each version that are on it.
    pub parts: [Option<Range<usize>>; 2],
}

#[derive(Default)]
pub struct Sheet {
    pub files: Arc<Vec<File>>,
    pub rows: Vec<Row>,
    pub cursor: usize,
    pub top: usize,
    pub area: Rect,
    pub shown: Vec<Shown>,
    pub is_side_by_side: bool,
    /// Files that the user has folded, or unfolded if they start folded.
    pub toggled: HashSet<WsPath>,
}

impl Row {
    /// The line that it shows, of the new version if it shows both.
    pub fn line(&self) -> Option<(Side, u32)> {
        let Kind::Code(pair, only) = self.kind else { return None };
        let side = only.unwrap_or(if pair.lines[1].is_some() { Side::New } else { Side::Old });
        Some((side, pair.lines[side as usize]?))
    }
}

impl Sheet {
    pub fn current(&self) -> Option<(&File, Row)> {
        self.rows.get(self.cursor).map(|row| (&self.files[row.file], *row))
    }

    pub fn is_folded(&self, file: &File) -> bool {
        (file.is_generated && !file.is_staged) != self.toggled.contains(&file.path)
    }

    /// Makes the rows afresh. The cursor stays at its place in its file.
    pub fn lay_out(&mut self, files: Arc<Vec<File>>, comments: &[Comment]) {
        let place = self.current().map(|(file, row)| (file.path.clone(), row.hunk, row.line()));
        let (index, above) =
            (self.current().map_or(0, |it| it.1.file), self.cursor.saturating_sub(self.top));
        (self.files, self.rows) = (files, Vec::new());
        for index in 0..self.files.len() {
            self.add_file(index, comments);
        }
        self.cursor = place.map_or(0, |(path, hunk, line)| {
            let found = self.files.iter().position(|file| file.path == path);
            let (file, hunk) = found.map_or((index, None), |file| (file, hunk));
            let start = self.rows.partition_point(|row| (row.file, row.hunk) < (file, hunk));
            let in_hunk =
                self.rows[start..].iter().take_while(|row| (row.file, row.hunk) == (file, hunk));
            start + in_hunk.map(Row::line).position(|it| it == line).unwrap_or(0)
        });
        self.cursor = self.cursor.min(self.rows.len().saturating_sub(1));
        self.top = self.cursor.saturating_sub(above);
    }

    fn add_file(&mut self, index: usize, comments: &[Comment]) {
        let file = &self.files[index];
        let is_folded = self.is_folded(file);
        let comments: Vec<_> =
            comments.iter().enumerate().filter(|it| it.1.path == file.path).collect();
        let mut add = |hunk, kind| {
            let row = Row { file: index, hunk, kind };
            self.rows.push(row);
            let is_here = |comment: &Comment| match (kind, comment.line) {
                (Kind::Header, None) => true,
                (Kind::Code(pair, only), Some((side, line))) => {
                    only.is_none_or(|only| only == side || !pair.is_changed)
                        && pair.lines[side as usize] == Some(line)
                }
                _ => false,
            };
            let here = comments.iter().filter(|it| is_here(it.1));
            self.rows.extend(here.map(|it| Row { kind: Kind::Comment(it.0), ..row }));
        };
        add(None, Kind::Header);
        if is_folded {
            return;
        }
        (0..file.notes.len()).for_each(|note| add(None, Kind::Note(note)));
        for (hunk, pairs) in file.hunks.iter().enumerate() {
            add(Some(hunk), Kind::HunkStart);
            for run in pairs.chunk_by(|a, b| a.is_changed == b.is_changed) {
                let sides: &[_] = match (self.is_side_by_side, run[0].is_changed) {
                    (true, _) => &[None],
                    (false, true) => &[Some(Side::Old), Some(Side::New)],
                    (false, false) => &[Some(Side::New)],
                };
                for &side in sides {
                    let has_side =
                        |pair: &&Pair| side.is_none_or(|side| pair.lines[side as usize].is_some());
                    run.iter()
                        .filter(has_side)
                        .for_each(|pair| add(Some(hunk), Kind::Code(*pair, side)));
                }
            }
        }
    }

    pub fn step(&mut self, by: isize) {
        self.cursor = stepped(self.cursor, by, self.rows.len());
    }

    /// Moves the view, and the cursor with it.
    pub fn scroll(&mut self, by: isize) {
        self.top = stepped(self.top, by, self.rows.len());
        self.step(by);
    }

    pub fn jump(&mut self, forwards: bool, kind: Kind) {
        let is_it = |index: &usize| self.rows[*index].kind == kind;
        let found = if forwards {
            (self.cursor + 1..self.rows.len()).find(is_it)
        } else {
            (0..self.cursor).rfind(is_it)
        };
        found.inspect(|row| self.go_to(*row));
    }

    /// Puts the row at the top, below its file's header if that is near.
    pub fn go_to(&mut self, row: usize) {
        let is_first_hunk = self.rows.get(row).is_some_and(|it| it.hunk == Some(0));
        (self.cursor, self.top) = (row, row.saturating_sub(usize::from(is_first_hunk)));
    }

    /// Where the line numbers and the text of a version go on a line of the screen.
    pub fn columns(&self, file: &File, side: Side, line: Rect) -> [Rect; 2] {
        let digits = file
            .texts
            .iter()
            .map(|text| text.len_lines().ilog10() as u16 + 1)
            .max()
            .unwrap_or(1)
            .max(3);
        let half = line.width / 2;
        let (whole, numbers) = match (self.is_side_by_side, side) {
            (false, _) => (line, 2),
            (true, Side::Old) => (Rect { width: half, ..line }, 1),
            (true, Side::New) => (Rect { x: line.x + half, width: line.width - half, ..line }, 1),
        };
        let width = (numbers * (digits + 1) + 3).min(whole.width);
        [Rect { width, ..whole }, Rect { x: whole.x + width, width: whole.width - width, ..whole }]
    }

    /// Long lines wrap, since a reviewer must not miss their ends.
    fn wrapped(&self, index: usize) -> Vec<Shown> {
        let row = self.rows[index];
        let file = &self.files[row.file];
        let parts = [Side::Old, Side::New].map(|side| {
            let Kind::Code(pair, only) = row.kind else { return Vec::new() };
            let line = pair.lines[side as usize].filter(|_| only.is_none_or(|only| only == side));
            let Some(line) = line else { return Vec::new() };
            let (text, layout) = (
                &file.texts[side as usize],
                wrap::layout(self.columns(file, side, self.area)[1].width),
            );
            let line = text.line_range(line as usize);
            let rows = layout
                .rows_from(text, line.start)
                .take_while(|part| part.start < line.end || part.start == line.start);
            rows.take(self.area.height.into()).collect()
        });
        let shown = |line| Shown {
            row: index,
            is_first: line == 0,
            parts: [0, 1].map(|side: usize| parts[side].get(line).cloned()),
        };
        (0..parts[0].len().max(parts[1].len()).max(1)).map(shown).collect()
    }

    /// The first row from which `last` is still on screen, looking no higher than `highest`.
    fn top_for(&self, highest: usize, last: usize) -> usize {
        let mut room = usize::from(self.area.height);
        let fits = |index: &usize| {
            room.checked_sub(self.wrapped(*index).len()).map(|left| room = left).is_some()
        };
        (highest..self.rows.len().min(last + 1)).rev().take_while(fits).last().unwrap_or(last)
    }

    pub fn prepare(&mut self, area: Rect) {
        self.area = area;
        let last_page = self.top_for(0, self.rows.len().saturating_sub(1));
        self.top = self.top_for(self.top.min(self.cursor).min(last_page), self.cursor);
        let shown = (self.top..self.rows.len()).flat_map(|index| self.wrapped(index));
        self.shown = shown.take(area.height.into()).collect();
    }
}
