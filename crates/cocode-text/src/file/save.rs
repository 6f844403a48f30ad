//! Saves so that a crash or a full disk leaves the old text or the new, never part of one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use ropey::Rope;
use tempfile::NamedTempFile;

use super::{Encoding, Stamp, identity};

const MOST_LINKS: usize = 40;

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("it is read-only")]
    ReadOnly,
    #[error("{encoding} has no {character:?}; remove it or save with another encoding")]
    Unencodable { character: char, encoding: &'static str },
    #[error("{source}; the whole text is in {}", copy.display())]
    Torn { source: io::Error, copy: PathBuf },
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes a complete copy beside the file and renames it over the file.
///
/// Where a rename would cut a hard link or change the owner, or cannot be done (a read-only folder,
/// a file mounted into a container), the file is written in place, and the copy stays until that
/// has succeeded.
pub fn save(path: &Path, text: &Rope, encoding: Encoding) -> Result<Stamp, SaveError> {
    let path = follow_links(path)?;
    let folder = path.parent().ok_or_else(|| io::Error::from(io::ErrorKind::IsADirectory))?;
    let old = open_for_writing(&path)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cocode-save-");
    let copy = if old.is_some() {
        builder.tempfile_in(folder).or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                builder.tempfile()
            }
            _ => Err(error),
        })?
    } else {
        // A new file gets the usual mode, not a temporary file's private one.
        fs::create_dir_all(folder)?;
        builder.make_in(folder, |path| File::create_new(path))?
    };
    write(copy.as_file(), text, encoding)?;
    let can_replace = old.as_ref().map_or(Ok(true), |old| identity::adopt(copy.as_file(), old))?;
    copy.as_file().sync_all()?;
    let file = match old {
        None => copy.persist(&path).map_err(io::Error::from)?,
        Some(old) if can_replace => {
            copy.persist(&path).or_else(|refused| overwrite(old, refused.file))?
        }
        Some(old) => overwrite(old, copy)?,
    };
    identity::sync_folder(folder);
    Ok(Stamp::of(&file.metadata()?))
}

/// Follows symbolic links, also to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn open_for_writing(path: &Path) -> Result<Option<File>, SaveError> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(metadata) if metadata.permissions().readonly() => Err(SaveError::ReadOnly),
        Ok(metadata) if !metadata.is_file() => {
            Err(io::Error::other("it is not a regular file").into())
        }
        _ => Ok(Some(File::options().write(true).open(path)?)),
    }
}

fn write(file: &File, text: &Rope, encoding: Encoding) -> Result<(), SaveError> {
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    let parts = encoding.bom.then_some("\u{feff}").into_iter().chain(text.chunks());
    if encoding.is_utf8() {
        for part in parts {
            writer.write_all(part.as_bytes())?;
        }
    } else {
        let lacking = |character| SaveError::Unencodable { character, encoding: encoding.name() };
        writer.write_all(&encoding.encode(&parts.collect::<String>()).map_err(lacking)?)?;
    }
    Ok(writer.flush()?)
}

fn overwrite(mut file: File, mut copy: NamedTempFile) -> Result<File, SaveError> {
    let mut write = || {
        copy.rewind()?;
        let length = io::copy(copy.as_file_mut(), &mut file)?;
        file.set_len(length)?;
        file.sync_all()
    };
    match write() {
        Ok(()) => Ok(file),
        Err(source) => {
            Err(SaveError::Torn { source, copy: copy.keep().map_err(io::Error::from)?.1 })
        }
    }
}
