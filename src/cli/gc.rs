//! `cocode gc`

use std::time::SystemTime;

use anyhow::Result;
use clap::Args;
use cocode_core::engine::Pruned;
use cocode_core::report::Summary;
use cocode_core::task::Status;
use serde_json::json;

use super::Context;
use crate::{filters, phrases};

#[derive(Args)]
pub struct Arguments {
    /// Prune the finished tasks untouched since then: an age, or a day such as 2027-01-31
    #[arg(long, value_name = "WHEN", default_value = "30d", value_parser = filters::since)]
    older_than: SystemTime,
    /// Prune every finished task
    #[arg(long, conflicts_with = "older_than")]
    all: bool,
    /// Only say what would be pruned
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let before = if arguments.all { SystemTime::now() } else { arguments.older_than };
    let pruned = context.engine()?.map(|mut client| client.prune(before, arguments.dry_run));
    let pruned = pruned.transpose()?.unwrap_or_default();
    let tasks = pruned.tasks.iter().map(|task| {
        json!({"id": task.id, "prompt": task.prompt, "status": task.status.name(), "files": task.edited})
    });
    let report = json!({
        "dry_run": arguments.dry_run,
        "pruned": Vec::from_iter(tasks),
        "kept": pruned.kept,
        "bytes": pruned.bytes,
    });
    context.output.result(&report, || text(&pruned, arguments))
}

fn text(Pruned { tasks, kept, bytes }: &Pruned, arguments: &Arguments) -> String {
    let (did, can) = match arguments.dry_run {
        true => ("Would prune", "could"),
        false => ("Pruned", "can"),
    };
    let (count, megabytes) = (phrases::count(tasks.len(), "task"), *bytes as f64 / 1e6);
    let mut text = format!("{did} {count}, {megabytes:.1} MB. No file of the workspace changes.\n");
    let losses: String = tasks.iter().filter_map(loss).collect();
    if !losses.is_empty() {
        text += &format!("This {can} no longer be undone:\n{losses}");
    }
    if *kept > 0 {
        let why = match arguments.all {
            true => "as the progress of a plan that is still open",
            false => "as recent or in an open plan; see --older-than and --all",
        };
        text += &format!("Kept {}, {why}.\n", phrases::count(*kept, "finished task"));
    }
    text
}

fn loss(task: &Summary) -> Option<String> {
    let what = match (task.edited.len(), task.edited_folders) {
        _ if task.status == Status::RolledBack => "its rollback".to_owned(),
        (0, 0) => return None,
        (files, folders) => format!("its edits of {}", phrases::files_and_folders(files, folders)),
    };
    Some(format!("{:>4}  {}: {what}\n", task.id, phrases::shortened(task.title(), 60)))
}
