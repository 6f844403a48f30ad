//! The command line. Each command is a file; `output` holds what they print with.

mod doctor;
mod engine;
mod keys;
mod output;
mod task;
mod trust;
mod tui;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use output::Output;

use crate::workspace::Workspace;

/// A terminal IDE for Dart and Flutter in which delegated work can be reviewed and undone.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Act as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    folder: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
    /// Files or a folder to open
    #[arg(value_name = "PATH[:LINE]")]
    paths: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Delegate work, review it and roll it back
    #[command(subcommand)]
    Task(task::Command),
    /// Show what is set up, and how to improve it
    Doctor,
    /// List every action of the editor, with its keys
    Keys,
    /// Let this workspace's own settings and SDK be used
    Trust(trust::Arguments),
    /// The background process that runs tasks
    #[command(subcommand)]
    Engine(engine::Command),
}

/// What every command works with.
struct Context {
    /// Relative paths start here.
    folder: PathBuf,
    workspace: Workspace,
    output: Output,
}

impl Context {
    /// A path that the user gave, as short as they gave it.
    fn path(&self, given: &Path) -> PathBuf {
        if self.folder == Path::new(".") { given.to_owned() } else { self.folder.join(given) }
    }
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let output = Output { json: arguments.json };
    run(arguments, output).unwrap_or_else(|error| output.failure(&error))
}

fn run(arguments: Arguments, output: Output) -> Result<ExitCode> {
    let folder = arguments.folder.unwrap_or_else(|| ".".into());
    let command = match arguments.command {
        None => return tui::run(&folder, &arguments.paths),
        Some(Command::Engine(engine::Command::Serve { root })) => return Ok(engine::serve(&root)),
        Some(command) => command,
    };
    let context = Context { workspace: Workspace::around(&folder)?, folder, output };
    match command {
        Command::Task(command) => return task::run(&context, command),
        Command::Doctor => doctor::run(&context),
        Command::Keys => output.result(&keys::rows(), keys::markdown),
        Command::Trust(arguments) => trust::run(&context, &arguments),
        Command::Engine(command) => engine::run(&context, &command),
    }?;
    Ok(ExitCode::SUCCESS)
}
