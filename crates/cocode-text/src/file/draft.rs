//! Unsaved text on disk: a line of JSON, the text, then a line for each later change.
//!
//! A draft is locked while its editor runs, so one that can be locked was left by a crash.

use std::fs::{self, File};
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use ropey::Rope;
use serde::{Deserialize, Serialize};

use super::Stamp;
use crate::{Edit, Text, Transaction};

const EXTENSION: &str = "draft";

/// The file that the text is meant for, as it was when it was last read or saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub path: std::ffi::OsString,
    pub encoding: String,
    pub stamp: Option<Stamp>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    origin: Origin,
    length: usize,
}

pub struct Draft {
    file: File,
    pub path: PathBuf,
}

impl Draft {
    /// Only the user can read it, and it gets its name once it is whole.
    pub fn create(folder: &Path, origin: Origin, text: &Rope) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let file = tempfile::Builder::new().prefix("").rand_bytes(16).tempfile_in(folder)?;
        file.as_file().lock()?;
        let mut writer = BufWriter::with_capacity(1 << 16, file.as_file());
        serde_json::to_writer(&mut writer, &Header { origin, length: text.len_bytes() })?;
        writer.write_all(b"\n")?;
        text.write_to(&mut writer)?;
        writer.into_inner()?.sync_data()?;
        let path = file.path().with_extension(EXTENSION);
        Ok(Self { file: file.persist(&path)?, path })
    }

    pub fn append(&mut self, changes: &[Transaction]) -> io::Result<()> {
        let mut lines = Vec::new();
        for change in changes {
            serde_json::to_writer(&mut lines, change.edits())?;
            lines.push(b'\n');
        }
        self.file.write_all(&lines)?;
        self.file.sync_data()
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(self.path)
    }

    /// Takes over the drafts in `folder` that no running editor holds, the oldest first.
    pub fn abandoned(folder: &Path) -> Vec<Self> {
        let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let take = |path: PathBuf| {
            let file = File::open(&path).ok()?;
            (file.try_lock().is_ok() && path.exists()).then_some(Self { file, path })
        };
        let mut drafts: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|end| end == EXTENSION))
            .filter_map(take)
            .collect();
        drafts.sort_by_cached_key(|draft| {
            draft.file.metadata().and_then(|file| file.modified()).ok()
        });
        drafts
    }

    /// A last change that was cut short is left out.
    pub fn read(&self) -> io::Result<(Origin, Rope)> {
        let (mut reader, mut line) = (io::BufReader::new(&self.file), String::new());
        reader.read_line(&mut line)?;
        let Header { origin, length } = serde_json::from_str(&line)?;
        let mut text = Rope::from_reader(reader.by_ref().take(length as u64))?;
        if text.len_bytes() != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for line in reader.lines().map_while(Result::ok) {
            let fits = |edit: &Edit| {
                [edit.range.start, edit.range.end].iter().all(|&at| text.floor_char(at) == at)
                    && edit.range.start <= edit.range.end
            };
            let Some(edits) = serde_json::from_str::<Vec<Edit>>(&line)
                .ok()
                .filter(|edits| edits.iter().all(fits))
            else {
                break;
            };
            Transaction::new(edits).apply(&mut text);
        }
        Ok((origin, text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_comes_back_once_its_editor_is_gone_even_if_cut_short() {
        let folder = tempfile::tempdir().unwrap();
        let origin = Origin { path: "a".into(), encoding: "UTF-8".into(), stamp: None };
        let mut draft =
            Draft::create(folder.path(), origin.clone(), &Rope::from("한\r\n")).unwrap();
        draft.append(&[Transaction::new([Edit::insert(3, "글\n")])]).unwrap();
        draft.file.write_all(b"[{\"range\":{\"sta").unwrap();
        assert!(Draft::abandoned(folder.path()).is_empty());
        drop(draft);
        let found = Draft::abandoned(folder.path()).remove(0).read().unwrap();
        assert_eq!(found, (origin, Rope::from("한글\n\r\n")));
    }
}
