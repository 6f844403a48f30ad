//! Which words of a changed line changed.

use std::ops::Range;

use similar::{Algorithm, DiffTag};
use unicode_segmentation::UnicodeSegmentation;

/// Longer lines are marked whole.
pub const LONGEST: usize = 1000;

/// The byte ranges that differ in each line. None where so little is shared that marks would
/// only be noise.
pub fn changed(lines: [&str; 2]) -> [Vec<Range<usize>>; 2] {
    let words = lines.map(|line| {
        Vec::from_iter(line.split_word_bounds().flat_map(|it| it.split_inclusive('.')))
    });
    let (mut marks, mut offsets) = (<[Vec<Range<usize>>; 2]>::default(), [0, 0]);
    let mut shared = 0;
    for step in similar::capture_diff_slices(Algorithm::Myers, &words[0], &words[1]) {
        for (side, range) in [step.old_range(), step.new_range()].into_iter().enumerate() {
            let text = words[side][range].concat();
            let range = offsets[side]..offsets[side] + text.len();
            offsets[side] = range.end;
            match step.tag() {
                DiffTag::Equal => shared += text.trim().len(),
                _ => marks[side].extend((!range.is_empty()).then_some(range)),
            }
        }
    }
    if shared * 3 < lines[0].trim().len() + lines[1].trim().len() {
        Default::default()
    } else {
        marks
    }
}

#[cfg(test)]
mod tests {
    fn marked(lines: [&str; 2]) -> [Vec<&str>; 2] {
        let marks = super::changed(lines);
        [0, 1].map(|side| marks[side].iter().map(|range| &lines[side][range.clone()]).collect())
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let lines = ["  final 합계 = items.length + 1;", "  final 합계 = items.count + 1; // 한글"];
        assert_eq!(marked(lines), [vec!["length"], vec!["count", " // 한글"]]);
    }

    #[test]
    fn unrelated_lines_get_no_marks() {
        assert_eq!(marked(["    return total;", "    if (a) b();"]), [Vec::<&str>::new(), vec![]]);
    }
}
