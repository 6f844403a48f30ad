//! JSON as the Dart VM writes it. It cuts long strings by UTF-16 unit, even in the middle of an
//! emoji, and serde_json refuses the half that is left.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// A whole pair, half of one, or any other escape, so that `\\` is never taken for a start.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").expect("the pattern is valid")
});

pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mend = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| r"\ufffd").to_owned();
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&ESCAPE.replace_all(text, mend)))
}

/// A part of a message, left as text until its type is known. A missing one reads as null.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Unread<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl Unread<'_> {
    pub fn read<T: DeserializeOwned>(self) -> serde_json::Result<T> {
        parse(self.0.map_or("null", RawValue::get))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_costs_only_itself() {
        let part: Unread = serde_json::from_str(r#""\ud83d\ude00 \\ud83d \ud83d""#).unwrap();
        assert_eq!(part.read::<String>().unwrap(), "😀 \\ud83d \u{fffd}");
    }
}
