//! `cocode task`

mod allow;
mod diff;
mod follow;
mod log;
pub mod plan;
mod rollback;
mod run;
mod text;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use cocode_core::engine::{self, Client};
use cocode_core::history::skim;
use cocode_core::report::json;
use cocode_core::task::TaskId;

use super::Context;
use super::output::Hint;

#[derive(Subcommand)]
pub enum Command {
    /// Start a task, and wait until it ends or needs you
    Run(run::Arguments),
    /// List the workspace's tasks
    List,
    /// Show a task's state, edits and checks
    Show(Id),
    /// Wait until a task ends or needs you
    Wait(Id),
    /// Show all that was said, done and decided in a task
    Log(Id),
    /// Print a task's net change as a patch
    Diff(Id),
    /// Accept a task's work, or its staged test changes
    Approve(Resume),
    /// Decline a task; its edits stay until you roll it back
    Reject(Id),
    /// Give the same agent another turn
    Revise {
        #[command(flatten)]
        task: Resume,
        message: String,
    },
    /// End a running task; its edits stay until you roll it back
    Stop(Id),
    /// End a task's running checks and go to review
    Skip(Id),
    /// Run a task's checks again
    Verify {
        #[command(flatten)]
        task: Resume,
        /// A running app's VM service, for the hot_reload check
        #[arg(long, value_name = "URI")]
        vm_service: Option<String>,
    },
    /// Answer an agent that asks for a permission
    Answer {
        #[command(flatten)]
        task: Id,
        #[arg(value_name = "yes|no", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
        allow: bool,
    },
    /// Allow a host or path that a task was denied
    Allow(allow::Arguments),
    /// Commit a completed task's files to git, and no others
    Commit {
        #[command(flatten)]
        task: Id,
        /// In place of the task's prompt
        #[arg(short, long)]
        message: Option<String>,
    },
    /// Undo a task's edits
    Rollback(rollback::Arguments),
    /// Take back a task's last rollback
    Redo {
        #[command(flatten)]
        task: Id,
        #[command(flatten)]
        strategy: rollback::OnConflict,
    },
}

#[derive(Args)]
pub struct Id {
    id: u32,
}

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    task: Id,
    /// Return at once
    #[arg(long)]
    detach: bool,
}

/// A connection, and the task that a command is about.
struct Subject<'a> {
    context: &'a Context,
    client: Client,
    id: TaskId,
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    let caller = || context.workspace.caller();
    let subject = |task: &Id| Subject::connect(context, task);
    let resume = |task: &Resume, command| subject(&task.task)?.resume(command, task.detach);
    match command {
        Command::Run(arguments) => return run::run(context, arguments),
        Command::Wait(task) => return subject(&task)?.resume(None, false),
        Command::Approve(task) => {
            let hint = Hint(
                "`cocode task rollback --file` drops a staged change; `cocode task revise` has an agent start again from the file as it is now",
            );
            let outcome =
                resume(&task, Some(engine::Command::Approve { caller: caller()?, since: None }));
            return outcome.map_err(|error| hint.on_conflict(error));
        }
        Command::Revise { task, message } => {
            return resume(&task, Some(engine::Command::Revise { caller: caller()?, message }));
        }
        Command::Verify { task, vm_service } => {
            return resume(&task, Some(engine::Command::Verify { caller: caller()?, vm_service }));
        }
        Command::List => list(context),
        Command::Show(task) => subject(&task)?.print(),
        Command::Log(task) => log::run(subject(&task)?),
        Command::Diff(task) => diff::run(subject(&task)?),
        Command::Reject(task) => subject(&task)?.order(engine::Command::Reject),
        Command::Stop(task) => subject(&task)?.order_and_settle(engine::Command::Stop),
        Command::Skip(task) => subject(&task)?.order_and_settle(engine::Command::Skip),
        Command::Answer { task, allow } => subject(&task)?.order(engine::Command::Answer(allow)),
        Command::Allow(arguments) => allow::run(subject(&arguments.task)?, &arguments),
        Command::Commit { task, message } => subject(&task)?.commit(message),
        Command::Rollback(arguments) => rollback::run(subject(&arguments.task)?, &arguments),
        Command::Redo { task, strategy } => {
            rollback::order(subject(&task)?, engine::Command::Redo(strategy.chosen()))
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Only JSON has whole tasks, which are slow to fetch from a long history.
fn list(context: &Context) -> Result<()> {
    if !context.output.json {
        let tasks = context.outlines(None)?;
        return context.output.result(&(), || text::list(&tasks));
    }
    if let Some(items) = context.skimmed(skim::list) {
        return context.output.list(items.into_iter().map(Ok));
    }
    let Some(client) = context.engine()? else { return context.output.list([].into_iter()) };
    let (damage, items) = client.list()?;
    context.warn(&damage);
    context.output.list(items)
}

impl<'a> Subject<'a> {
    fn connect(context: &'a Context, &Id { id }: &Id) -> Result<Self> {
        if !context.workspace.has_history() {
            bail!(
                "there is no task {id}: none was ever started in {}",
                context.workspace.root.display()
            );
        }
        Ok(Self { context, client: context.workspace.connect()?, id: TaskId(id) })
    }

    fn print(&mut self) -> Result<()> {
        let view = self.client.show(self.id, true)?;
        self.context.output.result(&json::Task::from(&view), || text::task(&view))
    }

    fn commit(&mut self, message: Option<String>) -> Result<()> {
        let task = self.client.show(self.id, false)?.task;
        let message = message.unwrap_or_else(|| crate::commit::message(&task));
        let done = crate::commit::commit(&self.context.workspace.root, &task, &message)?;
        self.context.output.progress(&done);
        self.print()
    }

    fn order(&mut self, command: engine::Command) -> Result<()> {
        self.client.command(self.id, command)?;
        self.print()
    }
}
