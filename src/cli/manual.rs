//! `cocode completions` and `cocode man`

use std::path::Path;

use anyhow::{Context as _, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::Arguments;
use super::output::Output;

pub fn completions(output: Output, shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "cocode", &mut script);
    let script = String::from_utf8(script)?;
    output.result(&json!({"script": script}), || script.clone())
}

pub fn pages(output: Output, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    output.result(&json!({"folder": folder.to_string_lossy()}), || {
        format!("Wrote cocode.1, and a page for each command, to {}.\n", folder.display())
    })
}
