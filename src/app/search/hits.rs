//! The lines of one file that match.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cocode_text::{Pattern, Rope};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::DirEntry;

use crate::app::editor::Place;

/// How many bytes of a line are kept before and after the start of its first match.
const BEFORE: usize = 32;
const AFTER: usize = 240;

/// A line with one match or more.
pub struct Hit {
    pub path: Arc<Path>,
    pub place: Place,
    pub matches: usize,
    pub excerpt: String,
    /// The first match, in `excerpt`.
    pub found: Range<usize>,
}

#[derive(Clone)]
pub struct Finder {
    pattern: Pattern,
    matcher: RegexMatcher,
    searcher: Searcher,
    /// Searched in place of the files on disk.
    unsaved: Arc<BTreeMap<PathBuf, Rope>>,
    most: usize,
}

impl Finder {
    pub fn new(
        pattern: Pattern,
        unsaved: BTreeMap<PathBuf, Rope>,
        most: usize,
    ) -> Result<Self, String> {
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(pattern.ignores_case())
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(pattern.source())
            .map_err(|error| match error.kind() {
                grep_regex::ErrorKind::NotAllowed(_) => "a match cannot span lines".to_owned(),
                _ => error.to_string(),
            })?;
        let searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
        Ok(Self { pattern, matcher, searcher, unsaved: Arc::new(unsaved), most })
    }

    /// A file that cannot be read has no hits.
    pub fn visit(&mut self, entry: &DirEntry, hits: &mut Vec<Hit>) {
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            return;
        }
        let mut shared = None;
        let sink = sinks::Lossy(|number, line: &str| -> io::Result<bool> {
            let path = shared.get_or_insert_with(|| Arc::from(entry.path()));
            hits.extend(hit(&self.pattern, path, number as usize - 1, line));
            Ok(hits.len() < self.most)
        });
        let _ = match self.unsaved.get(entry.path()) {
            Some(text) => {
                self.searcher.search_slice(&self.matcher, text.to_string().as_bytes(), sink)
            }
            None => self.searcher.search_path(&self.matcher, entry.path(), sink),
        };
    }
}

fn hit(pattern: &Pattern, path: &Arc<Path>, line: usize, text: &str) -> Option<Hit> {
    let text = text.trim_end_matches(['\r', '\n']);
    let mut matches = pattern.matches_in(text);
    let first = matches.next()?;
    let indentation = text.len() - text.trim_start().len();
    let start = text
        .floor_char_boundary(first.start.saturating_sub(BEFORE))
        .max(indentation)
        .min(first.start);
    let end = text.floor_char_boundary(first.start + AFTER);
    Some(Hit {
        path: path.clone(),
        place: Place { line, character: text[..first.start].chars().count() },
        matches: 1 + matches.count(),
        excerpt: text[start..end].replace('\t', " "),
        found: first.start - start..first.end.min(end) - start,
    })
}
