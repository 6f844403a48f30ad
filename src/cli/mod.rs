//! The command line. Each command is a file; `output` holds what they print with.

mod brief;
mod config;
mod doctor;
mod engine;
mod gc;
mod hotspots;
mod keys;
mod login;
mod manual;
mod new;
mod output;
mod recover;
mod search;
mod task;
mod trust;
mod tui;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::Result;
use clap::{Parser, Subcommand};
use cocode_core::engine::Client;
use cocode_core::history::skim;
use cocode_core::report::Summary;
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
    /// List, draft or run the tasks of a Markdown plan
    Plan(task::plan::Arguments),
    /// Show what needs you, how plans stand, and what failed
    Brief,
    /// Find tasks by their prompts, messages and paths
    Search(search::Arguments),
    /// Show the files that many of the week's tasks changed
    Hotspots,
    /// Prune old finished tasks from history
    Gc(gc::Arguments),
    /// Print a version of a file that history keeps, such as one that --force overwrote
    Recover { hash: String },
    /// Change settings
    #[command(subcommand)]
    Config(config::Command),
    /// Make a workspace from a brick
    New(new::Arguments),
    /// Show what is set up, and how to improve it
    Doctor,
    /// List every action of the editor, with its keys
    Keys,
    /// Let this workspace's own settings and SDK be used
    Trust(trust::Arguments),
    /// Log in to an ACP agent, with its own login
    Login(login::Arguments),
    /// The background process that runs tasks
    #[command(subcommand)]
    Engine(engine::Command),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    Man { dir: PathBuf },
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

    /// `None` where no task was ever started, since a report must not make `.cocode/`.
    fn engine(&self) -> Result<Option<Client>> {
        Ok(self.workspace.has_history().then(|| self.workspace.connect()).transpose()?)
    }

    /// What `skim` finds in the journals, unless an engine runs, which knows more and sooner.
    fn skimmed<T>(&self, skim: impl FnOnce(&Path) -> Option<T>) -> Option<T> {
        let root = &self.workspace.root;
        Client::greet(root).is_none().then(|| skim(root)).flatten()
    }

    /// Summaries that may lack all that [`skim::outlines`] leaves out.
    fn outlines(&self, edits_since: Option<SystemTime>) -> Result<Vec<Summary>> {
        if let Some(tasks) = self.skimmed(|root| skim::outlines(root, edits_since)) {
            return Ok(tasks);
        }
        let all = self.engine()?.map(|mut client| client.changes(0)).transpose()?;
        let all = all.unwrap_or_default();
        self.warn(&all.damage);
        Ok(all.tasks)
    }

    fn warn(&self, warnings: &[String]) {
        warnings.iter().for_each(|why| self.output.progress(&format!("warning: {why}")));
    }
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let output = Output { json: arguments.json };
    run(arguments, output).unwrap_or_else(|error| output.failure(&error))
}

/// `cocode tasks list` would otherwise open two new files.
fn refuse_mistyped_command(folder: &Path, paths: &[PathBuf]) -> Result<()> {
    let first = paths.first().filter(|path| !folder.join(path).exists()).and_then(|it| it.to_str());
    let Some(word) = first.filter(|word| word.chars().all(char::is_alphabetic)) else {
        return Ok(());
    };
    let command = <Arguments as clap::CommandFactory>::command();
    let mut names = command.get_subcommands().map(clap::Command::get_name);
    match names.find(|name| strsim::osa_distance(name, word) <= 1) {
        Some(name) => anyhow::bail!(
            "there is no command or file `{word}`; try `cocode {name}`, or `cocode ./{word}` for a new file"
        ),
        None => Ok(()),
    }
}

fn run(arguments: Arguments, output: Output) -> Result<ExitCode> {
    let folder = arguments.folder.unwrap_or_else(|| ".".into());
    let command = match arguments.command {
        None => {
            refuse_mistyped_command(&folder, &arguments.paths)?;
            return tui::run(&folder, &arguments.paths);
        }
        Some(Command::Engine(engine::Command::Serve { root })) => return Ok(engine::serve(&root)),
        Some(command) => command,
    };
    let context = Context { workspace: Workspace::around(&folder)?, folder, output };
    match command {
        Command::Task(command) => return task::run(&context, command),
        Command::Plan(arguments) => return task::plan::run(&context, &arguments),
        Command::Brief => brief::run(&context),
        Command::Search(arguments) => search::run(&context, arguments),
        Command::Hotspots => hotspots::run(&context),
        Command::Gc(arguments) => gc::run(&context, &arguments),
        Command::Recover { hash } => recover::run(&context, &hash),
        Command::Config(command) => config::run(&context, command),
        Command::Completions { shell } => manual::completions(output, shell),
        Command::Man { dir } => manual::pages(output, &context.path(&dir)),
        Command::New(arguments) => new::run(&context, arguments),
        Command::Doctor => doctor::run(&context),
        Command::Keys => output.result(&keys::rows(), keys::markdown),
        Command::Trust(arguments) => trust::run(&context, &arguments),
        Command::Login(arguments) => login::run(&context, &arguments),
        Command::Engine(command) => engine::run(&context, &command),
    }?;
    Ok(ExitCode::SUCCESS)
}
