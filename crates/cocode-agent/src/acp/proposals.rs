//! A way to change a protected file for an agent that writes only to disk, where the OS keeps
//! such files read-only: it saves its version in a private folder, and that is staged.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use cocode_core::ports::{Level, Link, Turn};

use crate::place::{SIZE_LIMIT, blocking};

const FOLDER: &str = "proposals";

/// Workspace-relative paths and their content.
type Files = Vec<(PathBuf, Vec<u8>)>;

pub struct Proposals {
    temp: PathBuf,
}

impl Proposals {
    pub fn new(temp: &Path) -> Self {
        Self { temp: temp.to_owned() }
    }

    pub fn variable(&self) -> (String, String) {
        ("COCODE_PROPOSALS".into(), self.temp.join(FOLDER).display().to_string())
    }

    /// Linux shows a child its own copy of the tests, so only Seatbelt needs this said.
    pub fn note(&self, level: Level) -> Option<String> {
        (level == Level::Leased && cfg!(target_os = "macos")).then(|| {
            format!(
                "Existing files under test/, integration_test/ and widgetbook/ are read-only here. \
                 To change one, write its whole new content to the same relative path below {}. \
                 The developer approves it after your turn.",
                self.variable().1
            )
        })
    }

    /// Reads through a handle on the folder, so a link in it cannot fetch a hidden file.
    pub async fn read(self) -> io::Result<Files> {
        blocking(move || {
            let temp = Dir::open_ambient_dir(&self.temp, cap_std::ambient_authority())?;
            let (mut files, mut folders, mut room) = (Vec::new(), vec![PathBuf::new()], SIZE_LIMIT);
            while let Some(folder) = folders.pop() {
                let entries = match temp.read_dir(Path::new(FOLDER).join(&folder)) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    entries => entries?,
                };
                for entry in entries {
                    let entry = entry?;
                    let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
                    if kind.is_dir() {
                        folders.push(path);
                    } else if kind.is_file() {
                        let mut content = Vec::new();
                        room -= entry.open()?.take(room).read_to_end(&mut content)? as u64;
                        files.push((path, content));
                    }
                    if room == 0 {
                        return Err(io::Error::other("the proposed files are over 64 MiB"));
                    }
                }
            }
            Ok(files)
        })
        .await?
    }
}

pub async fn stage(files: Files, turn: Arc<dyn Turn>) -> io::Result<()> {
    blocking(move || {
        let gate = turn.gate();
        for (path, content) in files {
            let written =
                gate.resolve(&path, Link::Follow).and_then(|path| gate.write(&path, &content));
            written
                .map_err(|why| io::Error::other(format!("a proposed file was refused: {why}")))?;
        }
        Ok(())
    })
    .await?
}
