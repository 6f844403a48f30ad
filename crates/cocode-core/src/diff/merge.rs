//! The three-way merge of lines. The library's own cannot be given a deadline.

use std::ops::Range;

use similar::{DiffTag, DiffableStr};

use super::hunks::operations;

/// `None` if the two sides changed the same or adjacent lines, each in its own way.
pub fn three_way(ancestor: &[u8], sides: [&[u8]; 2]) -> Option<Vec<u8>> {
    let (ancestor, sides) = (ancestor.tokenize_lines(), sides.map(DiffableStr::tokenize_lines));
    let mut edits = Vec::new();
    for (side, lines) in sides.iter().enumerate() {
        // The positions are counted here, as an operation's own may lag where it has no lines.
        let mut at = 0;
        for operation in operations(&ancestor, lines) {
            let old = at..at + operation.old_range().len();
            at = old.end;
            if operation.tag() != DiffTag::Equal {
                edits.push((old, side, &lines[operation.new_range()]));
            }
        }
    }
    edits.sort_by_key(|(old, ..)| old.start);

    let (mut merged, mut copied) = (Vec::<&[u8]>::new(), 0);
    let mut edits = edits.into_iter().peekable();
    while let Some(first) = edits.next() {
        let (mut span, mut touching) = (first.0.clone(), vec![first]);
        while let Some(next) = edits.next_if(|(old, ..)| old.start <= span.end) {
            span.end = span.end.max(next.0.end);
            touching.push(next);
        }
        let version = |wanted| {
            let own = touching.iter().filter(|(_, side, _)| *side == wanted);
            let own: Vec<_> = own.map(|(old, _, new)| (old.clone(), *new)).collect();
            (!own.is_empty()).then(|| edited(&ancestor, span.clone(), own))
        };
        let lines = match (version(0), version(1)) {
            (Some(one), Some(other)) if one != other => return None,
            (one, other) => one.or(other)?,
        };
        merged.extend(&ancestor[copied..span.start]);
        merged.extend(lines);
        copied = span.end;
    }
    merged.extend(&ancestor[copied..]);
    Some(merged.concat())
}

fn edited<'a>(
    lines: &[&'a [u8]],
    span: Range<usize>,
    edits: Vec<(Range<usize>, &[&'a [u8]])>,
) -> Vec<&'a [u8]> {
    let (mut edited, mut copied) = (Vec::new(), span.start);
    for (old, new) in edits {
        edited.extend(lines[copied..old.start].iter().chain(new));
        copied = old.end;
    }
    edited.extend(&lines[copied..span.end]);
    edited
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_agrees_with_the_merge_that_has_no_deadline(
            parts in prop::collection::vec(("([a-d]\n){0,3}[ab\r]?", "([a-d]\r?\n){0,2}", 0..7_u8), 0..9),
        ) {
            let text = |changed_by: &[u8]| -> Vec<u8> {
                let part = |(old, new, by): &(String, String, u8)| {
                    if changed_by.contains(by) { new.clone() } else { old.clone() }
                };
                parts.iter().flat_map(|it| part(it).into_bytes()).collect()
            };
            let (ancestor, ours, theirs) = (text(&[]), text(&[0, 2]), text(&[1, 2]));
            let peer = similar::TextMerge::from_lines(&ancestor[..], &ours[..], &theirs[..]);
            let mut expected = Vec::new();
            peer.to_writer(&mut expected).unwrap();
            let expected = (!peer.is_conflicted()).then_some(expected);
            prop_assert_eq!(three_way(&ancestor, [&ours, &theirs]), expected);
        }
    }
}
