//! Typing, deleting and pasting at every cursor.

use std::ops::Range;

use ropey::Rope;

use super::Editing;
use crate::motion::{self, is_word};
use crate::text::is_blank;
use crate::{Change, Cursor, Edit, Language, Text};

const PAIRS: [(char, char); 5] = [('(', ')'), ('[', ']'), ('{', '}'), ('\'', '\''), ('"', '"')];
/// How far up a closing bracket looks for the line whose indentation it takes.
const OPENER_REACH: usize = 1 << 16;

fn closer_of(c: char) -> Option<char> {
    PAIRS.iter().find(|pair| pair.0 == c).map(|pair| pair.1)
}

fn opener_of(c: char) -> Option<char> {
    PAIRS.iter().find(|pair| pair.1 == c).map(|pair| pair.0)
}

fn typed(range: Range<usize>, text: impl Into<String>) -> (Edit, Cursor) {
    let edit = Edit::replace(range, text);
    let caret = Cursor::at(edit.text.len());
    (edit, caret)
}

impl Editing<'_> {
    pub fn type_char(self, c: char) -> Change {
        Change::at_each(self.selection, |cursor| {
            let paired = if self.auto_pairs { self.pair(cursor, c) } else { None };
            paired
                .or_else(|| self.align_closer(cursor, c))
                .unwrap_or_else(|| typed(cursor.range(), c))
        })
    }

    /// Surrounds a selection, steps over a closer, or adds one.
    fn pair(self, cursor: Cursor, c: char) -> Option<(Edit, Cursor)> {
        opener_of(c).or(closer_of(c))?;
        if !cursor.is_empty() {
            let inside = self.text.string(cursor.range());
            let surrounded = format!("{c}{inside}{}", closer_of(c)?);
            return Some((
                Edit::replace(cursor.range(), surrounded),
                Cursor::new(1, 1 + inside.len()),
            ));
        }
        let next = self.text.char_after(cursor.head);
        if next == Some(c) && opener_of(c).is_some() {
            return Some((Edit::insert(cursor.head, ""), Cursor::at(1)));
        }
        let closer = closer_of(c)?;
        let has_room = next.is_none_or(|next| next.is_whitespace() || ")]},;:".contains(next));
        let ends_something = |before: char| is_word(before) || before == c || before == '\\';
        let is_lone_quote = closer == c
            && (self.conventions.language.is_prose()
                || self.text.char_before(cursor.head).is_some_and(ends_something));
        (has_room && !is_lone_quote)
            .then(|| (Edit::insert(cursor.head, format!("{c}{closer}")), Cursor::at(1)))
    }

    /// A closing bracket that starts a line goes under the line that opened it.
    fn align_closer(self, cursor: Cursor, c: char) -> Option<(Edit, Cursor)> {
        let opener = opener_of(c).filter(|&opener| opener != c && cursor.is_empty())?;
        let indentation = self.text.indentation(cursor.head);
        if indentation.end != cursor.head {
            return None;
        }
        let (mut depth, mut offset) = (1, cursor.head);
        self.text.chars_before(cursor.head).take(OPENER_REACH).find(|&before| {
            offset -= before.len_utf8();
            depth += i32::from(before == c) - i32::from(before == opener);
            depth == 0
        })?;
        Some(typed(indentation, format!("{}{c}", self.text.string(self.text.indentation(offset)))))
    }

    /// Keeps the indentation, deepens it after an opener, and moves a closer to its own line.
    pub fn new_line(self) -> Change {
        let (text, ending) = (self.text, self.conventions.line_ending);
        Change::at_each(self.selection, |cursor| {
            let indentation = text.indentation(cursor.start());
            let kept = text.string(indentation.start..indentation.end.min(cursor.start()));
            let start = text.skip_backward(cursor.start(), is_blank);
            let before = text.char_before(start);
            let opens = matches!(before, Some('(' | '[' | '{'))
                || before == Some(':') && self.conventions.language == Language::Yaml;
            let mut inserted = format!("{ending}{kept}");
            if opens {
                inserted += &self.conventions.indent;
            } else if indentation.end + 3 <= start
                && text.bytes_at(indentation.end).take(3).eq(*b"///")
            {
                inserted += "/// ";
            }
            let caret = Cursor::at(inserted.len());
            if opens
                && before
                    .and_then(closer_of)
                    .is_some_and(|c| text.char_after(cursor.end()) == Some(c))
            {
                inserted += &format!("{ending}{kept}");
            }
            // Two blanks at the end of a Markdown line mean something.
            let keeps_blanks = self.conventions.language.is_prose() && start > indentation.start;
            let start = if keeps_blanks { cursor.start() } else { start };
            (Edit::replace(start..cursor.end(), inserted), caret)
        })
    }

    /// Indents selected lines, or types up to the next indentation stop.
    pub fn tab(self) -> Change {
        if self.selection.cursors().iter().any(|cursor| !cursor.is_empty()) {
            return self.indent();
        }
        let unit = &self.conventions.indent;
        Change::at_each(self.selection, |cursor| {
            typed(cursor.range(), &unit[self.text.position_of(cursor.head).1 % unit.len()..])
        })
    }

    /// Deletes a grapheme, an empty pair, or one level of indentation.
    pub fn backspace(self) -> Change {
        let text = self.text;
        self.delete_with(|head| match text.char_before(head) {
            Some(c)
                if self.auto_pairs
                    && closer_of(c).is_some_and(|c| text.char_after(head) == Some(c)) =>
            {
                head - 1..head + 1
            }
            Some(' ') if head <= text.indentation(head).end => {
                let level =
                    (head - text.indentation(head).start - 1) % self.conventions.indent.len() + 1;
                text.skip_backward(head, |c| c == ' ').max(head - level)..head
            }
            _ => text.previous_grapheme(head)..head,
        })
    }

    /// Deletes each selection, or from a bare caret to where `reach` leads.
    pub fn delete_to(self, reach: impl Fn(&Rope, usize) -> usize) -> Change {
        self.delete_with(|head| Cursor::new(head, reach(self.text, head)).range())
    }

    fn delete_with(self, around: impl Fn(usize) -> Range<usize>) -> Change {
        Change::at_each(self.selection, |cursor| {
            typed(if cursor.is_empty() { around(cursor.head) } else { cursor.range() }, "")
        })
    }

    /// With as many lines as cursors, each cursor gets one.
    pub fn paste(self, pasted: &str) -> Change {
        let pasted = self.conventions.with_line_endings(pasted);
        let count = self.selection.cursors().len();
        let lines = || pasted.split_terminator(self.conventions.line_ending);
        let mut shares = (count > 1 && lines().count() == count).then(lines);
        Change::at_each(self.selection, |cursor| {
            typed(cursor.range(), shares.as_mut().and_then(Iterator::next).unwrap_or(&pasted))
        })
    }

    /// Puts whole lines above each cursor's line.
    pub fn paste_lines(self, pasted: &str) -> Change {
        let pasted = self.conventions.with_line_endings(pasted);
        let above =
            |cursor: &Cursor| Edit::insert(self.text.line_around(cursor.head).start, &pasted);
        Change::around(self.selection, self.selection.cursors().iter().map(above))
    }

    pub fn has_selected_text(self) -> bool {
        self.selection.cursors().iter().any(|cursor| !cursor.is_empty())
    }

    /// The selected text, or the cursors' whole lines when there is none.
    pub fn copied(self) -> String {
        let ending = self.conventions.line_ending;
        if self.has_selected_text() {
            let parts =
                self.selection.cursors().iter().map(|cursor| self.text.string(cursor.range()));
            return parts.collect::<Vec<_>>().join(ending);
        }
        let line = |line| self.text.string(self.text.line_range(line)).into_owned() + ending;
        self.blocks().into_iter().flatten().map(line).collect()
    }

    /// Deletes what [`Self::copied`] gives.
    pub fn cut(self) -> Change {
        if self.has_selected_text() { self.delete_to(|_, head| head) } else { self.delete_lines() }
    }

    /// The runs of lines that the cursors touch.
    pub(super) fn blocks(self) -> Vec<Range<usize>> {
        let lines = |cursor: &Cursor| motion::lines_of(self.text, cursor.range());
        crate::merged(self.selection.cursors().iter().map(lines))
    }
}
