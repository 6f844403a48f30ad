//! Marked text: `|` is a caret, and `^` the anchor of the caret after it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ropey::Rope;

use super::Editing;
use crate::{Buffer, Change, Conventions, Cursor, Grouping, Language, Selection, Text, motion};

type Command = fn(Editing) -> Change;

fn parse(marked: &str) -> (Buffer, Selection) {
    let (mut text, mut cursors, mut anchor) = (String::new(), Vec::new(), None);
    for c in marked.chars() {
        match c {
            '^' => anchor = Some(text.len()),
            '|' => cursors.push(Cursor::new(anchor.take().unwrap_or(text.len()), text.len())),
            _ => text.push(c),
        }
    }
    (Buffer::new(Rope::from(text)), Selection::new(cursors, 0))
}

fn mark(buffer: &Buffer, selection: &Selection) -> String {
    let mut text = buffer.text().to_string();
    for cursor in selection.cursors().iter().rev() {
        text.insert(cursor.end(), '|');
        if !cursor.is_empty() {
            text.insert(cursor.start(), '^');
        }
    }
    text
}

fn run(buffer: &mut Buffer, selection: &mut Selection, language: Language, command: Command) {
    let conventions = Conventions {
        trim_trailing_blanks: true,
        final_newline: true,
        ..Conventions::detect(language, buffer.text())
    };
    let editing =
        Editing { text: buffer.text(), selection, conventions: &conventions, auto_pairs: true };
    let change = command(editing);
    buffer.apply(selection, change, Grouping::Alone);
}

#[track_caller]
fn check_in(language: Language, before: &str, command: Command, after: &str) {
    let (mut buffer, mut selection) = parse(before);
    run(&mut buffer, &mut selection, language, command);
    assert_eq!(mark(&buffer, &selection), after);
}

#[track_caller]
fn check(before: &str, command: Command, after: &str) {
    check_in(Language::Dart, before, command, after);
}

#[test]
fn typing_pairs_brackets_and_quotes_only_where_there_is_room() {
    check("f|\ng|x", |e| e.type_char('('), "f(|)\ng(|x");
    check("f(|)", |e| e.type_char(')'), "f()|");
    check("^a|", |e| e.type_char('\''), "'^a|'");
    check("// it|", |e| e.type_char('\''), "// it'|");
    check("''|", |e| e.type_char('\''), "'''|");
    check("  if (a) {\n    b;\n    |", |e| e.type_char('}'), "  if (a) {\n    b;\n  }|");
}

#[test]
fn a_new_line_follows_the_indentation_and_the_line_ending() {
    check("a\r\n  f({|})", |e| e.new_line(), "a\r\n  f({\r\n    |\r\n  })");
    check("  a; |b", |e| e.new_line(), "  a;\n  |b");
    check("/// Doc|", |e| e.new_line(), "/// Doc\n/// |");
    check_in(Language::Yaml, "deps:|", |e| e.new_line(), "deps:\n  |");
    check_in(Language::Markdown, "a  |", |e| e.new_line(), "a  \n|");
}

#[test]
fn backspace_takes_a_grapheme_a_pair_or_a_level() {
    check("a👩‍👩‍👧| \u{1112}\u{1161}\u{11ab}|", |e| e.backspace(), "a| |");
    check("a\r\n|b", |e| e.backspace(), "a|b");
    check("f(|)", |e| e.backspace(), "f|");
    check("    |a\n   |b", |e| e.backspace(), "  |a\n  |b");
    check("one two|", |e| e.delete_to(motion::word_left), "one |");
}

#[test]
fn pasted_lines_are_shared_between_as_many_cursors() {
    check("a|\r\nb|", |e| e.paste("1\n2"), "a1|\r\nb2|");
    check("a|\r\n", |e| e.paste("1\r2"), "a1\r\n2|\r\n");
    check("a|b", |e| e.paste_lines("x\n"), "x\na|b");
}

#[test]
fn lines_move_indent_and_go() {
    check("a\nb|\nc", |e| e.move_lines(true), "a\nc\nb|");
    check("a\n^b\nc|\n", |e| e.move_lines(false), "^b\nc|\na\n");
    check("a\nb|\n", |e| e.move_lines(true), "a\nb|\n");
    check("^a\n\nb\n|c", |e| e.tab(), "  ^a\n\n  b\n|c");
    check("   a|", |e| e.outdent(), " a|");
    check("a|", |e| e.duplicate_lines(), "a\na|");
    check("a\nb|", |e| e.delete_lines(), "a|");
    check("a  \r\nb| ", |e| e.tidy(), "a\r\nb|\r\n");
}

#[test]
fn comments_toggle_at_the_shallowest_indentation() {
    check("  ^a\n\n    b|", |e| e.toggle_comment(), "  // ^a\n\n  //   b|");
    check("  // ^a\n\n  //   b|", |e| e.toggle_comment(), "  ^a\n\n    b|");
    check_in(Language::Xml, "<a|/>", |e| e.toggle_comment(), "<!-- <a|/> -->");
    check_in(Language::Xml, "<!-- <a|/> -->", |e| e.toggle_comment(), "<a|/>");
}

const COMMANDS: [Command; 17] = [
    |e| e.type_char('한'),
    |e| e.type_char('('),
    |e| e.type_char(')'),
    |e| e.new_line(),
    |e| e.tab(),
    |e| e.backspace(),
    |e| e.delete_to(Text::next_grapheme),
    |e| e.delete_to(motion::word_left),
    |e| e.delete_to(motion::word_right),
    |e| e.paste("x\ny"),
    |e| e.cut(),
    |e| e.outdent(),
    |e| e.toggle_comment(),
    |e| e.duplicate_lines(),
    |e| e.move_lines(true),
    |e| e.move_lines(false),
    |e| e.tidy(),
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn undo_and_redo_retrace_any_edits(
        marked in "(a|글| |\t|\n|\r\n|\\(|\\)|//|\\||\\^){0,24}\\|(a|\n){0,3}",
        commands in prop::collection::vec(0..COMMANDS.len(), 1..8),
    ) {
        let (mut buffer, mut selection) = parse(&marked);
        let first = (buffer.text().clone(), buffer.revision());
        for command in commands {
            run(&mut buffer, &mut selection, Language::Dart, COMMANDS[command]);
            mark(&buffer, &selection); // Panics if a cursor is off the text or inside a character.
        }
        let last = (buffer.text().clone(), buffer.revision());
        while buffer.undo(&mut selection) {}
        prop_assert_eq!((buffer.text().clone(), buffer.revision()), first);
        while buffer.redo(&mut selection) {}
        prop_assert_eq!((buffer.text().clone(), buffer.revision()), last);
    }
}
