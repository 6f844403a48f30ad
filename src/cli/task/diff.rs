//! `cocode task diff`

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use cocode_core::diff;
use cocode_core::history::Blobs;
use serde_json::json;

use super::Subject;

pub fn run(mut subject: Subject) -> Result<()> {
    let task = subject.client.show(subject.id, false)?.task;
    let files = diff::net(&task, &Blobs::reader(&subject.context.workspace.root)?)?;
    let patch = diff::patch(&files)?;
    let output = subject.context.output;
    if !output.json && !io::stdout().is_terminal() {
        // A patch must keep its exact bytes.
        return Ok(io::stdout().write_all(&patch)?);
    }
    let patch = String::from_utf8_lossy(&patch);
    let files = files
        .iter()
        .map(|file| json!({"path": file.path, "staged": file.staged, "observed": file.observed}));
    output.result(&json!({"files": Vec::from_iter(files), "patch": patch}), || {
        patch.replace("\r\n", "\n")
    })
}
