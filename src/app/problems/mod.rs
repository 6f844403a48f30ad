//! The Problems pane: what is wrong in the workspace, the gravest first, and the selected task's
//! checks.

pub mod checks;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cocode_dart::lsp::{Diagnostic, Severity};
use ratatui::layout::Rect;

use super::actions::Action;
use super::dialog::{scrolled_to, stepped};
use super::input::Input;
use super::panes::{self, Pane};
use super::{App, language};

pub const ACTIONS: &[Action] = &[
    Action::new("pane.problems", "Focus the problems, or go back to the editor", |app| {
        panes::toggle(app, Pane::Problems)
    }),
    Action::new("problems.next", "Go to the next problem", |app| visit(app, 1)),
    Action::new("problems.previous", "Go to the previous problem", |app| visit(app, -1)),
    Action::key("problems.down", "Select the next problem", |app| app.problems.step(1)),
    Action::key("problems.up", "Select the previous problem", |app| app.problems.step(-1)),
    Action::key("problems.page_down", "Select a problem a page down", |app| {
        app.problems.step(app.problems.area.height as isize)
    }),
    Action::key("problems.page_up", "Select a problem a page up", |app| {
        app.problems.step(-(app.problems.area.height as isize))
    }),
    Action::key("problems.open", "Go to the selected problem", open),
];

pub const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Hint];

#[derive(Default)]
pub struct Problems {
    /// Each file's in the order of its text.
    by_file: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// By severity.
    pub counts: [usize; 3],
    checks: checks::Checks,
    /// A task's checks come first only while one has failed.
    checks_lead: bool,
    pub selected: usize,
    pub top: usize,
    area: Rect,
}

pub enum Row<'a> {
    Diagnostic(&'a Path, &'a Diagnostic),
    Check(&'a checks::Row),
}

impl Problems {
    pub fn set(&mut self, path: PathBuf, mut found: Vec<Diagnostic>) {
        found.sort_by_key(|problem| problem.range.start);
        found.iter().for_each(|problem| self.counts[problem.severity as usize] += 1);
        let earlier = if found.is_empty() {
            self.by_file.remove(&path)
        } else {
            self.by_file.insert(path, found)
        };
        earlier.iter().flatten().for_each(|problem| self.counts[problem.severity as usize] -= 1);
        self.step(0);
    }

    pub fn forget_diagnostics(&mut self) {
        (self.by_file, self.counts) = Default::default();
    }

    pub fn of(&self, path: &Path) -> &[Diagnostic] {
        self.by_file.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn listed(&self) -> impl Iterator<Item = Row<'_>> {
        let graded = |grade| self.in_order().filter(move |(_, problem)| problem.severity == grade);
        let diagnostics = SEVERITIES.into_iter().flat_map(graded);
        let diagnostics = diagnostics.map(|(path, problem)| Row::Diagnostic(path, problem));
        let rows = &self.checks.rows;
        let (before, after) = rows.split_at(if self.checks_lead { rows.len() } else { 0 });
        before.iter().map(Row::Check).chain(diagnostics).chain(after.iter().map(Row::Check))
    }

    fn in_order(&self) -> impl Iterator<Item = (&Path, &Diagnostic)> {
        self.by_file.iter().flat_map(|(path, all)| all.iter().map(move |one| (&**path, one)))
    }

    fn step(&mut self, by: isize) {
        self.selected =
            stepped(self.selected, by, self.counts.iter().sum::<usize>() + self.checks.rows.len());
    }
}

pub fn title(app: &App) -> String {
    match app.problems.counts.iter().sum::<usize>() + checks::failures(app) {
        0 => "Problems".to_owned(),
        count => format!("Problems {count}"),
    }
}

pub(super) fn prepare(app: &mut App, area: Rect) {
    checks::prepare(app, area.width);
    app.problems.checks_lead = checks::failures(app) > 0;
    let problems = &mut app.problems;
    problems.step(0);
    problems.top = scrolled_to(problems.top, problems.selected, area.height.into());
    problems.area = area;
}

fn open(app: &mut App) {
    let chosen = app.problems.listed().nth(app.problems.selected);
    match chosen {
        Some(Row::Diagnostic(path, problem)) => show(app, path.to_owned(), problem.clone()),
        Some(Row::Check(row)) => checks::activate(app, row.target.clone()),
        None => {}
    }
}

/// Goes to the nearest problem after or before the caret, and round at the ends.
fn visit(app: &mut App, by: isize) {
    let here = language::Spot::here(app).map(|spot| (spot.position(), spot.path));
    let here = here.as_ref().map(|(position, path)| (&**path, *position));
    let all: Vec<_> = app.problems.in_order().collect();
    let index = all.partition_point(|(path, problem)| {
        let at = Some((*path, problem.range.start));
        if by > 0 { at <= here } else { at < here }
    });
    let index = (index + all.len()).saturating_add_signed(by.min(0)) % all.len().max(1);
    match all.get(index).map(|&(path, problem)| (path.to_owned(), problem.clone())) {
        Some((path, problem)) => show(app, path, problem),
        None => app.say("No problems"),
    }
}

fn show(app: &mut App, path: PathBuf, problem: Diagnostic) {
    language::go_to(app, &path, problem.range.start);
    app.say(problem.message.replace('\n', " "));
}

pub(super) fn on_input(app: &mut App, input: Input) {
    let (Input::Mouse(mouse), problems) = (input, &mut app.problems) else { return };
    problems.step(mouse.wheel().unwrap_or(0));
    if mouse.is_click() {
        problems.selected =
            problems.top + usize::from(mouse.position().y.saturating_sub(problems.area.y));
        open(app);
        app.problems.step(0);
    }
}
