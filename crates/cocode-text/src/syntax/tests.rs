use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ropey::Rope;

use super::*;

fn shown(language: Language, source: &str) -> String {
    let spans = Colourer::new(language).colour(&Rope::from(source), 0..source.len());
    let show = |span: &Span| format!("{:?}({})", span.highlight, &source[span.range.clone()]);
    spans.iter().map(show).collect::<Vec<_>>().join(" ")
}

fn clipped(spans: &[Span], view: &Range<usize>) -> Vec<Span> {
    let mut painter = Painter::new(view.clone());
    spans.iter().for_each(|span| painter.paint(span.range.clone(), Some(span.highlight)));
    painter.spans
}

#[test]
fn dart_is_coloured_by_what_the_parser_sees() {
    assert_eq!(
        shown(
            Language::Dart,
            "@override\nint on(int show) => show.abs() + a.b + f(x: '$show\\n${1}'); // ok"
        ),
        "Annotation(@override) Type(int) Function(on) Type(int) Parameter(show) Operator(=>) Function(abs) \
         Operator(+) Property(b) Operator(+) Function(f) Parameter(x) String(') Escape($) Escape(\\n${) \
         Constant(1) Escape(}) String(') Comment(// ok)"
    );
}

#[test]
fn the_other_languages_are_coloured_by_their_tokens() {
    let cases = [
        (
            Language::Yaml,
            "sdk: ^3.0.0 # a\r\n- b: 'c'",
            "Property(sdk) Constant(3.0.0) Comment(# a) Property(b) String('c')",
        ),
        (
            Language::Json,
            r#"{"a": "b\"", "c": 1}"#,
            r#"Property("a") String("b\"") Property("c") Constant(1)"#,
        ),
        (Language::Toml, "[a]\nb = true", "Heading([a]) Property(b) Constant(true)"),
        (
            Language::Markdown,
            "# A\n```\n# b\n```\n`c`",
            "Heading(# A) String(```\n# b\n```) String(`c`)",
        ),
        (
            Language::Xml,
            "<a b=\"c\"/><!-- <d> -->",
            "Keyword(a) Property(b) String(\"c\") Comment(<!-- <d> -->)",
        ),
        (
            Language::Kotlin,
            "fun f(): Int /* val */",
            "Keyword(fun) Function(f) Type(Int) Comment(/* val */)",
        ),
        (Language::Swift, "@main let a = nil", "Annotation(@main) Keyword(let) Constant(nil)"),
        (Language::Shell, "if $a 'b' # c", "Keyword(if) Property($a) String('b') Comment(# c)"),
    ];
    for (language, source, expected) in cases {
        assert_eq!(shown(language, source), expected);
    }
}

#[test]
fn the_parser_reads_little_of_a_huge_class_list_comment_or_string() {
    let cases = [
        ("class A {\n", "  int f() { return 1; }\n", "}"),
        ("const a = {\n", "  'k': <int, int>{1: 2},\n", "};"),
        ("/*\n", "class A {}\n", "*/"),
        ("const a = '''\n", "class A {}\n", "''';"),
        ("void f() { {\n", "class A {}\n", ""),
        ("", "int a = 1; ", ""),
    ];
    for (open, item, close) in cases {
        let text = Rope::from([open, &item.repeat(20_000), close].concat());
        let middle = text.len_bytes() / 2;
        let excerpt = outline::Outline::default().excerpt(&text, middle..middle + 100);
        assert!(excerpt.text.len() < 400, "{open}: {} bytes", excerpt.text.len());
    }
}

fn repeated(item: impl Strategy<Value = String>, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(item, 0..most).prop_map(|items| items.concat())
}

fn one_of(
    templates: &'static [&'static str],
    inner: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (prop::sample::select(templates), inner)
        .prop_map(|(template, inner)| template.replace('§', &inner))
}

/// Lines that look like code, for the inside of comments and strings.
fn decoy() -> impl Strategy<Value = String> {
    const LINES: &[&str] =
        &["class A {\n", "}\n", "int a = 1;\n", "// 한글\n", "it's \"so\n", "/* b */ c,\n"];
    repeated(prop::sample::select(LINES).prop_map(str::to_owned), 12)
}

fn expression() -> impl Strategy<Value = String> {
    const ATOMS: &[&str] =
        &["1", "a.b", "r'\\'", "'\\'${m['}']}'", "a < b", "<K, V>{}", "f<A, B>(x)", "on", "\"/*\""];
    let leaf = prop_oneof![
        4 => prop::sample::select(ATOMS).prop_map(str::to_owned),
        1 => one_of(&["'''§${{1}.first}\n§'''", "r\"\"\"§${\n\"\"\"", "/* § */ 2"], decoy()),
    ];
    leaf.prop_recursive(2, 12, 5, |inner| {
        let items = repeated(inner.prop_map(|item| item + ",\n"), 6);
        one_of(&["[§]", "{§}", "Row(§key: 1)", "{§} as Set", "(0, §)"], items)
    })
}

fn statement() -> impl Strategy<Value = String> {
    const SIMPLE: &[&str] = &[
        "var a = §, b = 2, c = 3;\n",
        "return §;\n",
        "if (a) f(§); else g();\n",
        "do f(§); while (a);\n",
        "await f(§);\n",
        "var (x, y, z) = §;\n",
        "f(switch (a) { 1 => §, [_, final b, _] when b => 2, _ => 3 });\n",
    ];
    const NESTED: &[&str] = &[
        "if (a) {\n§} // so\nelse {\n§}\n",
        "try {\n§} on E catch (e) {\n§} finally {}\n",
        "for (var i = 0, j = 1, k = 2; i < j; i++, j++, k++) {\n§}\n",
        "switch (a) {\ncase 1:\n§case B(:var c):\n§default:\n§}\n",
        "f((a, b, c) async {\n§});\n",
    ];
    one_of(SIMPLE, expression())
        .prop_recursive(2, 10, 4, |inner| one_of(NESTED, repeated(inner, 4)))
}

fn file() -> impl Strategy<Value = String> {
    const MEMBERS: &[&str] = &[
        "@override\nFuture<void> f(int a, int b, {int? c}) async {\n§}\n",
        "Stream<int> get g async* {\n§}\n",
    ];
    const TYPES: &[&str] = &[
        "class A<K, V> with B, C, D {\nA() : a = {}, b = 2, c = 3;\n§}\n",
        "enum E { a, b(1), c, d;\n§}\n",
        "§",
    ];
    let declaration = prop_oneof![
        3 => one_of(TYPES, repeated(one_of(MEMBERS, repeated(statement(), 4)), 4)),
        1 => one_of(&["final a = §;\n"], expression()),
        1 => one_of(&["/* § */\n", "/** § */\n"], decoy()),
    ];
    repeated(declaration, 5)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_view_has_the_colours_of_a_full_parse(
        source in file(),
        views in prop::collection::vec((any::<prop::sample::Index>(), 1..200usize), 12),
    ) {
        let (text, full) = (Rope::from(source.as_str()), dart::colour(&source, 0..source.len()));
        let mut colourer = Colourer::new(Language::Dart);
        for (start, length) in views {
            let start = start.index(source.len() + 1);
            let view = text.floor_char(start)..text.floor_char(start + length);
            prop_assert_eq!(colourer.colour(&text, view.clone()), clipped(&full, &view), "{:?}", view);
        }
    }

    #[test]
    fn broken_code_is_coloured_without_a_panic(source in "[a;,'\"r$(){}\\[\\]/*\\\\\n한]{0,60}", start in 0..60usize) {
        let spans = Colourer::new(Language::Dart).colour(&Rope::from(source.as_str()), start..start + 20);
        prop_assert!(spans.iter().all(|span| source.get(span.range.clone()).is_some()));
    }
}

#[test]
fn an_edit_far_above_changes_the_colours_in_view() {
    let mut text = Rope::from("int a = 1;\n".repeat(20_000) + "// */\n");
    let (mut colourer, view) = (Colourer::new(Language::Dart), 200_002..200_012);
    while colourer.read_ahead(&text, 0) {}
    assert_eq!(colourer.colour(&text, view.clone())[0].highlight, Highlight::Type);
    text.insert(11, "/*");
    colourer.forget_from(11);
    assert_eq!(
        colourer.colour(&text, view.clone()),
        [Span { range: view, highlight: Highlight::Comment }]
    );
}

/// Every Dart file in the core libraries of the SDK on `PATH`.
fn sdk_sources() -> Vec<std::path::PathBuf> {
    let dart = which::which("dart").expect("the Dart SDK is on PATH").canonicalize().unwrap();
    let bin = dart.parent().unwrap();
    let lib = [bin.join("../lib"), bin.join("cache/dart-sdk/lib")]
        .into_iter()
        .find(|lib| lib.is_dir())
        .unwrap();
    let folders = ["async", "collection", "convert", "core", "io"].map(|name| lib.join(name));
    folders
        .iter()
        .flat_map(|folder| folder.read_dir().unwrap())
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn views_of_the_dart_sdk_have_the_colours_of_a_full_parse() {
    let sources = sdk_sources();
    assert!(sources.len() > 50);
    for path in sources.iter().filter(|path| Language::of(path) == Language::Dart) {
        let source = std::fs::read_to_string(path).unwrap();
        let (text, full) = (Rope::from(source.as_str()), dart::colour(&source, 0..source.len()));
        let mut colourer = Colourer::new(Language::Dart);
        for start in (0..source.len()).step_by(4999) {
            let view = text.floor_char(start)..text.floor_char(start + 700);
            assert_eq!(
                colourer.colour(&text, view.clone()),
                clipped(&full, &view),
                "{path:?} {view:?}"
            );
        }
    }
}
