//! `cocode task rollback` and `redo`

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use cocode_core::engine::Command;
use cocode_core::path::WsPath;
use cocode_core::rollback::{Strategy, Target};

use super::{Id, Subject};
use crate::cli::output::Hint;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub task: Id,
    /// Keep snapshot N and undo the later ones; 0 undoes all
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Undo the edits of this file only
    #[arg(long, value_name = "PATH", conflicts_with = "to")]
    file: Option<PathBuf>,
    /// Undo only hunk N of that file, counted from 1 in `cocode task diff`
    #[arg(long, value_name = "N", requires = "file", conflicts_with = "force")]
    hunk: Option<usize>,
    #[command(flatten)]
    strategy: OnConflict,
}

#[derive(Args)]
pub struct OnConflict {
    /// Keep what others changed in the same files, unless it overlaps
    #[arg(long)]
    merge: bool,
    /// Overwrite what others changed; history keeps it
    #[arg(long, conflicts_with = "merge")]
    force: bool,
}

impl OnConflict {
    pub fn chosen(&self) -> Strategy {
        match self {
            Self { merge: true, .. } => Strategy::Merge,
            Self { force: true, .. } => Strategy::Force,
            _ => Strategy::Refuse,
        }
    }
}

pub fn run(mut subject: Subject, arguments: &Arguments) -> Result<()> {
    let target = match (arguments.to, &arguments.file) {
        (Some(number @ 1..), _) => Target::Snapshot(number),
        (_, Some(path)) => match (edited_file(&mut subject, path)?, arguments.hunk) {
            (path, Some(number)) => Target::Hunk { path, number, seen: None },
            (path, None) => Target::File(path),
        },
        _ => Target::Start,
    };
    order(subject, Command::Rollback(target, arguments.strategy.chosen()))
}

pub fn order(mut subject: Subject, command: Command) -> Result<()> {
    let hint = match command {
        Command::Rollback(Target::Hunk { .. }, Strategy::Refuse) => {
            "--merge keeps the other changes where they do not overlap"
        }
        Command::Rollback(Target::Hunk { .. }, _) => {
            "edit those lines by hand, or roll back the whole file with --force"
        }
        Command::Rollback(_, Strategy::Refuse) | Command::Redo(Strategy::Refuse) => {
            "--merge keeps the other changes where they do not overlap; --force overwrites them, and history keeps them"
        }
        _ => "save any unsaved text; --force overwrites the other changes, and history keeps them",
    };
    subject.order(command).map_err(|error| Hint(hint).on_conflict(error))
}

/// The path may start at the current folder or, as cocode prints it, at the workspace.
fn edited_file(subject: &mut Subject, path: &Path) -> Result<WsPath> {
    let root = &subject.context.workspace.root;
    let from_here = dunce::canonicalize(&subject.context.folder)?.join(path);
    let task = subject.client.show(subject.id, false)?.task;
    let edited = |wanted: &Path| {
        task.in_effect()
            .map(|snapshot| &snapshot.change.path)
            .chain(task.staged.keys())
            .find(|known| known.under(root) == wanted)
    };
    let found = edited(&from_here)
        .or(edited(&root.join(path)))
        .or(dunce::canonicalize(&from_here).ok().and_then(|real| edited(&real)));
    found
        .cloned()
        .with_context(|| format!("task {} has no edit of {} in effect", task.id, path.display()))
}
