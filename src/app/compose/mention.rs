//! Completes `@file` in a prompt.

use std::path::Path;

use cocode_text::Cursor;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

use super::draft::Draft;
use crate::app::App;
use crate::app::dialog::stepped;
use crate::app::tasks::link;

const OFFERED: usize = 6;

#[derive(Default)]
pub struct Mention {
    /// Nothing until the first `@`.
    files: Option<Vec<String>>,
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

fn files(root: &Path) -> Vec<String> {
    let files = ignore::Walk::new(root)
        .flatten()
        .filter(|it| it.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|file| Some(link::inside(root, file.path())?.as_str().to_owned())).collect()
}

/// Call after each change to the draft or its caret.
pub fn update(app: &mut App) {
    let (mention, query) =
        (&mut app.composer.mention, typed(&app.composer.draft).map(str::to_owned));
    if query.is_some() && mention.files.is_none() {
        mention.files = Some(Vec::new());
        let root = app.workspace.clone();
        app.sender.spawn(
            move || files(&root),
            |app, files| {
                app.composer.mention = Mention { files: Some(files), ..Mention::default() };
                update(app);
            },
        );
    }
    if query != mention.query {
        let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
        let matches = query.iter().zip(&mention.files).flat_map(|(query, files)| {
            Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy)
                .match_list(files, &mut matcher)
        });
        mention.matches = matches.take(OFFERED).map(|(path, _)| path.clone()).collect();
        (mention.query, mention.selected) = (query, 0);
    }
}
