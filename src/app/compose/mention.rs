//! Completes `@file` in a prompt.

use std::time::Duration;

use cocode_text::Cursor;
use ignore::DirEntry;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

use super::draft::Draft;
use crate::app::App;
use crate::app::dialog::stepped;
use crate::app::search::files::LIMITS;
use crate::app::search::walk::{self, Batch, Limits, Walk};
use crate::app::tasks::link;

const OFFERED: usize = 6;
/// Each batch has all the files matched again.
const PACE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Mention {
    /// Nothing until the first `@`.
    walk: Option<Walk>,
    files: Vec<String>,
    query: Option<String>,
    pub matches: Vec<String>,
    pub selected: usize,
}

/// The word before the caret, without its `@`.
fn typed(draft: &Draft) -> Option<&str> {
    draft.field.text()[..draft.field.cursor.head]
        .rsplit(char::is_whitespace)
        .next()?
        .strip_prefix('@')
}

impl Mention {
    pub fn step(&mut self, by: isize) {
        self.selected = stepped(self.selected, by, self.matches.len());
    }

    pub fn complete(&mut self, draft: &mut Draft) {
        if let Some((path, query)) = self.matches.get(self.selected).zip(typed(draft)) {
            let head = draft.field.cursor.head;
            draft.replace(Cursor::new(head - query.len(), head), &format!("{path} "));
        }
    }
}

fn list_files(app: &App) -> Walk {
    let root = app.workspace.clone();
    let visit = move |entry: &DirEntry, found: &mut Vec<String>| {
        let path = link::inside(&root, entry.path()).filter(|_| walk::is_file(entry));
        found.extend(path.map(|path| path.as_str().to_owned()));
    };
    walk::start(app, Limits { pace: PACE, ..LIMITS }, visit, |app, mut batch: Batch<String>| {
        batch.found.sort_unstable();
        app.composer.mention.files.extend(batch.found);
        app.composer.mention.query = None;
        update(app);
    })
}

/// Call after each change to the draft or its caret.
pub fn update(app: &mut App) {
    let query = typed(&app.composer.draft).map(str::to_owned);
    if query.is_some() && app.composer.mention.walk.is_none() {
        app.composer.mention.walk = Some(list_files(app));
    }
    let mention = &mut app.composer.mention;
    if query != mention.query {
        let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
        let matches = query.iter().flat_map(|query| {
            Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy)
                .match_list(&mention.files, &mut matcher)
        });
        mention.matches = matches.take(OFFERED).map(|(path, _)| path.clone()).collect();
        (mention.query, mention.selected) = (query, 0);
    }
}
