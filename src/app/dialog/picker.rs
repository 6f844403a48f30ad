//! A list that narrows to what fuzzily matches the typed text.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::{Rect, Size};
use unicode_normalization::UnicodeNormalization;

use super::{Dialog, Field, clicked_row, frame, scrolled_to, stepped};
use crate::app::App;
use crate::app::input::Input;
use crate::app::search::walk::Walk;

pub const ROWS: usize = 14;

pub struct Item {
    pub label: String,
    /// Shown to the right of the label, and not searched.
    pub detail: String,
    run: Box<dyn FnOnce(&mut App) + Send>,
}

impl Item {
    pub fn new(
        label: impl Into<String>,
        detail: impl Into<String>,
        run: impl FnOnce(&mut App) + Send + 'static,
    ) -> Self {
        Self { label: label.into(), detail: detail.into(), run: Box::new(run) }
    }

    pub(super) fn run(self, app: &mut App) {
        (self.run)(app);
    }
}

pub struct Picker {
    pub title: String,
    pub field: Field,
    pub items: Vec<Item>,
    /// Indexes into `items`, the best first.
    pub matches: Vec<usize>,
    pub selected: usize,
    pub top: usize,
    /// For each row in view, the graphemes of its label that matched.
    pub highlights: Vec<Vec<u32>>,
    /// What is still adding items.
    pub source: Option<Walk>,
    /// Keys wait while the first items are on their way.
    pub holds_keys: bool,
    matcher: Matcher,
    /// Nothing while `matches` is out of date.
    pattern: Option<Pattern>,
}

impl Picker {
    /// The field and the rule below it.
    pub const HEAD_ROWS: u16 = 2;

    pub fn new(title: &str, items: Vec<Item>) -> Self {
        Self {
            title: title.to_owned(),
            field: Field::default(),
            items,
            matches: Vec::new(),
            selected: 0,
            top: 0,
            highlights: Vec::new(),
            source: None,
            holds_keys: false,
            matcher: Matcher::new(Config::DEFAULT.match_paths()),
            pattern: None,
        }
    }

    pub fn open(self, app: &mut App) {
        app.dialog = Some(Dialog::Picker(self));
    }

    pub fn extend(&mut self, items: Vec<Item>) {
        let chosen = self.matches.get(self.selected).copied().filter(|_| self.selected > 0);
        self.items.extend(items);
        self.pattern = None;
        if chosen.is_some() {
            self.narrow();
            self.selected =
                self.matches.iter().position(|&index| Some(index) == chosen).unwrap_or(0);
        }
    }

    pub fn frame(&self, screen: Size) -> Rect {
        frame(screen, usize::from(Self::HEAD_ROWS) + self.matches.len().clamp(1, ROWS))
    }

    pub(super) fn prepare(&mut self) {
        let pattern = self.narrow();
        self.top = scrolled_to(self.top, self.selected, ROWS);
        let mut letters = Vec::new();
        let highlight = |&index: &usize| {
            let mut found = Vec::new();
            pattern.indices(
                Utf32Str::new(&self.items[index].label, &mut letters),
                &mut self.matcher,
                &mut found,
            );
            found
        };
        self.highlights = self.matches.iter().skip(self.top).take(ROWS).map(highlight).collect();
    }

    /// Matches the items against the field, once for however many keys have come.
    fn narrow(&mut self) -> Pattern {
        if let Some(pattern) = &self.pattern {
            return pattern.clone();
        }
        let query: String = self.field.text().nfc().collect();
        let pattern =
            Pattern::new(&query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut letters = Vec::new();
        let rank = |(index, item): (usize, &Item)| {
            let score =
                pattern.score(Utf32Str::new(&item.label, &mut letters), &mut self.matcher)?;
            let is_prefix = item
                .label
                .get(..query.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(&query));
            Some((
                Reverse((is_prefix, score)),
                if query.is_empty() { 0 } else { item.label.len() },
                index,
            ))
        };
        let mut ranked: Vec<_> = self.items.iter().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        self.matches = ranked.into_iter().map(|(.., index)| index).collect();
        (self.selected, self.top) = (0, 0);
        self.pattern.insert(pattern).clone()
    }

    pub(super) fn step(&mut self, by: isize) {
        self.narrow();
        self.selected = stepped(self.selected, by, self.matches.len());
    }

    /// Returns whether an entry was chosen.
    pub(super) fn on_input(&mut self, input: Input, screen: Size) -> bool {
        if self.field.on_input(&input) {
            self.pattern = None;
        }
        let Input::Mouse(mouse) = input else { return false };
        self.step(mouse.wheel().unwrap_or(0));
        clicked_row(mouse, self.frame(screen), Self::HEAD_ROWS)
            .map(|row| self.selected = self.top + row)
            .is_some()
    }

    pub(super) fn accept(mut self, app: &mut App) {
        self.narrow();
        match self.matches.get(self.selected) {
            Some(&index) => {
                self.source = None;
                self.items.swap_remove(index).run(app);
            }
            None => self.open(app),
        }
    }
}
