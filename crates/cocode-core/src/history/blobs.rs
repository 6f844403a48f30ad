//! File contents, each stored once as an LZ4 frame named by its hash.

use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use cap_std::fs::Dir;
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};

use crate::entry::{Entry, Hash, copy_hashing};
use crate::path::{STATE_DIR, WsPath};
use crate::tree::{Tree, if_present, naming};

const FOLDER: &str = "history/blobs";
/// Content up to this size is hashed first, and not written if it is already stored.
const SMALL: u64 = 1 << 20;
/// Larger content is stored and restored as a stream, but is neither compared nor merged.
pub const MAX_IN_MEMORY: usize = 64 << 20;

pub struct Blobs {
    pub(super) folder: Dir,
    /// Only the engine writes.
    temp: Option<Dir>,
    written: AtomicU64,
}

pub(crate) fn compress(content: &mut dyn Read, into: &mut dyn Write) -> io::Result<Hash> {
    let format = FrameInfo::new().block_size(BlockSize::Max64KB);
    let mut encoder = FrameEncoder::with_frame_info(format, BufWriter::new(into));
    let hash = copy_hashing(content, &mut encoder)?;
    encoder.finish()?.flush()?;
    Ok(hash)
}

pub(crate) fn decompress(stored: impl Read) -> impl Read {
    FrameDecoder::new(BufReader::new(stored))
}

impl Blobs {
    pub(super) fn writable(folder: Dir, temp: Dir) -> Self {
        Self { folder, temp: Some(temp), written: AtomicU64::new(0) }
    }

    /// Blobs never change, so a client may read them without the engine.
    pub fn reader(root: &Path) -> io::Result<Self> {
        let state = Dir::open_ambient_dir(root.join(STATE_DIR), cap_std::ambient_authority())?;
        Ok(Self { folder: state.open_dir(FOLDER)?, temp: None, written: AtomicU64::new(0) })
    }

    /// The blob is durable only once a step that names it has begun.
    pub(crate) fn store(&self, content: &mut dyn Read) -> io::Result<Hash> {
        let mut start = Vec::with_capacity(8 * 1024);
        content.take(SMALL).read_to_end(&mut start)?;
        let hash = Hash::of(&start);
        // Reading it back also mends a blob that a crash tore.
        if (start.len() as u64) < SMALL && self.copy(hash, &mut io::sink()).is_ok() {
            return Ok(hash);
        }
        let temp = self.temp.as_ref().ok_or(ErrorKind::ReadOnlyFilesystem)?;
        let name = format!("blob-{}", self.written.fetch_add(1, Ordering::Relaxed));
        let stored = temp.create(&name).and_then(|mut file| {
            let hash = compress(&mut start.as_slice().chain(content), &mut file)?;
            drop(file);
            // An unsynced copy must not displace one that older snapshots rely on.
            match self.copy(hash, &mut io::sink()) {
                Ok(()) => temp.remove_file(&name)?,
                Err(_) => match temp.rename(&name, &self.folder, hash.to_string()) {
                    // Windows refuses while another thread reads the same content, just stored.
                    Err(_) if self.copy(hash, &mut io::sink()).is_ok() => {
                        temp.remove_file(&name)?
                    }
                    renamed => renamed?,
                },
            }
            Ok(hash)
        });
        stored
            .inspect_err(|_| drop(temp.remove_file(&name)))
            .map_err(naming("cannot keep a copy in history"))
    }

    /// What `path` holds now, with its bytes stored.
    pub(crate) fn capture(&self, tree: &Tree, path: &WsPath) -> io::Result<Option<Entry>> {
        let stored = tree.opened(path)?.map(|file| file.entry_by(|bytes| self.store(bytes)));
        stored.transpose().map_err(naming(path))
    }

    /// Fails, after writing, unless the content has this hash.
    pub fn copy(&self, hash: Hash, into: &mut dyn Write) -> io::Result<()> {
        let unusable = |how| {
            let message = format!("the stored copy {STATE_DIR}/{FOLDER}/{hash} is {how}");
            io::Error::new(ErrorKind::InvalidData, message)
        };
        let stored = if_present(self.folder.open(hash.to_string()))?;
        match copy_hashing(&mut decompress(stored.ok_or_else(|| unusable("missing"))?), into) {
            Ok(found) if found == hash => Ok(()),
            Err(error) if error.raw_os_error().is_some() => Err(error),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(error),
            _ => Err(unusable("damaged")),
        }
    }

    /// Fails with [`ErrorKind::FileTooLarge`] beyond [`MAX_IN_MEMORY`].
    pub fn read(&self, hash: Hash) -> io::Result<Vec<u8>> {
        let mut content = Bounded(Vec::new());
        self.copy(hash, &mut content)?;
        Ok(content.0)
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_IN_MEMORY {
            let message = format!("the file is over {} MiB", MAX_IN_MEMORY >> 20);
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
