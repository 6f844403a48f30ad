//! Saves so that a crash or a full disk leaves the old text or the new, whole, on the disk.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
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
    // A copy among everyone's temporary files must stay private.
    let is_beside = copy.path().parent() == Some(folder);
    let can_replace =
        is_beside && old.as_ref().is_some_and(|old| identity::adopt(copy.as_file(), old).is_ok());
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

/// What the file grows by goes in first and can be taken back, so a full disk leaves the old text.
fn overwrite(file: File, copy: NamedTempFile) -> Result<File, SaveError> {
    copy.path().parent().inspect(|folder| identity::sync_folder(folder));
    let (old_length, length) = (file.metadata()?.len(), copy.as_file().metadata()?.len());
    let written = match transfer(copy.as_file(), &file, old_length..length) {
        Err(error) if file.set_len(old_length).is_ok() => return Err(error.into()),
        grown => grown
            .and_then(|()| transfer(copy.as_file(), &file, 0..old_length))
            .and_then(|()| file.set_len(length))
            .and_then(|()| file.sync_all()),
    };
    match written {
        Ok(()) => Ok(file),
        Err(source) => {
            Err(SaveError::Torn { source, copy: copy.keep().map_err(io::Error::from)?.1 })
        }
    }
}

/// Copies what `from` has of `range` to the same place in `to`.
fn transfer(mut from: &File, mut to: &File, range: Range<u64>) -> io::Result<()> {
    from.seek(SeekFrom::Start(range.start))?;
    to.seek(SeekFrom::Start(range.start))?;
    io::copy(&mut from.take(range.end.saturating_sub(range.start)), &mut to).map(drop)
}
