//! The list of completions under the caret. It narrows as the word is typed, and takes only the
//! keys that choose from it.

use std::cmp::Reverse;

use cocode_dart::Answer;
use cocode_dart::lsp::{CompletionItem, CompletionList};
use cocode_text::{Change, Grouping, Text};
use nucleo_matcher::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use serde_json::json;

use super::{Spot, edits, placeholders, redraw, refactoring, server, spot, sync};
use crate::app::dialog::scrolled_to;
use crate::app::{App, editor};

pub const ROWS: usize = 10;
/// The server answers the last three only in an import.
const TRIGGERS: [char; 4] = ['.', '/', '\'', '"'];

#[derive(Default)]
pub struct Completion {
    list: Option<List>,
    /// Where a key asked for a list, and the trigger if it was one.
    wanted: Option<(Spot, Option<char>)>,
    /// One request at a time, so that a slow server never falls behind the keys.
    is_awaited: bool,
    is_dismissed: bool,
    matcher: Option<Matcher>,
}

impl Completion {
    pub fn shown(&self) -> Option<&List> {
        self.list.as_ref().filter(|list| !list.matches.is_empty())
    }
}

pub struct List {
    /// Where it was asked for.
    spot: Spot,
    /// Of the word being completed.
    start: usize,
    is_incomplete: bool,
    pub items: Vec<CompletionItem>,
    /// Indexes into `items`, the best first.
    pub matches: Vec<usize>,
    pub typed: String,
    pub selected: usize,
    pub top: usize,
}

impl List {
    fn narrow(&mut self, typed: String, matcher: &mut Option<Matcher>) {
        let matcher = matcher.get_or_insert_with(|| Matcher::new(Config::DEFAULT));
        let atom =
            Atom::new(&typed, CaseMatching::Ignore, Normalization::Never, AtomKind::Fuzzy, false);
        let mut letters = Vec::new();
        let rank = |(index, item): (usize, &CompletionItem)| {
            let name = item.filter_text.as_ref().unwrap_or(&item.label);
            let score = atom.score(Utf32Str::new(name, &mut letters), matcher)?;
            let is_start =
                name.get(..typed.len()).is_some_and(|it| it.eq_ignore_ascii_case(&typed));
            // Among names that start with the word, the server knows best.
            let fit = (
                *name == typed,
                name.starts_with(&typed),
                is_start,
                if is_start { 0 } else { score },
            );
            Some((Reverse(fit), index))
        };
        let mut ranked: Vec<_> = self.items.iter().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        self.matches = ranked.into_iter().map(|(_, index)| index).collect();
        (self.typed, self.selected, self.top) = (typed, 0, 0);
    }

    pub fn chosen(&self) -> Option<&CompletionItem> {
        self.matches.get(self.selected).map(|&index| &self.items[index])
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn word_start(spot: &Spot) -> usize {
    spot.text.skip_backward(spot.cursor.head, is_word)
}

/// The spot now, if since `then` the word from `start` was only typed on or taken back.
fn still_typing(app: &App, then: &Spot, start: usize) -> Option<Spot> {
    let now = then.now(app).filter(|now| now.cursor.is_empty())?;
    let (before, caret) = (then.cursor.head, now.cursor.head);
    let is_typing = caret + then.text.len_bytes() == before + now.text.len_bytes()
        && caret >= start + usize::from(caret < before)
        && word_start(&now) <= before
        && app.editor.view()?.selection.cursors().len() == 1
        && sync::difference(&then.text, &now.text).is_none_or(|edit| edit.range.start >= start);
    is_typing.then_some(now)
}

pub fn on_typed(app: &mut App, c: char) {
    let trigger = TRIGGERS.contains(&c).then_some(c);
    if is_word(c) || trigger.is_some() {
        let is_number = |spot: &Spot| {
            spot.text.char_after(word_start(spot)).is_some_and(|c| c.is_ascii_digit())
        };
        let spot = Spot::here(app).filter(|spot| trigger.is_some() || !is_number(spot));
        app.language.completion.wanted = spot.map(|spot| (spot, trigger));
    }
}

pub fn keep_up(app: &mut App) {
    let Some(mut list) = app.language.completion.list.take() else { return };
    let Some(now) = still_typing(app, &list.spot, list.start) else { return redraw(app) };
    let typed = now.text.string(list.start..now.cursor.head).into_owned();
    if typed != list.typed {
        let completion = &mut app.language.completion;
        list.narrow(typed, &mut completion.matcher);
        // The server left out what did not fit the longer word.
        let needs_more = list.is_incomplete || now.cursor.head < list.spot.cursor.head;
        completion.wanted = needs_more.then_some((now, None));
        redraw(app);
    }
    app.language.completion.list = Some(list);
}

pub fn ask_now(app: &mut App) {
    app.language.completion.wanted = Spot::needed(app).map(|spot| (spot, None));
    ask_if_wanted(app);
}

pub fn ask_if_wanted(app: &mut App) {
    let completion = &mut app.language.completion;
    let Some((wanted, trigger)) = completion.wanted.take_if(|_| !completion.is_awaited) else {
        return;
    };
    let Some(spot) = still_typing(app, &wanted, word_start(&wanted)) else { return };
    let mut params = spot.params();
    if let Some(c) = trigger.filter(|_| spot.cursor == wanted.cursor) {
        params["context"] = json!({"triggerKind": 2, "triggerCharacter": c});
    }
    (app.language.completion.is_awaited, app.language.completion.is_dismissed) = (true, false);
    server::request(
        app,
        "textDocument/completion",
        params,
        |app, answer: Answer<Option<CompletionList>>| {
            app.language.completion.is_awaited = false;
            if let Some(found) =
                answer.ok().flatten().filter(|_| !app.language.completion.is_dismissed)
            {
                show(app, spot, found);
            }
        },
    );
}

fn show(app: &mut App, spot: Spot, CompletionList { is_incomplete, mut items }: CompletionList) {
    let start = items.first().and_then(|item| item.text_edit.as_ref());
    let start =
        start.map_or_else(|| word_start(&spot), |edit| spot::offset(&spot.text, edit.range.start));
    let Some(now) = still_typing(app, &spot, start) else { return };
    items.sort_by(|a, b| a.sort_text.cmp(&b.sort_text));
    let completion = &mut app.language.completion;
    let is_enough = !is_incomplete && now.cursor.head >= spot.cursor.head;
    completion.wanted.take_if(|_| is_enough);
    let mut list = List {
        spot,
        start,
        is_incomplete,
        items,
        matches: Vec::new(),
        typed: String::new(),
        selected: 0,
        top: 0,
    };
    list.narrow(now.text.string(start..now.cursor.head).into_owned(), &mut completion.matcher);
    // A fresher list must not put another entry under the one that the user has chosen.
    let earlier = completion.list.take();
    let chosen = earlier.as_ref().filter(|it| it.selected > 0).and_then(List::chosen);
    let is_chosen = |&index: &usize| chosen.is_some_and(|it| it.is_same_as(&list.items[index]));
    let selected = list.matches.iter().position(is_chosen).unwrap_or(0);
    completion.list = Some(list);
    step(app, selected as isize);
    app.language.worker.run(move || drop(earlier), |_, ()| {});
}

pub fn step(app: &mut App, by: isize) {
    if let Some(list) = app.language.completion.list.as_mut().filter(|it| !it.matches.is_empty()) {
        list.selected =
            (list.selected as isize + by).rem_euclid(list.matches.len() as isize) as usize;
        list.top = scrolled_to(list.top, list.selected, ROWS);
    }
}

pub fn dismiss(app: &mut App) {
    let completion = &mut app.language.completion;
    (completion.list, completion.wanted, completion.is_dismissed) = (None, None, true);
}

pub fn enter(app: &mut App) {
    let list = app.language.completion.shown();
    let inserted =
        list.and_then(List::chosen).filter(|item| item.label_details.description.is_empty());
    let inserted =
        inserted.and_then(|item| item.text_edit.as_ref()).map(|edit| edit.new_text.trim_end());
    if inserted != list.map(|list| &*list.typed) {
        return accept(app);
    }
    dismiss(app);
    editor::edit(app, Grouping::Alone, |editing| editing.new_line());
}

pub fn accept(app: &mut App) {
    let Some(mut list) = app.language.completion.list.take() else { return };
    dismiss(app);
    let Some(mut item) =
        list.matches.get(list.selected).map(|&index| list.items.swap_remove(index))
    else {
        return;
    };
    let (Some(edit), Some((view, document))) = (&item.text_edit, app.editor.current()) else {
        return;
    };
    let caret = view.selection.primary().head;
    let start = spot::offset(&list.spot.text, edit.range.start).min(list.start);
    let snippet = edits::snippet(&document.conventions, &edit.new_text, item.is_snippet());
    let (transaction, stops) = edits::combined(vec![(start..caret, snippet)]);
    // A snippet brings its imports with it. They lie above, where inserting it moves nothing.
    let (imports, _) = edits::located(document, &item.additional_text_edits);
    // The import joins this undo step.
    document.buffer.end_group();
    editor::edit(app, Grouping::Held, |editing| {
        Change::around(editing.selection, transaction.edits().to_vec())
    });
    let is_call = edit.new_text.ends_with(')') && !stops.is_empty();
    placeholders::begin(app, stops);
    if imports.edits().last().is_some_and(|last| last.range.end <= start) {
        editor::edit(app, Grouping::Held, |editing| {
            Change::around(editing.selection, imports.edits().to_vec())
        });
    }
    item.command.take().into_iter().for_each(|command| refactoring::execute(app, command));
    match Spot::here(app).filter(|_| item.may_need_import()) {
        Some(spot) => import(app, spot, json!(item), is_call),
        None => app.language.info.may_be_in_call |= is_call,
    }
}

/// Adds the import that `item` needs. Typing goes on meanwhile, below where the import goes.
fn import(app: &mut App, spot: Spot, item: serde_json::Value, is_call: bool) {
    server::ask(
        app,
        "completionItem/resolve",
        item.clone(),
        "",
        move |app, resolved: CompletionItem| {
            let Some(document) = app.editor.documents().find(|it| it.id == spot.document) else {
                return;
            };
            let text = document.text().clone();
            let (transaction, _) = edits::located(document, &resolved.additional_text_edits);
            let changed_from =
                sync::difference(&spot.text, &text).map_or(usize::MAX, |it| it.range.start);
            if transaction.edits().iter().any(|edit| edit.range.end >= changed_from) {
                return import(app, Spot { text, ..spot }, item, is_call);
            }
            if app.editor.document().is_some_and(|current| current.id == spot.document) {
                editor::edit(app, Grouping::Held, |editing| {
                    Change::around(editing.selection, transaction.edits().to_vec())
                });
            } else {
                editor::change_document(app, spot.document, transaction);
            }
            app.language.info.may_be_in_call |= is_call;
            resolved.command.into_iter().for_each(|command| refactoring::execute(app, command));
        },
    );
}
