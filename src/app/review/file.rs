//! One file of a diff, made ready to show. This is done off the event loop.

use cocode_core::diff::{self, FileDiff, Version};
use cocode_core::entry::{Hash, Kind};
use cocode_core::path::WsPath;
use cocode_text::Rope;

/// Tools write these, and nobody reviews them line by line.
const GENERATED: &[&str] = &[
    ".g.dart",
    ".freezed.dart",
    ".gr.dart",
    ".gen.dart",
    ".config.dart",
    ".mocks.dart",
    ".pb.dart",
    ".pbenum.dart",
    ".pbjson.dart",
    ".pbgrpc.dart",
    "pubspec.lock",
    "Podfile.lock",
];

/// Indexes the pairs of things that a diff has one of for each version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Old,
    New,
}

/// A line of the old version beside a line of the new one, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub lines: [Option<u32>; 2],
    pub is_changed: bool,
}

pub struct File {
    pub path: WsPath,
    /// `A`, `M` or `D`.
    pub mark: char,
    /// Whose change it is, where that is not plain.
    pub author: Option<String>,
    pub is_staged: bool,
    pub is_generated: bool,
    /// What lines cannot show.
    pub notes: Vec<String>,
    pub fingerprint: Hash,
    pub texts: [Rope; 2],
    pub hunks: Vec<Vec<Pair>>,
    /// Lines removed and added.
    pub counts: [usize; 2],
}

impl File {
    pub fn new(diff: &FileDiff, author: Option<String>) -> Self {
        let found = diff.hunks();
        let hunks: Vec<_> = found.iter().map(pairs).collect();
        let changed = || hunks.iter().flatten().filter(|pair| pair.is_changed);
        let versions = [&diff.old, &diff.new];
        let bytes = versions
            .map(|it| it.as_ref().filter(|_| !hunks.is_empty()).map_or(&[][..], |it| &it.bytes));
        let is_all_crlf = bytes.into_iter().all(is_crlf);
        Self {
            path: diff.path.clone(),
            mark: match versions {
                [None, _] => 'A',
                [_, None] => 'D',
                _ => 'M',
            },
            author,
            is_staged: diff.staged,
            is_generated: GENERATED.iter().any(|end| diff.path.name().ends_with(end)),
            notes: notes(diff),
            fingerprint: diff.fingerprint(&found),
            texts: bytes.map(|bytes| text(bytes, is_all_crlf)),
            counts: [0, 1].map(|side| changed().filter(|pair| pair.lines[side].is_some()).count()),
            hunks,
        }
    }
}

fn pairs(hunk: &diff::Hunk) -> Vec<Pair> {
    let (mut old, mut new) = (hunk.old.start as u32.., hunk.new.start as u32..);
    let is_context = |line: &diff::Line| line.side == diff::Side::Both;
    let mut pairs = Vec::new();
    for run in hunk.lines.chunk_by(|a, b| is_context(a) == is_context(b)) {
        let count = |not| run.iter().filter(|line| line.side != not).count();
        let (olds, news) = (count(diff::Side::New), count(diff::Side::Old));
        pairs.extend((0..olds.max(news)).map(|index| {
            Pair {
                lines: [(&mut old, olds), (&mut new, news)]
                    .map(|(numbers, count)| (index < count).then(|| numbers.next())?),
                is_changed: !is_context(&run[0]),
            }
        }));
    }
    pairs
}

fn is_crlf(bytes: &[u8]) -> bool {
    bytes
        .split_inclusive(|byte| *byte == b'\n')
        .all(|line| !line.ends_with(b"\n") || line.ends_with(b"\r\n"))
}

/// A carriage return is shown unless it ends every line, so that a changed line ending is seen.
fn text(bytes: &[u8], is_all_crlf: bool) -> Rope {
    let mut text = String::from_utf8_lossy(bytes);
    if text.contains('\r') {
        let ending = if is_all_crlf { "\n" } else { "\r\n" };
        text = text.replace("\r\n", ending).replace('\r', "␍").into();
    }
    Rope::from(text)
}

fn notes(diff: &FileDiff) -> Vec<String> {
    let (old, new) = (diff.old.as_ref(), diff.new.as_ref());
    let size = |version: Option<&Version>| version.map_or(0, |it| it.bytes.len());
    let is_cut = |version: Option<&Version>| version.is_some_and(|it| !it.bytes.ends_with(b"\n"));
    let is_link = [old, new].into_iter().flatten().any(|it| it.entry.kind == Kind::Symlink);
    let is_text = !diff.is_binary() && !is_link && size(new) > 0;
    let modes = old.zip(new).map(|(old, new)| (old.entry.mode, new.entry.mode));
    let too_large = [old, new].into_iter().flatten().any(|it| it.too_large);
    let notes = [
        diff.is_binary().then(|| match too_large {
            true => "Too large to compare".into(),
            false => format!("Binary: {} bytes before, {} now", size(old), size(new)),
        }),
        is_link.then(|| "A symbolic link".into()),
        (size(old) + size(new) == 0 && !too_large).then(|| "An empty file".into()),
        modes
            .filter(|(old, new)| old != new && !is_link)
            .map(|(old, new)| format!("Mode {old:o} → {new:o}")),
        (is_text && is_cut(new) && !is_cut(old)).then(|| "No line break at the end".into()),
        (is_text && is_cut(old) && !is_cut(new) && size(old) > 0)
            .then(|| "Now ends in a line break".into()),
        diff.observed
            .then(|| "Observed by a scan: a save from another editor would look the same".into()),
    ];
    notes.into_iter().flatten().collect()
}
