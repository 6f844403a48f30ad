//! Makes untrusted text safe to show: nothing in it can drive the terminal or reorder what is read.

use std::borrow::Cow;

/// Replaces control characters and bidi controls with visible marks. Line feeds and tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    mark(text, |c| is_hidden(c) && !matches!(c, '\n' | '\t'))
}

/// Like [`visible`], for text that must stay on one line, such as a file name.
pub fn visible_line(text: &str) -> Cow<'_, str> {
    mark(text, is_hidden)
}

pub(crate) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn mark_of(c: char) -> String {
    match c {
        '\0'..='\x1f' => char::from_u32(u32::from('␀') + u32::from(c)).into_iter().collect(),
        '\x7f' => "␡".to_owned(),
        _ => format!("<U+{:04X}>", u32::from(c)),
    }
}

fn mark(text: &str, needs_mark: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_mark) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_mark(c) { shown.push_str(&mark_of(c)) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_marks() {
        assert_eq!(visible("\x1b[2J\0\r\x7f\u{9b}\u{202e}"), "␛[2J␀␍␡<U+009B><U+202E>");
    }

    #[test]
    fn ordinary_text_is_not_copied() {
        assert!(matches!(visible("한글\t👩‍👩‍👧\n"), Cow::Borrowed(_)));
    }

    #[test]
    fn a_name_stays_on_one_line() {
        assert_eq!(visible_line("a\nb\tc"), "a␊b␉c");
    }
}
