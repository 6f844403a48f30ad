//! What runs print, with the places in code that it names.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use cocode_dart::launch;
use cocode_dart::lsp::Position;
use cocode_term::Link;
use cocode_text::{Rope, visible_line};
use ratatui::layout::Rect;

use crate::app::dialog::stepped;
use crate::app::host::clipboard::{self, Copied};
use crate::app::input::Input;
use crate::app::{App, language, wrap};
use crate::ui::Role;

const MOST_LINES: usize = 20_000;
/// A longer line goes on in the next.
const LONGEST_LINE: usize = 2000;

pub struct Line {
    pub text: String,
    pub role: Role,
    /// Where the program ran that printed it.
    folder: Arc<Path>,
}

impl Line {
    /// The SDK's own frames are not worth following.
    pub fn link(&self) -> Option<(Range<usize>, Link)> {
        Link::all_in(&self.text).find(|(at, link)| {
            link.path.ends_with(".dart") && !self.text[..at.start].ends_with("dart:")
        })
    }
}

#[derive(Default)]
pub struct Log {
    pub lines: VecDeque<Line>,
    is_mid_line: bool,
    /// Nothing while the end is followed.
    pub selected: Option<usize>,
    /// The last line in view.
    bottom: usize,
    /// The part of a line that each row shows, as of the last frame.
    pub rows: Vec<(usize, Range<usize>)>,
    area: Rect,
}

impl Log {
    pub fn write(&mut self, text: &str, role: Role, folder: &Arc<Path>) {
        for piece in text.split_inclusive('\n') {
            let shown = piece.trim_end_matches(['\r', '\n']).replace('\t', "    ");
            let mut rest = &*visible_line(&shown);
            loop {
                let goes_on = |last: &Line| last.role == role && last.text.len() < LONGEST_LINE;
                if !(self.is_mid_line && self.lines.back().is_some_and(goes_on)) {
                    self.push(Line { text: String::new(), role, folder: folder.clone() });
                }
                let (part, after) = rest.split_at(rest.ceil_char_boundary(LONGEST_LINE));
                self.lines.back_mut().into_iter().for_each(|last| last.text += part);
                rest = after;
                if rest.is_empty() {
                    break;
                }
            }
            self.is_mid_line = !piece.ends_with('\n');
        }
    }

    /// Whole lines of cocode's own. Paths in them start where the last program ran.
    pub fn note(&mut self, text: &str, role: Role) {
        let folder = self.lines.back().map_or_else(|| Path::new("").into(), |it| it.folder.clone());
        self.is_mid_line = false;
        self.write(&format!("{}\n", text.trim_end()), role, &folder);
    }

    fn push(&mut self, line: Line) {
        if self.lines.len() == MOST_LINES {
            self.lines.pop_front();
            self.bottom = self.bottom.saturating_sub(1);
            self.selected = self.selected.map(|index| index.saturating_sub(1));
        }
        self.lines.push_back(line);
    }

    /// Stepping past the end follows it again.
    pub fn step(&mut self, by: isize) {
        let length = self.lines.len();
        let index = stepped(self.selected.unwrap_or(length), by, length + 1);
        self.selected = (index < length).then_some(index);
    }

    pub fn page(&mut self, pages: isize) {
        self.scroll(pages * self.area.height as isize);
    }

    fn scroll(&mut self, by: isize) {
        let least = self.rows.len().min(self.lines.len()).saturating_sub(1);
        self.bottom = stepped(self.bottom, by, self.lines.len()).max(least.min(self.bottom));
        self.step(by);
    }

    pub fn prepare(&mut self, area: Rect) {
        self.area = area;
        self.bottom =
            self.selected.map_or(self.lines.len().saturating_sub(1), |at| self.bottom.max(at));
        let (layout, height) = (wrap::layout(area.width.saturating_sub(2)), area.height.into());
        let rows_of = |index: usize| {
            let rows: Vec<_> = layout.rows_from(&Rope::from(&*self.lines[index].text), 0).collect();
            rows.into_iter().map(move |row| (index, row))
        };
        let above = (0..self.lines.len().min(self.bottom + 1)).rev();
        self.rows = above.flat_map(|index| rows_of(index).rev()).take(height).collect();
        self.rows.reverse();
        let first = self.rows.first().map_or(0, |row| row.0 + usize::from(row.1.start > 0));
        if let Some(top) =
            self.selected.filter(|&at| at < first).or((self.rows.len() < height).then_some(0))
        {
            self.rows = (top..self.lines.len()).flat_map(rows_of).take(height).collect();
            self.bottom = self.rows.last().map_or(0, |row| row.0);
        }
    }
}

pub fn copy(app: &mut App) {
    let text = app.run.log.lines.iter().flat_map(|line| [&*line.text, "\n"]).collect();
    clipboard::copy(app, Copied { text, is_whole_lines: false });
    app.say("Copied the log");
}

pub fn open_selected(app: &mut App) {
    app.run.log.selected.into_iter().for_each(|index| open(app, index));
}

fn open(app: &mut App, index: usize) {
    let Some(line) = app.run.log.lines.get(index) else { return };
    let (Some((_, link)), folder) = (line.link(), app.workspace.join(&line.folder)) else { return };
    let at = Position::printed(link.line, link.column);
    app.wait_for(
        move || launch::locate(&link.path, &folder).ok_or(link.path),
        move |app, found| match found {
            Ok(path) => language::go_to(app, &path, at),
            Err(name) => app.complain(format!("Cannot find {name}")),
        },
    );
}

pub fn on_input(app: &mut App, input: Input) {
    let (Input::Mouse(mouse), log) = (input, &mut app.run.log) else { return };
    let row = log.rows.get(usize::from(mouse.position().y.saturating_sub(log.area.y)));
    match (mouse.wheel(), row) {
        (Some(rows), _) => log.scroll(rows),
        (None, Some(&(index, _))) if mouse.is_click() => open(app, index),
        _ => {}
    }
}
