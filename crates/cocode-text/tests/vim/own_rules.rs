//! What Neovim cannot judge: Korean input, the editor's own help in code, and the limits.

use cocode_text::vim::{Mode, Request, Vim};
use cocode_text::{Cursor, Language};

use crate::editor::Editor;
use crate::generate::{Generator, setting};

fn after(text: &str, script: &str) -> String {
    Editor::new(text, Language::Dart).press(script).text()
}

fn run(name: &str) -> Request {
    Request::Run { name: name.into(), is_forced: false, argument: String::new() }
}

#[test]
fn hangul_counts_as_its_keys_only_where_a_command_is_due() {
    assert_eq!(after("a\nb\nc\n", "ㅓㅇㅇ"), "a\nc\n");
    // `dk` composes into one syllable, and `ciw` into another.
    assert_eq!(after("a\nb\nc\n", "ㅓ아"), "c\n");
    assert_eq!(after("one two\n", "챶한글<Esc>ㅈㅌ"), "한글 wo\n");
    assert_eq!(after("a한b글\n", "ㄹ한ㄱ값/글<CR>ㅌ"), "a값b\n");
    assert_eq!(Editor::new("", Language::Dart).press(":ㅈㅂ<CR>").requests, [run("wq")]);
}

#[test]
fn code_is_indented_and_paired_as_without_vim_and_repeats_so() {
    assert_eq!(after("f()\n", "A {<CR>g('a');<Esc>"), "f() {\n  g('a');\n}\n");
    assert_eq!(after("f() {\n}\n", "oa(1)<Esc>jOb<Esc>k."), "f() {\n  b\n  a(1)\n  b\n}\n");
    assert_eq!(after("a\nb\n", "<C-v>jI(<Esc>gcj"), "// (a\n// (b\n");
}

#[test]
fn a_change_up_to_the_line_end_repeats_from_the_caret() {
    assert_eq!(after("abc\ndef ghi\n", "lv$Uj0w."), "aBC\ndef GHI\n");
}

#[test]
fn joined_comments_keep_one_leader() {
    assert_eq!(after("  /// a\n  /// b\n  // c\n", "3J"), "  /// a b c\n");
    assert_eq!(after("'http://a';\n// b\n", "J"), "'http://a'; // b\n");
}

#[test]
fn line_endings_stay_as_the_file_has_them() {
    assert_eq!(after("a\nb", "ddp"), "b\na");
    assert_eq!(after("a\nb", "jx"), "a\n\n");
    assert_eq!(after("", "ia<Esc>"), "a\n");
    let mut generator = Generator::new(2);
    for _ in 0..200 {
        let text = generator.text();
        let (mut lf, mut crlf) = (
            Editor::new(&text, Language::Dart),
            Editor::new(&text.replace('\n', "\r\n"), Language::Dart),
        );
        let script: String = (0..6).map(|_| generator.any_command(&mut lf)).collect();
        assert_eq!(
            crlf.press(&script).text(),
            lf.text().replace('\n', "\r\n"),
            "{script} on {text:?}"
        );
    }
}

#[test]
fn no_keys_panic_and_undo_brings_the_text_back() {
    let keys: Vec<_> = "hjklwbeWE0$^%{}fFtT;,dcyxXDCsSpPuJr~<>.iaIAoORvVgqm'`\"@nN*#/?:&23([|-한😀 \r\x1b\x1b\x1b\x08\x7f\t\x16\x16\x01\x04\x0f\x12\x14\x15\x17\u{fdd0}\u{fdd2}".chars().collect();
    let mut generator = Generator::new(setting("VIM_SEED", 3));
    for case in 0..1000 {
        let text = generator.text().replace('\n', ["\n", "\r\n"][case % 2]);
        let text = if case % 3 == 0 { text.trim_end() } else { &text };
        let mut editor = Editor::new(text, [Language::Dart, Language::Plain][case / 2 % 2]);
        let script: String = (0..60).map(|_| *generator.rng.choice(&keys).unwrap()).collect();
        let press = || {
            script.chars().for_each(|key| editor.with_window(|vim, window| vim.press(key, window)))
        };
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(press)).is_ok(),
            "{script:?} on {text:?}"
        );
        assert_eq!(editor.press("<Esc><Esc><Esc><Esc>999u").text(), text, "{script:?}");
    }
}

#[test]
fn what_would_never_end_or_fill_the_memory_is_refused() {
    let in_block = "yy99pgg\"ayl<C-v>G\"a99999999pu";
    for script in
        ["yy999999999p", in_block, "999999999ia<Esc>u", "V999999999>", "qq:norm @q<CR>q@q"]
    {
        let mut editor = Editor::new("a\n", Language::Dart);
        editor.press(script);
        let is_refusal = |request: &Request| matches!(request, Request::Complain(text) if text.starts_with(['S', 'T']));
        assert!(editor.requests.iter().any(is_refusal), "{script}: {:?}", editor.requests);
        assert_eq!(editor.text(), "a\n");
    }
}

#[test]
fn a_macro_waits_for_what_it_asks_of_the_editor() {
    let mut editor = Editor::new("abc\n", Language::Dart);
    editor.press("qq:w<CR>xq@").requests.clear();
    editor.with_window(|vim, window| vim.press('q', window));
    assert_eq!((editor.text().as_str(), &editor.requests[..]), ("bc\n", &[run("w")][..]));
    editor.with_window(Vim::resume);
    assert_eq!(editor.text(), "c\n");
}

#[test]
fn a_selection_made_with_the_mouse_is_a_visual_one() {
    let mut editor = Editor::new("a 한글 b\n", Language::Dart);
    editor.selection = Cursor::new(2, 8).into();
    assert_eq!(editor.press("d").text(), "a  b\n");
    assert_eq!(editor.vim.mode(), Mode::Normal);
}

#[test]
fn scrolling_takes_the_caret_along() {
    let mut editor = Editor::new(&"a\n".repeat(100), Language::Dart);
    let mut lines = |script| (editor.press(script).top / 2, editor.caret() / 2);
    assert_eq!(lines("L"), (0, 16));
    assert_eq!(lines("<C-d>"), (10, 26));
    assert_eq!(lines("H<C-e>"), (11, 14));
    assert_eq!(lines("50Gzz"), (40, 49));
    assert_eq!(lines("9<C-f>"), (83, 99));
    assert_eq!(lines("9<C-b>"), (0, 0));
}
