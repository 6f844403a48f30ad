//! Reads a contract. What is missing or unclear is an error, so that no criterion is skipped.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::markdown::{self, Line, Role, Span, plain};
use super::{Contract, Criterion, Priority, Verify};
use crate::document;

const MAX_CRITERIA: usize = 500;
const COLONS: [char; 2] = [':', '：'];
const HEADING: &str = "`### AC-1: title`";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct ContractError {
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Given,
    When,
    Then,
    Priority,
    Verify,
    Type,
}

impl Field {
    fn named(label: &str) -> Option<Self> {
        Some(match letters(label).as_str() {
            "given" => Self::Given,
            "when" => Self::When,
            "then" => Self::Then,
            "priority" | "우선순위" => Self::Priority,
            "verify" | "검증방법" => Self::Verify,
            "type" => Self::Type,
            _ => return None,
        })
    }
}

fn letters(text: &str) -> String {
    text.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A fault, at an offset in the source.
type Fault = (usize, String);

/// A field as it is written.
struct Value {
    offset: usize,
    /// Without those that hold only punctuation.
    lines: Vec<(Role, Vec<Span>)>,
}

/// A criterion as it is written, or what stands outside every criterion.
#[derive(Default)]
struct Block {
    offset: usize,
    level: u8,
    id_and_title: Option<(String, String)>,
    fields: BTreeMap<Field, Value>,
    /// The field that further text belongs to.
    open: Option<Field>,
}

impl Contract {
    /// The error names the file and the line.
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::parse(&document::read(path, "contract")?).map_err(|error| {
            io::Error::new(io::ErrorKind::InvalidData, format!("{}:{error}", path.display()))
        })
    }

    pub fn parse(text: &str) -> Result<Self, ContractError> {
        let text = document::normalised(text);
        blocks(&text).and_then(contract).map_err(|(offset, message)| ContractError {
            line: text[..offset].matches('\n').count() + 1,
            message,
        })
    }
}

/// `AC-1` and the title, if `text` starts as a criterion's heading does.
fn id_and_title(text: &str) -> Option<(String, String)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(text.len());
    let id = text[..end].trim_end_matches('-').to_ascii_uppercase();
    let title = text[end..].trim_start_matches([' ', '\t', ':', '：', '.', ')', '-', '–', '—']);
    (id.starts_with("AC-") && id.contains(|c: char| c.is_ascii_digit()))
        .then(|| (id, title.to_owned()))
}

fn blocks(source: &str) -> Result<Vec<Block>, Fault> {
    let mut blocks = Vec::new();
    let mut block = Block::default();
    for line in markdown::lines(source) {
        let (offset, text) = (line.offset, plain(&line.spans));
        let unmarked = text.trim_start_matches(['#', ' ', '*', '-']);
        match line.role {
            Role::Heading(level) => {
                let id_and_title = id_and_title(&text);
                block.open = None;
                if id_and_title.is_some() || level <= block.level {
                    let next = Block { offset, level, id_and_title, ..Block::default() };
                    blocks.push(std::mem::replace(&mut block, next));
                }
            }
            Role::Rule => block.open = None,
            _ if text.starts_with('#') && id_and_title(unmarked).is_some() => {
                let why = "Markdown does not read this as a heading: start its line with `### `, \
                    close any code fence above it, and leave a blank line after HTML";
                return Err((offset, why.into()));
            }
            Role::Swallowed if unmarked.split("**").next().and_then(Field::named).is_some() => {
                let why = "Markdown reads this field as code or HTML: take out its indent, and \
                    close any code fence above it";
                return Err((offset, why.into()));
            }
            Role::Swallowed | Role::Opening | Role::Continuation => block.take(line)?,
        }
    }
    blocks.push(block);
    Ok(blocks)
}

impl Block {
    fn take(&mut self, Line { offset, role, spans }: Line) -> Result<(), Fault> {
        let mut rest = Vec::new();
        for (index, span) in spans.into_iter().enumerate() {
            match self.label(&span, index == 0) {
                Some((field, after)) => {
                    self.extend(role, std::mem::replace(&mut rest, vec![Span::Text(after)]));
                    self.begin(field, offset)?;
                }
                None => {
                    // Some other label, as `**Notes**`, ends a field. `**And**` goes on with it.
                    if let (0, Span::Bold(label)) = (index, &span)
                        && !["and", "but"].contains(&letters(label).as_str())
                        && self.open.is_some_and(|open| !self.fields[&open].lines.is_empty())
                    {
                        self.open = None;
                    }
                    rest.push(span);
                }
            }
        }
        self.extend(role, rest);
        Ok(())
    }

    /// The field that `span` names, and what it holds after the name.
    fn label(&self, span: &Span, starts_line: bool) -> Option<(Field, String)> {
        let (name, after) = match span {
            Span::Bold(text) => text.split_once(COLONS).unwrap_or((text, "")),
            Span::Text(text) if starts_line => text.split_once(COLONS)?,
            Span::Text(_) | Span::Code(_) => return None,
        };
        let field = Field::named(name)?;
        // Within a line, a bold "when" can be just a word.
        let is_word = name.starts_with(char::is_lowercase) || self.fields.contains_key(&field);
        let is_label = starts_line || self.id_and_title.is_some() && !is_word;
        is_label.then(|| (field, after.trim_start_matches('*').to_owned()))
    }

    fn begin(&mut self, field: Field, offset: usize) -> Result<(), Fault> {
        let earlier = self.fields.insert(field, Value { offset, lines: Vec::new() });
        self.open = Some(field);
        match &self.id_and_title {
            Some((id, _)) if earlier.is_some() => Err((
                offset,
                format!(
                    "{id} has a second **{field:?}**; each criterion needs a heading, as {HEADING}"
                ),
            )),
            None if !matches!(field, Field::Type | Field::Priority) => Err((
                offset,
                format!(
                    "this **{field:?}** is in no criterion; put a heading above it, as {HEADING}"
                ),
            )),
            _ => Ok(()),
        }
    }

    fn extend(&mut self, role: Role, mut spans: Vec<Span>) {
        let Some(value) = self.open.and_then(|open| self.fields.get_mut(&open)) else { return };
        spans.retain(|span| *span != Span::Text(String::new()));
        if let Some(Span::Text(text)) = spans.first_mut() {
            *text = text.trim_start_matches([' ', ':', '：']).to_owned();
        }
        if spans.iter().any(says_something) {
            value.lines.push((role, spans));
        }
    }

    fn required(&self, id: &str, field: Field) -> Result<&Value, Fault> {
        match self.fields.get(&field) {
            None => Err((self.offset, format!("{id} has no **{field:?}**"))),
            Some(value) if value.lines.is_empty() => {
                Err((value.offset, format!("the **{field:?}** of {id} is empty")))
            }
            Some(value) => Ok(value),
        }
    }

    fn criterion(&self, id: &str, title: &str) -> Result<Criterion, Fault> {
        let text = |field| self.required(id, field).map(Value::text);
        Ok(Criterion {
            id: id.to_owned(),
            title: title.to_owned(),
            given: text(Field::Given)?,
            when: text(Field::When)?,
            then: text(Field::Then)?,
            priority: self.required(id, Field::Priority)?.priority()?,
            verify: self
                .fields
                .get(&Field::Verify)
                .map_or(Verify::Manual("".into()), Value::verify),
        })
    }
}

fn says_something(span: &Span) -> bool {
    match span {
        Span::Text(text) | Span::Bold(text) => !letters(text).is_empty(),
        Span::Code(code) => !code.is_empty(),
    }
}

impl Value {
    fn text(&self) -> String {
        self.lines.iter().map(|(_, spans)| plain(spans)).collect::<Vec<_>>().join("\n")
    }

    fn first_line(&self) -> String {
        self.lines.first().map(|(_, spans)| plain(spans)).unwrap_or_default()
    }

    fn priority(&self) -> Result<Priority, Fault> {
        let text = self.first_line();
        match letters(text.split('(').next().unwrap_or_default()).as_str() {
            "must" | "musthave" => Ok(Priority::Must),
            "should" | "shouldhave" => Ok(Priority::Should),
            "nicetohave" => Ok(Priority::NiceToHave),
            _ => {
                let why = format!("the priority `{text}` is none of must, should and nice-to-have");
                Err((self.offset, why))
            }
        }
    }

    /// Only a lone piece of code is run: in "open `Settings` and look", none is a command.
    fn verify(&self) -> Verify {
        let own = self.lines.iter().enumerate();
        let own = own.take_while(|(index, (role, _))| *index == 0 || *role != Role::Opening);
        let spans = own.flat_map(|(_, (_, spans))| spans).filter(|span| says_something(span));
        match spans.collect::<Vec<_>>()[..] {
            [Span::Code(line)] => Verify::Command(line.clone()),
            _ => Verify::Manual(self.text()),
        }
    }
}

fn contract(blocks: Vec<Block>) -> Result<Contract, Fault> {
    let mut criteria = Vec::<Criterion>::new();
    for block in &blocks {
        let Some((id, title)) = &block.id_and_title else { continue };
        if criteria.iter().any(|earlier| earlier.id == *id) {
            return Err((
                block.offset,
                format!("{id} is there twice; give this one another number"),
            ));
        }
        if criteria.len() == MAX_CRITERIA {
            return Err((block.offset, format!("a contract has at most {MAX_CRITERIA} criteria")));
        }
        criteria.push(block.criterion(id, title)?);
    }
    if criteria.is_empty() {
        return Err((
            0,
            format!("there is no criterion; each starts with a heading, as {HEADING}"),
        ));
    }
    let mut types = blocks.iter().filter_map(|block| block.fields.get(&Field::Type));
    let maintenance = types.any(|value| letters(&value.first_line()).starts_with("maint"));
    Ok(Contract { maintenance, criteria })
}

#[cfg(test)]
mod tests;
