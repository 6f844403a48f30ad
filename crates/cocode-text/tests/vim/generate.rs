//! Seeded texts, and commands for them. Each list is split at `¦`.

use cocode_text::vim::{Mode, Shape};
use cocode_text::{Layout, Text};
use fastrand::Rng;

use crate::editor::Editor;

const WORDS: &str = "cart¦total¦a¦x¦Item¦foo_bar¦한글¦가¦값을¦cart를¦😀¦👩‍💻¦🇰🇷¦👍🏽¦e\u{301}a¦42¦-7¦007¦0x1f¦.¦,¦;¦=>¦\
    f(a, 한)¦(x (a) 가)¦[a]¦()¦{ x }¦\"a 값\"¦'cart x'¦<Item>¦a.total";
const GAPS: &str = " ¦ ¦ ¦ ¦ ¦¦  ¦\t";
const INDENTS: &str = "¦¦¦  ¦  ¦    ¦ ¦\t";
const COUNTS: &str = "¦¦¦¦¦2¦3";
const MOTIONS: &str =
    "h¦l¦j¦j¦k¦w¦w¦W¦b¦B¦e¦E¦ge¦gE¦$¦+¦-¦_¦G¦gg¦{¦}¦|¦ ¦<BS>¦fa¦f한¦f ¦Fa¦F가¦ta¦t,¦t😀¦Tt¦T(¦;¦,";
const LONE_MOTIONS: &str = "0¦^¦%¦G¦7|¦50%¦[(¦])¦]}¦[{";
const SEARCHES: &str = r"/cart<CR>¦/한<CR>¦?a<CR>¦?값<CR>¦/\d\+<CR>¦/^ *\zs\S<CR>¦/\<a\><CR>¦/\v(x|가) <CR>¦/ITEM\c<CR>¦/[,;]$<CR>¦n¦n¦N";
const OPENINGS: &str = "¦yw¦\"ay$¦\"ayj¦<C-v>jey¦fayl";
const OBJECTS: &str = "iw¦aw¦iW¦aW¦i(¦a)¦ib¦i{¦aB¦i[¦a<¦i\"¦a\"¦i'¦a'¦ip¦ap";
const OPERATORS: &str = "d¦d¦d¦c¦c¦y¦y¦>¦<¦gU¦gu¦g~";
const REGISTERS: &str = "¦¦¦¦¦¦¦¦\"a¦\"a¦\"A¦\"_";
const EDITS: &str = "x¦X¦D¦C¦s¦S¦Y¦dd¦dd¦cc¦yy¦yy¦p¦p¦p¦P¦P¦gp¦gP";
const SIMPLE_EDITS: &str =
    "J¦gJ¦~¦rz¦r한¦r<CR>¦>>¦<<¦gUU¦g~~¦<C-a>¦<C-x>¦i¦a¦I¦A¦o¦O¦R¦\"0p¦\"1P¦\"-p";
const TYPED: &str =
    "a¦new¦ ¦ ¦한¦글자¦😀¦(¦.¦<CR>¦<BS>¦<BS>¦<Tab>¦<C-w>¦<C-u>¦<Del>¦<C-t>¦<C-d>¦<Left>";
const PLAINLY_TYPED: &str = "a¦new¦ ¦한¦글자¦😀";
const ON_SELECTION: &str =
    "d¦d¦x¦c¦s¦y¦y¦Y¦D¦C¦S¦>¦<¦2>¦~¦u¦U¦J¦gJ¦rz¦r한¦p¦P¦<Esc>¦:d<CR>¦:s/a/한/g<CR>";
const RANGES: &str = "¦¦%¦1¦$¦1,2¦.,$";
const EX: &str = r"d¦y¦j¦>¦<¦m0¦m$¦t.¦co0¦sort¦sort! u¦s/a/b/¦s/a/[&]/g¦s/\(\w\+\) \(\S\+\)/\2 \u\1/¦s/ /\r/¦s/\s\+$//¦s/^/# /¦s/$/;/¦s/x*/-/g¦s#한\|값#\U&x#g¦s/item/😀/gi¦g/a/d¦v/cart/s/$/!/¦g/^/m0¦g/x/normal A.¦normal ix";

/// The number in the environment variable `name`, if that is set.
pub fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

pub struct Generator {
    pub rng: Rng,
    /// Whether `.` has something to repeat about which cocode and Neovim agree.
    may_repeat: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), may_repeat: false }
    }

    fn place(&mut self) -> String {
        format!("{}G{}|", self.rng.u8(1..6), self.rng.u8(1..16))
    }

    /// Fills some registers and puts the caret somewhere.
    pub fn opening(&mut self, editor: &mut Editor) -> String {
        let keys = self.picks(&["yy/a<CR>gg0", OPENINGS]) + &self.place();
        editor.press(&keys);
        self.may_repeat = false;
        keys
    }

    /// `None` after a change of case that changed nothing. Given no text, Neovim changes a line.
    pub fn command(&mut self, editor: &mut Editor) -> Option<String> {
        let before = editor.text();
        let keys = self.any_command(editor);
        let changes_case = ["gu", "gU", "g~", "."]
            .iter()
            .any(|name| keys.trim_start_matches(['"', 'a', 'A', '_', '2']).starts_with(name));
        (!changes_case || editor.text() != before).then_some(keys)
    }

    fn pick(&mut self, list: &'static str) -> &'static str {
        self.rng.choice(list.split('¦').collect::<Vec<_>>()).unwrap()
    }

    fn picks(&mut self, lists: &[&'static str]) -> String {
        lists.iter().map(|list| self.pick(list)).collect()
    }

    pub fn text(&mut self) -> String {
        let mut lines: Vec<_> = (0..self.rng.usize(1..8)).map(|_| self.line()).collect();
        if self.rng.u8(..3) == 0 {
            let opening = self.rng.usize(..lines.len());
            lines[opening] += " {";
            let closing = self.picks(&[INDENTS, "}¦}¦} x¦a }"]);
            lines.insert(self.rng.usize(opening + 1..=lines.len()), closing);
        }
        lines.join("\n") + "\n"
    }

    fn line(&mut self) -> String {
        if self.rng.u8(..6) == 0 {
            return self.pick("¦¦¦  ").to_owned();
        }
        let words: String = (0..self.rng.u8(..5)).map(|_| self.picks(&[WORDS, GAPS])).collect();
        self.picks(&[INDENTS]) + &words + &self.picks(&[WORDS, "¦¦¦¦¦ "])
    }

    fn motion(&mut self) -> String {
        match self.rng.u8(..10) {
            0 => self.picks(&[LONE_MOTIONS]),
            1 => self.picks(&["¦¦¦2", SEARCHES]),
            _ => self.picks(&[COUNTS, MOTIONS]),
        }
    }

    /// Presses the keys of one whole command in `editor`, and returns them. What follows depends
    /// on the mode that the first keys lead to, as it does for a person.
    pub fn any_command(&mut self, editor: &mut Editor) -> String {
        let mut script = String::new();
        let mut press = |editor: &mut Editor, keys: String| {
            script += &keys;
            editor.press(&keys);
        };
        let before = editor.text();
        let kind = self.rng.u8(..22);
        let first = match kind {
            0 => self.picks(&[COUNTS, "*¦#¦g*¦g#"]),
            19.. if self.may_repeat => self.picks(&["¦¦2", "."]),
            1..6 | 19.. => self.motion(),
            6..9 => self.picks(&[REGISTERS, OPERATORS]) + &self.motion(),
            9..11 => self.picks(&[REGISTERS, OPERATORS, "¦¦¦¦2", OBJECTS]),
            11..13 => self.picks(&[REGISTERS, COUNTS, EDITS]),
            13..15 => self.picks(&[COUNTS, SIMPLE_EDITS]),
            15..18 => self.picks(&["v¦V¦<C-v>"]),
            18 => self.picks(&[":", RANGES, EX, "<CR>"]),
        };
        press(editor, first);
        let (mut is_block, mut is_repeatable) = (false, kind != 18);
        if matches!(editor.vim.mode(), Mode::Visual(_)) {
            if self.rng.u8(..4) == 0 {
                press(editor, self.picks(&[OBJECTS]));
            }
            for _ in 0..self.rng.u8(..3) {
                press(editor, self.motion() + self.pick("¦¦¦¦¦o"));
            }
            is_block = editor.vim.mode() == Mode::Visual(Shape::Block);
            let list = match is_block {
                true if cuts_a_character(editor) => "d¦y¦rz¦U",
                true if self.rng.u8(..3) == 0 => "I¦A",
                _ => ON_SELECTION,
            };
            let keys = self.picks(&[list]);
            is_repeatable = !keys.starts_with(['p', 'P', ':']) && !is_rest_of_line(editor);
            press(editor, keys);
        }
        if editor.vim.mode().is_typing() {
            let is_plain = is_block || editor.vim.mode() == Mode::Replace;
            for _ in 0..self.rng.u8(..5) {
                press(editor, self.picks(&[if is_plain { PLAINLY_TYPED } else { TYPED }]));
            }
        }
        if editor.vim.mode() != Mode::Normal {
            press(editor, "<Esc>".to_owned());
        }
        if (6..19).contains(&kind) {
            self.may_repeat = is_repeatable && editor.text() != before;
        }
        // The caret is placed afresh, since undo leaves it by other rules than Neovim's.
        if editor.text() != before && self.rng.u8(..8) == 0 {
            press(editor, self.picks(&["u¦u¦u<C-r>"]) + &self.place());
        }
        script
    }
}

/// Whether characters are selected on one line, after `$`. Repeating a change to them, Neovim's
/// column overflows and it changes the text before the caret.
fn is_rest_of_line(editor: &Editor) -> bool {
    let (text, cursor) = (editor.buffer.text(), editor.selection.primary());
    editor.vim.mode() == Mode::Visual(Shape::Characters)
        && cursor.goal == Some(usize::MAX)
        && text.byte_to_line(cursor.anchor) == text.byte_to_line(cursor.head)
}

/// Whether an edge of the block passes through a character on its first line. Typing there,
/// Neovim copies the wrong bytes to the other lines.
fn cuts_a_character(editor: &Editor) -> bool {
    let (text, cursor) = (editor.buffer.text(), editor.selection.primary());
    let layout = Layout { tab_width: 4, wrap: None };
    let column = |offset| layout.column_of(text, &text.line_around(offset), offset);
    let cells = |offset| {
        let next = text.next_grapheme(offset).min(text.line_around(offset).end);
        column(offset)..column(next).max(column(offset) + 1)
    };
    let (anchor, head) = (cells(cursor.anchor), cells(cursor.head));
    [anchor.start.min(head.start), anchor.end.max(head.end)].into_iter().any(|edge| {
        let line = text.line_around(cursor.start());
        let covering = layout.offset_at(text, &line, edge);
        covering < line.end && column(covering) != edge
    })
}
