//! `cocode recover`

use std::io::{self, IsTerminal};

use anyhow::{Context as _, Result};
use cocode_core::history::Blobs;
use serde_json::json;

use super::Context;

pub fn run(context: &Context, hash: &str) -> Result<()> {
    let hash = serde_json::from_value(hash.into()).ok();
    let hash = hash.context("that is no hash; `cocode task log` gives the 64 digits")?;
    let blobs = Blobs::reader(&context.workspace.root).context("this workspace has no history")?;
    if !context.output.json && !io::stdout().is_terminal() {
        // A file must keep its exact bytes.
        return Ok(blobs.copy(hash, &mut io::stdout().lock())?);
    }
    let content = String::from_utf8_lossy(&blobs.read(hash)?).into_owned();
    context.output.result(&json!({"content": content}), || content.replace("\r\n", "\n"))
}
