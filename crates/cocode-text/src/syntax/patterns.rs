//! Colours the languages around Dart by their tokens.

use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;
use ropey::Rope;

use super::Highlight::{
    self, Annotation, Comment, Constant, Escape, Function, Heading, Keyword, Operator, Property,
    Type,
};
use super::{Painter, Span};
use crate::{Language, Text};

/// How far above the view a comment or string may start and still be seen.
const CONTEXT: usize = 1 << 15;

/// The first rule that matches wins. Each has one group: the part that is coloured.
type Rules = &'static [(Highlight, &'static str)];

const DOUBLE_QUOTED: (Highlight, &str) = (Highlight::String, r#"("(?:[^"\\\n]|\\.)*"?)"#);
const SINGLE_QUOTED: (Highlight, &str) = (Highlight::String, r"(?-u:\B)('[^'\n]*')");
const TRIPLE_QUOTED: (Highlight, &str) = (Highlight::String, r#"("""(?s:.*?)(?:"""|\z))"#);
const SLASH_COMMENT: (Highlight, &str) = (Comment, r"(//.*|/\*(?s:.*?)(?:\*/|\z))");
const HASH_COMMENT: (Highlight, &str) = (Comment, r"(?:^|[ \t])(#.*)");
const MARKUP_COMMENT: (Highlight, &str) = (Comment, r"(<!--(?s:.*?)(?:-->|\z))");
const LITERAL: (Highlight, &str) =
    (Constant, r"(?-u:\b)(true|false|null|nil|[0-9][0-9a-zA-Z_.+]*)(?-u:\b)");
const AT_NAME: (Highlight, &str) = (Annotation, r"(@[A-Za-z_]+)");
const CAPITALISED: (Highlight, &str) = (Type, r"(?-u:\b)([A-Z][A-Za-z0-9_]*)");
const CALL: (Highlight, &str) = (Function, r"([a-z_][A-Za-z0-9_]*)\(");

const JSON: Rules =
    &[(Property, r#"("(?:[^"\\\n]|\\.)*")[ \t]*:"#), DOUBLE_QUOTED, SLASH_COMMENT, LITERAL];
const YAML: Rules = &[
    HASH_COMMENT,
    (Property, r"^[ \t-]*([^\s#:'\x22-][^\n#:]*):(?-u:\B|$)"),
    DOUBLE_QUOTED,
    SINGLE_QUOTED,
    (Annotation, r"(?-u:\B)([&*!][A-Za-z_!][A-Za-z0-9_-]*)"),
    (Operator, r"^(---|\.\.\.)$"),
    LITERAL,
];
const TOML: Rules = &[
    HASH_COMMENT,
    (Heading, r"^(\[.*\])$"),
    (Property, r#"^[ \t]*([A-Za-z0-9_.-]+|"[^"\n]*")[ \t]*="#),
    TRIPLE_QUOTED,
    DOUBLE_QUOTED,
    SINGLE_QUOTED,
    LITERAL,
];
const MARKDOWN: Rules = &[
    (Highlight::String, r"^[ \t]*(```(?s:.*?)(?:^[ \t]*```|\z))"),
    (Heading, r"^(#{1,6} .*)"),
    MARKUP_COMMENT,
    (Comment, r"^(>.*)"),
    (Operator, r"^[ \t]*([-*+]|[0-9]+\.) "),
    (Highlight::String, r"(`[^`\n]+`)"),
    (Keyword, r"(\*\*[^*\n]+\*\*)"),
    (Function, r"(\[[^\]\n]*\])\([^)\n]*\)"),
];
const XML: Rules = &[
    MARKUP_COMMENT,
    (Highlight::String, r"(<!\[CDATA\[(?s:.*?)(?:\]\]>|\z))"),
    (Keyword, r"<[/?!]?([A-Za-z_][A-Za-z0-9_:.-]*)"),
    (Property, r"([A-Za-z_][A-Za-z0-9_:.-]*)="),
    DOUBLE_QUOTED,
    (Escape, r"(&#?[A-Za-z0-9]+;)"),
];
const KOTLIN: Rules = &[
    SLASH_COMMENT,
    TRIPLE_QUOTED,
    DOUBLE_QUOTED,
    SINGLE_QUOTED,
    AT_NAME,
    (
        Keyword,
        "(?-u:\\b)(abstract|as|break|by|catch|class|companion|const|continue|data|def|do|else|enum|extends|\
         final|finally|for|fun|if|implements|import|in|init|interface|internal|is|lateinit|new|object|open|\
         override|package|private|protected|public|return|sealed|static|super|suspend|this|throw|try|val|var|\
         void|when|while)(?-u:\\b)",
    ),
    LITERAL,
    CAPITALISED,
    CALL,
];
const SWIFT: Rules = &[
    SLASH_COMMENT,
    TRIPLE_QUOTED,
    DOUBLE_QUOTED,
    AT_NAME,
    (
        Keyword,
        "(?-u:\\b)(as|async|await|break|case|catch|class|continue|default|defer|do|else|enum|extension|\
         fileprivate|final|for|func|guard|if|import|in|init|internal|is|lazy|let|open|override|private|\
         protocol|public|return|self|static|struct|super|switch|throws?|try|var|weak|where|while)(?-u:\\b)",
    ),
    LITERAL,
    CAPITALISED,
    CALL,
];
const SHELL: Rules = &[
    HASH_COMMENT,
    (Escape, r"(\\.)"),
    (Highlight::String, r#"("(?s:[^"\\]|\\.)*"|'[^']*')"#),
    (Property, r"(\$(?:\{[^}\n]*\}|[A-Za-z0-9_]+|[@*#?$!]))"),
    (
        Keyword,
        "(?-u:\\b)(case|do|done|elif|else|esac|exit|export|fi|for|function|if|in|local|return|set|then|\
         until|while)(?-u:\\b)",
    ),
    CALL,
];
const LANGUAGES: [(Language, Rules); 8] = [
    (Language::Json, JSON),
    (Language::Yaml, YAML),
    (Language::Toml, TOML),
    (Language::Markdown, MARKDOWN),
    (Language::Xml, XML),
    (Language::Kotlin, KOTLIN),
    (Language::Swift, SWIFT),
    (Language::Shell, SHELL),
];

pub fn colour(language: Language, text: &Rope, view: Range<usize>) -> Vec<Span> {
    static COMPILED: [OnceLock<Regex>; LANGUAGES.len()] =
        [const { OnceLock::new() }; LANGUAGES.len()];
    let Some(index) = LANGUAGES.iter().position(|known| known.0 == language) else {
        return Vec::new();
    };
    let rules = LANGUAGES[index].1;
    let regex = COMPILED[index].get_or_init(|| {
        let alternatives: Vec<_> = rules.iter().map(|rule| rule.1).collect();
        Regex::new(&format!("(?mR){}", alternatives.join("|"))).expect("the rules are valid")
    });
    let start = start_of_context(text, view.start);
    let source = text.string(start..text.floor_char(view.end + 1024));
    let mut painter = Painter::new(view);
    // Finding the rule costs far more than finding the token, so it is done only in view.
    for token in regex
        .find_iter(&source)
        .skip_while(|token| start + token.end() <= painter.view.start)
        .collect::<Vec<_>>()
    {
        let groups = regex.captures_at(&source, token.start());
        let matched = groups.iter().flat_map(|groups| groups.iter().skip(1).zip(rules));
        for (group, rule) in matched.filter_map(|(group, rule)| Some((group?, rule))) {
            painter.paint(start + group.start()..start + group.end(), Some(rule.0));
        }
    }
    painter.spans
}

/// The start of a line above `offset`; on a very long line, the place after a `,"`-style break.
fn start_of_context(text: &Rope, offset: usize) -> usize {
    let earliest = text.floor_char(offset.saturating_sub(CONTEXT));
    let line_start = text.line_to_byte(text.byte_to_line(earliest));
    if earliest - line_start <= CONTEXT {
        return line_start;
    }
    let before = text.string(earliest..offset);
    earliest + before.find(",\"").or_else(|| before.find("><")).map_or(0, |found| found + 1)
}
