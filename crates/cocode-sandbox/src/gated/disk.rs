//! The real workspace. No link is ever followed here: the kernel does that inside the boundary.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use cocode_core::path::WsPath;
use fuser::FileType;
use rustix::fs::{self, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

pub struct Disk {
    root: File,
}

impl Disk {
    /// Fails on kernels before 5.6, which cannot refuse links in one call.
    pub fn new(root: &Path) -> io::Result<Self> {
        let disk = Self { root: File::open(root)? };
        disk.open(None, OFlags::PATH, 0)?;
        Ok(disk)
    }

    pub fn open(&self, path: Option<&WsPath>, flags: OFlags, mode: u32) -> io::Result<File> {
        let path = path.map_or_else(|| PathBuf::from("."), |path| path.under(Path::new("")));
        let mut flags = flags | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        // Someone may have just put a pipe in the file's place.
        flags.set(OFlags::NONBLOCK, !flags.contains(OFlags::PATH));
        let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
        Ok(fs::openat2(&self.root, path, flags, Mode::from_raw_mode(mode), resolve)?.into())
    }

    pub fn metadata(&self, path: Option<&WsPath>) -> io::Result<Option<Metadata>> {
        match self.open(path, OFlags::PATH, 0) {
            Ok(file) => file.metadata().map(Some),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn read_link(&self, path: &WsPath) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(self.open(Some(path), OFlags::PATH, 0)?, "", Vec::new())?.into_bytes())
    }

    /// Empty if no folder is there.
    pub fn list(&self, folder: Option<&WsPath>) -> io::Result<Vec<(OsString, FileType)>> {
        let opened = match self.open(folder, OFlags::DIRECTORY, 0) {
            Err(error) if is_absent(&error) => return Ok(Vec::new()),
            other => other?,
        };
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(&opened)? {
            let entry = entry?;
            let name = entry.file_name();
            let kind = match entry.file_type() {
                fs::FileType::Unknown => fs::statat(&opened, name, fs::AtFlags::SYMLINK_NOFOLLOW)
                    .map_or(fs::FileType::Unknown, |stat| {
                        fs::FileType::from_raw_mode(stat.st_mode)
                    }),
                known => known,
            };
            let kind = match kind {
                fs::FileType::Directory => FileType::Directory,
                fs::FileType::Symlink => FileType::Symlink,
                fs::FileType::Fifo => FileType::NamedPipe,
                fs::FileType::Socket => FileType::Socket,
                _ => FileType::RegularFile,
            };
            if name != c"." && name != c".." {
                names.push((OsString::from_vec(name.to_bytes().to_vec()), kind));
            }
        }
        Ok(names)
    }

    /// The folder that holds `path`, for the `*at` calls that change tool output.
    pub fn parent(&self, path: &WsPath) -> io::Result<File> {
        self.open(path.parent().as_ref(), OFlags::PATH | OFlags::DIRECTORY, 0)
    }

    pub fn space(&self) -> io::Result<fs::StatVfs> {
        Ok(fs::fstatvfs(&self.root)?)
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}
