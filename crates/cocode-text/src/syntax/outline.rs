//! Cuts a Dart file down to what a parser needs in order to read one view of it.
//!
//! A [`Scanner`] that knows only strings, comments and brackets notes the *cuts* inside each open
//! bracket: the places between two statements, two list items or two lines of a comment. Removing
//! the text between two cuts of one kind leaves valid Dart in which everything else means what it
//! did. The first item always stays, because it may hold a `case` label or an enum's values.

use std::ops::Range;

use ropey::Rope;

use super::scanner::{LOOKAHEAD, Scanner};
use crate::{Text, merged};

/// The distance between remembered scanner states.
const STRIDE: usize = 1 << 15;

pub struct Excerpt {
    pub text: String,
    /// Where the view, which is kept whole, starts in `text`.
    pub view_start: usize,
}

#[derive(Default)]
pub struct Outline {
    checkpoints: Vec<Scanner>,
}

impl Outline {
    pub fn forget_from(&mut self, offset: usize) {
        let valid = self.checkpoints.partition_point(|state| state.offset + LOOKAHEAD <= offset);
        self.checkpoints.truncate(valid);
    }

    pub fn read_ahead(&mut self, text: &Rope, budget: usize) -> bool {
        let target =
            self.checkpoints.last().map_or(0, |state| state.offset) + STRIDE + LOOKAHEAD + budget;
        self.state_at(text, target.min(text.len_bytes()));
        target < text.len_bytes()
    }

    pub fn excerpt(&mut self, text: &Rope, view: Range<usize>) -> Excerpt {
        let mut scanner = self.state_at(text, view.start.saturating_sub(LOOKAHEAD));
        let start = scanner.declaration_start;
        let mut gaps = scanner.take_gaps();
        scanner.scan_to(text, view.end);
        scanner.take_gaps();
        while scanner.declaration_start < view.end && scanner.offset < text.len_bytes() {
            scanner.stops_at_declaration = true;
            scanner.scan_to(text, text.len_bytes().min(scanner.offset + STRIDE / 8));
        }
        let is_whole = scanner.declaration_start >= view.end;
        let end = if is_whole { scanner.declaration_start } else { text.len_bytes() };
        gaps.extend(scanner.take_gaps().into_iter().filter(|gap| gap.end <= end));

        let mut excerpt = Excerpt { text: String::new(), view_start: view.start - start };
        let mut from = start;
        for gap in merged(gaps) {
            excerpt.text += &text.string(from..gap.start);
            excerpt.view_start -= if gap.end <= view.start { gap.len() } else { 0 };
            from = gap.end;
        }
        excerpt.text += &text.string(from..end);
        if !is_whole {
            // Closing what is being typed spares the parser its slow error recovery.
            excerpt.text += &scanner.closers();
        }
        excerpt
    }

    fn state_at(&mut self, text: &Rope, offset: usize) -> Scanner {
        let known = self.checkpoints.partition_point(|state| state.offset <= offset);
        let mut scanner =
            known.checked_sub(1).map_or_else(Scanner::new, |last| self.checkpoints[last].clone());
        while scanner.offset + STRIDE + LOOKAHEAD <= offset {
            scanner.scan_to(text, scanner.offset + STRIDE);
            if self.checkpoints.last().is_none_or(|last| last.offset < scanner.offset) {
                self.checkpoints.push(scanner.clone());
            }
        }
        scanner.scan_to(text, offset);
        scanner
    }
}
