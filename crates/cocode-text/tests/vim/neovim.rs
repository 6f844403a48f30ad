//! Gives the same keys to cocode and to one headless Neovim, and compares the text and the caret
//! after every command. `VIM_SEED` and `VIM_CASES` choose other generated cases.

use std::process::{Command, Stdio};

use cocode_text::Language;
use serde::Serialize;

use crate::editor::Editor;
use crate::generate::{Generator, setting};

/// A text, and commands for it split at `¦`: what the generator leaves out.
const WRITTEN: &[(&str, &str)] = &[
    ("a 1\nb 2\nc 3\nd 4\n", "qqA 한<Esc>0<C-a>jq¦@q¦9@@¦u¦gg\"qp"),
    ("a\nb\nc\nd\n", "qwq¦qwI- <Esc>j@wq¦@w¦u"),
    ("one\ntwo 한글\nthree\nfour\n", "jwma¦ggOnew<Esc>¦`a¦G¦y'a¦gg¦y`a¦G$p¦''¦``"),
    ("one\ntwo\nthree\nfour\n", "G¦2G¦/three<CR>¦<C-o>¦<C-o>¦<Tab>"),
    ("one two\nthree four\nfive\n", "wvj<Esc>¦gg¦gvd¦u¦Vj<Esc>¦:'<,'>s/o/0/g<CR>¦`<"),
    ("a\nb\nc\nd\n", "dd¦dd¦dd¦\"1p¦.¦."),
    ("x cart y cart\ncart\n", "/cart<CR>¦cgn바구니<Esc>¦.¦.¦ggAz<Esc>¦G¦gi!<Esc>¦gg`."),
    ("a a\na a\na a\n", ":s/a/b/<CR>¦j&¦j@:¦:%s//c/g<CR>¦:2<CR>¦:-y<CR>¦:$pu<CR>¦:/c/,$d<CR>"),
    ("한글 a \nb\n  cdefg \n", "g_¦3g_¦ggax<Down><Down>y<Up>z<End>!<Home>^<Right><Right>-<Esc>¦."),
    ("0\n0\n0\n", "VGg<C-a>¦gv5<C-x>"),
    ("one two\n", "yiw¦A <C-r>0<C-o>0x<C-o>$y<Esc>¦0Rab<BS><BS>c<Esc>¦A<C-v><Tab><Esc>"),
    ("abc\ndef\nghi\n", "ldvj¦u¦dVl¦u¦d<C-v>j¦u¦gg<C-v>jlOhd"),
    ("a.b axb\na.b\n", "vll*¦/<C-r><C-w><CR>¦/x<BS>b<CR>¦/<Up><Up><CR>"),
    ("a,\nb,\nc\n", r":%s/,\n/, /<CR>¦:s/\v(\w), (\w)/\U\2\E\1/<CR>¦:s/\a\{2}\ze,/(&)/<CR>"),
    ("f(a, g(b, [c]), d)\n", "fcvi(i(d¦u¦fcva[a(y¦fbviwiwiwd"),
    ("# a\n  # b\n#c\n- d\n- e\n-\nf\n", "J¦J¦jgJ¦J¦J"),
    ("a\t\tb\ncd\n", "l<C-v><¦/x*<CR>¦gg2N"),
    ("ab cd\n", "Aone two<Left><Left><C-u><Esc>¦0a<Right><Right>x<C-u><C-u><Esc>"),
    ("\t\ta\nb\nc\n", "0a<C-t>x<Esc>¦:%><CR>¦:$j<CR>¦:2m1<CR>¦:2m2<CR>¦k"),
    ("a\n\nbc\nd\n", "yl¦jC<Esc>¦jp¦yy¦G<C-v>kp¦\"_p"),
    ("f {\n  a\n  \n  }\n\nb\n\nc\n", "di{¦u¦GVapd¦ggvjap<Esc>"),
];

#[derive(Serialize)]
struct Case {
    text: String,
    steps: Vec<String>,
    #[serde(skip)]
    states: Vec<String>,
}

impl Case {
    /// `step` presses keys and returns them, until it has no more.
    fn new(text: &str, mut step: impl FnMut(&mut Editor) -> Option<String>) -> Self {
        let mut editor = Editor::new(text, Language::Plain);
        let mut case = Self { text: text.into(), steps: Vec::new(), states: Vec::new() };
        while let Some(keys) = step(&mut editor) {
            case.steps.push(keys);
            case.states.push(state(&editor));
        }
        case
    }

    fn difference(&self, expected: &[String]) -> Option<String> {
        let step = (0..self.steps.len()).find(|&step| self.states[step] != expected[step])?;
        let before = step.checked_sub(1).map_or(&self.text, |before| &expected[before]);
        let (earlier, keys) = (self.steps[..step].join("¦"), &self.steps[step]);
        let (ours, theirs) = (&self.states[step], &expected[step]);
        Some(format!(
            "{keys}    after {earlier}\n  from   {before:?}\n  cocode {ours:?}\n  Neovim {theirs:?}\n"
        ))
    }
}

fn state(editor: &Editor) -> String {
    let mut text = editor.text();
    text.insert(editor.caret(), '‸');
    text.strip_suffix('\n').unwrap_or(&text).to_owned()
}

fn assert_same_as_neovim(cases: &[Case]) {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("cases"), folder.path().join("states"));
    std::fs::write(&input, serde_json::to_vec(cases).unwrap()).unwrap();
    let status = Command::new("nvim")
        .args(["--headless", "-u", "NONE", "-i", "NONE", "-l"])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vim/neovim.lua"))
        .args([&input, &output])
        .env("XDG_STATE_HOME", folder.path())
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .expect("Neovim is not on PATH; scripts/test installs it");
    assert!(status.success());
    let states = std::fs::read(output).unwrap();
    let states: Vec<Vec<String>> = serde_json::from_str(&String::from_utf8_lossy(&states)).unwrap();
    assert_eq!(states.len(), cases.len());
    let differences: Vec<_> =
        cases.iter().zip(&states).filter_map(|(case, states)| case.difference(states)).collect();
    assert!(
        differences.is_empty(),
        "{} cases differ:\n{}",
        differences.len(),
        differences.concat()
    );
}

#[test]
fn generated_keys_give_the_same_text_and_caret() {
    let mut generator = Generator::new(setting("VIM_SEED", 1));
    let case = |_| {
        let (text, mut steps) = (generator.text(), 0..6);
        Case::new(&text, |editor| match steps.next()? {
            0 => Some(generator.opening(editor)),
            _ => generator.command(editor),
        })
    };
    assert_same_as_neovim(&(0..setting("VIM_CASES", 3000)).map(case).collect::<Vec<_>>());
}

#[test]
fn macros_marks_and_rarer_commands_do_too() {
    let case = |&(text, script): &(&str, &str)| {
        let mut steps = script.split('¦');
        Case::new(text, |editor| {
            steps.next().inspect(|keys| _ = editor.press(keys)).map(str::to_owned)
        })
    };
    assert_same_as_neovim(&WRITTEN.iter().map(case).collect::<Vec<_>>());
}
