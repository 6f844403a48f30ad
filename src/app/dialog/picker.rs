//! A list that narrows to what fuzzily matches the typed text.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::{Rect, Size};
use unicode_normalization::UnicodeNormalization;

use super::{Dialog, Field, clicked_row, frame, scrolled_to, stepped};
use crate::app::App;
use crate::app::input::Input;
use crate::app::search::walk::Walk;

pub const ROWS: usize = 14;
/// How long a key that chooses may wait for the rest of the items.
const PATIENCE: Duration = Duration::from_secs(1);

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

/// Sorts the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Match {
    /// Whether the label starts with the query, then the fuzzy score.
    quality: Reverse<(bool, u32)>,
    length: usize,
    item: usize,
}

pub struct Picker {
    pub title: String,
    pub field: Field,
    pub selected: usize,
    pub top: usize,
    /// For each row in view, the graphemes of its label that matched.
    pub highlights: Vec<Vec<u32>>,
    items: Vec<Item>,
    /// What is still adding items, and since when.
    source: Option<(Walk, Instant)>,
    matcher: Matcher,
    /// Those of the first `tried` items that match `query`, in order.
    matches: Vec<Match>,
    tried: usize,
    query: String,
}

impl Picker {
    /// The field and the rule below it.
    pub const HEAD_ROWS: u16 = 2;

    pub fn new(title: &str, items: Vec<Item>) -> Self {
        Self {
            title: title.to_owned(),
            field: Field::default(),
            selected: 0,
            top: 0,
            highlights: Vec::new(),
            items,
            source: None,
            matcher: Matcher::new(Config::DEFAULT.match_paths()),
            matches: Vec::new(),
            tried: 0,
            query: String::new(),
        }
    }

    pub fn filled_by(mut self, walk: Walk) -> Self {
        self.source = Some((walk, Instant::now()));
        self
    }

    pub fn open(self, app: &mut App) {
        app.dialog = Some(Dialog::Picker(self));
    }

    pub fn extend(&mut self, items: Vec<Item>, is_last: bool) {
        self.items.extend(items);
        self.source.take_if(|_| is_last);
    }

    /// Whether a key that chooses should wait, so that it chooses from the whole list.
    pub fn is_settling(&self) -> bool {
        self.source.as_ref().is_some_and(|(_, since)| since.elapsed() < PATIENCE)
    }

    /// The items that match, from the first row in view.
    pub fn rows(&self) -> impl Iterator<Item = &Item> {
        self.matches.iter().skip(self.top).map(|found| &self.items[found.item])
    }

    /// How many match, of how many.
    pub fn tally(&self) -> String {
        let more = if self.source.is_some() { "…" } else { "" };
        format!("{}/{}{more}", self.matches.len(), self.items.len())
    }

    pub fn frame(&self, screen: Size) -> Rect {
        frame(screen, usize::from(Self::HEAD_ROWS) + self.matches.len().clamp(1, ROWS))
    }

    pub(super) fn prepare(&mut self) {
        let pattern = self.narrow();
        self.top = scrolled_to(self.top, self.selected, ROWS);
        let mut letters = Vec::new();
        let highlight = |row: &Match| {
            let mut found = Vec::new();
            pattern.indices(
                Utf32Str::new(&self.items[row.item].label, &mut letters),
                &mut self.matcher,
                &mut found,
            );
            found
        };
        self.highlights = self.matches.iter().skip(self.top).take(ROWS).map(highlight).collect();
    }

    /// Brings `matches` up to date. It tries only new items, and for a longer query the old matches.
    fn narrow(&mut self) -> Pattern {
        let query: String = self.field.text().nfc().collect();
        let pattern =
            Pattern::new(&query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut again = Vec::new();
        if query != self.query {
            // A backslash changes its meaning when a space follows it.
            if query.starts_with(&self.query) && !self.query.ends_with('\\') {
                again.extend(self.matches.iter().map(|found| found.item));
                // In the order in which they lie in memory.
                again.sort_unstable();
            } else {
                self.tried = 0;
            }
            self.matches.clear();
            (self.selected, self.top) = (0, 0);
        } else if self.tried == self.items.len() {
            return pattern;
        }
        let chosen = self.chosen().filter(|_| self.selected > 0);
        let mut letters = Vec::new();
        let rank = |item: usize| {
            let label = &self.items[item].label;
            let score = pattern.score(Utf32Str::new(label, &mut letters), &mut self.matcher)?;
            let is_prefix =
                label.get(..query.len()).is_some_and(|start| start.eq_ignore_ascii_case(&query));
            let length = if query.is_empty() { 0 } else { label.len() };
            Some(Match { quality: Reverse((is_prefix, score)), length, item })
        };
        self.matches.extend(again.into_iter().chain(self.tried..self.items.len()).filter_map(rank));
        // This sort merges the new ones into the run that is in order already.
        self.matches.sort();
        let kept = chosen.and_then(|item| self.matches.iter().position(|found| found.item == item));
        (self.selected, self.tried, self.query) = (kept.unwrap_or(0), self.items.len(), query);
        pattern
    }

    fn chosen(&self) -> Option<usize> {
        self.matches.get(self.selected).map(|found| found.item)
    }

    pub(super) fn step(&mut self, by: isize) {
        self.narrow();
        self.selected = stepped(self.selected, by, self.matches.len());
    }

    /// Returns whether an entry was chosen.
    pub(super) fn on_input(&mut self, input: Input, screen: Size) -> bool {
        self.field.on_input(&input);
        let Input::Mouse(mouse) = input else { return false };
        self.step(mouse.wheel().unwrap_or(0));
        clicked_row(mouse, self.frame(screen), Self::HEAD_ROWS)
            .filter(|row| self.top + row < self.matches.len())
            .map(|row| self.selected = self.top + row)
            .is_some()
    }

    pub(super) fn accept(mut self, app: &mut App) {
        self.narrow();
        match self.chosen() {
            Some(item) => self.items.swap_remove(item).run(app),
            None => self.open(app),
        }
    }
}

impl Drop for Picker {
    /// Freeing the names of a large workspace takes several frames.
    fn drop(&mut self) {
        let items = std::mem::take(&mut self.items);
        std::thread::spawn(move || drop(items));
    }
}

#[cfg(test)]
mod tests {
    use cocode_testkit::fuzz::Dice;

    use super::*;

    fn items(labels: &[String]) -> Vec<Item> {
        labels.iter().map(|label| Item::new(label, "", |_| {})).collect()
    }

    #[test]
    fn narrowing_step_by_step_gives_the_list_of_a_single_match() {
        const LETTERS: [char; 9] = ['a', 'b', 'A', 'é', 'e', '/', ' ', '\\', '한'];
        let mut dice = Dice(7);
        for _ in 0..200 {
            let (mut stepwise, mut labels) = (Picker::new("", Vec::new()), Vec::new());
            let mut query = String::new();
            for _ in 0..8 {
                let mut letter = || LETTERS[dice.below(LETTERS.len())];
                let new: Vec<String> = (0..4).map(|_| (0..6).map(|_| letter()).collect()).collect();
                match dice.below(4) {
                    0 => _ = query.pop(),
                    1 => {}
                    _ => query.push(LETTERS[dice.below(LETTERS.len())]),
                }
                stepwise.extend(items(&new), false);
                labels.extend(new);
                let mut whole = Picker::new("", items(&labels));
                for picker in [&mut stepwise, &mut whole] {
                    picker.field = Field::new(&query);
                    picker.narrow();
                }
                assert!(stepwise.matches == whole.matches, "{query:?} in {labels:?}");
            }
        }
    }
}
