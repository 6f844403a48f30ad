//! What the user can ask of the selected task.

use cocode_core::engine::{Command, Failure};
use cocode_core::rollback::{Strategy, Target};
use cocode_core::settings::Caller;
use cocode_core::task::{Approval, Status, Task, TaskId};

use super::{buttons, link};
use crate::app::actions::Action;
use crate::app::dialog::{self, Field, Item};
use crate::app::{App, compose, review};
use crate::config::consent;
use crate::workspace::Workspace;
use crate::{commit, phrases};

pub const ORDERS: &[Action] = &[
    Action::new("task.approve", "Approve the task", |app| with_task(app, approve)),
    Action::new("task.revise", "Revise the task: give its agent another turn", |app| {
        with_task(app, |app, task| compose::revise(app, task.id));
    }),
    Action::new("task.reject", "Reject the task, keeping its edits", |app| {
        order(app, Command::Reject)
    }),
    Action::new("task.stop", "Stop the task, keeping its edits", |app| order(app, Command::Stop)),
    Action::new("task.skip", "Skip the task's checks and go to review", |app| {
        order(app, Command::Skip)
    }),
    Action::new("task.verify", "Run the task's checks again", |app| {
        with_task(app, |app, task| verify(app, task.id));
    }),
    Action::new("task.roll_back", "Roll back the whole task", |app| with_task(app, roll_back)),
    Action::new("task.redo", "Redo: take back the task's last rollback or rejected hunk", |app| {
        with_task(app, |app, task| undo(app, task.id, Undo::Redo, Strategy::Refuse));
    }),
    Action::new("task.commit", "Commit the task's files to git", |app| with_task(app, commit)),
    Action::new("task.answer_yes", "Allow what the task's agent asks for", |app| {
        order(app, Command::Answer(true))
    }),
    Action::new("task.answer_no", "Deny what the task's agent asks for", |app| {
        order(app, Command::Answer(false))
    }),
    Action::new("task.allow", "Allow a host or path that the task was denied", |app| {
        with_task(app, allow)
    }),
];

pub const STALE: &str = "The task's files have changed since its checks ran.";

/// An order that a conflict can refuse, and that merge or force can then carry out.
#[derive(Clone, PartialEq)]
pub enum Undo {
    Rollback(Target),
    Redo,
}

/// Orders are about the task as it is on screen.
fn with_task(app: &mut App, then: impl FnOnce(&mut App, Task)) {
    match app.tasks.detail().map(|detail| detail.view.task.clone()) {
        Some(task) => then(app, task),
        None => app.say("No task is selected."),
    }
}

fn order(app: &mut App, command: Command) {
    with_task(app, |app, task| {
        link::request(
            app,
            move |client, _| client.command(task.id, command),
            |app, outcome| {
                outcome.unwrap_or_else(|failure| app.complain(failure.to_string()));
            },
        );
    });
}

pub fn caller(workspace: &Workspace) -> Result<Caller, Failure> {
    Ok(workspace.caller().map_err(|error| format!("{error:#}"))?)
}

/// Sends an order that sets the task to work again, and so needs today's settings.
/// `then` learns whether the engine took it; a refusal is shown here.
pub fn resume(
    app: &mut App,
    id: TaskId,
    command: impl FnOnce(Caller) -> Command + Send + 'static,
    then: impl FnOnce(&mut App, bool) + Send + 'static,
) {
    link::request(
        app,
        move |client, workspace| client.command(id, command(caller(workspace)?)),
        move |app, outcome| {
            then(app, outcome.is_ok());
            outcome.unwrap_or_else(|failure| show_refusal(app, id, failure, None));
        },
    );
}

fn show_refusal(app: &mut App, id: TaskId, failure: Failure, undo: Option<Undo>) {
    match failure {
        Failure::Conflict(conflicts) => review::show_conflicts(app, id, conflicts, undo),
        failure => app.complain(failure.to_string()),
    }
}

/// Asks the engine first, since a change from outside cocode reaches no window.
fn approve(app: &mut App, task: Task) {
    let id = task.id;
    link::request(
        app,
        move |client, _| client.show(id, true),
        |app, view| {
            let completes = task.status == Status::AwaitingApproval(Approval::Completion);
            if !completes || !view.is_ok_and(|view| view.stale) {
                return approve_as_it_is(app, task);
            }
            let id = task.id;
            let again = Item::new("Check again", "", move |app| verify(app, id));
            let anyway = Item::new("Approve anyway", "", |app| approve_as_it_is(app, task));
            dialog::ask(app, STALE, vec![again, anyway]);
        },
    );
}

fn verify(app: &mut App, id: TaskId) {
    let vm_service = crate::app::run::linking::address_for(app, id);
    resume(app, id, |caller| Command::Verify { caller, vm_service }, |_, _| {});
}

fn approve_as_it_is(app: &mut App, task: Task) {
    let approve = move |caller| Command::Approve { caller, since: Some(task.since) };
    resume(app, task.id, approve, move |app, is_taken| {
        if is_taken {
            app.say(format!("Approved task {}", task.id));
        }
    });
}

fn roll_back(app: &mut App, task: Task) {
    if !task.has_edits() && task.staged.is_empty() {
        return app.say(buttons::NO_EDITS);
    }
    let files =
        phrases::files_and_folders(task.changes_by_path().len(), task.edited_folders().len());
    let question = format!("Undo the edits of task {} in {files}? Redo brings them back.", task.id);
    let whole =
        move |app: &mut App| undo(app, task.id, Undo::Rollback(Target::Start), Strategy::Refuse);
    dialog::ask(app, question, vec![Item::new("Roll back", "", whole)]);
}

pub fn undo(app: &mut App, id: TaskId, undo: Undo, strategy: Strategy) {
    let (command, done) = match undo.clone() {
        Undo::Redo => (Command::Redo(strategy), "Redone"),
        Undo::Rollback(target @ (Target::Start | Target::Snapshot(_))) => {
            (Command::Rollback(target, strategy), "Rolled back; Redo brings it back")
        }
        Undo::Rollback(part) => {
            (Command::Rollback(part, strategy), "Rejected; Redo brings it back")
        }
    };
    link::report_unsaved(app);
    link::request(
        app,
        move |client, _| client.command(id, command),
        move |app, outcome| match outcome {
            Ok(()) => {
                review::show_changes(app);
                app.say(done);
            }
            Err(failure) => show_refusal(app, id, failure, Some(undo)),
        },
    );
}

fn commit(app: &mut App, task: Task) {
    dialog::prompt(
        app,
        "Commit message",
        Field::selected(commit::message(&task)),
        |app, message| {
            let (root, message) = (app.workspace.clone(), message.to_owned());
            app.sender.spawn(move || commit::commit(&root, &task, &message), report);
        },
    );
}

fn allow(app: &mut App, task: Task) {
    let item = |denial: cocode_core::ports::Denial| {
        Item::new(phrases::denial(&denial), "", move |app| {
            let workspace = app.place();
            let allow = move || {
                let allowed = phrases::denial(&consent::allow(&workspace, &denial)?);
                Ok(format!("Allowed {allowed}, from the next turn or check on"))
            };
            app.sender.spawn(allow, report);
        })
    };
    let title = "Allow for every task in this workspace";
    dialog::Picker::new(title, task.denials.into_iter().map(item).collect()).open(app);
}

fn report(app: &mut App, outcome: anyhow::Result<String>) {
    match outcome {
        Ok(done) => app.say(done),
        Err(error) => app.complain(format!("{error:#}")),
    }
}
