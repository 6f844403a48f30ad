//! The tools that look through many files, as the task sees them.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use cocode_core::entry::{Hash, Kind};
use cocode_core::path::WsPath;
use cocode_core::ports::Gate;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Lossy;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Deserialize;

use super::{Context, Outcome};
use crate::place::Place;
use crate::text;

const LISTED_FILES: usize = 500;
const MATCHED_LINES: usize = 200;
/// A search that has enough matches stops after this many more files at most.
const BATCH: usize = 1024;

#[derive(Deserialize)]
pub struct Scope {
    path: Option<PathBuf>,
    glob: Option<String>,
}

#[derive(Clone, Copy)]
enum Content {
    OnDisk,
    Staged(Hash),
    /// A link is listed but not followed, as it may lead to something hidden.
    Link,
}

struct File {
    /// Relative to the root if it is in the workspace.
    shown: String,
    path: PathBuf,
    content: Content,
}

pub fn list(scope: Scope, context: &Context) -> Outcome {
    let files = scope.files(context)?;
    let depth = |file: &File| file.shown.matches('/').count();
    // Where there are too many, the deepest level that fits gives an outline of the whole.
    let outline = |levels: usize| {
        let mut counts = BTreeMap::<&str, usize>::new();
        for File { shown, .. } in &files {
            let end = shown.match_indices('/').nth(levels).map_or(shown.len(), |(at, _)| at + 1);
            *counts.entry(&shown[..end]).or_default() += 1;
        }
        counts
    };
    let (Some(mut levels), Some(deepest)) =
        (files.iter().map(depth).min(), files.iter().map(depth).max())
    else {
        return Ok("No files.".into());
    };
    while levels > 0 && outline(levels).len() > LISTED_FILES && outline(levels - 1).len() > 1 {
        levels -= 1;
    }
    while levels < deepest && outline(levels + 1).len() <= LISTED_FILES {
        levels += 1;
    }
    let line = |(name, count): (&str, usize)| {
        if name.ends_with('/') { format!("{name} ({count} files)") } else { name.to_owned() }
    };
    Ok(first_lines(outline(levels).into_iter().map(line), LISTED_FILES, context.limit))
}

#[derive(Deserialize)]
pub struct Search {
    pattern: String,
    literal: Option<bool>,
    #[serde(flatten)]
    scope: Scope,
}

pub fn search(Search { pattern, literal, scope }: Search, context: &Context) -> Outcome {
    let matcher = RegexMatcherBuilder::new()
        .fixed_strings(literal.unwrap_or(false))
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build(&pattern)?;
    let searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
    let gate = context.turn.gate();
    let files = scope.files(context)?;
    let lines = files.chunks(BATCH).flat_map(|batch| {
        let search = |searcher: &mut Searcher, file| matches(file, &matcher, searcher, &*gate);
        batch.par_iter().map_with(searcher.clone(), search).flatten_iter().collect::<Vec<_>>()
    });
    let found = first_lines(lines, MATCHED_LINES, context.limit);
    Ok(if found.is_empty() { "No matches.".into() } else { found })
}

fn matches(
    file: &File,
    matcher: &RegexMatcher,
    searcher: &mut Searcher,
    gate: &dyn Gate,
) -> Vec<String> {
    let mut lines = Vec::new();
    let sink = Lossy(|number, line: &str| {
        lines.push(format!("{}:{number}:{}", file.shown, text::head(line.trim_end(), 300)));
        Ok(lines.len() <= MATCHED_LINES)
    });
    let searched = match file.content {
        Content::OnDisk => searcher.search_path(matcher, &file.path, sink),
        Content::Staged(hash) => {
            let mut bytes = Vec::new();
            let loaded = gate.load(hash, &mut bytes).map_err(std::io::Error::other);
            loaded.and_then(|()| searcher.search_slice(matcher, &bytes, sink))
        }
        Content::Link => Ok(()),
    };
    lines.extend(searched.err().map(|why| format!("{}: cannot be read: {why}", file.shown)));
    lines
}

fn first_lines(lines: impl Iterator<Item = String>, most: usize, room: usize) -> String {
    let mut text = String::new();
    for (count, line) in lines.enumerate() {
        if count == most || text.len() + line.len() > room {
            return text + "[There is more. Narrow it down with `path` or `glob`.]";
        }
        text += &line;
        text.push('\n');
    }
    text
}

impl Scope {
    /// In path order, with the task's staged changes in the place of the real files.
    fn files(&self, context: &Context) -> Result<Vec<File>, Box<dyn Error + Send + Sync>> {
        let gate = context.turn.gate();
        let root = gate.root();
        let asked = self.path.as_deref().unwrap_or(Path::new("."));
        let start = Place::find(&*context.turn, asked)?.on_disk(root);
        let file = |path: PathBuf, content| {
            let shown = in_workspace(&path, root)
                .map_or_else(|| path.display().to_string(), |path| path.to_string());
            File { shown, path, content }
        };
        let mut files = walk(&start, context, file);
        let staged = gate.staged();
        if !staged.is_empty() {
            files.retain(|file| {
                !WsPath::new(&file.shown).is_ok_and(|path| staged.contains_key(&path))
            });
        }
        for (path, entry) in staged.iter() {
            if let Some(entry) = entry.filter(|_| path.under(root).starts_with(&start)) {
                let is_link = entry.kind == Kind::Symlink;
                files.push(file(
                    path.under(root),
                    if is_link { Content::Link } else { Content::Staged(entry.hash) },
                ));
            }
        }
        if files.is_empty() && !start.exists() {
            return Err(format!("{} does not exist", asked.display()).into());
        }
        if let Some(glob) = self.glob.as_deref().filter(|glob| !glob.is_empty()) {
            // Models write a glob from the root as often as from the folder that they name.
            let from = |base| OverrideBuilder::new(base).add(glob)?.build();
            let globs = [from(root)?, from(&start)?];
            files.retain(|file| {
                globs.iter().any(|glob| !glob.matched(&file.path, false).is_ignore())
            });
        }
        files.par_sort_unstable_by(|a, b| a.shown.cmp(&b.shown));
        Ok(files)
    }
}

fn in_workspace(path: &Path, root: &Path) -> Option<WsPath> {
    WsPath::from_relative(path.strip_prefix(root).ok()?).ok()
}

fn walk(
    start: &Path,
    context: &Context,
    file: impl Fn(PathBuf, Content) -> File + Sync,
) -> Vec<File> {
    let (turn, root) = (context.turn.clone(), context.turn.gate().root().to_owned());
    let is_inside = start.starts_with(&root);
    let wanted = move |entry: &DirEntry| {
        if !is_inside && !entry.path().starts_with(&root) {
            return turn.may_read(entry.path());
        }
        let is_noise = |path: WsPath| path.is_reserved() || path.names_tool_output(&root);
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        !(is_folder && in_workspace(entry.path(), &root).is_some_and(is_noise))
    };
    let files = Mutex::new(Vec::new());
    let mut walk = WalkBuilder::new(start);
    walk.hidden(false).require_git(false).git_global(false).filter_entry(wanted);
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            if let Ok(entry) = entry
                && let Some(kind) =
                    entry.file_type().filter(|kind| kind.is_file() || kind.is_symlink())
            {
                let content = if kind.is_file() { Content::OnDisk } else { Content::Link };
                let file = file(entry.into_path(), content);
                files.lock().push(file);
            }
            WalkState::Continue
        })
    });
    files.into_inner()
}
