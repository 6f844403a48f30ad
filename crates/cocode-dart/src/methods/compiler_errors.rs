//! The errors in the text of Dart's front end, which builds, tests and hot reloads all print.

use std::sync::LazyLock;

use regex::Regex;

use crate::finding::{Kind, Problem};
use crate::workspace::Folder;

/// dart2js breaks the line before `Error:`. The source line and its caret may follow.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?mR)^(?:Failed to load ".*": )?(?:Compilation failed for testPath=.*?\.dart: )?(.+?):(\d+):(\d+):\s+Error: (.*)((?:\r?\n.*){1,2}?\r?\n *\^+$)?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// `locate` turns a printed path into a workspace path.
pub fn parse(text: &str, package: &Folder, locate: impl Fn(&str) -> String) -> Vec<Problem> {
    let problem = |found: regex::Captures| {
        let excerpt =
            found.get(5).map_or("", |lines| lines.as_str().trim_start_matches(['\r', '\n']));
        Problem::new(package, Kind::Compile, &locate(&found[1]), format!("error: {}", &found[4]))
            .at(found[2].parse().ok().zip(found[3].parse().ok()))
            .with_detail(excerpt)
    };
    ERROR.captures_iter(text).map(problem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_keep_their_place_and_excerpt() {
        let text = "Compiling.\nlib/a b.dart:1:12: Error: Not an int.\nint a() => 'x';\n   ^^^\n\
            lib/b.dart:2:1: Context: Here.\nlib/c.dart:3:4:\r\nError: Undefined name 'x'.\r\n";
        let found = parse(text, &Folder::default(), |file| format!("core/{file}"));
        let expected = [
            "core/lib/a b.dart:1:12: error: Not an int.\n    int a() => 'x';\n       ^^^",
            "core/lib/c.dart:3:4: error: Undefined name 'x'.",
        ];
        assert_eq!(found.iter().map(Problem::to_string).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn mangled_output_gives_only_errors_that_it_names() {
        for text in
            cocode_testkit::fuzz::texts("lib/a.dart:1:12: Error: Not 한.\nint a;\n ^^^\n", 2000)
        {
            let found = parse(&text, &Folder::default(), str::to_owned);
            assert!(found.len() <= text.matches("Error").count(), "{text}");
        }
    }
}
