//! Finds refused writes. A wall tells no one what it refused, but the tool that tried does.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cocode_core::ports::{Denial, DenialSink};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::task::JoinHandle;

use crate::policy::{Access, FileRules, resolved};

/// Without its first letter, which tools write in either case.
const SYMPTOM: &str =
    if cfg!(target_os = "linux") { "ead-only file system" } else { "peration not permitted" };
const LONGEST_LINE: usize = 16 * 1024;

pub struct Refusals {
    pub files: FileRules,
    pub denied: DenialSink,
}

impl Refusals {
    /// Returns a pipe with the same bytes as `output`.
    pub fn watch(
        self: Arc<Self>,
        mut output: impl AsyncRead + Unpin + Send + 'static,
    ) -> io::Result<(OwnedFd, JoinHandle<()>)> {
        let (reader, writer) = io::pipe()?;
        let mut writer = pipe::Sender::from_owned_fd(writer.into())?;
        let relay = tokio::spawn(async move {
            let mut text = Vec::with_capacity(64 * 1024);
            while let Ok(read @ 1..) = output.read_buf(&mut text).await {
                let whole = memchr::memrchr(b'\n', &text).map_or(0, |end| end + 1);
                self.report(&text[..whole]);
                if writer.write_all(&text[text.len() - read..]).await.is_err() {
                    break;
                }
                text.drain(..whole.max(text.len().saturating_sub(LONGEST_LINE)));
            }
        });
        Ok((reader.into(), relay))
    }

    fn report(&self, lines: &[u8]) {
        if memchr::memmem::find(lines, SYMPTOM.as_bytes()).is_none() {
            return;
        }
        for line in String::from_utf8_lossy(lines).lines().filter(|line| line.contains(SYMPTOM)) {
            let refused = |path: &PathBuf| {
                self.files.access(path) == Access::Read && self.files.can_change(path)
            };
            if let Some(path) = last_path(line).map(resolved).filter(refused) {
                (self.denied)(Denial::Path(path.display().to_string()));
            }
        }
    }
}

/// Tools name the target last: `cp: cannot create regular file '/a': ...`.
fn last_path(line: &str) -> Option<&Path> {
    let opens = |&at: &usize| line[..at].ends_with([' ', '\'', '"', '‘']);
    let start = line.match_indices('/').map(|(at, _)| at).rfind(opens)?;
    let path = line[start..].split(['\'', '"', '’', '\\']).next()?;
    path.split(": ").next().map(Path::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_found_in_the_words_of_common_tools() {
        for line in [
            "/bin/sh: 1: cannot create /a b/c: Read-only file system",
            "mkdir: cannot create directory ‘/a b/c’: Read-only file system",
            "mv: cannot move '/x' to '/a b/c': Read-only file system",
            "Cannot create file, path = '/a b/c' (OS Error: Read-only file system, errno = 30)",
            r#"{"text":"EROFS: read-only file system, open \"/a b/c\"\n"}"#,
        ] {
            assert_eq!(last_path(line), Some(Path::new("/a b/c")), "{line}");
        }
        assert_eq!(last_path("touch: cannot touch '.git/x': Read-only file system"), None);
    }
}
