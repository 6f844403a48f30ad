//! Actions that move, extend and multiply the cursors.

use cocode_text::{Cursor, Pattern, Rope, SearchOptions, Selection, Text, motion};

use super::{Document, Place, Reveal, View};
use crate::app::App;
use crate::app::actions::Action;
use crate::app::dialog::{self, Field};
use crate::app::panes::Pane;

/// More cursors than this would make every key slow.
pub const MOST_CURSORS: usize = 100_000;

pub const CURSOR_ACTIONS: &[Action] = &[
    Action::key("cursor.left", "Go left", |app| {
        sideways(app, Text::previous_grapheme, Cursor::start)
    }),
    Action::key("cursor.right", "Go right", |app| sideways(app, Text::next_grapheme, Cursor::end)),
    Action::key("cursor.up", "Go up", |app| by_rows(app, -1, false)),
    Action::key("cursor.down", "Go down", |app| by_rows(app, 1, false)),
    Action::key("cursor.word_left", "Go a word left", |app| go(app, motion::word_left, false)),
    Action::key("cursor.word_right", "Go a word right", |app| go(app, motion::word_right, false)),
    Action::key("cursor.home", "Go to the start of the line", |app| go(app, motion::home, false)),
    Action::key("cursor.end", "Go to the end of the line", |app| go(app, line_end, false)),
    Action::key("cursor.page_up", "Go up a page", |app| by_pages(app, -1, false)),
    Action::key("cursor.page_down", "Go down a page", |app| by_pages(app, 1, false)),
    Action::new("cursor.first", "Go to the start of the file", |app| go(app, |_, _| 0, false)),
    Action::new("cursor.last", "Go to the end of the file", |app| {
        go(app, |text, _| text.len_bytes(), false)
    }),
    Action::new("cursor.line", "Go to a line", ask_for_line),
    Action::new("cursor.bracket", "Go to the matching bracket", |app| {
        select(app, |view, document| {
            let whole = 0..document.text().len_bytes();
            let partner =
                |head| document.brackets_at(head, whole.clone()).map_or(head, |pair| pair[1]);
            view.selection.transform(|cursor| Cursor::at(partner(cursor.head)))
        });
    }),
    Action::key("select.left", "Select left", |app| go(app, Text::previous_grapheme, true)),
    Action::key("select.right", "Select right", |app| go(app, Text::next_grapheme, true)),
    Action::key("select.up", "Select up", |app| by_rows(app, -1, true)),
    Action::key("select.down", "Select down", |app| by_rows(app, 1, true)),
    Action::key("select.word_left", "Select a word left", |app| go(app, motion::word_left, true)),
    Action::key("select.word_right", "Select a word right", |app| {
        go(app, motion::word_right, true)
    }),
    Action::key("select.home", "Select to the start of the line", |app| {
        go(app, motion::home, true)
    }),
    Action::key("select.end", "Select to the end of the line", |app| go(app, line_end, true)),
    Action::key("select.page_up", "Select a page up", |app| by_pages(app, -1, true)),
    Action::key("select.page_down", "Select a page down", |app| by_pages(app, 1, true)),
    Action::new("select.first", "Select to the start of the file", |app| go(app, |_, _| 0, true)),
    Action::new("select.last", "Select to the end of the file", |app| {
        go(app, |text, _| text.len_bytes(), true)
    }),
    Action::new("select.all", "Select all", |app| {
        if let Some((view, document)) = app.editor.current() {
            view.selection = Cursor::new(0, document.text().len_bytes()).into();
        }
    }),
    Action::new("select.line", "Select the line, then the next", |app| {
        select(app, |view, document| {
            let text = document.text();
            let reach = |cursor: Cursor| {
                cursor.start()..text.line_to_byte(text.byte_to_line(cursor.end()) + 1)
            };
            view.selection.transform(|cursor| motion::whole_lines(text, reach(cursor)).into())
        });
    }),
    Action::new("select.next_match", "Select the word, then its next match too", |app| {
        select(app, with_next_match)
    }),
    Action::new("select.all_matches", "Select every match of the selection", select_all_matches),
    Action::new("select.line_ends", "Put a cursor at the end of each selected line", |app| {
        let Some((view, document)) = app.editor.current() else { return };
        let text = document.text().clone();
        let lines = view
            .selection
            .cursors()
            .iter()
            .flat_map(|cursor| motion::lines_of(&text, cursor.range()));
        let ends = lines
            .map(|line| Cursor::at(text.line_range(line).end))
            .take(MOST_CURSORS + 1)
            .collect();
        select_many(app, ends);
    }),
    Action::new("select.add_above", "Add a cursor above", |app| add_cursor(app, -1)),
    Action::new("select.add_below", "Add a cursor below", |app| add_cursor(app, 1)),
    Action::key("select.single", "Go back to one cursor, and clear the search marks", |app| {
        app.editor.shows_matches = false;
        select(app, |view, _| match view.selection.cursors() {
            [only] => Selection::at(only.head),
            _ => view.selection.primary().into(),
        });
    }),
    Action::key("view.scroll_up", "Scroll up a line", |app| scroll(app, -1)),
    Action::key("view.scroll_down", "Scroll down a line", |app| scroll(app, 1)),
];

impl Document {
    /// The bracket at or just before `offset`, and its partner if that lies `within`.
    pub fn brackets_at(&self, offset: usize, within: std::ops::Range<usize>) -> Option<[usize; 2]> {
        let is_code = |at| self.colours.is_code(at);
        let pair =
            |at| Some([at, motion::matching_bracket(self.text(), at, within.clone(), is_code)?]);
        [Some(offset), offset.checked_sub(1)]
            .into_iter()
            .flatten()
            .filter(|&at| is_code(at))
            .find_map(pair)
    }
}

fn line_end(text: &Rope, offset: usize) -> usize {
    text.line_around(offset).end
}

fn select(app: &mut App, select: impl FnOnce(&View, &Document) -> Selection) {
    if let Some((view, document)) = app.editor.current() {
        view.selection = select(view, document);
        view.reveal = Some(Reveal::Nearest);
    }
}

fn go(app: &mut App, to: fn(&Rope, usize) -> usize, extend: bool) {
    select(app, |view, document| {
        view.selection.transform(|cursor| cursor.moved(to(document.text(), cursor.head), extend))
    });
}

/// A selection collapses to its `side` instead of moving.
fn sideways(app: &mut App, step: fn(&Rope, usize) -> usize, side: fn(&Cursor) -> usize) {
    select(app, |view, document| {
        let to = |cursor: Cursor| {
            if cursor.is_empty() { step(document.text(), cursor.head) } else { side(&cursor) }
        };
        view.selection.transform(|cursor| Cursor::at(to(cursor)))
    });
}

fn by_rows(app: &mut App, rows: isize, extend: bool) {
    select(app, |view, document| {
        view.selection
            .transform(|cursor| view.layout.move_rows(document.text(), cursor, rows, extend))
    });
}

fn by_pages(app: &mut App, pages: isize, extend: bool) {
    let rows = pages
        * app.editor.view().map_or(0, |view| view.area.height.saturating_sub(2).max(1) as isize);
    scroll(app, rows);
    by_rows(app, rows, extend);
}

fn scroll(app: &mut App, rows: isize) {
    if let Some((view, document)) = app.editor.current() {
        view.scroll(document.text(), rows);
    }
}

fn add_cursor(app: &mut App, rows: isize) {
    select(app, |view, document| {
        let cursors = view.selection.cursors();
        let edge = if rows < 0 { cursors[0] } else { cursors[cursors.len() - 1] };
        let added = view.layout.move_rows(document.text(), edge, rows, false);
        let row_of = |cursor: Cursor| view.layout.row_at(document.text(), cursor.head);
        if row_of(added) == row_of(edge) {
            view.selection.clone()
        } else {
            view.selection.with(added)
        }
    });
}

/// The primary selection, or the word at its caret, and a pattern for more of the same.
fn selected_pattern(view: &View, text: &Rope) -> Option<(Cursor, Pattern)> {
    let primary = view.selection.primary();
    let word = motion::word_around(text, primary.start());
    let range = if primary.is_empty() { word.clone() } else { primary.range() };
    let options = SearchOptions { regex: false, match_case: true, whole_word: range == word };
    let pattern =
        Pattern::new(&text.string(range.clone()), options).ok().filter(|_| !range.is_empty())?;
    Some((range.into(), pattern))
}

fn with_next_match(view: &View, document: &Document) -> Selection {
    match selected_pattern(view, document.text()) {
        Some((word, _)) if view.selection.primary().is_empty() => {
            view.selection.with_primary_replaced(word)
        }
        Some((last, pattern)) => view
            .selection
            .with(pattern.next(document.text(), last.end()).map_or(last, Cursor::from)),
        None => view.selection.clone(),
    }
}

fn select_all_matches(app: &mut App) {
    let pattern =
        app.editor.current().and_then(|(view, document)| selected_pattern(view, document.text()));
    pattern.inspect(|(_, pattern)| select_matches(app, pattern));
}

pub(super) fn select_matches(app: &mut App, pattern: &Pattern) {
    let Some((_, document)) = app.editor.current() else { return };
    let cursors = pattern
        .matches(document.text(), 0..usize::MAX)
        .take(MOST_CURSORS + 1)
        .map(Cursor::from)
        .collect();
    select_many(app, cursors);
}

fn select_many(app: &mut App, cursors: Vec<Cursor>) {
    match cursors.len() {
        0 => {}
        1..=MOST_CURSORS => select(app, |view, _| {
            let nearest =
                cursors.partition_point(|cursor| cursor.end() < view.selection.primary().head);
            let primary = nearest.min(cursors.len() - 1);
            Selection::new(cursors, primary)
        }),
        _ => {
            app.complain(format!("That would be over {MOST_CURSORS} cursors; use find and replace"))
        }
    }
}

fn ask_for_line(app: &mut App) {
    dialog::prompt(app, "Go to line, or line:column", Field::default(), |app, typed| {
        let (line, column) = typed.split_once(':').unwrap_or((typed, "1"));
        let index =
            |number: &str| number.trim().parse::<usize>().map(|number| number.saturating_sub(1));
        let (Ok(line), Ok(character)) = (index(line), index(column)) else {
            return app
                .complain(format!("`{typed}` is not a line number; type one like 42 or 42:7"));
        };
        if let Some((view, document)) = app.editor.current() {
            view.go_to(document.text(), Place { line, character });
        }
        app.focus(Pane::Editor);
    });
}
