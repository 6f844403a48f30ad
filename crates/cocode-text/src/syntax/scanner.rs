//! Follows the strings, comments and brackets of Dart, and notes where it can be cut.

use std::ops::Range;

use ropey::Rope;

/// No token that the scanner must see whole is longer.
pub const LOOKAHEAD: usize = 16;
/// Brackets nested deeper are not followed, which bounds the size of a remembered state.
const DEEPEST: usize = 512;
/// Words that carry a statement on after its `;` or `}`.
const CONTINUATIONS: [&[u8]; 9] =
    [b"else", b"while", b"catch", b"on", b"finally", b"as", b"is", b"in", b"when"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    File,
    /// Holds the closing bracket.
    Bracket(u8),
    LineComment,
    BlockComment,
    String {
        quote: u8,
        triple: bool,
        raw: bool,
    },
}

impl Kind {
    fn closer(self) -> String {
        match self {
            Self::File => String::new(),
            Self::Bracket(closer) => char::from(closer).to_string(),
            Self::LineComment => "\n".to_owned(),
            Self::BlockComment => " */".to_owned(),
            Self::String { quote, triple, .. } => {
                char::from(quote).to_string().repeat(if triple { 3 } else { 1 })
            }
        }
    }
}

/// From the first cut of a kind to the latest.
type Run = Option<Range<usize>>;

#[derive(Clone)]
struct Frame {
    kind: Kind,
    /// Between statements, or between the lines of a comment or string.
    statements: Run,
    /// Between commas, since the last statement.
    items: Run,
    /// Unclosed `<`: a comma among type arguments is no cut.
    angles: u32,
    /// The `;` or `}` just passed, which ends a statement unless the next word carries it on.
    ending: Option<u8>,
}

#[derive(Clone)]
pub struct Scanner {
    pub offset: usize,
    /// Where the latest top-level declaration starts.
    pub declaration_start: usize,
    pub stops_at_declaration: bool,
    frames: Vec<Frame>,
    /// Runs that have ended, in the current declaration and outside any run that is still open.
    gaps: Vec<Range<usize>>,
}

impl Scanner {
    pub fn new() -> Self {
        let mut scanner = Self {
            offset: 0,
            declaration_start: 0,
            stops_at_declaration: false,
            frames: Vec::new(),
            gaps: Vec::new(),
        };
        scanner.open(Kind::File);
        scanner
    }

    /// All that can be left out so far. Runs start afresh, so that none reaches across this place.
    pub fn take_gaps(&mut self) -> Vec<Range<usize>> {
        let runs =
            self.frames.iter_mut().flat_map(|frame| [frame.statements.take(), frame.items.take()]);
        runs.flatten().chain(self.gaps.drain(..)).filter(|gap| !gap.is_empty()).collect()
    }

    /// The text that would close everything that is open.
    pub fn closers(&self) -> String {
        self.frames.iter().rev().map(|frame| frame.kind.closer()).collect()
    }

    /// Stops at `end`, or just after the token that lies across it.
    pub fn scan_to(&mut self, text: &Rope, end: usize) {
        let (start, declaration) = (self.offset, self.declaration_start);
        let (chunks, chunk_start, ..) = text.chunks_at_byte(start);
        let wanted = end.saturating_sub(chunk_start) + LOOKAHEAD;
        let mut bytes = Vec::with_capacity(wanted + 1024);
        for chunk in chunks {
            bytes.extend_from_slice(chunk.as_bytes());
            if bytes.len() >= wanted {
                break;
            }
        }
        while self.offset < end
            && !(self.stops_at_declaration && self.declaration_start > declaration)
        {
            let (rest, room) = (&bytes[self.offset - chunk_start..], end - self.offset);
            match self.top().kind {
                Kind::File | Kind::Bracket(_) => self.code(rest, room),
                Kind::LineComment => self.line_comment(&rest[..room]),
                Kind::BlockComment => self.block_comment(rest, room),
                Kind::String { quote, triple, raw } => self.string(rest, room, quote, triple, raw),
            }
        }
    }

    fn code(&mut self, rest: &[u8], room: usize) {
        let is_waiting = self.top().ending.is_some();
        let plain = if is_waiting {
            rest[..room].iter().take_while(|byte| byte.is_ascii_whitespace()).count()
        } else {
            rest[..room].iter().take_while(|&&byte| !STARTS_TOKEN[usize::from(byte)]).count()
        };
        self.offset += plain;
        if plain == room {
            return;
        }
        let rest = &rest[plain..];
        if is_waiting && !matches!(rest, [b'/', b'/' | b'*', ..]) {
            return self.end_statement(rest);
        }
        self.offset += 1;
        match *rest {
            [b'/', b'/', ..] => self.open(Kind::LineComment),
            [b'/', b'*', ..] => {
                self.offset += 1;
                self.open(Kind::BlockComment);
            }
            [b'r', b'\'' | b'"', ..] => {
                self.offset += 1;
                self.open_string(&rest[1..], true);
            }
            [b'\'' | b'"', ..] => self.open_string(rest, false),
            [b'(', ..] => self.open(Kind::Bracket(b')')),
            [b'[', ..] => self.open(Kind::Bracket(b']')),
            [b'{', ..] => self.open(Kind::Bracket(b'}')),
            [closer @ (b')' | b']' | b'}'), ..] => self.close_bracket(closer),
            [b';', ..] => self.may_end_statement(b';'),
            [b',', ..] if self.top().angles == 0 => self.cut(|frame| &mut frame.items),
            [b'<', ..] => self.top().angles += 1,
            [b'>', ..] => self.top().angles = self.top().angles.saturating_sub(1),
            _ => {}
        }
    }

    fn may_end_statement(&mut self, ending: u8) {
        let frame = self.top();
        if matches!(frame.kind, Kind::File | Kind::Bracket(b'}')) {
            frame.ending = Some(ending);
        }
        if ending == b';' {
            self.end_items();
        }
    }

    /// `rest` starts with the first token after a `;` or `}`.
    fn end_statement(&mut self, rest: &[u8]) {
        let is_name =
            |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'@');
        let word = &rest[..rest.iter().take(LOOKAHEAD / 2).take_while(is_name).count()];
        let after_brace = self.top().ending.take() == Some(b'}');
        if CONTINUATIONS.contains(&word) || rest[0] == b'}' || after_brace && word.is_empty() {
            return;
        }
        self.end_items();
        if self.frames.len() > 1 {
            self.cut(|frame| &mut frame.statements);
        } else {
            self.declaration_start = self.offset;
            if !self.stops_at_declaration {
                self.gaps.clear();
            }
        }
    }

    fn end_items(&mut self) {
        self.top().angles = 0;
        let items = self.top().items.take();
        self.gaps.extend(items);
    }

    fn close_bracket(&mut self, closer: u8) {
        // A stray closer is passed over. A `}` also closes the round and square brackets inside it.
        let passes =
            |frame: &&Frame| closer == b'}' && matches!(frame.kind, Kind::Bracket(b')' | b']'));
        let unclosed = self.frames.iter().rev().take_while(passes).count();
        if self.frames[self.frames.len() - 1 - unclosed].kind == Kind::Bracket(closer) {
            (0..=unclosed).for_each(|_| self.close());
        }
        if closer == b'}' && matches!(self.top().kind, Kind::File | Kind::Bracket(_)) {
            self.may_end_statement(closer);
        }
    }

    fn line_comment(&mut self, rest: &[u8]) {
        let end = memchr::memchr2(b'\n', b'\r', rest);
        self.offset += end.unwrap_or(rest.len());
        if end.is_some() {
            self.close();
        }
    }

    fn block_comment(&mut self, rest: &[u8], room: usize) {
        let Some(plain) = memchr::memchr3(b'*', b'/', b'\n', &rest[..room]) else {
            return self.offset += room;
        };
        self.offset += plain + 1;
        match rest[plain..] {
            [b'*', b'/', ..] => {
                self.offset += 1;
                self.close();
            }
            [b'/', b'*', ..] => {
                self.offset += 1;
                self.open(Kind::BlockComment);
            }
            [b'\n', ..] => self.cut(|frame| &mut frame.statements),
            _ => {}
        }
    }

    /// `rest` starts at the quote, which has been passed.
    fn open_string(&mut self, rest: &[u8], raw: bool) {
        let (quote, triple) = (rest[0], rest.starts_with(&[rest[0]; 3]));
        self.offset += if triple { 2 } else { 0 };
        self.open(Kind::String { quote, triple, raw });
    }

    fn string(&mut self, rest: &[u8], room: usize, quote: u8, triple: bool, raw: bool) {
        let is_special = |&byte: &u8| byte == quote || matches!(byte, b'\\' | b'$' | b'\n');
        let Some(plain) = rest[..room].iter().position(is_special) else {
            return self.offset += room;
        };
        self.offset += plain + 1;
        match rest[plain..] {
            [b'\\', b'\\' | b'$' | b'\'' | b'"', ..] if !raw => self.offset += 1,
            [b'$', b'{', ..] if !raw => {
                self.offset += 1;
                self.open(Kind::Bracket(b'}'));
            }
            [b'\\' | b'$', ..] => {}
            [b'\n', ..] if triple => self.cut(|frame| &mut frame.statements),
            _ if !triple => self.close(),
            _ if rest[plain..].starts_with(&[quote; 3]) => {
                self.offset += 2;
                self.close();
            }
            _ => {}
        }
    }

    fn cut(&mut self, run: impl Fn(&mut Frame) -> &mut Run) {
        let offset = self.offset;
        let run = run(self.top()).get_or_insert(offset..offset);
        run.end = offset;
        let start = run.start;
        while self.gaps.pop_if(|gap| gap.start >= start).is_some() {}
    }

    fn open(&mut self, kind: Kind) {
        if self.frames.len() < DEEPEST {
            self.frames.push(Frame {
                kind,
                statements: None,
                items: None,
                angles: 0,
                ending: None,
            });
        }
    }

    fn close(&mut self) {
        if let Some(frame) = self.frames.pop() {
            self.gaps.extend(
                [frame.statements, frame.items].into_iter().flatten().filter(|gap| !gap.is_empty()),
            );
        }
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the file's frame is never closed")
    }
}

const STARTS_TOKEN: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    let bytes = b"/r'\"()[]{};,<>";
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};
