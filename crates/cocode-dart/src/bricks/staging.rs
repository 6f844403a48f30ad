//! A folder beside the target in which a workspace is made, so that it appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Child;

use tempfile::TempDir;

use super::naming;

const PREFIX: &str = ".cocode-new-";

/// Fails, with the reason, unless `target` is absent or an empty folder.
pub fn check_vacant(target: &Path) -> Result<(), String> {
    let is_litter =
        |name: OsString| name == ".DS_Store" || name.to_string_lossy().starts_with(PREFIX);
    let name = target.display();
    match target.read_dir() {
        Ok(mut entries) => {
            match entries.all(|entry| entry.is_ok_and(|it| is_litter(it.file_name()))) {
                true => Ok(()),
                false => Err(format!("{name} is not empty; name a new or an empty folder")),
            }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound && !target.is_symlink() => Ok(()),
        Err(error) => Err(format!("{name} cannot be the new folder: {error}")),
    }
}

/// All that is in `draft` moves to `home`. That is one folder, unless the target is there already:
/// a shell may be in it, so it is filled and not replaced.
pub struct Staging {
    /// The target, or else the nearest folder above it that exists.
    home: PathBuf,
    below: PathBuf,
    folder: TempDir,
    /// Dropped last, when there is nothing left for it to do.
    _janitor: Janitor,
}

impl Staging {
    pub fn open(target: &Path) -> Result<Self, String> {
        check_vacant(target)?;
        let target = std::path::absolute(target).map_err(naming(target))?;
        let home = target.ancestors().find(|folder| folder.exists()).unwrap_or(&target);
        let below = target.strip_prefix(home).unwrap_or(&target);
        if !below.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("{} leads through a folder that does not exist", target.display()));
        }
        let folder = TempDir::with_prefix_in(PREFIX, home).map_err(naming(home))?;
        let janitor = Janitor::start(folder.path(), home).map_err(naming(home))?;
        let staging = Self { home: home.into(), below: below.into(), folder, _janitor: janitor };
        fs::create_dir_all(staging.project()).map_err(naming(&target))?;
        Ok(staging)
    }

    pub fn project(&self) -> PathBuf {
        self.folder.path().join("draft").join(&self.below)
    }

    pub fn scratch(&self) -> PathBuf {
        self.folder.path().join("scratch")
    }

    pub fn finish(self) -> Result<(), String> {
        let target = self.home.join(&self.below);
        check_vacant(&target)?;
        let (draft, ready) = (self.folder.path().join("draft"), self.folder.path().join("ready"));
        let names = fs::rename(draft, &ready).and_then(|()| {
            ready.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let names = names.map_err(naming(&target))?;
        for (index, name) in names.iter().enumerate() {
            if let Err(error) = fs::rename(ready.join(name), self.home.join(name)) {
                for moved in &names[..index] {
                    fs::rename(self.home.join(moved), ready.join(moved)).ok();
                }
                return Err(naming(&target)(error));
            }
        }
        Ok(())
    }
}

/// Outlives a kill of this process. It ends a move that had begun, and removes the staging folder.
struct Janitor(Option<Child>);

impl Janitor {
    #[cfg(unix)]
    fn start(staging: &Path, home: &Path) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};
        const SCRIPT: &str = r#"read -r _
            find "$0/ready" -mindepth 1 -maxdepth 1 -exec mv -n {} "$1" \;
            rm -rf "$0""#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT]).args([staging, home]).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().map(|child| Self(Some(child)))
    }

    #[cfg(not(unix))]
    fn start(_: &Path, _: &Path) -> io::Result<Self> {
        Ok(Self(None))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.0.as_mut().map(Child::wait);
    }
}

/// Fails on a file that is there, as one whose name differs only in case may be.
pub fn write(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut options = OpenOptions::new();
    if is_executable {
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    }
    options.write(true).create_new(true).open(path)?.write_all(bytes)
}

#[cfg(unix)]
pub fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}
