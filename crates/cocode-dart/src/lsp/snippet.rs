//! Snippets as Dart's server writes them: `$1`, `${1:text}` and `${1|one,two|}`, never nested.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)\\[$}\\]|\$(\d+)|\$\{(\d+)(?::((?:\\.|[^}\\])*)|\|((?:\\.|[^,|\\])*)(?:\\.|[^|\\])*\|)?\}";
    Regex::new(pattern).expect("the pattern is valid")
});
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\([$}\\,|])").expect("the pattern is valid"));

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub text: String,
    /// The places to fill in, each with its turn. Those with the same turn are typed together.
    pub stops: Vec<(u32, Range<usize>)>,
}

impl Snippet {
    pub fn plain(text: String) -> Self {
        Self { text, stops: Vec::new() }
    }

    pub fn parse(source: &str) -> Self {
        let (mut snippet, mut read) = (Self::default(), 0);
        for token in TOKEN.captures_iter(source) {
            let whole = token.get_match();
            snippet.text += &source[read..whole.start()];
            read = whole.end();
            let Some(number) = token.get(1).or(token.get(2)) else {
                snippet.text += &whole.as_str()[1..];
                continue;
            };
            let start = snippet.text.len();
            let filling = token.get(3).or(token.get(4)).map_or("", |found| found.as_str());
            snippet.text += &ESCAPE.replace_all(filling, "$1");
            // `$0` comes last.
            let turn = number.as_str().parse().unwrap_or(0u32).wrapping_sub(1);
            snippet.stops.push((turn, start..snippet.text.len()));
        }
        snippet.text += &source[read..];
        snippet
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_choices_and_escapes_are_read() {
        let snippet = Snippet::parse(r"f(${1:한\}}, ${2|a\,b,c|}, '\$x')$0 ${1}");
        assert_eq!(snippet.text, "f(한}, a,b, '$x') ");
        assert_eq!(snippet.stops, [(0, 2..6), (1, 8..11), (u32::MAX, 18..18), (0, 19..19)]);
    }

    #[test]
    fn the_stops_of_a_mangled_snippet_lie_in_its_text() {
        for source in cocode_testkit::fuzz::texts(r"f(${1:한\}}, ${2|a\,b,c|}, '\$x')$0", 2000) {
            let Snippet { text, stops } = Snippet::parse(&source);
            assert!(stops.into_iter().all(|(_, place)| text.get(place).is_some()), "{source}");
        }
    }
}
