//! Hands the prompt to the engine. If the engine refuses it, the draft comes back.

use std::mem::take;

use cocode_core::contract::Contract;
use cocode_core::engine::Command;
use cocode_core::settings::AgentKind;
use cocode_core::task::{Backend, TaskId, TaskSpec};

use super::unsent;
use crate::app::dialog::{self, Dialog, Item};
use crate::app::panes::Pane;
use crate::app::tasks::{self, link, orders};
use crate::app::{App, review};
use crate::config::consent;

const NO_BOUNDARY: &str = "This machine cannot confine commands: a task's commands could reach all that you can. \
    Edits in the workspace can still be rolled back.";

pub fn send(app: &mut App) {
    let composer = &app.composer;
    let words = composer.draft.field.text().trim();
    let attached =
        composer.attached().filter(|_| composer.agent().is_some() || composer.revised.is_some());
    if words.is_empty() && (composer.revised.is_none() || attached.is_none()) {
        return app.say("Type what is to be done first.");
    }
    let parts =
        [Some(words).filter(|words| !words.is_empty()), attached.map(|it| it.text.as_str())];
    let message = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    app.dialog = None;
    if let Some(id) = app.composer.revised {
        return revise(app, id, message);
    }
    let backend = app.composer.agent().cloned().unwrap_or(Backend::Command(message.clone()));
    let spec = TaskSpec { mode: app.composer.mode, ..TaskSpec::new(message, backend) };
    let file = Some(&app.composer.contract).filter(|path| !path.is_empty());
    let (file, inside) = (file.map(|path| app.workspace.join(path)), app.workspace.join(""));
    app.wait_for(
        move || file.as_deref().map(Contract::read).transpose(),
        move |app, contract| match contract.map(|contract| TaskSpec { contract, ..spec }) {
            Ok(spec) if app.composer.setup.needs_consent => ask_consent(app, spec),
            Ok(spec) => start(app, spec, false),
            Err(error) => {
                app.complain(error.to_string().replace(&*inside.to_string_lossy(), ""));
                app.dialog = Some(Dialog::Task);
            }
        },
    );
}

fn ask_consent(app: &mut App, spec: TaskSpec) {
    let has_own_tools =
        matches!(spec.backend, Backend::Agent { kind, .. } if kind != AgentKind::Acp);
    let without = has_own_tools.then(|| spec.clone());
    let without = without.map(|spec| {
        Item::new("Start with no commands and no checks", "", |app| start(app, spec, false))
    });
    let accept =
        Item::new("Accept that for this workspace, and start", "", |app| start(app, spec, true));
    dialog::ask_warily(app, NO_BOUNDARY, without.into_iter().chain([accept]).collect());
}

fn start(app: &mut App, spec: TaskSpec, accepts_open: bool) {
    let vm_service = app.run.vm_service().filter(|_| app.composer.links_app == Some(true));
    let (is_linked, vm_service) = (vm_service.is_some(), vm_service.map(str::to_owned));
    let (sent, contract) = (unsent::take(app, Vec::new()), take(&mut app.composer.contract));
    link::report_unsaved(app);
    // Not once the engine has answered: by then the user may be typing elsewhere.
    app.focus(Pane::Tasks);
    link::request(
        app,
        move |client, workspace| {
            if accepts_open {
                consent::change(workspace, |consent| consent.open = true)
                    .map_err(|error| format!("{error:#}"))?;
            }
            client.start(spec, vm_service, orders::caller(workspace)?)
        },
        move |app, started| {
            unsent::settle(app, &sent, started.is_ok());
            match started {
                Ok(id) => {
                    if is_linked {
                        crate::app::run::linking::link(app, id);
                    }
                    link::look_for_engine(app);
                    tasks::select(app, id);
                }
                Err(failure) => {
                    if app.composer.contract.is_empty() {
                        app.composer.contract = contract;
                    }
                    app.complain(failure.to_string());
                }
            }
        },
    );
}

fn revise(app: &mut App, id: TaskId, message: String) {
    let attached = app.composer.attached().map_or(0, |_| app.review.comments_on(id).len());
    let comments = app.review.comments.entry(id).or_default().drain(..attached).collect();
    let sent = unsent::take(app, comments);
    review::lay_out(app);
    orders::resume(
        app,
        id,
        |caller| Command::Revise { caller, message },
        move |app, is_taken| {
            unsent::settle(app, &sent, is_taken);
            if is_taken { review::show_changes(app) } else { review::lay_out(app) }
        },
    );
}
