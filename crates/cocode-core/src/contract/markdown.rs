//! Markdown as the lines that a reader sees, without its bullets, quotes and emphasis.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Heading(u8),
    Rule,
    /// The first line of a paragraph that is no part of a list.
    Opening,
    Continuation,
    /// Markdown takes it as code or HTML, though its writer may not have meant that.
    Swallowed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    Text(String),
    Bold(String),
    Code(String),
}

#[derive(Debug)]
pub struct Line {
    /// Where it starts in the source.
    pub offset: usize,
    pub role: Role,
    pub spans: Vec<Span>,
}

pub fn plain(spans: &[Span]) -> String {
    let text = |span: &Span| match span {
        Span::Text(text) | Span::Bold(text) => text.clone(),
        Span::Code(code) => format!("`{code}`"),
    };
    spans.iter().map(text).collect::<String>().trim().to_owned()
}

#[derive(Default)]
struct Reader {
    lines: Vec<Line>,
    /// The role of the line that the next text starts, if it starts one.
    next: Option<Role>,
    bold: usize,
    lists: usize,
    /// Within a code block: whether a closed fence marks it as meant.
    fenced: Option<bool>,
    in_comment: bool,
}

pub fn lines(source: &str) -> Vec<Line> {
    let mut reader = Reader::default();
    for (event, range) in Parser::new_ext(source, Options::ENABLE_TASKLISTS).into_offset_iter() {
        reader.take(event, range, source);
    }
    reader.lines
}

impl Reader {
    fn take(&mut self, event: Event, range: Range<usize>, source: &str) {
        let written = &source[range.clone()];
        match event {
            // A rule right below a criterion makes a heading of its fields, so only `#` counts.
            Event::Start(Tag::Heading { level, .. }) if written.starts_with('#') => {
                self.next = Some(Role::Heading(level as u8));
            }
            Event::Start(Tag::Paragraph | Tag::Heading { .. }) => {
                self.next = Some(if self.lists == 0 { Role::Opening } else { Role::Continuation });
            }
            Event::Start(Tag::Item) | Event::SoftBreak | Event::HardBreak => {
                self.next = Some(Role::Continuation);
            }
            Event::Start(Tag::List(_)) => self.lists += 1,
            Event::End(TagEnd::List(_)) => self.lists -= 1,
            Event::Start(Tag::Strong) => {
                self.bold += 1;
                self.add(range.start, Span::Bold(String::new()));
            }
            Event::End(TagEnd::Strong) => self.bold -= 1,
            Event::Start(Tag::CodeBlock(kind)) => {
                let is_closed = written.trim_end().ends_with(['`', '~']);
                self.fenced = Some(matches!(kind, CodeBlockKind::Fenced(_)) && is_closed);
            }
            Event::End(TagEnd::CodeBlock) => self.fenced = None,
            Event::Start(Tag::HtmlBlock) => {
                self.in_comment =
                    written.trim_start().starts_with("<!--") && written.contains("-->");
            }
            Event::Rule => {
                self.lines.push(Line { offset: range.start, role: Role::Rule, spans: Vec::new() });
            }
            Event::Text(_) if self.fenced == Some(false) => self.swallowed(range.start, written),
            Event::Html(_) if !self.in_comment => self.swallowed(range.start, written),
            Event::Text(code) if self.fenced.is_some() => {
                for line in code.lines().filter(|line| !line.trim().is_empty()) {
                    self.next = Some(Role::Continuation);
                    self.add(range.start, Span::Code(line.trim().to_owned()));
                }
            }
            Event::InlineHtml(tag) if tag.starts_with("<!--") => {}
            Event::InlineHtml(tag) if tag.starts_with("<br") => {
                self.next = Some(Role::Continuation)
            }
            Event::Text(text) | Event::InlineHtml(text) => {
                self.add(range.start, Span::Text(text.into_string()));
            }
            Event::Code(code) => self.add(range.start, Span::Code(code.trim().to_owned())),
            _ => {}
        }
    }

    fn swallowed(&mut self, mut offset: usize, text: &str) {
        for line in text.split_inclusive('\n') {
            let spans = vec![Span::Text(line.trim().to_owned())];
            self.lines.push(Line { offset, role: Role::Swallowed, spans });
            offset += line.len();
        }
        self.next = Some(Role::Continuation);
    }

    fn add(&mut self, offset: usize, span: Span) {
        if let Some(role) = self.next.take() {
            self.lines.push(Line { offset, role, spans: Vec::new() });
        }
        let Some(Line { spans, .. }) = self.lines.last_mut() else { return };
        match (spans.last_mut(), span) {
            (Some(Span::Bold(so_far)), Span::Text(more)) if self.bold > 0 => *so_far += &more,
            (Some(Span::Text(so_far)), Span::Text(more)) => *so_far += &more,
            (_, span) => spans.push(span),
        }
    }
}
