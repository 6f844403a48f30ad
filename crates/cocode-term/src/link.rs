//! Places in files, as compilers, test runners and stack traces print them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// `a.dart:12:3`, and the `a.dart 12:3` of a test's stack trace.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let path =
        r#"(?:file://)?((?:package:|[A-Za-z]:[\\/])?[^\s:()\[\]<>'"`,]+\.[A-Za-z][A-Za-z0-9]*)"#;
    Regex::new(&format!(r"{path}(?::([0-9]+)(?::([0-9]+))?| ([0-9]+):([0-9]+))"))
        .expect("a valid pattern")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// A path, or a `package:` address.
    pub path: String,
    /// Counted from 1, as is `column`.
    pub line: usize,
    pub column: usize,
}

impl Link {
    pub fn all_in(text: &str) -> impl Iterator<Item = (Range<usize>, Self)> {
        PLACE.captures_iter(text).filter_map(|groups| {
            let number = |a, b| groups.get(a).or(groups.get(b))?.as_str().parse().ok();
            let link = Self {
                path: groups[1].to_owned(),
                line: number(2, 4)?,
                column: number(3, 5).unwrap_or(1),
            };
            Some((groups.get(0)?.range(), link))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formats_of_the_dart_tools_are_found() {
        let cases = [
            ("  error - lib/장바구니.dart:12:3 - Undefined", "lib/장바구니.dart", 12, 3),
            ("#0 main (file:///w/bin/a.dart:7:9)", "/w/bin/a.dart", 7, 9),
            ("#1 f (package:shop/cart.dart:41)", "package:shop/cart.dart", 41, 1),
            ("test/a_test.dart 5:14  main.<fn>", "test/a_test.dart", 5, 14),
            (r"C:\w\a.dart:2:1: Error", r"C:\w\a.dart", 2, 1),
        ];
        for (text, path, line, column) in cases {
            let found: Vec<_> = Link::all_in(text).map(|found| found.1).collect();
            assert_eq!(found, [Link { path: path.to_owned(), line, column }]);
        }
    }
}
