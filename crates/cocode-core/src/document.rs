//! Reads the Markdown that people write: contracts and plans.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_BYTES: u64 = 1 << 20;

/// `kind` is what errors call the file.
pub fn read(path: &Path, kind: &str) -> io::Result<String> {
    let name = path.display();
    let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(crate::tree::naming(format!("cannot read the {kind} {name}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(invalid(format!("{name} is over 1 MiB, the limit for a {kind}")));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| invalid(format!("{name} is not UTF-8; save it as that")))
}

/// Without what editors add unseen.
pub(crate) fn normalised(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    text.replace('\r', "\n").replace('\u{a0}', " ")
}
