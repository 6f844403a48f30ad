//! The find bar, for the current file or the terminal's scrollback.

use cocode_text::{BadPattern, Change, Cursor, Grouping, Pattern, SearchOptions, Text};

use super::{cursor_actions, edit};
use crate::app::actions::Action;
use crate::app::dialog::{Dialog, Field};
use crate::app::input::Input;
use crate::app::panes::{Hint, Pane};
use crate::app::{App, search};

/// Matches are counted only this far, and only in a file this small, so typing stays quick.
const MOST_COUNTED: usize = 10_000;
const LARGEST_COUNTED: usize = 8 << 20;

pub const ACTIONS: &[Action] = &[
    Action::new("find.open", "Find in the file", |app| open(app, false)),
    Action::new("find.replace", "Replace in the file", |app| open(app, true)),
    Action::new("find.next", "Go to the next match", |app| seek(app, Seek::Next)),
    Action::new("find.previous", "Go to the previous match", |app| seek(app, Seek::Previous)),
    Action::key(
        "find.accept",
        "Go to the next match; in the replacement, replace this one first",
        accept,
    ),
    Action::key("find.replace_all", "Replace every match in the file", replace_all),
    Action::key("find.select_all", "Put a cursor on every match", |app| {
        app.dialog = None;
        app.editor.search.clone().inspect(|pattern| cursor_actions::select_matches(app, pattern));
    }),
    Action::key("query.other_field", "Go between the query and its replacement", |app| {
        change_query(app, |query| {
            query.replacement.get_or_insert_default();
            query.is_in_replacement ^= true;
            false
        });
    }),
    Action::key("query.case", "Toggle matching case", |app| {
        toggle(app, |options| &mut options.match_case)
    }),
    Action::key("query.word", "Toggle whole words", |app| {
        toggle(app, |options| &mut options.whole_word)
    }),
    Action::key("query.regex", "Toggle regular expressions", |app| {
        toggle(app, |options| &mut options.regex)
    }),
];

/// What to look for and, perhaps, what to put in its place.
#[derive(Clone, Default)]
pub struct Query {
    pub text: Field,
    pub replacement: Option<Field>,
    pub is_in_replacement: bool,
    pub options: SearchOptions,
    /// How the search went, in a few words.
    pub outcome: String,
}

impl Query {
    pub fn rows(&self) -> u16 {
        1 + u16::from(self.replacement.is_some())
    }

    /// Gives nothing for an empty query.
    pub fn pattern(&self) -> Result<Option<Pattern>, BadPattern> {
        let text = self.text.text();
        (!text.is_empty()).then(|| Pattern::new(text, self.options)).transpose()
    }

    /// Returns whether what is looked for changed.
    pub fn on_input(&mut self, input: &Input) -> bool {
        match self.replacement.as_mut().filter(|_| self.is_in_replacement) {
            Some(replacement) => {
                replacement.on_input(input);
                false
            }
            None => self.text.on_input(input),
        }
    }

    /// Readies it for a new search: for the selected text if that is one line, else as it was.
    pub fn restart(&mut self, selected: Option<String>, replaces: bool) {
        let text =
            selected.filter(|_| !self.options.regex).unwrap_or_else(|| self.text.text().to_owned());
        self.text = Field::selected(text);
        self.replacement =
            replaces.then(|| Field::selected(self.replacement.as_ref().map_or("", Field::text)));
        self.is_in_replacement = false;
    }
}

pub struct Find {
    pub query: Query,
    /// The editor or the terminal.
    pub pane: Pane,
    /// Where the caret was; each key searches from here again.
    origin: usize,
}

impl Find {
    pub fn hints(&self) -> &'static [Hint] {
        if self.pane == Pane::Terminal {
            &[("find.previous", "older"), ("find.next", "newer"), ("dialog.cancel", "close")]
        } else if self.query.is_in_replacement {
            &[
                ("find.accept", "replace"),
                ("find.replace_all", "replace all"),
                ("find.next", "skip"),
                ("dialog.cancel", "close"),
            ]
        } else {
            &[
                ("find.accept", "next"),
                ("query.other_field", "replace"),
                ("dialog.cancel", "close"),
                ("find.select_all", "select all"),
            ]
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seek {
    From(usize),
    Next,
    Previous,
}

fn bar(app: &mut App) -> Option<&mut Find> {
    match &mut app.dialog {
        Some(Dialog::Find(find)) => Some(find),
        _ => None,
    }
}

pub(super) fn rows_in_editor(app: &mut App) -> u16 {
    bar(app).filter(|find| find.pane == Pane::Editor).map_or(0, |find| find.query.rows())
}

/// The selected text, if it is short and on one line.
pub fn selected_text(app: &mut App) -> Option<String> {
    let (view, document) = app.editor.current()?;
    let range =
        Some(view.selection.primary().range()).filter(|range| (1..=500).contains(&range.len()))?;
    Some(document.text().string(range).into_owned()).filter(|text| !text.contains(['\n', '\r']))
}

fn open(app: &mut App, replaces: bool) {
    let Some(origin) = app.editor.current().map(|(view, _)| view.selection.primary().start())
    else {
        return;
    };
    let mut query = app.editor.last_query.clone();
    query.restart(selected_text(app), replaces);
    query.outcome.clear();
    (app.editor.search, app.editor.shows_matches) = (query.pattern().ok().flatten(), true);
    app.focus(Pane::Editor);
    app.dialog = Some(Dialog::Find(Find { query, pane: Pane::Editor, origin }));
}

pub fn open_in_terminal(app: &mut App) {
    app.focus(Pane::Terminal);
    app.dialog =
        Some(Dialog::Find(Find { query: Query::default(), pane: Pane::Terminal, origin: 0 }));
}

pub fn on_input(app: &mut App, input: Input) {
    match input {
        Input::Mouse(mouse) => {
            let pane = app.panes.focused();
            if mouse.is_click() {
                app.dialog = None;
            }
            if app.panes.area(pane).contains(mouse.position()) {
                pane.on_input(app, input);
            }
        }
        _ => change_query(app, |query| query.on_input(&input)),
    }
}

fn toggle(app: &mut App, option: fn(&mut SearchOptions) -> &mut bool) {
    change_query(app, |query| {
        *option(&mut query.options) ^= true;
        true
    });
}

/// Searches again if `change` returns true.
fn change_query(app: &mut App, change: impl FnOnce(&mut Query) -> bool) {
    let Some(find) = bar(app) else { return search::change_query(app, change) };
    let (searches, origin) = (change(&mut find.query), find.origin);
    if find.pane == Pane::Editor {
        app.editor.last_query = find.query.clone();
    }
    if searches {
        seek(app, Seek::From(origin));
    }
}

fn seek(app: &mut App, seek: Seek) {
    let pattern = match bar(app) {
        Some(find) => find.query.pattern(),
        None => Ok(app.editor.search.clone()),
    };
    let in_terminal = bar(app).is_some_and(|find| find.pane == Pane::Terminal);
    let outcome = match pattern {
        Err(error) => error.to_string(),
        Ok(Some(pattern)) if in_terminal => {
            let regex = format!(
                "(?{}i){}",
                if pattern.ignores_case() { "" } else { "-" },
                pattern.source()
            );
            let is_found = |terminal: &cocode_term::Terminal| {
                terminal.find(&regex, seek != Seek::Next, !matches!(seek, Seek::From(_)))
            };
            (if app.terminals.current().is_some_and(is_found) { "" } else { "no match" }).to_owned()
        }
        Ok(_) if in_terminal => String::new(),
        Ok(pattern) => {
            (app.editor.search, app.editor.shows_matches) = (pattern.clone(), true);
            pattern.and_then(|pattern| seek_in_file(app, &pattern, seek)).unwrap_or_default()
        }
    };
    match bar(app) {
        Some(find) => find.query.outcome = outcome,
        None => app.say(outcome),
    }
}

fn seek_in_file(app: &mut App, pattern: &Pattern, seek: Seek) -> Option<String> {
    let (view, document) = app.editor.current()?;
    let (text, primary) = (document.text(), view.selection.primary());
    let found = match seek {
        Seek::From(origin) => pattern.next(text, origin),
        Seek::Previous => pattern.previous(text, primary.start()),
        Seek::Next => match pattern.next(text, primary.end()) {
            Some(same) if same == primary.range() => pattern.next(text, primary.end() + 1),
            other => other,
        },
    };
    let Some(found) = found else { return Some("no match".to_owned()) };
    view.jump_to(Cursor::from(found.clone()));
    let counted = if text.len_bytes() <= LARGEST_COUNTED { MOST_COUNTED } else { 0 };
    let starts: Vec<_> =
        pattern.matches(text, 0..usize::MAX).take(counted).map(|range| range.start).collect();
    let index = starts.binary_search(&found.start).ok()?;
    Some(format!(
        "{} of {}{}",
        index + 1,
        starts.len(),
        if starts.len() == counted { "+" } else { "" }
    ))
}

/// The pattern and its replacement, if the bar has both for the editor.
fn substitution(app: &mut App) -> Option<(Pattern, String)> {
    let query = &bar(app).filter(|find| find.pane == Pane::Editor)?.query;
    Some((query.pattern().ok()??, query.replacement.as_ref()?.text().to_owned()))
}

fn accept(app: &mut App) {
    let Some(find) = bar(app) else { return };
    if find.pane == Pane::Terminal {
        return seek(app, Seek::Previous);
    }
    if find.query.is_in_replacement
        && let Some((pattern, with)) = substitution(app)
    {
        edit(app, Grouping::Alone, |editing| {
            let selected = editing.selection.primary().range();
            let here = pattern.replacements(
                editing.text,
                selected.start..selected.start + 1,
                &with,
                editing.conventions.line_ending,
            );
            Change::around(editing.selection, here.filter(|edit| edit.range == selected))
        });
    }
    seek(app, Seek::Next);
}

fn replace_all(app: &mut App) {
    let Some((pattern, with)) = substitution(app) else { return };
    let mut count = 0;
    edit(app, Grouping::Alone, |editing| {
        let all = pattern.replacements(
            editing.text,
            0..usize::MAX,
            &with,
            editing.conventions.line_ending,
        );
        Change::around(editing.selection, all.inspect(|_| count += 1))
    });
    app.dialog = None;
    app.say(format!("Replaced {count}"));
}
