//! Finds out whether a Verify command runs a file that the task wrote.

use std::collections::BTreeSet;

use crate::path::WsPath;

/// These only look at the files that they are given.
const READERS: [&str; 13] =
    ["grep", "rg", "findstr", "test", "[", "[[", "cat", "head", "tail", "wc", "ls", "jq", "echo"];
const KEYWORDS: [&str; 8] = ["!", "if", "then", "else", "elif", "do", "while", "{"];
/// Programs that run a file without naming it.
const RUNNERS: [(&str, &[&str]); 5] = [
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("melos", &["melos.yaml", "pubspec.yaml"]),
    ("npm", &["package.json"]),
    ("task", &["Taskfile.yml"]),
];
const MAX_SCRIPTS: usize = 50;

/// The first of `edited` that `line` runs, itself or through the shell scripts that `read` gives.
pub fn edited_script<'a>(
    line: &str,
    edited: &'a [WsPath],
    read: impl Fn(&WsPath) -> Option<String>,
) -> Option<&'a WsPath> {
    let (mut pending, mut seen) = (vec![line.to_owned()], BTreeSet::new());
    while let Some(script) = pending.pop() {
        for name in run_by(&script) {
            if let Some(path) = edited.iter().find(|path| names(&name, path)) {
                return Some(path);
            }
            let Ok(path) = WsPath::new(name) else { continue };
            let is_shell = |text: &String| text.starts_with("#!") || path.name().ends_with(".sh");
            if seen.len() < MAX_SCRIPTS
                && !seen.contains(&path)
                && let Some(text) = read(&path).filter(is_shell)
            {
                pending.push(text);
                seen.insert(path);
            }
        }
    }
    None
}

/// The words of `script` that could name a file that it runs.
fn run_by(script: &str) -> Vec<String> {
    let mut found = Vec::new();
    for command in script.split(['\n', ';', '&', '|', '(', ')', '`']) {
        let command = command.replace('\\', "/").replace(['"', '\''], "");
        let before_output = command.split('>').next().unwrap_or_default();
        let words =
            before_output.split([' ', '\t', '\r', '=', '<']).filter(|word| !word.is_empty());
        let words: Vec<_> = words.skip_while(|word| KEYWORDS.contains(word)).collect();
        if words.first().is_none_or(|first| READERS.contains(first) || first.starts_with('#')) {
            continue;
        }
        for word in words {
            let implied = RUNNERS.iter().filter(|(program, _)| *program == word);
            found.extend(implied.flat_map(|(_, files)| *files).map(|file| file.to_string()));
            // `dart run PACKAGE:NAME`
            found.extend(word.split_once(':').map(|(_, name)| format!("bin/{name}.dart")));
            // The folder that it starts from may be any, after a `cd` or behind a variable.
            let is_fixed = |part: &&str| !["", ".", ".."].contains(part) && !part.contains('$');
            let mut parts: Vec<_> = word.rsplit('/').take_while(is_fixed).collect();
            parts.reverse();
            found.push(parts.join("/"));
        }
    }
    found
}

fn names(word: &str, path: &WsPath) -> bool {
    let (word, path) = (format!("/{word}"), format!("/{path}"));
    let (word, path) = (word.to_lowercase(), path.to_lowercase());
    match (word.split_once('*'), word.rsplit_once('*')) {
        (Some((start, _)), Some((_, end))) => {
            word != "/*" && path.contains(start) && path.ends_with(end)
        }
        _ => path.ends_with(&word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_run_counts_and_one_that_is_only_looked_at_does_not() {
        let edited = ["app/tool/check.sh", "Makefile", "bin/probe.dart", "lib/a.dart"];
        let edited = edited.map(|path| WsPath::new(path).unwrap());
        let read = |path: &WsPath| match path.as_str() {
            "all.sh" => Some("sh all.sh\n. \"$(dirname \"$0\")/app/tool/check.sh\"\n".to_owned()),
            "look.sh" => Some("# make\nif grep -q a lib/a.dart; then exit 1; fi\n".to_owned()),
            _ => None,
        };
        let check = Some("app/tool/check.sh");
        for (line, expected) in [
            ("sh app/tool/check.sh", check),
            ("cd app && './tool/check.sh' --all", check),
            ("bash < app/tool/check.sh", check),
            ("for each in app/tool/*.sh; do sh $each; done", check),
            ("./all.sh", check),
            ("make test", Some("Makefile")),
            ("dart run shop:probe", Some("bin/probe.dart")),
            ("! grep -q TODO lib/a.dart && test -f Makefile", None),
            ("sh look.sh", None),
            ("dart test test/a_test.dart > lib/a.dart", None),
            ("sh recheck.sh", None),
        ] {
            assert_eq!(edited_script(line, &edited, read).map(WsPath::as_str), expected, "{line}");
        }
    }
}
