//! Commands that work on the whole lines under the cursors.

use std::ops::Range;

use super::Editing;
use crate::text::is_blank;
use crate::{Change, Cursor, Edit, Text, Transaction};

impl Editing<'_> {
    pub fn indent(self) -> Change {
        let lines = self.lines().filter(|line| !line.is_empty());
        Change::around(
            self.selection,
            lines.map(|line| Edit::insert(line.start, &self.conventions.indent)),
        )
    }

    pub fn outdent(self) -> Change {
        let unit = &self.conventions.indent;
        let width = if unit == "\t" { self.conventions.tab_width } else { unit.len() };
        let outdent = |line: Range<usize>| {
            let spaces = self.text.skip_forward(line.start, |c| c == ' ') - line.start;
            let has_tab = self.text.char_after(line.start) == Some('\t');
            Edit::delete(line.start..line.start + if has_tab { 1 } else { spaces.min(width) })
        };
        Change::around(self.selection, self.lines().map(outdent))
    }

    /// Comments the lines out, or back in if all of them are comments.
    pub fn toggle_comment(self) -> Change {
        let (open, close) = self.conventions.language.comment();
        let text = self.text;
        let lines: Vec<_> = (self.lines())
            .map(|line| (text.indentation(line.start), line.end))
            .filter(|(indentation, end)| indentation.end < *end)
            .collect();
        let body = |indentation: &Range<usize>, end| text.string(indentation.end..end);
        let all_comments = lines.iter().all(|(indentation, end)| {
            body(indentation, *end).strip_prefix(open).is_some_and(|rest| rest.ends_with(close))
        });
        let depth = lines.iter().map(|(indentation, _)| indentation.len()).min().unwrap_or(0);
        let mut edits = Vec::new();
        for (indentation, end) in lines {
            if all_comments {
                let body = body(&indentation, end);
                let rest = &body[open.len()..body.len() - close.len()];
                let rest = rest.strip_prefix(' ').unwrap_or(rest);
                let start = end - close.len() - rest.len();
                let rest = rest.strip_suffix(' ').filter(|_| !close.is_empty()).unwrap_or(rest);
                edits.extend([
                    Edit::delete(indentation.end..start),
                    Edit::delete(start + rest.len()..end),
                ]);
            } else {
                edits.push(Edit::insert(indentation.start + depth, format!("{open} ")));
                edits.extend((!close.is_empty()).then(|| Edit::insert(end, format!(" {close}"))));
            }
        }
        Change::around(self.selection, edits)
    }

    pub fn delete_lines(self) -> Change {
        let text = self.text;
        let delete = |block: Range<usize>| {
            let start = text.line_to_byte(block.start);
            let has_no_ending = block.end == text.len_lines();
            let start = if has_no_ending { text.previous_grapheme(start) } else { start };
            Edit::delete(start..text.line_to_byte(block.end))
        };
        Change::around(self.selection, self.blocks().into_iter().map(delete))
    }

    /// The cursors end up in the lower copy.
    pub fn duplicate_lines(self) -> Change {
        let duplicate = |block: Range<usize>| {
            let range = self.text_of(&block);
            Edit::insert(range.start, self.text.string(range) + self.conventions.line_ending)
        };
        Change::around(self.selection, self.blocks().into_iter().map(duplicate))
    }

    /// Swaps each run of lines with the line above or below it.
    pub fn move_lines(self, down: bool) -> Change {
        let (text, blocks) = (self.text, self.blocks());
        let last = text.len_lines() - usize::from(text.line_range(text.len_lines() - 1).is_empty());
        if blocks.iter().any(|block| {
            block.end > last || if down { block.end == last } else { block.start == 0 }
        }) {
            return Change::around(self.selection, []);
        }
        let mut shifts = Vec::new();
        let edits = blocks.iter().map(|block| {
            let own = self.text_of(block);
            let other = text.line_range(if down { block.end } else { block.start - 1 });
            let (upper, lower) =
                if down { (own.clone(), other.clone()) } else { (other.clone(), own.clone()) };
            let ending = text.string(upper.end..lower.start);
            shifts.push((own.start, other.len() + ending.len()));
            let swapped = [text.string(lower.clone()), ending, text.string(upper.clone())].concat();
            Edit::replace(upper.start..lower.end, swapped)
        });
        let transaction = Transaction::new(edits);
        let selection = self.selection.transform(|cursor| {
            let (_, by) = shifts[shifts.partition_point(|shift| shift.0 <= cursor.start()) - 1];
            let shift =
                |offset: usize| if down { text.len_bytes().min(offset + by) } else { offset - by };
            Cursor::new(shift(cursor.anchor), shift(cursor.head))
        });
        Change { transaction, selection }
    }

    /// What `.editorconfig` asks for before a save.
    pub fn tidy(self) -> Change {
        let (text, mut edits) = (self.text, Vec::new());
        if self.conventions.trim_trailing_blanks {
            let mut start = 0;
            for line in text.lines() {
                let tail = line.bytes_at(line.len_bytes()).reversed();
                let tail: Vec<u8> = tail.take_while(|byte| b" \t\r\n".contains(byte)).collect();
                let blanks = tail.iter().filter(|&&byte| is_blank(byte.into())).count();
                start += line.len_bytes();
                let first = start - tail.len();
                edits.extend((blanks > 0).then(|| Edit::delete(first..first + blanks)));
            }
        }
        let last = text.line_range(text.len_lines() - 1);
        let is_trimmed_away = edits.last().is_some_and(|edit| edit.range == last);
        if self.conventions.final_newline && !last.is_empty() && !is_trimmed_away {
            edits.push(Edit::insert(last.end, self.conventions.line_ending));
        }
        let transaction = Transaction::new(edits);
        Change { selection: self.selection.map(&transaction, crate::Bias::Before), transaction }
    }

    fn lines(self) -> impl Iterator<Item = Range<usize>> {
        self.blocks().into_iter().flatten().map(move |line| self.text.line_range(line))
    }

    /// From the start of the block's first line to the end of the text on its last.
    fn text_of(self, block: &Range<usize>) -> Range<usize> {
        self.text.line_to_byte(block.start)..self.text.line_range(block.end - 1).end
    }
}
