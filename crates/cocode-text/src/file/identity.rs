//! What a file is apart from its bytes, on each OS.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// Differs whenever a file may have been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// The inode and its change time, which no program can set back.
    node: (u64, i64, i64),
}

impl Stamp {
    /// Gives nothing if there is no such file.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        match path.metadata() {
            Ok(metadata) => Ok(Some(Self::of(&metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Whether `later` is of the same file, not written since. A rename moves only the change time.
    /// Without inodes, a copy could pass for the file itself, so the answer is no.
    pub fn is_renamed_to(self, later: Self) -> bool {
        self.node.0 != 0
            && (self.length, self.modified, self.node.0)
                == (later.length, later.modified, later.node.0)
    }

    pub(super) fn of(metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            node: os::node(metadata),
        }
    }
}

pub(super) use os::{adopt, sync_folder};

#[cfg(unix)]
mod os {
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    use super::{File, Metadata, Path, io};

    pub fn node(metadata: &Metadata) -> (u64, i64, i64) {
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    }

    /// Gives `new` the owner, mode and attributes of `old`. Fails if it cannot stand in for it.
    pub fn adopt(new: &File, old: &File) -> io::Result<()> {
        let metadata = old.metadata()?;
        if metadata.nlink() > 1 {
            return Err(io::ErrorKind::TooManyLinks.into());
        }
        fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
        new.set_permissions(metadata.permissions())?;
        let copy = |name| new.set_xattr(&name, &old.get_xattr(&name)?.unwrap_or_default());
        old.list_xattr().into_iter().flatten().try_for_each(copy)
    }

    /// Makes a rename durable where the file system can; some network ones cannot.
    pub fn sync_folder(folder: &Path) {
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
}

#[cfg(not(unix))]
mod os {
    use super::{File, Metadata, Path, io};

    pub fn node(_: &Metadata) -> (u64, i64, i64) {
        (0, 0, 0)
    }

    /// Links and access lists cannot be read here without unsafe code, so the old file is kept.
    pub fn adopt(_: &File, _: &File) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn sync_folder(_: &Path) {}
}
