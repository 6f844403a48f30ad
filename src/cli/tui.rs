//! `cocode [PATH[:LINE]]...`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

pub fn run(folder: &Path, paths: &[PathBuf]) -> Result<ExitCode> {
    anyhow::bail!("cannot open {} in {}: this build has no editor", paths.len(), folder.display())
}
