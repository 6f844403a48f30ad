//! From a path as an agent wrote it to the one name that the file has in the workspace.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::Tree;
use crate::path::WsPath;
use crate::ports::{GateError, Link};

const MAX_LINKS: u32 = 40;

impl Tree {
    pub fn resolve(&self, path: &Path, last_link: Link) -> Result<WsPath, GateError> {
        let mut resolved = self.root.clone();
        self.follow(&mut resolved, path, last_link, &mut 0)?;
        let outside = || GateError::Outside(path.display().to_string());
        let relative = resolved.strip_prefix(&self.root).map_err(|_| outside())?;
        WsPath::from_relative(relative).map_err(|_| outside())
    }

    /// `canonicalize` will not do: the last names may not exist yet, and a link may dangle.
    fn follow(&self, at: &mut PathBuf, path: &Path, last: Link, links: &mut u32) -> io::Result<()> {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            let keep = last == Link::Keep && parts.peek().is_none();
            match part {
                Component::Prefix(_) | Component::RootDir => at.push(part),
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                Component::Normal(name) => {
                    // A kept name keeps its case too: it may be the target of a rename.
                    at.push(spelling(at, name, self.ignores_case && !keep));
                    if !keep && let Ok(target) = at.read_link() {
                        *links += 1;
                        if *links > MAX_LINKS {
                            let path = path.display();
                            return Err(io::Error::other(format!("{path}: too many links")));
                        }
                        at.pop();
                        self.follow(at, dunce::simplified(&target), Link::Follow, links)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// How `folder` spells `name`. Hangul names from macOS are decomposed on disk, and models write
/// them composed.
fn spelling(folder: &Path, name: &OsStr, ignore_case: bool) -> OsString {
    if !ignore_case && name.is_ascii() {
        return name.to_owned();
    }
    let key = |name: &OsStr| {
        let composed: String = name.to_str()?.nfc().collect();
        Some(if ignore_case { composed.to_lowercase() } else { composed })
    };
    let wanted = key(name);
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let alike = names.filter(|found| wanted.is_some() && key(found) == wanted);
    let listed = alike.max_by_key(|found| found == name);
    let aliased = || ignore_case.then(|| name_behind_alias(&folder.join(name))).flatten();
    listed.or_else(aliased).unwrap_or_else(|| name.to_owned())
}

/// A filesystem may know an entry by names that it does not list: `GIT~1` is `.git` on NTFS.
fn name_behind_alias(path: &Path) -> Option<OsString> {
    let real = path.canonicalize().ok().filter(|_| !path.is_symlink())?;
    real.file_name().map(OsStr::to_owned)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_file_has_one_name_however_it_is_reached() {
        let folder = tempfile::tempdir().unwrap();
        let tree = Tree::open(folder.path()).unwrap();
        let root = tree.root();
        let decomposed: String = "한글.dart".nfd().collect();
        std::fs::create_dir(root.join("test")).unwrap();
        std::fs::write(root.join(&decomposed), "").unwrap();
        symlink("test", root.join("alias")).unwrap();
        symlink("alias/new.dart", root.join("dangling")).unwrap();
        symlink("..", root.join("out")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        let resolve = |path: &str, link| tree.resolve(path.as_ref(), link).map(|p| p.to_string());

        for path in ["alias/new.dart", "lib/../test/./new.dart", "dangling"] {
            assert_eq!(resolve(path, Link::Follow).unwrap(), "test/new.dart");
        }
        assert_eq!(resolve(root.join("a").to_str().unwrap(), Link::Follow).unwrap(), "a");
        assert_eq!(resolve("dangling", Link::Keep).unwrap(), "dangling");
        assert_eq!(resolve("한글.dart", Link::Follow).unwrap(), decomposed);
        for path in ["out/x", "../x", "/x", "."] {
            assert!(matches!(resolve(path, Link::Follow), Err(GateError::Outside(_))), "{path}");
        }
        assert!(resolve("loop", Link::Follow).is_err());
    }
}
