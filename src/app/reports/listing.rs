//! A dialog that lists tasks, two lines each, and goes to the chosen one.

use cocode_core::task::TaskId;
use ratatui::layout::{Rect, Size};

use super::search;
use crate::app::dialog::{self, Dialog, Field, scrolled_to, stepped};
use crate::app::input::{self, Input};
use crate::app::panes::Pane;
use crate::app::{App, tasks};
use crate::briefing::Row;

pub enum Line {
    Heading(&'static str),
    Task(TaskId, String),
    Detail(String),
    Warning(String),
}

pub struct Listing {
    pub title: &'static str,
    /// Only a search has one.
    pub field: Option<Field>,
    /// An index into `lines`.
    pub selected: usize,
    pub lines: Vec<Line>,
    pub top: usize,
    pub(super) is_searching: bool,
}

impl Line {
    pub(super) fn pair(Row { task, label, detail }: Row) -> [Self; 2] {
        [Self::Task(task, label), Self::Detail(detail)]
    }

    fn task(&self) -> Option<TaskId> {
        if let Self::Task(id, _) = self { Some(*id) } else { None }
    }
}

impl Listing {
    pub(super) fn open(app: &mut App, title: &'static str, field: Option<Field>) {
        let (lines, selected, top, is_searching) = Default::default();
        app.dialog =
            Some(Dialog::Listing(Self { title, field, selected, lines, top, is_searching }));
    }

    pub(super) fn of(app: &mut App) -> Option<&mut Self> {
        if let Some(Dialog::Listing(listing)) = &mut app.dialog { Some(listing) } else { None }
    }

    /// The field and the rule below it.
    pub fn head_rows(&self) -> u16 {
        if self.field.is_some() { 2 } else { 0 }
    }

    pub fn frame(&self, screen: Size) -> Rect {
        let most = usize::from(screen.height) * 3 / 4;
        dialog::frame(screen, (usize::from(self.head_rows()) + self.lines.len()).min(most))
    }

    fn chosen(&self) -> Option<TaskId> {
        self.lines.get(self.selected)?.task()
    }

    /// The chosen task stays chosen if it is still listed.
    pub(super) fn fill(&mut self, lines: Vec<Line>) {
        let chosen = self.chosen();
        let same = (0..lines.len()).filter(|&at| chosen.is_some() && lines[at].task() == chosen);
        let first = || lines.iter().position(|line| line.task().is_some());
        self.selected =
            same.min_by_key(|at| at.abs_diff(self.selected)).or_else(first).unwrap_or(0);
        self.lines = lines;
    }

    pub fn step(&mut self, by: isize) {
        let tasks: Vec<_> =
            (0..self.lines.len()).filter(|&at| self.lines[at].task().is_some()).collect();
        let index = tasks.binary_search(&self.selected).unwrap_or(0);
        self.selected = tasks.get(stepped(index, by, tasks.len())).copied().unwrap_or(0);
    }

    /// Keeps the chosen task in view with the lines around it.
    pub fn prepare(&mut self, screen: Size) {
        let height = dialog::inside(self.frame(screen)).height.saturating_sub(self.head_rows());
        let height = usize::from(height);
        let top = scrolled_to(self.top, self.selected.saturating_sub(1), height);
        self.top = scrolled_to(top, self.selected + 1, height)
            .min(self.lines.len().saturating_sub(height));
    }
}

pub fn accept(app: &mut App, listing: &Listing) {
    if let Some(id) = listing.chosen() {
        tasks::select(app, id);
        app.focus(Pane::Tasks);
    }
}

/// Returns whether a task was chosen.
pub fn on_input(app: &mut App, input: Input) -> bool {
    let screen = app.panes.size;
    let Some(listing) = Listing::of(app) else { return false };
    match (&mut listing.field, input) {
        (_, Input::Mouse(mouse)) => {
            listing.step(mouse.wheel().unwrap_or(0).signum());
            let frame = listing.frame(screen);
            let at =
                dialog::clicked_row(mouse, frame, listing.head_rows()).map(|row| listing.top + row);
            let is_task = |at: &usize| listing.lines.get(*at).and_then(Line::task).is_some();
            if let Some(at) = at.and_then(|at| [at, at.saturating_sub(1)].into_iter().find(is_task))
            {
                listing.selected = at;
                return true;
            }
            if mouse.is_click() && !frame.contains(mouse.position()) {
                app.dialog = None;
            }
        }
        (Some(field), input) => {
            if field.on_input(&input) {
                search::update(app);
            }
        }
        // The briefing may open by itself, so it must not swallow what was meant for a pane.
        (None, input) => {
            // A key that acts on the selected task means the one that is marked here.
            listing.chosen().inspect(|id| tasks::select(app, *id));
            app.dialog = None;
            match input {
                Input::Key(key) => input::on_key(app, key),
                other => input::give(app, other),
            }
        }
    }
    false
}
