//! The part of the protocol that cocode asks for, in the forms that Dart's server gives to a
//! client with cocode's capabilities.

use std::path::PathBuf;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

const SNIPPET_FORMAT: u8 = 2;

/// Both count from 0, and `character` counts UTF-16 units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

impl Position {
    /// From a line and a column that count from 1, as compilers, runners and adapters give them.
    pub fn printed(line: usize, column: usize) -> Self {
        Self { line: line.saturating_sub(1), character: column.saturating_sub(1) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Deserialize)]
pub struct Location {
    #[serde(rename = "uri", deserialize_with = "file_path")]
    pub path: PathBuf,
    pub range: Range,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "u8")]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

impl From<u8> for Severity {
    fn from(number: u8) -> Self {
        match number {
            1 => Self::Error,
            2 => Self::Warning,
            _ => Self::Hint,
        }
    }
}

#[derive(Clone, Deserialize)]
pub struct Diagnostic {
    pub range: Range,
    pub severity: Severity,
    /// What is wrong and, on later lines, how to mend it.
    pub message: String,
}

#[derive(Deserialize)]
pub struct ClosingLabel {
    pub range: Range,
    pub label: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextEdit {
    pub range: Range,
    pub new_text: String,
    #[serde(default, skip_serializing)]
    insert_text_format: u8,
}

impl TextEdit {
    pub fn is_snippet(&self) -> bool {
        self.insert_text_format == SNIPPET_FORMAT
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceEdit {
    #[serde(default)]
    pub document_changes: Vec<DocumentEdit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentEdit {
    pub text_document: VersionedDocument,
    pub edits: Vec<TextEdit>,
}

#[derive(Deserialize)]
pub struct VersionedDocument {
    #[serde(rename = "uri", deserialize_with = "file_path")]
    pub path: PathBuf,
    /// Nothing for a file that the server read from disk.
    pub version: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompletionList {
    pub is_incomplete: bool,
    pub items: Vec<CompletionItem>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CompletionItem {
    pub label: String,
    #[serde(skip_serializing)]
    pub label_details: LabelDetails,
    #[serde(skip_serializing)]
    pub kind: u8,
    #[serde(skip_serializing)]
    pub sort_text: String,
    #[serde(skip_serializing)]
    pub filter_text: Option<String>,
    pub text_edit: Option<TextEdit>,
    #[serde(skip_serializing)]
    insert_text_format: u8,
    /// What `completionItem/resolve` needs to work out an import.
    data: Option<Box<RawValue>>,
    #[serde(skip_serializing)]
    pub additional_text_edits: Vec<TextEdit>,
    /// Adds the import to another file, when this one is a part.
    #[serde(skip_serializing)]
    pub command: Option<ServerCommand>,
}

impl CompletionItem {
    /// Whether the two name the same thing, though they come from different lists.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.label, self.kind, self.data()) == (&other.label, other.kind, other.data())
    }

    pub fn may_need_import(&self) -> bool {
        serde_json::from_str(self.data()).is_ok_and(|data: Value| !data["importUris"].is_null())
    }

    fn data(&self) -> &str {
        self.data.as_deref().map_or("null", RawValue::get)
    }

    pub fn is_snippet(&self) -> bool {
        self.insert_text_format == SNIPPET_FORMAT
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LabelDetails {
    /// A short signature.
    pub detail: String,
    /// The library that would be imported.
    pub description: String,
}

#[derive(Serialize, Deserialize)]
pub struct ServerCommand {
    pub command: String,
    #[serde(default)]
    pub arguments: Vec<Value>,
}

impl ServerCommand {
    /// For a refactoring that makes a new declaration: its usual name, and where a better one goes.
    pub fn new_name(&mut self) -> Option<(&'static str, &mut Value)> {
        let usual = match self.arguments.first()?.as_str()? {
            "EXTRACT_METHOD" => "newMethod",
            "EXTRACT_WIDGET" => "NewWidget",
            "EXTRACT_LOCAL_VARIABLE" => "value",
            _ => return None,
        };
        Some((usual, &mut self.arguments.get_mut(5)?["name"]))
    }
}

#[derive(Deserialize)]
pub struct CodeAction {
    pub title: String,
    pub kind: String,
    pub edit: Option<WorkspaceEdit>,
    pub command: Option<ServerCommand>,
}

#[derive(Deserialize)]
pub struct Hover {
    pub contents: Markup,
}

#[derive(Deserialize)]
pub struct Markup {
    pub value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignatureHelp {
    pub signatures: Vec<Signature>,
    pub active_parameter: Option<isize>,
}

#[derive(Deserialize)]
pub struct Signature {
    pub label: String,
    #[serde(default)]
    pub parameters: Vec<Parameter>,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub label: String,
}

#[derive(Deserialize)]
pub struct RenameTarget {
    pub placeholder: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Symbol {
    pub name: String,
    pub container_name: Option<String>,
    pub location: Location,
}

pub(super) fn file_path<'de, D: Deserializer<'de>>(uri: D) -> Result<PathBuf, D::Error> {
    let uri = Url::parse(&String::deserialize(uri)?).map_err(D::Error::custom)?;
    uri.to_file_path().map_err(|()| D::Error::custom(format!("{uri} is no file")))
}
