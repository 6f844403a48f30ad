//! Line differences. Only a line feed ends a line, as in git.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, DiffOp};

const CONTEXT: usize = 3;
/// After this long the rest of a diff is right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);
/// A comparison that takes no longer was not cut short the last time either, on a busier machine.
pub(crate) const SURELY_REPEATABLE: Duration = PATIENCE.checked_div(4).expect("4 is not 0");

pub struct Hunk<'a> {
    /// Line numbers from 0.
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub side: Side,
    /// With its line end, if it has one.
    pub text: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Both,
    Old,
    New,
}

pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

pub fn operations(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + PATIENCE);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}

pub fn between<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<Hunk<'a>> {
    let (old, new) = (lines(old), lines(new));
    let hunk = |ops: Vec<DiffOp>| {
        let span = |range: fn(&DiffOp) -> Range<usize>| {
            let start =
                ops.iter().map(range).find(|part| !part.is_empty()).unwrap_or(range(&ops[0])).start;
            start..start + ops.iter().map(|op| range(op).len()).sum::<usize>()
        };
        let lines = ops.iter().flat_map(|op| op.iter_changes(&old, &new)).map(|change| Line {
            text: change.value(),
            side: match change.tag() {
                ChangeTag::Equal => Side::Both,
                ChangeTag::Delete => Side::Old,
                ChangeTag::Insert => Side::New,
            },
        });
        Hunk { old: span(DiffOp::old_range), new: span(DiffOp::new_range), lines: lines.collect() }
    };
    similar::group_diff_ops(operations(&old, &new), CONTEXT).into_iter().map(hunk).collect()
}
