//! Which paths outside the workspace a child may write or see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Write,
    Read,
    Hidden,
}

/// The nearest rule at or above a path decides; without one the path is read-only.
#[derive(Clone)]
pub struct FileRules {
    rules: BTreeMap<PathBuf, Access>,
    root: PathBuf,
    own_folders: Vec<PathBuf>,
}

impl FileRules {
    pub fn new(root: &Path, own_folders: Vec<PathBuf>) -> Self {
        let rules = own_folders.iter().map(|folder| {
            // Settings kept in a folder above the workspace must not hide its neighbours.
            (folder.clone(), if root.starts_with(folder) { Access::Read } else { Access::Hidden })
        });
        Self { rules: rules.collect(), root: root.to_owned(), own_folders }
    }

    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|above| self.rules.get(above)).copied().unwrap_or(Access::Read)
    }

    /// Outer paths come before those inside them.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.rules.iter().map(|(path, access)| (path.as_path(), *access))
    }

    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        self.iter().filter(|(_, access)| *access == Access::Write).map(|(path, _)| path)
    }

    pub fn hide(&mut self, path: &Path) {
        self.set(path, Access::Hidden);
    }

    pub fn keep_read_only(&mut self, path: &Path) {
        self.set(path, Access::Read);
    }

    pub fn allow_writing(&mut self, path: &Path) {
        // A child can put links in a writable folder, so those must not be followed.
        let through_writable = path.ancestors().skip(1).any(|above| {
            self.access(&resolved(above)) == Access::Write
                && !resolved(path).starts_with(resolved(above))
        });
        if !through_writable {
            self.set(path, Access::Write);
        }
    }

    /// Shows a tool or folder that happens to lie where sockets are hidden. In `/tmp` that is
    /// the whole top folder, since an SDK or a package needs what lies beside it.
    pub fn reveal(&mut self, path: &Path) {
        let (path, tmp) = (resolved(path), resolved(Path::new("/tmp")));
        if self.access(&path) == Access::Hidden && path != tmp {
            let top = path.ancestors().find(|above| above.parent() == Some(&tmp));
            let top = top
                .filter(|top| self.access(top) == Access::Hidden && !self.rules.contains_key(*top));
            self.set(top.unwrap_or(&path), Access::Read);
        }
    }

    /// Whether this holds the engine's socket or cocode's settings.
    pub fn is_own(&self, path: &Path) -> bool {
        self.own_folders.iter().any(|folder| {
            path == folder || path.starts_with(folder) && !self.root.starts_with(folder)
        })
    }

    /// Only the view decides about the workspace: a rule there would go round the gate.
    pub fn can_change(&self, path: &Path) -> bool {
        path.is_absolute() && !self.is_own(path) && !path.starts_with(&self.root)
    }

    fn set(&mut self, path: &Path, access: Access) {
        let path = resolved(path);
        if self.can_change(&path) {
            self.rules.insert(path, access);
        }
    }
}

/// The path with every link resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent(), path.file_name()) {
        (Ok(real), ..) if path.is_absolute() => real,
        (_, Some(folder), Some(name)) if path.is_absolute() => resolved(folder).join(name),
        _ => path.to_owned(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn rules(home: &Path) -> FileRules {
        FileRules::new(&home.join("shop"), vec![home.join(".config/cocode")])
    }

    #[test]
    fn no_exception_opens_the_settings_or_the_workspace() {
        let home = Path::new("/nowhere/me");
        let mut rules = rules(home);
        for name in [".config", ".config/cocode", ".config/cocode/trust", "shop/test"] {
            rules.allow_writing(&home.join(name));
        }
        assert_eq!(rules.writable().collect::<Vec<_>>(), [home.join(".config")]);
        assert_eq!(rules.access(&home.join(".config/cocode/config.toml")), Access::Hidden);
    }

    #[test]
    fn a_link_in_a_writable_folder_does_not_widen_the_list() {
        let folder = tempfile::tempdir().unwrap();
        let home = resolved(folder.path());
        std::fs::create_dir_all(home.join("cache")).unwrap();
        std::fs::create_dir_all(home.join("private")).unwrap();
        std::os::unix::fs::symlink("../private", home.join("cache/tool")).unwrap();
        let mut rules = rules(&home);
        rules.allow_writing(&home.join("cache"));
        rules.allow_writing(&home.join("cache/tool"));
        assert_eq!(rules.access(&home.join("private")), Access::Read);
    }
}
