//! The one binary: the TUI, the command line, the engine, and the helper inside a boundary.

mod app;
mod briefing;
mod cli;
mod commit;
mod config;
mod filters;
mod notify;
mod phrases;
mod plans;
mod ui;
mod wiring;
mod workspace;

use std::process::ExitCode;

fn main() -> ExitCode {
    cocode_sandbox::helper_main().unwrap_or_else(cli::main)
}
