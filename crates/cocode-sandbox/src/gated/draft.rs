//! A file's content while the task is writing it.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::SystemTime;

use cocode_core::entry::Kind;
use tempfile::SpooledTempFile;

const KEPT_IN_MEMORY: usize = 256 * 1024;

pub struct Draft {
    content: SpooledTempFile,
    pub size: u64,
    pub kind: Kind,
    pub mode: u32,
    pub modified: SystemTime,
}

impl Draft {
    pub fn new(kind: Kind, mode: u32) -> Self {
        let content = SpooledTempFile::new(KEPT_IN_MEMORY);
        Self { content, size: 0, kind, mode, modified: SystemTime::now() }
    }

    pub fn reader(&mut self) -> io::Result<impl Read> {
        self.content.rewind()?;
        Ok(&mut self.content)
    }

    pub fn read_at(&mut self, offset: u64, size: u32) -> io::Result<Vec<u8>> {
        let mut data = Vec::with_capacity(size as usize);
        self.content.seek(SeekFrom::Start(offset))?;
        (&mut self.content).take(size.into()).read_to_end(&mut data)?;
        Ok(data)
    }

    pub fn write_at(&mut self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.content.seek(SeekFrom::Start(offset))?;
        self.content.write_all(data)?;
        self.size = self.size.max(offset + data.len() as u64);
        self.modified = SystemTime::now();
        Ok(())
    }

    pub fn resize(&mut self, size: u64) -> io::Result<()> {
        self.content.set_len(size)?;
        (self.size, self.modified) = (size, SystemTime::now());
        Ok(())
    }
}

/// Appends.
impl Write for Draft {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.write_at(self.size, data).map(|()| data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
