//! The file rules as bubblewrap's arguments. A later mount covers an earlier one.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::policy::{Access, FileRules, resolved};

/// Each boundary has its own of these.
const PRIVATE: [&str; 4] = ["/dev", "/proc", "/run", "/tmp"];

#[derive(Default)]
pub struct Mounts {
    args: Vec<OsString>,
    /// Empty folders that become read-only once all that goes inside them is mounted.
    sealed: Vec<PathBuf>,
}

impl Mounts {
    /// Binding `/` whole would take along other tasks' mounts, and fail as they come and go.
    pub fn system() -> io::Result<Self> {
        let mut mounts = Self { args: Vec::new(), sealed: vec!["/".into(), "/run".into()] };
        for entry in fs::read_dir("/")? {
            let path = entry?.path();
            if let Ok(target) = fs::read_link(&path) {
                mounts.add("--symlink", &[&target, &path]);
            } else if path.is_dir() && !PRIVATE.iter().any(|own| path == Path::new(own)) {
                mounts.read_only(&path, &path);
            }
        }
        for (option, path) in ["--dev", "--proc", "--tmpfs", "--tmpfs"].into_iter().zip(PRIVATE) {
            mounts.add(option, &[Path::new(path)]);
        }
        // NixOS keeps every program behind this link.
        let system = Path::new("/run/current-system");
        if let Ok(target) = fs::read_link(system) {
            mounts.add("--symlink", &[&target, system]);
        }
        Ok(mounts)
    }

    pub fn follow(&mut self, mut files: FileRules, root: &Path, empty_file: &Path) {
        // A socket can be connected to through a read-only mount.
        for socket in host_sockets() {
            if files.access(&socket) != Access::Hidden && !socket.starts_with(root) {
                files.hide(&socket);
            }
        }
        for (path, access) in files.iter() {
            let outside = path.parent().map(|folder| files.access(folder));
            if outside == Some(access)
                || access == Access::Hidden && PRIVATE.iter().any(|own| path == Path::new(own))
            {
                continue;
            }
            match (access, fs::metadata(path)) {
                (_, Err(_)) => {}
                (Access::Write, _) => self.writable(path, path),
                (Access::Read, _) => self.read_only(path, path),
                (Access::Hidden, Ok(found)) if found.is_dir() => {
                    self.add("--tmpfs", &[path]);
                    self.sealed.push(path.to_owned());
                }
                (Access::Hidden, _) => self.read_only(empty_file, path),
            }
        }
    }

    pub fn writable(&mut self, source: &Path, shown_at: &Path) {
        self.add("--bind", &[source, shown_at]);
    }

    pub fn read_only(&mut self, source: &Path, shown_at: &Path) {
        self.add("--ro-bind", &[source, shown_at]);
    }

    /// Keeps the folders above `paths` from being moved, which would take those along. No mount
    /// point can be renamed, even once the workspace's own mount has covered it.
    pub fn pin_folders_above<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>, root: &Path) {
        let above = paths.flat_map(|path| path.ancestors().skip(1));
        let folders: BTreeSet<_> = above.filter(|up| up.starts_with(root) && *up != root).collect();
        if !folders.is_empty() {
            self.read_only(root, root);
        }
        folders.into_iter().for_each(|folder| self.guard(folder, root));
    }

    /// Makes a path in the workspace read-only. Where it is a link, the target is meant.
    pub fn guard(&mut self, path: &Path, root: &Path) {
        let path = resolved(path);
        if path.starts_with(root) && path != root {
            self.add("--ro-bind-try", &[&path, &path]);
        }
    }

    pub fn append(&mut self, more: &Self) {
        self.args.extend_from_slice(&more.args);
    }

    pub fn into_args(mut self) -> Vec<OsString> {
        for path in std::mem::take(&mut self.sealed) {
            self.add("--remount-ro", &[&path]);
        }
        self.args
    }

    fn add(&mut self, option: &str, paths: &[&Path]) {
        self.args.push(option.into());
        self.args.extend(paths.iter().map(OsString::from));
    }
}

fn host_sockets() -> impl Iterator<Item = PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths = table.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..]));
    let paths = paths.filter(|path| !path.starts_with("/run/")).map(PathBuf::from);
    let paths: BTreeSet<_> = paths.collect();
    let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|m| m.file_type().is_socket());
    paths.into_iter().filter(is_socket).map(|path| resolved(&path))
}
