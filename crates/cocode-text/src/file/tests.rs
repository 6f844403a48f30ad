use std::fs;
use std::path::{Path, PathBuf};

use ropey::Rope;
use tempfile::TempDir;

use super::*;

fn file_with(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.txt");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn load_as(path: &Path, encoding: &str) -> Result<Loaded, LoadError> {
    load(path, Encoding::named(encoding).unwrap(), |_| {})
}

#[test]
fn an_edit_changes_no_other_byte() {
    let cases: [(&str, &[u8], &[u8]); 4] = [
        ("UTF-8", b"\xef\xbb\xbfa\r\nb\nc\r\0", b"\xef\xbb\xbfxa\r\nb\nc\r\0"),
        ("EUC-KR", b"\xc7\xd1\r\n", b"x\xc7\xd1\r\n"),
        ("UTF-16LE", b"\xff\xfea\0", b"\xff\xfex\0a\0"),
        ("UTF-8", b"", b"x"),
    ];
    for (encoding, before, after) in cases {
        let (folder, path) = file_with(before);
        let mut loaded = load_as(&path, encoding).unwrap();
        loaded.text.insert(0, "x");
        let stamp = save(&path, &loaded.text, loaded.encoding).unwrap();
        assert_eq!(fs::read(&path).unwrap(), after);
        assert_eq!(Stamp::read(&path).unwrap(), Some(stamp));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn characters_that_straddle_blocks_load_whole() {
    let text = "한글😀a".repeat(30_000);
    let (_folder, path) = file_with(text.as_bytes());
    let mut head = None;
    let loaded = load(&path, Encoding::default(), |start| head = Some(start.to_string())).unwrap();
    assert_eq!(loaded.text, text);
    assert!(text.starts_with(&head.unwrap()));
}

#[test]
fn what_is_not_utf8_is_named_and_not_loaded() {
    let cases: [(&[u8], &str); 4] = [
        (b"\x89PNG\0", "it is a binary file"),
        (b"\xc7\xd1\xb1\xdb", "it is not UTF-8 text"),
        (b"cut \xed\x95", "it is not UTF-8 text"),
        (b"\xff\xfea\0", "it is UTF-16LE text"),
    ];
    for (bytes, reason) in cases {
        assert_eq!(load_as(&file_with(bytes).1, "UTF-8").unwrap_err().to_string(), reason);
    }
}

#[test]
fn a_character_that_the_encoding_lacks_stops_the_save() {
    let (folder, path) = file_with(b"old");
    let error = save(&path, &Rope::from("😀"), Encoding::named("EUC-KR").unwrap()).unwrap_err();
    assert!(matches!(error, SaveError::Unencodable { character: '😀', .. }));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_keeps_mode_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, path) = file_with(b"the old text");
    let (soft, hard) = (folder.path().join("soft"), folder.path().join("hard"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();
    symlink("a.txt", &soft).unwrap();
    save(&soft, &Rope::from("through a link"), Encoding::default()).unwrap();
    assert!(soft.is_symlink());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);

    fs::hard_link(&path, &hard).unwrap();
    save(&path, &Rope::from("new"), Encoding::default()).unwrap();
    assert_eq!(fs::read(&hard).unwrap(), b"new");

    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(matches!(save(&path, &Rope::new(), Encoding::default()), Err(SaveError::ReadOnly)));
}
