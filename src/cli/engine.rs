//! `cocode engine`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Subcommand;
use cocode_core::engine::Client;
use serde_json::json;

use super::Context;
use crate::wiring::Parts;

#[derive(Subcommand)]
pub enum Command {
    /// Show whether it runs
    Status,
    /// Stop its tasks and end it
    Stop,
    #[command(hide = true)]
    Serve { root: PathBuf },
}

pub fn run(context: &Context, command: &Command) -> Result<()> {
    let mut client = Client::greet(&context.workspace.root);
    if let Command::Stop = command {
        client.take().map(|client| client.quit(true)).transpose()?;
    }
    let pid = client.map(|client| client.engine.pid);
    context.output.result(&json!({"pid": pid}), || match pid {
        Some(pid) => format!("The engine runs as process {pid}.\n"),
        None => "No engine runs.\n".into(),
    })
}

/// Its first line of output tells whoever started it that it is ready, or why not.
pub fn serve(root: &Path) -> ExitCode {
    let say = |line: &str| {
        drop(std::io::Write::write_all(&mut std::io::stdout(), format!("{line}\n").as_bytes()))
    };
    match cocode_core::engine::serve(root, Arc::new(Parts), || say("")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(&error.to_string());
            ExitCode::FAILURE
        }
    }
}
