//! Shortening text without breaking a character.

use std::borrow::Cow;

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A file's text as a model sees it: no BOM, and line feeds alone.
pub fn plain(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_prefix(BOM).unwrap_or(bytes)).replace("\r\n", "\n")
}

/// At most `limit` bytes from the start, and an ellipsis if there was more.
pub fn head(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit)]).into()
}

/// At most `limit` bytes from both ends. The end gets more, as outcomes are reported last.
pub fn both_ends(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let head = text.floor_char_boundary(limit / 3);
    let tail = text.ceil_char_boundary(text.len() - (limit - limit / 3));
    format!("{}{}{}", &text[..head], gap(tail - head), &text[tail..]).into()
}

pub fn gap(bytes: usize) -> String {
    format!("\n[… {bytes} bytes left out …]\n")
}

/// A line for the task's log.
pub fn summary(text: &str) -> String {
    head(&text.split_whitespace().take(100).collect::<Vec<_>>().join(" "), 200).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_limit_breaks_a_character() {
        let text = "a한글👩‍👩‍👧é끝";
        for limit in 0..text.len() {
            assert!(text.starts_with(head(text, limit).strip_suffix('…').unwrap()));
            let short = both_ends(text, limit);
            let (start, rest) = short.split_once('\n').unwrap();
            let end = rest.split_once('\n').unwrap().1;
            assert!(text.starts_with(start) && text.ends_with(end));
            assert!(start.len() + end.len() <= limit);
        }
    }
}
