//! Whether edited files that the analyzer does not cover still read and parse. No tool runs.

use std::fs;

use cocode_core::path::WsPath;
use serde::de::IgnoredAny;

use crate::finding::{Finding, Kind, Problem};
use crate::workspace::{Folder, Tree, text};

const SIZE_LIMIT: usize = 32 << 20;
const NESTING_LIMIT: usize = 2000;

struct Fault {
    position: Option<(u32, u32)>,
    message: String,
}

type Parser = fn(&str) -> Result<(), Fault>;

pub fn run(tree: &Tree, files: &[WsPath]) -> Finding {
    let mut finding = Finding::default();
    for file in files.iter().filter(|file| tree.has(file)) {
        let Some((format, parse)) = parser(file) else { continue };
        let fault = match tree.bytes(file) {
            Some(bytes) if bytes.len() > SIZE_LIMIT => {
                finding.concerns.push(format!("{file} is over 32 MB and was not parsed"));
                continue;
            }
            Some(bytes) => parse(&text(&bytes)).err(),
            None => fs::read(file.under(tree.root())).err().map(|error| fault(None, error)),
        };
        finding.had_target = true;
        match fault {
            None => finding.output += &format!("{file}: valid {format}\n"),
            Some(Fault { position, message }) => {
                let summary = format!("not valid {format}");
                let problem =
                    Problem::new(&Folder::default(), Kind::Syntax, file.as_str(), summary);
                finding.problems.push(problem.at(position).with_detail(&message));
            }
        }
    }
    finding
}

pub fn has_parser(file: &WsPath) -> bool {
    parser(file).is_some()
}

fn parser(file: &WsPath) -> Option<(&'static str, Parser)> {
    let name = file.name().to_lowercase();
    let lies_in = |folder: &str| file.folders().any(|above| above.name() == folder);
    let allows_comments = [".vscode", ".devcontainer", ".zed"].into_iter().any(lies_in)
        || ["tsconfig", "jsconfig"].iter().any(|prefix| name.starts_with(prefix));
    Some(match name.rsplit_once('.')?.1 {
        _ if lies_in("__brick__") => return None,
        "dart" => ("Dart", dart),
        "yaml" | "yml" => ("YAML", yaml),
        "json" if !allows_comments => ("JSON", json),
        "arb" => ("ARB", arb),
        "xml" | "svg" | "storyboard" | "xib" | "entitlements" => ("XML", xml),
        "plist" => ("XML", |text| if text.starts_with('<') { xml(text) } else { Ok(()) }),
        "toml" => ("TOML", toml),
        _ => return None,
    })
}

fn fault(position: Option<(usize, usize)>, message: impl ToString) -> Fault {
    let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX).max(1);
    Fault {
        position: position.map(|(line, column)| (narrow(line), narrow(column))),
        message: message.to_string(),
    }
}

fn fault_at(text: &str, offset: usize, message: impl ToString) -> Fault {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|c| *c != '\n').count();
    fault(Some((before.matches('\n').count() + 1, column + 1)), message)
}

fn dart(text: &str) -> Result<(), Fault> {
    // The parser's recovery from deep, unclosed nesting takes quadratic time.
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(b"([{".contains(&byte)))
            .saturating_sub(b")]}".contains(&byte).into());
        Some(*depth)
    });
    if let Some((offset, _)) = depths.enumerate().find(|(_, depth)| *depth > NESTING_LIMIT) {
        return Err(fault_at(text, offset, format!("brackets nest over {NESTING_LIMIT} deep")));
    }
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_dart::LANGUAGE.into()).map_err(|error| fault(None, error))?;
    let tree = parser.parse(text, None).ok_or_else(|| fault(None, "the parser gave up"))?;
    let mut node = tree.root_node();
    if !node.has_error() {
        return Ok(());
    }
    let mut cursor = node.walk();
    while let Some(child) = node.children(&mut cursor).find(tree_sitter::Node::has_error) {
        node = child;
    }
    Err(fault_at(text, node.start_byte(), "syntax error"))
}

fn yaml(text: &str) -> Result<(), Fault> {
    serde_saphyr::from_multiple::<IgnoredAny>(text).map(drop).map_err(|error| {
        let place = error.location().map(|at| (at.line() as usize, at.column() as usize));
        fault(place, error.without_snippet())
    })
}

fn parse_json(text: &str) -> Result<serde_json::Value, Fault> {
    serde_json::from_str(text).map_err(|error| fault(Some((error.line(), error.column())), error))
}

fn json(text: &str) -> Result<(), Fault> {
    parse_json(text).map(drop)
}

/// An object of messages, in which only the keys that start with `@` hold anything but text.
fn arb(text: &str) -> Result<(), Fault> {
    let value = parse_json(text)?;
    let messages =
        value.as_object().ok_or_else(|| fault(None, "expected an object of messages"))?;
    match messages.iter().find(|(key, value)| !key.starts_with('@') && !value.is_string()) {
        Some((key, _)) => {
            let offset = text.find(&format!("\"{key}\"")).unwrap_or(0);
            Err(fault_at(text, offset, format!("the message {key:?} is not a string")))
        }
        None => Ok(()),
    }
}

fn xml(text: &str) -> Result<(), Fault> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options)
        .map(drop)
        .map_err(|error| fault(Some((error.pos().row as usize, error.pos().col as usize)), error))
}

fn toml(text: &str) -> Result<(), Fault> {
    text.parse::<toml::Table>()
        .map(drop)
        .map_err(|error| fault_at(text, error.span().map_or(0, |span| span.start), error.message()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(name: &str, content: &str) -> Finding {
        let empty = tempfile::tempdir().unwrap();
        let file = WsPath::new(name).unwrap();
        let tree = Tree::scan(empty.path()).with([(file.clone(), Some(content.into()))].into());
        run(&tree, &[file])
    }

    #[test]
    fn sound_files_pass_however_they_were_saved() {
        for (name, content) in [
            ("a.g.dart", "sealed class A {}\n(int, int) b() => (1, 2);\n"),
            ("a.yaml", "on: {1: &a [한], b: *a}\nref: !Ref x\nfar: .inf\n---\nnext: 1\n"),
            ("empty.YML", ""),
            ("a.json", "{\"a\": [1]}\n"),
            ("ko.arb", "{\"@@locale\": \"ko\", \"hi\": \"안녕\", \"@hi\": {}}\n"),
            (
                "Info.plist",
                "<?xml version=\"1.0\"?>\n<!DOCTYPE plist PUBLIC \"a\" \"b\">\n<plist/>\n",
            ),
            ("a.toml", "[a]\nb = 1\n"),
        ] {
            for saved in
                [content.to_owned(), format!("\u{feff}{}\r\n", content.replace('\n', "\r\n"))]
            {
                let finding = check(name, &saved);
                assert!(finding.had_target && finding.is_clean(), "{name}: {:?}", finding.problems);
            }
        }
    }

    #[test]
    fn broken_files_fail_at_their_line() {
        for (name, content) in [
            ("a.dart", "int a = 1;\nint b = = 2;\n"),
            ("a.yaml", "a: 1\nb: c: d\n"),
            ("twice.yaml", "a: 1\na: 2\n"),
            ("a.json", "{\n\"a\": 1,}"),
            ("a.arb", "{\n\"hi\": 1}"),
            ("a.xml", "<a>\n</b>"),
            ("a.toml", "a = 1\na = 2"),
        ] {
            let problems = check(name, content).problems;
            let lines: Vec<_> = problems.iter().map(|one| one.position.map(|at| at.0)).collect();
            assert_eq!(lines, [Some(2)], "{name}: {problems:?}");
        }
    }

    #[test]
    fn other_formats_have_no_parser() {
        for name in ["README.md", "LICENSE", ".vscode/launch.json", "a/__brick__/pubspec.yaml"] {
            assert!(!check(name, "{{ // [").had_target, "{name}");
        }
    }

    #[test]
    fn endless_nesting_is_refused() {
        for (name, opening) in [("a.json", "["), ("a.yaml", "["), ("a.xml", "<a>"), ("a.dart", "{")]
        {
            assert!(!check(name, &opening.repeat(50_000)).is_clean(), "{name}");
        }
    }

    #[test]
    fn no_mangled_file_crashes_its_parser() {
        for (name, sample) in [
            ("a.dart", "class A { int b(String c) => '한${c}'.length; }\n"),
            ("a.yaml", "a: &x [한, {b: 1}]\nc: *x\n"),
            ("ko.arb", "{\"hi\": \"안녕\",\n \"@hi\": {}}\n"),
            ("Info.plist", "<?xml version=\"1.0\"?>\n<a b=\"한\">&amp;</a>\n"),
        ] {
            cocode_testkit::fuzz::texts(sample, 300).for_each(|text| drop(check(name, &text)));
        }
    }
}
