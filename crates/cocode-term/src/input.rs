//! The bytes that xterm sends for keys, pastes and the mouse.

use alacritty_terminal::term::TermMode;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Key(KeyEvent),
    Paste(&'a str),
    /// Its position counts from the terminal's own corner.
    Mouse(MouseEvent),
}

impl Input<'_> {
    pub(crate) fn encode(self, mode: TermMode) -> Option<Vec<u8>> {
        match self {
            Self::Key(key) => encode_key(key, mode).map(String::into_bytes),
            Self::Paste(text) => Some(encode_paste(text, mode).into_bytes()),
            Self::Mouse(mouse) => encode_mouse(mouse, mode),
        }
    }
}

/// Shift 1, Alt 2, Control 4.
fn modifier_bits(modifiers: KeyModifiers) -> u8 {
    let order = [KeyModifiers::SHIFT, KeyModifiers::ALT, KeyModifiers::CONTROL];
    (0..3).filter(|&bit| modifiers.contains(order[bit])).map(|bit| 1 << bit).sum()
}

fn encode_key(key: KeyEvent, mode: TermMode) -> Option<String> {
    let held = 1 + modifier_bits(key.modifiers);
    let lettered = |letter: char, is_application: bool| match held {
        1 if is_application => format!("\x1bO{letter}"),
        1 => format!("\x1b[{letter}"),
        _ => format!("\x1b[1;{held}{letter}"),
    };
    let arrow = |letter| lettered(letter, mode.contains(TermMode::APP_CURSOR));
    let numbered = |number: u8| {
        if held == 1 { format!("\x1b[{number}~") } else { format!("\x1b[{number};{held}~") }
    };
    let plain = |c: char| {
        if key.modifiers.contains(KeyModifiers::ALT) { format!("\x1b{c}") } else { c.to_string() }
    };
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    Some(match key.code {
        KeyCode::Char(c) if has_control => plain(match c.to_ascii_uppercase() {
            upper @ '@'..='_' => char::from(upper as u8 & 0x1f),
            ' ' | '2' => '\0',
            '6' => '\x1e',
            '/' | '-' => '\x1f',
            _ => c,
        }),
        KeyCode::Char(c) => plain(c),
        KeyCode::Enter => plain('\r'),
        KeyCode::Tab => plain('\t'),
        KeyCode::Esc => plain('\x1b'),
        KeyCode::Backspace => plain(if has_control { '\x08' } else { '\x7f' }),
        KeyCode::BackTab => "\x1b[Z".to_owned(),
        KeyCode::Up => arrow('A'),
        KeyCode::Down => arrow('B'),
        KeyCode::Right => arrow('C'),
        KeyCode::Left => arrow('D'),
        KeyCode::Home => arrow('H'),
        KeyCode::End => arrow('F'),
        KeyCode::Insert => numbered(2),
        KeyCode::Delete => numbered(3),
        KeyCode::PageUp => numbered(5),
        KeyCode::PageDown => numbered(6),
        KeyCode::F(number @ 1..=4) => lettered(char::from(b'O' + number), true),
        KeyCode::F(number @ 5..=12) => {
            numbered([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number) - 5])
        }
        _ => return None,
    })
}

/// Drops control characters, with which pasted text could end the paste and run as typed.
fn encode_paste(text: &str, mode: TermMode) -> String {
    let mut text = text.replace("\r\n", "\r").replace('\n', "\r");
    text.retain(|c| !c.is_control() || matches!(c, '\r' | '\t'));
    if mode.contains(TermMode::BRACKETED_PASTE) {
        format!("\x1b[200~{text}\x1b[201~")
    } else {
        text
    }
}

fn encode_mouse(mouse: MouseEvent, mode: TermMode) -> Option<Vec<u8>> {
    if !mode.intersects(TermMode::MOUSE_MODE) {
        // A pager that does not know the mouse is scrolled with arrow keys.
        let code = match mouse.kind {
            MouseEventKind::ScrollUp => KeyCode::Up,
            MouseEventKind::ScrollDown => KeyCode::Down,
            _ => return None,
        };
        let scrolls = mode.contains(TermMode::ALT_SCREEN | TermMode::ALTERNATE_SCROLL);
        return encode_key(code.into(), mode)
            .filter(|_| scrolls)
            .map(|key| key.repeat(3).into_bytes());
    }
    let number = |button| match button {
        MouseButton::Left => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    };
    let wants_drags = mode.intersects(TermMode::MOUSE_DRAG | TermMode::MOUSE_MOTION);
    let button = match mouse.kind {
        MouseEventKind::Down(button) | MouseEventKind::Up(button) => number(button),
        MouseEventKind::Drag(button) if wants_drags => 32 + number(button),
        MouseEventKind::ScrollUp => 64,
        MouseEventKind::ScrollDown => 65,
        _ => return None,
    } + 4 * modifier_bits(mouse.modifiers);
    let (x, y, is_release) =
        (mouse.column + 1, mouse.row + 1, matches!(mouse.kind, MouseEventKind::Up(_)));
    if mode.contains(TermMode::SGR_MOUSE) {
        return Some(
            format!("\x1b[<{button};{x};{y}{}", if is_release { 'm' } else { 'M' }).into_bytes(),
        );
    }
    let button = if is_release { button | 3 } else { button };
    Some(vec![
        0x1b,
        b'[',
        b'M',
        32 + button,
        u8::try_from(32 + x).ok()?,
        u8::try_from(32 + y).ok()?,
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_follow_the_modes_that_the_child_set() {
        let key = |code, modifiers, mode| encode_key(KeyEvent::new(code, modifiers), mode).unwrap();
        assert_eq!(key(KeyCode::Up, KeyModifiers::NONE, TermMode::NONE), "\x1b[A");
        assert_eq!(key(KeyCode::Up, KeyModifiers::NONE, TermMode::APP_CURSOR), "\x1bOA");
        assert_eq!(key(KeyCode::Left, KeyModifiers::CONTROL, TermMode::APP_CURSOR), "\x1b[1;5D");
        assert_eq!(key(KeyCode::Char('c'), KeyModifiers::CONTROL, TermMode::NONE), "\x03");
        assert_eq!(key(KeyCode::Char('b'), KeyModifiers::ALT, TermMode::NONE), "\x1bb");
        assert_eq!(key(KeyCode::F(10), KeyModifiers::NONE, TermMode::NONE), "\x1b[21~");
    }

    #[test]
    fn a_paste_cannot_end_its_own_brackets() {
        assert_eq!(
            encode_paste("a\x1b[201~\nb", TermMode::BRACKETED_PASTE),
            "\x1b[200~a[201~\rb\x1b[201~"
        );
    }

    #[test]
    fn the_mouse_reaches_only_a_child_that_asked_for_it() {
        let kind = MouseEventKind::Down(MouseButton::Left);
        let click = MouseEvent { kind, column: 4, row: 1, modifiers: KeyModifiers::NONE };
        assert_eq!(encode_mouse(click, TermMode::NONE), None);
        let sgr = TermMode::MOUSE_REPORT_CLICK | TermMode::SGR_MOUSE;
        assert_eq!(encode_mouse(click, sgr).unwrap(), b"\x1b[<0;5;2M");
    }
}
