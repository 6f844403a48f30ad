//! Saving a file that cannot be renamed over, as a user with no privileges, whoever runs the test.
#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use cocode_testkit::namespace;
use cocode_text::Rope;
use cocode_text::file::{Encoding, SaveError, Stamp, save};

/// Of 1 MiB, so it holds a text of [`LARGE`] bytes once but not twice.
const SMALL_DISK: &str = "disk";
const LARGE: usize = 600 << 10;
const TEMPORARY: &str = "tmp";

/// Runs `test` where `mounted` and `frozen/mounted` are mounts, and `frozen` is a read-only one.
fn confined(test: impl FnOnce()) {
    let scratch = tempfile::tempdir().unwrap();
    for folder in [SMALL_DISK, TEMPORARY, "frozen"] {
        fs::create_dir(scratch.path().join(folder)).unwrap();
    }
    for file in ["source", "mounted", "frozen/mounted"] {
        fs::write(scratch.path().join(file), "").unwrap();
    }
    let options = format!(
        "--uid 54321 --gid 54321 --cap-drop ALL --chdir @ --setenv TMPDIR @/{TEMPORARY} \
         --size 1048576 --tmpfs @/{SMALL_DISK} --bind @/source @/mounted \
         --ro-bind @/frozen @/frozen --bind @/source @/frozen/mounted"
    );
    namespace::inside(&options.replace('@', scratch.path().to_str().unwrap()), test);
}

fn save_text(path: &str, text: &str) -> Result<Stamp, SaveError> {
    save(path.as_ref(), &Rope::from(text), Encoding::default())
}

fn set_mode(path: &str, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn copies() -> Vec<PathBuf> {
    let entries = [".", SMALL_DISK, TEMPORARY].map(|folder| fs::read_dir(folder).unwrap());
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_string_lossy().contains(".cocode-save-")).collect()
}

#[test]
fn the_same_file_gets_the_text_and_no_copy_is_left() {
    confined(|| {
        fs::write("linked", "").unwrap();
        fs::hard_link("linked", "other name").unwrap();
        fs::write("disk/a", "").unwrap();
        set_mode(SMALL_DISK, 0o555);
        assert_eq!(File::create("disk/b").unwrap_err().kind(), ErrorKind::PermissionDenied);
        for path in ["linked", "disk/a", "mounted", "frozen/mounted"] {
            let inode = || fs::metadata(path).unwrap().ino();
            let before = inode();
            for text in ["한 line\n", "a much longer text\r\n", "short", "equal", ""] {
                let stamp = save_text(path, text).unwrap();
                assert_eq!((fs::read_to_string(path).unwrap().as_str(), inode()), (text, before));
                assert_eq!(Stamp::read(path.as_ref()).unwrap(), Some(stamp));
            }
        }
        assert_eq!(copies(), [] as [&Path; 0]);
    });
}

#[test]
fn a_disk_too_full_for_the_longer_text_leaves_the_old_one() {
    confined(|| {
        fs::write("disk/a", "the old text").unwrap();
        fs::hard_link("disk/a", "disk/b").unwrap();
        // The first fails as the file grows, and the second as the copy is written.
        for length in [LARGE, 2 * LARGE] {
            let error = save_text("disk/a", &"n".repeat(length)).unwrap_err();
            assert!(
                matches!(error, SaveError::Io(error) if error.kind() == ErrorKind::StorageFull)
            );
            assert_eq!(fs::read_to_string("disk/a").unwrap(), "the old text");
            assert_eq!(copies(), [] as [&Path; 0]);
        }
    });
}

#[test]
fn a_failure_half_way_names_a_private_copy_of_the_whole_text() {
    confined(|| {
        // A hole takes room only when it is written over, as all does on a copy-on-write disk.
        File::create("disk/a").unwrap().set_len(LARGE as u64).unwrap();
        fs::write("disk/ballast", vec![1; LARGE]).unwrap();
        set_mode("disk/a", 0o644);
        set_mode(SMALL_DISK, 0o500);
        let text = "n".repeat(LARGE);
        let message = save_text("disk/a", &text).unwrap_err().to_string();
        let torn = fs::read("disk/a").unwrap();
        assert_eq!((torn[0], torn[LARGE - 1]), (b'n', 0));
        let (_, copy) = message.split_once("the whole text is in ").unwrap();
        assert!(fs::read_to_string(copy).unwrap() == text);
        assert_eq!(fs::metadata(copy).unwrap().mode() & 0o777, 0o600);
    });
}
