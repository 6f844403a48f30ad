//! JSON as the Dart VM writes it. It cuts long strings by UTF-16 unit, even in the middle of an
//! emoji, and serde_json refuses the half that is left.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

/// A whole pair, half of one, or any other escape, so that `\\` is never taken for a start.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").expect("the pattern is valid")
});

pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let mend = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| br"\ufffd").to_vec();
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_slice(&ESCAPE.replace_all(bytes, mend)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_an_emoji_costs_only_itself() {
        let parsed = super::parse(br#""\ud83d\ude00 \\ud83d \ud83d""#).unwrap();
        assert_eq!(parsed, "😀 \\ud83d \u{fffd}");
    }
}
