//! Streams a file into a rope, so that no second copy of it is ever in memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ropey::{Rope, RopeBuilder};

use super::{Encoding, Stamp};

const LARGEST_FILE: u64 = 1 << 30;
const BLOCK: u64 = 1 << 16;
const BOM: char = '\u{feff}';

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub text: Rope,
    pub encoding: Encoding,
    /// Nothing if the file does not exist yet.
    pub stamp: Option<Stamp>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it is a binary file")]
    Binary,
    #[error("it is {0} text")]
    Marked(&'static str),
    #[error("it is not {0} text")]
    OtherEncoding(&'static str),
    #[error("it is larger than 1 GiB")]
    TooLarge,
    #[error("it is not a regular file")]
    NotAFile,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// `on_head` gets the start of a large file as soon as that is read. A missing file is empty.
pub fn load(
    path: &Path,
    encoding: Encoding,
    on_head: impl FnOnce(Rope),
) -> Result<Loaded, LoadError> {
    // Looked at before it is opened, because opening a pipe would wait for ever.
    let metadata = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(Loaded { encoding, ..Loaded::default() });
        }
        found => found?,
    };
    if !metadata.is_file() {
        return Err(LoadError::NotAFile);
    }
    if metadata.len() > LARGEST_FILE {
        return Err(LoadError::TooLarge);
    }
    let mut text = if encoding.is_utf8() {
        read_utf8(File::open(path)?, on_head)?
    } else {
        let decoded = encoding.decode(&std::fs::read(path)?);
        Rope::from(decoded.ok_or(LoadError::OtherEncoding(encoding.name()))?)
    };
    let mut encoding = encoding;
    encoding.bom = text.get_char(0) == Some(BOM);
    if encoding.bom {
        text.remove(0..1);
    }
    Ok(Loaded { text, encoding, stamp: Some(Stamp::of(&metadata)) })
}

fn read_utf8(mut file: File, on_head: impl FnOnce(Rope)) -> Result<Rope, LoadError> {
    let (mut builder, mut on_head) = (RopeBuilder::new(), Some(on_head));
    let mut block = Vec::with_capacity(BLOCK as usize + 4);
    loop {
        let is_last = (file.by_ref().take(BLOCK).read_to_end(&mut block)? as u64) < BLOCK;
        // The last character of a full block may be cut short, so it waits for the next.
        let last_start = block.iter().rposition(|byte| byte & 0xc0 != 0x80).filter(|_| !is_last);
        let whole = last_start.unwrap_or(block.len());
        let text = str::from_utf8(&block[..whole]).map_err(|_| describe(&block))?;
        if let Some(on_head) = on_head.take().filter(|_| !is_last) {
            on_head(Rope::from(text.strip_prefix(BOM).unwrap_or(text)));
        }
        builder.append(text);
        if is_last {
            return Ok(builder.finish());
        }
        block.drain(..whole);
    }
}

fn describe(block: &[u8]) -> LoadError {
    match block {
        [0xff, 0xfe, ..] => LoadError::Marked("UTF-16LE"),
        [0xfe, 0xff, ..] => LoadError::Marked("UTF-16BE"),
        _ if block.contains(&0) => LoadError::Binary,
        _ => LoadError::OtherEncoding("UTF-8"),
    }
}
