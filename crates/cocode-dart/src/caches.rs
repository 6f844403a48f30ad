//! Compiled code that the tools keep in the workspace and run again without looking at it.
//!
//! History does not cover those folders, so an agent could leave a test runner there that always
//! passes. After each run their hash is kept where agents cannot write, and a folder that no
//! longer has that hash is removed before the next run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use cocode_core::path::WsPath;

use crate::workspace::Package;

const FOLDERS: [&str; 6] = [
    ".dart_tool/pub/bin/test",
    ".dart_tool/pub/incremental/test",
    ".dart_tool/test",
    ".dart_tool/hooks_runner",
    ".dart_tool/flutter_build",
    "build/test_cache",
];

pub struct Caches {
    root: PathBuf,
    seals: Option<PathBuf>,
    folders: BTreeSet<WsPath>,
}

impl Caches {
    pub fn of(root: &Path, own_cache: Option<&Path>, packages: &[&Package]) -> Self {
        let homes = packages.iter().flat_map(|package| [&package.folder, &package.resolver]);
        let folders = homes.flat_map(|home| FOLDERS.iter().filter_map(|name| home.reach(name)));
        let seals = own_cache.map(|cache| cache.join("seals"));
        Self { root: root.to_owned(), seals, folders: folders.collect() }
    }

    /// Removes each folder that has changed since [`Self::seal`].
    pub fn discard_unsealed(&self) -> io::Result<()> {
        for folder in &self.folders {
            if fs::symlink_metadata(folder.under(&self.root)).is_err() {
                continue;
            }
            let sealed = self.seal_file(folder).and_then(|file| fs::read(file).ok());
            if !self.hash(folder).is_ok_and(|hash| sealed.is_some_and(|sealed| hash == *sealed)) {
                let removed = self.parent(folder).and_then(|up| up.remove_dir_all(folder.name()));
                removed.map_err(|error| {
                    io::Error::other(format!(
                        "Could not clear {folder} ({error}); remove it yourself."
                    ))
                })?;
            }
        }
        Ok(())
    }

    /// A folder that cannot be sealed only costs the next run some compiling.
    pub fn seal(&self) {
        let Some(Ok(())) = self.seals.as_ref().map(fs::create_dir_all) else { return };
        for folder in &self.folders {
            if let (Ok(hash), Some(file)) = (self.hash(folder), self.seal_file(folder)) {
                fs::write(file, hash.as_bytes()).ok();
            }
        }
    }

    fn seal_file(&self, folder: &WsPath) -> Option<PathBuf> {
        let name = blake3::hash(folder.under(&self.root).as_os_str().as_encoded_bytes());
        Some(self.seals.as_ref()?.join(name.to_hex().as_str()))
    }

    /// Follows no link, since one could lead the removal to the person's files.
    fn parent(&self, folder: &WsPath) -> io::Result<Dir> {
        let root = Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())?;
        let above: Vec<_> = folder.folders().collect();
        above.iter().rev().try_fold(root, |dir, next| dir.open_dir_nofollow(next.os_name()))
    }

    fn hash(&self, folder: &WsPath) -> io::Result<blake3::Hash> {
        hash_folder(&self.parent(folder)?.open_dir_nofollow(folder.name())?, 16)
    }
}

fn hash_folder(folder: &Dir, depth_left: u32) -> io::Result<blake3::Hash> {
    let mut entries = folder.entries()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(cap_std::fs::DirEntry::file_name);
    let mut hasher = blake3::Hasher::new();
    for entry in entries {
        let content = match entry.file_type()? {
            kind if kind.is_dir() && depth_left > 0 => {
                hash_folder(&entry.open_dir()?, depth_left - 1)?
            }
            kind if kind.is_file() => {
                blake3::Hasher::new().update_reader(entry.open()?)?.finalize()
            }
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        hasher.update(blake3::hash(entry.file_name().as_encoded_bytes()).as_bytes());
        hasher.update(content.as_bytes());
    }
    Ok(hasher.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::{Packages, Tree};

    fn caches(root: &Path) -> Caches {
        fs::write(root.join("pubspec.yaml"), "name: shop").unwrap();
        let packages = Packages::of(&Tree::scan(root));
        Caches::of(root, Some(&root.join(".own")), &packages.iter().collect::<Vec<_>>())
    }

    #[test]
    fn a_sealed_runner_is_kept_until_it_changes() {
        let root = tempfile::tempdir().unwrap();
        let runner = root.path().join(".dart_tool/pub/bin/test/test.dart.snapshot");
        fs::create_dir_all(runner.parent().unwrap()).unwrap();
        fs::write(&runner, "real").unwrap();
        let caches = caches(root.path());
        caches.seal();
        caches.discard_unsealed().unwrap();
        assert!(runner.exists());
        fs::write(&runner, "fake").unwrap();
        caches.discard_unsealed().unwrap();
        assert!(!runner.exists());
    }

    #[cfg(unix)]
    #[test]
    fn a_link_does_not_lead_the_removal_elsewhere() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("test")).unwrap();
        std::os::unix::fs::symlink(".", root.path().join(".dart_tool")).unwrap();
        let error = caches(root.path()).discard_unsealed().unwrap_err();
        assert!(error.to_string().starts_with("Could not clear .dart_tool/test"), "{error}");
        assert!(root.path().join("test").is_dir());
    }
}
