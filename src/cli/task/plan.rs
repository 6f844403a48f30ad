//! `cocode plan`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use cocode_core::engine::Cursor;
use cocode_core::plan::{Plan, Step};
use cocode_core::report::{PlanProgress, PlanState, Summary};
use cocode_core::task::{Status, TaskId, TaskSpec};
use serde_json::json;

use super::Subject;
use super::run::Manner;
use crate::cli::Context;
use crate::{phrases, plans};

#[derive(Args)]
pub struct Arguments {
    /// Markdown with a bullet for each task under `## Tasks`
    file: PathBuf,
    /// Run the tasks in turn, or go on where the plan paused
    #[arg(long)]
    start: bool,
    /// Also run the tasks that were done before
    #[arg(long, requires = "start")]
    restart: bool,
    /// Return at once
    #[arg(long, requires = "start")]
    detach: bool,
    /// If the file lists no tasks, have the agent add the list to it
    #[arg(long, conflicts_with = "start")]
    draft: bool,
    #[command(flatten)]
    manner: Manner,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<ExitCode> {
    let (root, path) = (&context.workspace.root, context.path(&arguments.file));
    let (plan, drafted_by) = match plans::read(root, &path) {
        Err(error) if plans::lacks_list(&error) => {
            if !arguments.draft {
                bail!("{error:#}; add the list, or have the agent draft it with --draft");
            }
            let id = draft(context, &path, &arguments.manner)?;
            let plan = plans::read(root, &path).with_context(|| {
                format!("task {id} drafted no list; see `cocode task log {id}`")
            })?;
            (plan, Some(id))
        }
        read => (read?, None),
    };
    if arguments.start {
        start(context, &plan, arguments)?;
    }
    let progress = report(context, plan, drafted_by)?;
    let is_paused = progress.is_some_and(|plan| matches!(plan.state, PlanState::Paused(_)));
    Ok(if arguments.start && is_paused { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn draft(context: &Context, path: &Path, manner: &Manner) -> Result<TaskId> {
    let prompt = plans::drafting_prompt(&context.workspace.root, path)?;
    let (spec, caller) = manner.spec(context, prompt, None)?;
    let mut client = context.workspace.connect()?;
    let id = client.start(TaskSpec { checks: Vec::new(), ..spec }, None, caller)?;
    context.output.progress(&format!("Task {id} drafts the list."));
    let mut subject = Subject { context, client, id };
    subject.settle(Cursor::default())?;
    let task = subject.client.show(id, false)?.task;
    if cocode_core::plan::is_setback(task.status) {
        let reason = task.reason.as_deref().unwrap_or(phrases::status(task.status));
        bail!("task {id} did not finish the list: {reason}");
    }
    Ok(id)
}

fn start(context: &Context, plan: &Plan, arguments: &Arguments) -> Result<()> {
    let (template, caller) = arguments.manner.spec(context, String::new(), None)?;
    let mut client = context.workspace.connect()?;
    let Some(id) = client.start_plan(plan.clone(), template, arguments.restart, caller)? else {
        context.output.progress("No task is left to run. --restart runs the unticked ones again.");
        return Ok(());
    };
    if arguments.detach {
        return Ok(());
    }
    context.output.progress("The plan goes on if you leave; stopping its task pauses it.");
    let (mut subject, mut next_id) = (Subject { context, client, id }, id);
    loop {
        let tasks = subject.client.changes(0)?.tasks;
        let later = tasks.iter().filter(|task| task.id >= next_id);
        let mut places = later.filter_map(|task| Some((task, task.plan.as_ref()?)));
        let Some((task, place)) = places.find(|(_, place)| place.name == plan.name) else {
            return Ok(());
        };
        let (id, title) = (task.id, task.title());
        context
            .output
            .progress(&format!("{} of {}, task {id}: {title}", place.position, place.total));
        (subject.id, next_id) = (id, TaskId(id.0 + 1));
        subject.settle(Cursor::default())?;
        subject.show_failed_checks()?;
    }
}

/// Prints the file's list as it now stands, and gives the progress of its last run.
fn report(
    context: &Context,
    mut plan: Plan,
    drafted_by: Option<TaskId>,
) -> Result<Option<PlanProgress>> {
    let mut tasks = Vec::new();
    if let Some(mut client) = context.engine()? {
        (plan, tasks) = (client.resumed(plan)?, client.changes(0)?.tasks);
    }
    let progress = PlanProgress::all(&tasks).into_iter().find(|known| known.name == plan.name);
    let by_id = |id| tasks.iter().find(|task: &&Summary| task.id == id);
    let mut paused_by = match progress.as_ref().map(|progress| progress.state) {
        Some(PlanState::Paused(Some((id, _)))) => by_id(id),
        _ => None,
    };
    let mut task_of = |step: &Step| match step.task {
        Some(id) => by_id(id),
        None => paused_by.take_if(|task| !step.ticked && task.prompt == step.prompt),
    };
    let rows: Vec<_> = plan.steps.iter().map(|step| (step, task_of(step))).collect();
    let status = |&(step, task): &(&Step, Option<&Summary>)| match task {
        Some(task) => (task.status.name(), phrases::status(task.status)),
        None if step.ticked => ("ticked", "ticked"),
        None => ("draft", "draft"),
    };
    let is_completed = |(step, task): &&(&Step, Option<&Summary>)| {
        step.ticked || task.is_some_and(|task| task.status == Status::Completed)
    };
    let (completed, total) = (rows.iter().filter(is_completed).count(), rows.len());
    let listed = rows.iter().map(|row @ (step, task)| {
        json!({"prompt": step.prompt, "status": status(row).0, "id": task.map(|task| task.id)})
    });
    let result = json!({
        "plan": plan.name,
        "tasks": Vec::from_iter(listed),
        "completed": completed,
        "total": total,
        "drafted_by": drafted_by,
    });
    context.output.result(&result, || {
        let mut text = format!("{}: {completed} of {total} completed\n", plan.name);
        for row @ (step, task) in &rows {
            let id = task.map_or("-".into(), |task| task.id.to_string());
            let title = phrases::shortened(cocode_core::task::title(&step.prompt), 80);
            text += &format!("{id:>4}  {:16}  {title}\n", status(row).1);
            let reason = task.filter(|task| task.status == Status::Failed).and_then(phrases::cause);
            text.extend(reason.map(|why| format!("{:24}{}\n", "", phrases::shortened(&why, 200))));
        }
        text.extend(drafted_by.map(|id| {
            format!("The agent drafted this list, in task {id}. Read it before you start.\n")
        }));
        text + match progress.as_ref().map(|progress| progress.state) {
            _ if plan.next().is_none() => "",
            Some(PlanState::Running(_)) => "It is running.\n",
            Some(PlanState::Paused(_)) => "It is paused. --start goes on with what is not done.\n",
            Some(PlanState::Finished) | None => "--start runs the drafts in turn.\n",
        }
    })?;
    Ok(progress)
}
