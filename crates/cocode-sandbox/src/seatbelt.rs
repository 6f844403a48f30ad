//! The file rules as a Seatbelt profile. Of the rules that match, the last one decides.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::policy::{Access, FileRules};

/// Past this many guarded files their folders are guarded whole, as a profile's size is limited.
const MOST_SINGLE_FILES: usize = 300;

const DEVICES: &str = r#"(allow file-read* file-write* file-ioctl (literal "/dev/null")
  (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (regex #"^/dev/(fd/|std)"))
(allow file-read-metadata)
"#;

pub struct Places {
    pub root: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Inside `writable`.
    pub read_only: Vec<PathBuf>,
}

pub fn profile(files: &FileRules, places: &Places) -> String {
    let mut rules: Vec<_> = files.iter().collect();
    rules.push((&places.root, Access::Read));
    rules.extend(places.writable.iter().map(|path| (path.as_path(), Access::Write)));
    rules.extend(guarded(places).into_iter().map(|path| (path, Access::Read)));

    let mut text = include_str!("seatbelt.sb").to_owned();
    let mut pinned = BTreeSet::new();
    for (path, access) in rules {
        let place = format!("(subpath {})", quoted(path));
        text += &match access {
            Access::Write => format!("(allow file-read* file-write* {place})\n"),
            Access::Read => format!("(allow file-read* {place})\n(deny file-write* {place})\n"),
            Access::Hidden => format!("(deny file-read* file-write* {place})\n"),
        };
        if access != Access::Write {
            pinned.extend(path.ancestors().skip(1));
        }
    }
    // Rules go by path, so moving a folder would take what is in it out from under them.
    for folder in pinned {
        text += &format!("(deny file-write-unlink (literal {}))\n", quoted(folder));
    }
    if let Some(temp) = places.writable.last().map(|path| quoted(path)) {
        text += &format!("(allow network-bind (local unix-socket (subpath {temp})))\n");
        text += &format!("(allow network-outbound (remote unix-socket (subpath {temp})))\n");
    }
    text + DEVICES
}

fn guarded(places: &Places) -> BTreeSet<&Path> {
    let many = places.read_only.len() > MOST_SINGLE_FILES;
    let widened = places.read_only.iter().map(|path| {
        let inside = path.ancestors().take_while(|above| many && *above != places.root);
        let is_test_folder = |folder: &&Path| {
            let name = folder.file_name().unwrap_or_default();
            cocode_core::path::WsPath::child(None, name).is_ok_and(|it| it.names_test_folder())
        };
        inside.filter(is_test_folder).last().unwrap_or(path)
    });
    widened.collect()
}

fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules_for(read_only: Vec<PathBuf>) -> String {
        let root = PathBuf::from("/U/a \"b\"");
        let mut files = FileRules::new(&root, vec!["/U/.config/cocode".into()]);
        files.allow_writing(Path::new("/U/.pub-cache"));
        files.keep_read_only(Path::new("/U/.pub-cache/bin"));
        let read_only = read_only.iter().map(|path| root.join(path)).collect();
        let places = Places { writable: vec![root.clone(), "/T".into()], root, read_only };
        let text = profile(&files, &places);
        text[include_str!("seatbelt.sb").len()..text.len() - DEVICES.len()].to_owned()
    }

    #[test]
    fn inner_rules_come_last_and_paths_stay_text() {
        let expected = r#"(deny file-read* file-write* (subpath "/U/.config/cocode"))
(allow file-read* file-write* (subpath "/U/.pub-cache"))
(allow file-read* (subpath "/U/.pub-cache/bin"))
(deny file-write* (subpath "/U/.pub-cache/bin"))
(allow file-read* (subpath "/U/a \"b\""))
(deny file-write* (subpath "/U/a \"b\""))
(allow file-read* file-write* (subpath "/U/a \"b\""))
(allow file-read* file-write* (subpath "/T"))
(allow file-read* (subpath "/U/a \"b\"/test/a.dart"))
(deny file-write* (subpath "/U/a \"b\"/test/a.dart"))
(deny file-write-unlink (literal "/"))
(deny file-write-unlink (literal "/U"))
(deny file-write-unlink (literal "/U/.config"))
(deny file-write-unlink (literal "/U/.pub-cache"))
(deny file-write-unlink (literal "/U/a \"b\""))
(deny file-write-unlink (literal "/U/a \"b\"/test"))
(allow network-bind (local unix-socket (subpath "/T")))
(allow network-outbound (remote unix-socket (subpath "/T")))
"#;
        assert_eq!(rules_for(vec!["test/a.dart".into()]), expected);
    }

    #[test]
    fn thousands_of_tests_make_one_rule() {
        let tests = (0..5000).map(|n| format!("app/test/unit/{n}.dart").into()).collect();
        assert_eq!(rules_for(tests), rules_for(vec!["app/test".into()]));
    }
}
