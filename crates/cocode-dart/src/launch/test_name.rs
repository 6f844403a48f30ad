//! Which test the caret is in.

use tree_sitter::{Node, Parser};

/// The full name of the innermost test or group on `line`, and a pattern that selects it.
pub fn around(source: &str, line: usize) -> Option<(String, String)> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_dart::LANGUAGE.into()).ok()?;
    let tree = parser.parse(source, None)?;
    let (mut names, mut patterns, mut is_group) = (Vec::new(), Vec::new(), false);
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        if let Some((function, title)) = declaration(node, source) {
            pending.clear();
            is_group = function == "group";
            names.push(source[title.byte_range()].trim_matches(['\'', '"']));
            patterns.push(pattern(title, source));
            // Tests do not nest, so a call such as `hitTest` in one is only code.
            if !is_group {
                break;
            }
        }
        let is_on_line =
            |child: &Node| (child.start_position().row..=child.end_position().row).contains(&line);
        pending.extend(node.named_children(&mut node.walk()).filter(is_on_line));
    }
    // `testWidgets` adds the variant to the name.
    let end = if is_group { " " } else { r"( \(variant: .*\))?$" };
    (!names.is_empty()).then(|| (names.join(" "), format!("^{}{end}", patterns.join(" "))))
}

/// For the arguments of a call such as `group`, `test` or `blocTest`: its name and its title.
fn declaration<'a>(arguments: Node<'a>, source: &'a str) -> Option<(&'a str, Node<'a>)> {
    let mut cursor = Some(arguments).filter(|node| node.kind() == "arguments")?.walk();
    let mut given = arguments.named_children(&mut cursor).filter(|node| !node.is_extra());
    let (mut title, _body) = (given.next()?, given.next()?);
    while title.kind() != "string_literal" && title.named_child_count() == 1 {
        title = title.named_child(0)?;
    }
    let mut before = source[..arguments.start_byte()].trim_end();
    let mut depth = 0;
    while before.ends_with('>') || depth > 0 {
        let last = before.chars().next_back()?;
        depth += i32::from(last == '>') - i32::from(last == '<');
        before = &before[..before.len() - last.len_utf8()];
    }
    let function = before.rsplit(|c: char| !c.is_alphanumeric()).next()?;
    (function == "group" || function.starts_with("test") || function.ends_with("Test"))
        .then_some((function, title))
}

/// What is not literal in the title matches anything.
fn pattern(node: Node, source: &str) -> String {
    match node.kind() {
        // The quotes are dropped below, so an unnamed token is one such as the `$` of a raw string.
        kind if kind.starts_with("template_chars") || !node.is_named() => {
            let escaped = |c: char| match c {
                _ if r"\^$.|?*+()[]{}".contains(c) => format!(r"\{c}"),
                _ => c.to_string(),
            };
            source[node.byte_range()].chars().map(escaped).collect()
        }
        kind if kind.contains("string_literal") => {
            let is_inside = |part: &Node| {
                part.is_named() || part.prev_sibling().is_some() && part.next_sibling().is_some()
            };
            let mut cursor = node.walk();
            node.children(&mut cursor).filter(is_inside).map(|it| pattern(it, source)).collect()
        }
        _ if node.is_extra() => String::new(),
        _ => ".*".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"void main() {
  group('장바구니 (1)', () {
    test('adds $n ' "more", () {
      expect(latest('x', 1), 2);
    });
    blocTest<Cart, List<int>>(
      'it\'s empty',
      build: Cart.new,
    );
  });
}"#;

    #[test]
    fn the_innermost_test_or_group_is_selected_by_its_full_name() {
        let pattern = |line| around(SOURCE, line).map(|found| found.1);
        let test = |name| Some(format!(r"^장바구니 \(1\) {name}( \(variant: .*\))?$"));
        assert_eq!(pattern(0), None);
        assert_eq!(pattern(1).unwrap(), r"^장바구니 \(1\) ");
        assert_eq!(pattern(2), test("adds .* more"));
        assert_eq!(pattern(3), test("adds .* more"));
        assert_eq!(pattern(5), test("it.*s empty"));
    }

    #[test]
    fn comments_and_other_calls_are_no_part_of_a_name() {
        for (call, expected) in [
            ("test(/* why */ 'a', () {});", "a"),
            ("test('a ' /* and */ 'b', () {});", "a b"),
            ("test('a', () { box.hitTest(result, at); });", "a"),
            ("test('a', () { print(found.group(1)); });", "a"),
            (r"test(r'costs $1\n', () {});", r"costs \$1\\n"),
        ] {
            let (_, pattern) = around(&format!("void main() {{ {call} }}"), 0).unwrap();
            assert_eq!(pattern, format!(r"^{expected}( \(variant: .*\))?$"), "{call}");
        }
    }

    #[test]
    fn no_mangled_source_crashes_the_search() {
        let sources = cocode_testkit::fuzz::texts(SOURCE, 500);
        sources.zip((0..8).cycle()).for_each(|(source, line)| drop(around(&source, line)));
    }
}
