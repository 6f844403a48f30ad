//! Colours for the part of a file that is in view.
//!
//! Dart is parsed by tree-sitter, but never whole: [`outline`] finds the declarations, statements
//! and list items that cannot affect the view, and the parser reads what is left.

mod dart;
mod outline;
mod patterns;
mod scanner;

use std::ops::Range;

use ropey::Rope;

use crate::{Language, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Keyword,
    Type,
    Function,
    Property,
    Parameter,
    Constant,
    String,
    Escape,
    Comment,
    Annotation,
    Operator,
    Heading,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub range: Range<usize>,
    pub highlight: Highlight,
}

/// Colours one file. It remembers what it has read, so tell it of every edit.
pub struct Colourer {
    language: Language,
    outline: outline::Outline,
}

impl Colourer {
    pub fn new(language: Language) -> Self {
        Self { language, outline: outline::Outline::default() }
    }

    /// The text from `offset` on is no longer what it was.
    pub fn forget_from(&mut self, offset: usize) {
        self.outline.forget_from(offset);
    }

    /// Reads up to `budget` more bytes, so that a later jump is quick. False once all is read.
    pub fn read_ahead(&mut self, text: &Rope, budget: usize) -> bool {
        self.language == Language::Dart && self.outline.read_ahead(text, budget)
    }

    /// The spans in `view`, in order, clipped to it and without overlap.
    pub fn colour(&mut self, text: &Rope, view: Range<usize>) -> Vec<Span> {
        let view = text.floor_char(view.start)..text.floor_char(view.end);
        if self.language != Language::Dart {
            return patterns::colour(self.language, text, view);
        }
        let excerpt = self.outline.excerpt(text, view.clone());
        let mut spans =
            dart::colour(&excerpt.text, excerpt.view_start..excerpt.view_start + view.len());
        let place = |offset: usize| offset - excerpt.view_start + view.start;
        for span in &mut spans {
            span.range = place(span.range.start)..place(span.range.end);
        }
        spans
    }
}

/// Collects spans in order, clipped to a view, joining neighbours of one colour.
struct Painter {
    view: Range<usize>,
    spans: Vec<Span>,
}

impl Painter {
    fn new(view: Range<usize>) -> Self {
        Self { view, spans: Vec::new() }
    }

    fn paint(&mut self, range: Range<usize>, highlight: Option<Highlight>) {
        let range = range.start.max(self.view.start)..range.end.min(self.view.end);
        let Some(highlight) = highlight.filter(|_| !range.is_empty()) else { return };
        match self.spans.last_mut() {
            Some(last) if last.highlight == highlight && last.range.end == range.start => {
                last.range.end = range.end;
            }
            _ => self.spans.push(Span { range, highlight }),
        }
    }
}

#[cfg(test)]
mod tests;
