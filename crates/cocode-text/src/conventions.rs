//! How one file is indented and its lines ended: from `.editorconfig`, else from the file itself.

use std::path::Path;

use ec4rs::property::{EndOfLine, FinalNewline, IndentSize, IndentStyle, TabWidth, TrimTrailingWs};
use ropey::Rope;

use crate::{Language, Text};

const SAMPLED_LINES: usize = 200;
const WIDEST_INDENT: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conventions {
    pub language: Language,
    /// One level of indentation.
    pub indent: String,
    pub tab_width: usize,
    pub line_ending: &'static str,
    pub trim_trailing_blanks: bool,
    pub final_newline: bool,
}

impl Conventions {
    /// What `text` itself shows.
    pub fn detect(language: Language, text: &Rope) -> Self {
        Self {
            language,
            indent: detect_indent(language, text),
            tab_width: 4,
            line_ending: detect_line_ending(text).unwrap_or("\n"),
            trim_trailing_blanks: false,
            final_newline: false,
        }
    }

    /// Reads the `.editorconfig` files above `path`. Line endings that `text` has already win.
    pub fn read(path: &Path, text: &Rope) -> Self {
        let mut found = Self::detect(Language::of(path), text);
        let Ok(mut rules) = ec4rs::properties_of(path) else { return found };
        rules.use_fallbacks();
        if let Ok(TabWidth::Value(width)) = rules.get() {
            found.tab_width = width.clamp(1, WIDEST_INDENT);
        }
        let spaces = |count: usize| " ".repeat(count.clamp(1, WIDEST_INDENT));
        found.indent = match (rules.get(), rules.get(), found.indent == "\t") {
            (Ok(IndentStyle::Tabs), ..) | (Err(_), _, true) => "\t".to_owned(),
            (_, Ok(IndentSize::Value(size)), _) => spaces(size),
            (Ok(IndentStyle::Spaces), _, true) => spaces(found.tab_width),
            _ => found.indent,
        };
        if detect_line_ending(text).is_none() && matches!(rules.get(), Ok(EndOfLine::CrLf)) {
            found.line_ending = "\r\n";
        }
        found.trim_trailing_blanks = matches!(rules.get(), Ok(TrimTrailingWs::Value(true)));
        found.final_newline = matches!(rules.get(), Ok(FinalNewline::Value(true)));
        found
    }

    /// `text` with every line ended the way this file ends them.
    pub fn with_line_endings(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', self.line_ending)
    }
}

fn detect_line_ending(text: &Rope) -> Option<&'static str> {
    let ending = text.string(text.line_range(0).end..text.line_to_byte(1));
    ["\n", "\r\n", "\r"].into_iter().find(|known| *known == ending)
}

/// A tab if the first indented line has one, else the shallowest indentation of two or more.
fn detect_indent(language: Language, text: &Rope) -> String {
    let mut depths = Vec::new();
    for line in text.lines().take(SAMPLED_LINES) {
        if line.get_byte(0) == Some(b'\t') && depths.is_empty() {
            return "\t".to_owned();
        }
        let depth = line.bytes().take(WIDEST_INDENT).take_while(|&byte| byte == b' ').count();
        depths.extend((depth >= 2).then_some(depth));
    }
    let usual = if matches!(language, Language::Kotlin | Language::Swift) { 4 } else { 2 };
    // Dart indents a continued line by four, so a short file can mislead.
    let seen = depths.into_iter().min().filter(|&depth| depth <= 8 && language != Language::Dart);
    " ".repeat(seen.unwrap_or(usual))
}
