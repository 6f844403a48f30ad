//! Runs the open file as a plan, or has the agent draft its list.

use std::path::Path;

use anyhow::Result;
use cocode_core::engine::Failure;
use cocode_core::plan::Plan;
use cocode_core::settings::Caller;
use cocode_core::task::{Backend, CompletionMode, TaskId, TaskSpec};

use crate::app::App;
use crate::app::dialog::{self, Item};
use crate::app::panes::Pane;
use crate::app::tasks::{self, link};
use crate::workspace::Workspace;
use crate::{phrases, plans, wiring};

enum Offer {
    Run { plan: Plan, left: usize },
    Draft { prompt: String, why: String },
}

pub fn offer(app: &mut App) {
    let path = match app.editor.document() {
        Some(document) if document.is_unsaved() => return app.complain("Save the plan first"),
        Some(document) => document.real_path.clone(),
        None => return app.complain("Open a Markdown file with a `## Tasks` list first"),
    };
    let workspace = app.place();
    app.wait_for(
        move || prepare(&workspace, &path),
        |app, prepared| match prepared {
            Ok((offer, backend, caller)) => ask(app, offer, backend, caller),
            Err(error) => app.complain(format!("{error:#}")),
        },
    );
}

fn prepare(workspace: &Workspace, path: &Path) -> Result<(Offer, Backend, Caller)> {
    let caller = workspace.caller()?;
    let agent = wiring::choose_agent(&caller, None).map_err(anyhow::Error::msg)?;
    let offer = match plans::read(&workspace.root, path) {
        Err(error) if plans::lacks_list(&error) => Offer::Draft {
            prompt: plans::drafting_prompt(&workspace.root, path)?,
            why: error.root_cause().to_string(),
        },
        read => {
            let plan = read?;
            let resumed = match workspace.has_history() {
                true => workspace.connect()?.resumed(plan.clone())?,
                false => plan.clone(),
            };
            let left = resumed.steps.iter().filter(|step| step.is_to_run()).count();
            Offer::Run { plan, left }
        }
    };
    Ok((offer, wiring::backend(agent, None), caller))
}

fn ask(app: &mut App, offer: Offer, backend: Backend, caller: Caller) {
    let agent = backend.name().to_owned();
    match offer {
        Offer::Draft { prompt, why } => {
            let spec = TaskSpec { checks: Vec::new(), ..TaskSpec::new(prompt, backend) };
            let draft = Item::new(format!("Have {agent} draft the list"), "", |app| {
                link::request(app, |client, _| client.start(spec, None, caller).map(Some), started);
                app.say("The agent drafts the list in this file. Read it before you run it.");
            });
            dialog::ask_warily(app, format!("This is no plan yet: {why}."), vec![draft]);
        }
        Offer::Run { plan, left: 0 } => app.say(format!("No task of {} is left to run", plan.name)),
        Offer::Run { plan, left } => {
            let run = |label: &str, mode| {
                let template = TaskSpec { mode, ..TaskSpec::new("", backend.clone()) };
                let (plan, caller) = (plan.clone(), caller.clone());
                Item::new(label, "", |app| {
                    link::request(
                        app,
                        |it, _| it.start_plan(plan, template, false, caller),
                        started,
                    );
                })
            };
            let options = vec![
                run("Run them; I approve each", CompletionMode::Approve),
                run("Run them; passing the checks completes each", CompletionMode::Verify),
            ];
            let total = phrases::count(plan.steps.len(), "task");
            let question =
                format!("{} has {total}, with {left} left for {agent} to do in turn.", plan.name);
            dialog::ask(app, question, options);
        }
    }
}

fn started(app: &mut App, outcome: Result<Option<TaskId>, Failure>) {
    match outcome {
        Ok(Some(id)) => {
            link::look_for_engine(app);
            tasks::select(app, id);
            app.panes.show(Pane::Tasks);
        }
        Ok(None) => app.say("No task is left to run"),
        Err(failure) => app.complain(failure.to_string()),
    }
}
