//! Writes a diff as a patch that `git apply` takes.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::{FileDiff, Side, Version, content, hunks, is_binary};
use crate::entry::{Hash, Kind};
use crate::path::{WsPath, raw_bytes};

pub fn patch(files: &[FileDiff]) -> io::Result<Vec<u8>> {
    let section = |file: &FileDiff| {
        let mut section = Vec::new();
        file.write_patch(&mut section).map(|()| section)
    };
    Ok(files.par_iter().map(section).collect::<io::Result<Vec<_>>>()?.concat())
}

impl FileDiff {
    fn write_patch(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.staged {
            writeln!(out, "Staged, not applied: {}", quoted("", &self.path))?;
        }
        match (&self.old, &self.new) {
            (Some(old), Some(new)) if old.entry.kind != new.entry.kind => {
                write_section(out, &self.path, &self.old, &None)?;
                write_section(out, &self.path, &None, &self.new)
            }
            (old, new) => write_section(out, &self.path, old, new),
        }
    }
}

fn write_section(
    out: &mut dyn Write,
    path: &WsPath,
    old: &Option<Version>,
    new: &Option<Version>,
) -> io::Result<()> {
    let (before, after) = (content(old), content(new));
    let modes = (old.as_ref().map(git_mode), new.as_ref().map(git_mode));
    let hash = |side: &Option<Version>| side.as_ref().map_or(Hash::of(b""), |side| side.entry.hash);
    let same_content = hash(old) == hash(new);
    if same_content && modes.0 == modes.1 {
        // Only permission bits that git does not track have changed.
        return Ok(());
    }
    let (a, b) = (quoted("a/", path), quoted("b/", path));
    writeln!(out, "diff --git {a} {b}")?;
    match modes {
        (None, Some(mode)) => writeln!(out, "new file mode {mode}")?,
        (Some(mode), None) => writeln!(out, "deleted file mode {mode}")?,
        (Some(old), Some(new)) if old != new => writeln!(out, "old mode {old}\nnew mode {new}")?,
        _ => {}
    }
    if same_content {
        return Ok(());
    }
    if old.iter().chain(new).any(|side| side.too_large) {
        // git's own words for a change that a patch does not carry; `git apply` refuses it.
        return writeln!(out, "index 0000000..0000000\nBinary files {a} and {b} differ");
    }
    if is_binary(before) || is_binary(after) {
        writeln!(out, "index {}..{}\nGIT binary patch", git_id(old), git_id(new))?;
        write_literal(out, after)?;
        return write_literal(out, before);
    }
    // A tab marks the end of a name that holds spaces.
    let end = if a.contains(' ') { "\t" } else { "" };
    let label = |name: &str, side: &Option<Version>| match side {
        Some(_) => format!("{name}{end}"),
        None => "/dev/null".to_owned(),
    };
    writeln!(out, "--- {}\n+++ {}", label(&a, old), label(&b, new))?;
    for hunk in hunks::between(before, after) {
        writeln!(out, "@@ -{} +{} @@", span(hunk.old), span(hunk.new))?;
        for line in hunk.lines {
            out.write_all(match line.side {
                Side::Both => b" ",
                Side::Old => b"-",
                Side::New => b"+",
            })?;
            out.write_all(line.text)?;
            if !line.text.ends_with(b"\n") {
                out.write_all(b"\n\\ No newline at end of file\n")?;
            }
        }
    }
    Ok(())
}

fn span(lines: Range<usize>) -> String {
    format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
}

fn git_mode(version: &Version) -> &'static str {
    match version.entry.kind {
        Kind::Symlink => "120000",
        Kind::File if version.entry.mode & 0o100 != 0 => "100755",
        Kind::File => "100644",
    }
}

fn git_id(side: &Option<Version>) -> String {
    let Some(Version { bytes, .. }) = side else { return "0".repeat(40) };
    let mut id = sha1_smol::Sha1::from(format!("blob {}\0", bytes.len()));
    id.update(bytes);
    id.digest().to_string()
}

/// A name with quotes, controls or bytes that are not UTF-8 is written as a C string.
fn quoted(prefix: &str, path: &WsPath) -> String {
    let bytes = raw_bytes(path.as_str());
    let is_plain = |byte: &u8| !byte.is_ascii_control() && !b"\"\\".contains(byte);
    if bytes == path.as_str().as_bytes() && bytes.iter().all(is_plain) {
        return format!("{prefix}{path}");
    }
    let escape = |byte: &u8| match is_plain(byte) && byte.is_ascii() {
        true => char::from(*byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    format!("\"{prefix}{}\"", bytes.iter().map(escape).collect::<String>())
}

/// Deflated, then in base 85, in lines of up to 52 bytes that start with a letter for the length.
fn write_literal(out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    const DIGITS: &[u8; 85] =
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    writeln!(out, "literal {}", bytes.len())?;
    for chunk in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1).chunks(52) {
        let mut line = vec![DIGITS[9 + chunk.len()]];
        for group in chunk.chunks(4) {
            let mut word = [0; 4];
            word[..group.len()].copy_from_slice(group);
            let value = u32::from_be_bytes(word);
            line.extend((0..5).rev().map(|place| DIGITS[(value / 85u32.pow(place) % 85) as usize]));
        }
        line.push(b'\n');
        out.write_all(&line)?;
    }
    writeln!(out)
}
