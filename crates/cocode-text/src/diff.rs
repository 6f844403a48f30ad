//! Which lines differ between two texts.

use std::ops::Range;
use std::time::{Duration, Instant};

use ropey::Rope;
use similar::{Algorithm, DiffTag};

use crate::{Edit, Text, Transaction};

/// After this long the comparison settles for a coarser answer that is still correct.
const PATIENCE: Duration = Duration::from_millis(500);

/// Lines `old` of one text became lines `new` of the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn hunks(old: &Rope, new: &Rope) -> Vec<Hunk> {
    let head = old.lines().zip(new.lines()).take_while(|(a, b)| a == b).count();
    let backwards =
        old.lines_at(old.len_lines()).reversed().zip(new.lines_at(new.len_lines()).reversed());
    let room = old.len_lines().min(new.len_lines()) - head;
    let tail = backwards.take(room).take_while(|(a, b)| a == b).count();
    let middle = |text: &'_ Rope| -> Vec<String> {
        text.lines_at(head).take(text.len_lines() - head - tail).map(String::from).collect()
    };
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &middle(old),
        &middle(new),
        deadline,
    );
    let (mut found, mut old_line, mut new_line) = (Vec::new(), head, head);
    for step in steps {
        let hunk = Hunk {
            old: old_line..old_line + step.old_range().len(),
            new: new_line..new_line + step.new_range().len(),
        };
        (old_line, new_line) = (hunk.old.end, hunk.new.end);
        found.extend((step.tag() != DiffTag::Equal).then_some(hunk));
    }
    found
}

/// The edits that turn `old` into `new`, small enough for cursors to keep their places.
pub fn between(old: &Rope, new: &Rope) -> Transaction {
    edits(old, new, hunks(old, new))
}

/// The edits that bring into `mine` what `theirs` changed in `base`, unless the changes touch.
pub fn merge(base: &Rope, mine: &Rope, theirs: &Rope) -> Option<Transaction> {
    let my_hunks = hunks(base, mine);
    let in_my_lines = |hunk: Hunk| {
        let above = my_hunks.partition_point(|own| own.old.end < hunk.old.start);
        let is_apart = my_hunks.get(above).is_none_or(|own| own.old.start > hunk.old.end);
        let (old, new) = my_hunks[..above].last().map_or((0, 0), |own| (own.old.end, own.new.end));
        is_apart.then(|| Hunk { old: hunk.old.start - old + new..hunk.old.end - old + new, ..hunk })
    };
    Some(edits(
        mine,
        theirs,
        hunks(base, theirs).into_iter().map(in_my_lines).collect::<Option<_>>()?,
    ))
}

fn edits(old: &Rope, new: &Rope, hunks: Vec<Hunk>) -> Transaction {
    let bytes = |text: &Rope, lines: Range<usize>| {
        text.line_to_byte(lines.start)..text.line_to_byte(lines.end)
    };
    Transaction::new(hunks.into_iter().map(|hunk| {
        let range = bytes(old, hunk.old);
        let (was, is) = (old.string(range.clone()), new.string(bytes(new, hunk.new)));
        let same = |(a, b): &(char, char)| a == b && *a != '\r';
        let head: usize =
            was.chars().zip(is.chars()).take_while(same).map(|(c, _)| c.len_utf8()).sum();
        Edit::replace(range.start + head..range.end, &is[head..])
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn changes_merge_only_when_they_are_apart() {
        let (base, mut mine) = (Rope::from("a\nb\nc\nd\n"), Rope::from("0\nA\nb\nc\nd\n"));
        assert_eq!(merge(&base, &mine, &Rope::from("a\nB\nc\nd\n")), None);
        merge(&base, &mine, &Rope::from("a\nb\nc\nD\n")).unwrap().apply(&mut mine);
        assert_eq!(mine, "0\nA\nb\nc\nD\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_edits_turn_one_text_into_the_other(old in "[ab한\r\n]{0,20}", new in "[ab한\r\n]{0,20}") {
            let (mut text, new) = (Rope::from(old), Rope::from(new));
            between(&text, &new).apply(&mut text);
            prop_assert_eq!(text, new);
        }
    }
}
