//! Colours Dart by walking its syntax tree. Compiling a highlight query would cost 85 ms.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Highlight, Painter, Span};

/// An excerpt that takes longer, such as megabytes of one expression, stays plain.
const PATIENCE: Duration = Duration::from_secs(5);
const RESERVED: &str = "assert break case catch class const continue default do else enum extends \
    final finally for if in is new rethrow return super switch this throw try var while with";

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_dart::LANGUAGE.into()).expect("the grammar fits the library");
        parser
    });
}

/// A node on the way from the root to the one being coloured.
struct Step<'tree> {
    kind: &'tree str,
    field: Option<&'tree str>,
    /// The colour of whatever in this node has none of its own.
    fill: Option<Highlight>,
    end: usize,
}

pub fn colour(source: &str, view: Range<usize>) -> Vec<Span> {
    let Some(tree) = parse(source) else { return Vec::new() };
    let (mut painter, mut cursor) = (Painter::new(view.clone()), tree.walk());
    let (mut path, mut painted) = (Vec::<Step>::new(), 0);
    loop {
        let node = cursor.node();
        let range = node.byte_range();
        if range.end > view.start && range.start < view.end {
            let outer = path.last().and_then(|step| step.fill);
            painter.paint(painted..range.start, outer);
            painted = painted.max(range.start);
            path.push(Step {
                kind: node.kind(),
                field: cursor.field_name(),
                fill: outer,
                end: range.end,
            });
            let fill = classify(node, &source[range], &path, outer);
            path.last_mut().expect("just pushed").fill = fill;
            if cursor.goto_first_child() {
                continue;
            }
            leave(&mut path, &mut painter, &mut painted);
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return painter.spans;
            }
            leave(&mut path, &mut painter, &mut painted);
        }
    }
}

fn leave(path: &mut Vec<Step>, painter: &mut Painter, painted: &mut usize) {
    if let Some(step) = path.pop() {
        painter.paint(*painted..step.end, step.fill);
        *painted = step.end.max(*painted);
    }
}

fn parse(source: &str) -> Option<Tree> {
    let started = Instant::now();
    let mut is_on_time = |_: &ParseState| {
        if started.elapsed() < PATIENCE {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut is_on_time);
        let mut read = |offset, _| source.as_bytes().get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    })
}

/// The colour of the node at the end of `path`.
fn classify(node: Node, text: &str, path: &[Step], outer: Option<Highlight>) -> Option<Highlight> {
    let parent = path.len().checked_sub(2).map_or("", |index| path[index].kind);
    Some(match path[path.len() - 1].kind {
        "comment"
        | "block_comment"
        | "documentation_comment"
        | "documentation_block_comment"
        | "script_tag" => Highlight::Comment,
        "string_literal" => Highlight::String,
        "escape_sequence" => Highlight::Escape,
        "template_substitution" => return None,
        "$" | "{" | "}" if parent == "template_substitution" => Highlight::Escape,
        // A name such as `show` has that word's token inside it.
        _ if outer.is_some() || matches!(parent, "identifier" | "type_identifier") => return outer,
        "decimal_integer_literal"
        | "hex_integer_literal"
        | "decimal_floating_point_literal"
        | "true"
        | "false"
        | "null_literal"
        | "symbol_literal" => Highlight::Constant,
        "void_type" | "Function" => Highlight::Type,
        "@" => Highlight::Annotation,
        "identifier" | "type_identifier" => return name(text, path),
        _ if node.child_count() > 0 => return None,
        "identifier_dollar_escaped" | "annotation_open_paren" => return None,
        "<" | ">" if matches!(parent, "type_arguments" | "type_parameters") => return None,
        _ if text.starts_with(|c: char| c.is_ascii_lowercase()) && !node.is_error() => {
            Highlight::Keyword
        }
        _ if text.starts_with(|c| "=+-*/%~<>&^|!".contains(c))
            || matches!(text, "??" | "??=" | ".." | "...") =>
        {
            Highlight::Operator
        }
        _ => return None,
    })
}

fn name(text: &str, path: &[Step]) -> Option<Highlight> {
    let up = |levels: usize| {
        let step = path.len().checked_sub(levels + 1).map(|index| &path[index]);
        step.map_or(("", ""), |step| (step.kind, step.field.unwrap_or_default()))
    };
    let ((kind, field), (parent, parent_field), (grandparent, _)) = (up(0), up(1), up(2));
    let is_capitalised =
        text.trim_start_matches(['_', '$']).starts_with(|c: char| c.is_ascii_uppercase());
    let is_member = field == "property" || parent == "static_member_shorthand";
    Some(match parent {
        // Beside a syntax error the parser takes keywords for names.
        _ if RESERVED.split(' ').any(|word| word == text) => Highlight::Keyword,
        "annotation" => Highlight::Annotation,
        "qualified_name" if grandparent == "annotation" => Highlight::Annotation,
        "enum_entry" => Highlight::Constant,
        _ if kind == "type_identifier" || is_capitalised => Highlight::Type,
        _ if field == "name" && parent.ends_with("_signature") => Highlight::Function,
        "call_expression" | "cascade_call_expression" if field == "function" || is_member => {
            Highlight::Function
        }
        _ if is_member && parent_field == "function" => Highlight::Function,
        _ if is_member => Highlight::Property,
        "label" | "formal_parameter" | "field_formal_parameter" | "super_formal_parameter" => {
            Highlight::Parameter
        }
        _ => return None,
    })
}
