//! One run, from saving the files to the program's end.

use std::path::Path;
use std::sync::{Arc, mpsc};

use cocode_dart::dap::{Adapter, Event};
use cocode_dart::launch::{self, Launch};

use super::{fail, log, reload, testing};
use crate::app::dialog::{self, Field};
use crate::app::panes::Pane;
use crate::app::sdk::with_sdk;
use crate::app::{App, debug, editor};
use crate::ui::Role;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Run,
    /// Stops at breakpoints and exceptions.
    Debug,
}

pub struct Session {
    pub id: u64,
    pub launch: Launch,
    pub mode: Mode,
    /// Nothing until it has started.
    pub adapter: Option<Adapter>,
    /// For the status line.
    pub status: (String, Role),
    pub(super) vm_service: Option<String>,
    pub(super) reloads: reload::Reloads,
    /// The test runner's events so far, one a line.
    pub(super) report: String,
    folder: Arc<Path>,
    is_stopping: bool,
}

/// Saves every file first, and ends the earlier run of the same kind.
pub fn start(app: &mut App, launch: Launch, mode: Mode) {
    let earlier = app.run.sessions.iter().find(|it| it.launch.is_test == launch.is_test);
    earlier.map(|it| it.id).into_iter().for_each(|id| remove(app, id));
    editor::save_all_then(app, move |app| {
        let run = &mut app.run;
        run.sessions.retain(|session| session.launch.is_test != launch.is_test);
        if run.sessions.is_empty() {
            run.log = log::Log::default();
        }
        run.log.selected = None;
        let folder = launch.folder.as_path().into();
        run.log.write(&format!("Starting {}\n", launch.name), Role::Title, &folder);
        run.sessions_started += 1;
        let id = run.sessions_started;
        run.sessions.push(Session {
            id,
            launch: launch.clone(),
            mode,
            adapter: None,
            status: ("starting…".to_owned(), Role::Muted),
            vm_service: None,
            reloads: reload::Reloads::default(),
            report: String::new(),
            folder,
            is_stopping: false,
        });
        app.panes.show(Pane::Run);
        start_adapter(app, id, launch);
    });
}

fn start_adapter(app: &App, id: u64, launch: Launch) {
    let sender = app.sender.clone();
    with_sdk(
        app,
        move |found| {
            if !launch::is_resolved(&launch.program) {
                launch::pub_get(&found.sdk, &launch.program)?;
            }
            Adapter::start(&found.sdk, &launch, move |event| {
                let (taken, wait) = mpsc::channel::<()>();
                let is_output = matches!(event, Event::Output { .. });
                sender.send(move |app| {
                    on_event(app, id, event);
                    drop(taken);
                });
                // A program that prints without end must not pile its output up ahead of keys.
                if is_output {
                    wait.recv().ok();
                }
            })
        },
        move |app, adapter| match adapter {
            Ok(adapter) => launch_program(app, id, adapter),
            Err(error) => on_event(app, id, Event::Ended(Some(error.to_string()))),
        },
    );
}

fn launch_program(app: &mut App, id: u64, adapter: Adapter) {
    let Some(session) = app.run.session(id) else { return };
    app.debug.configure(&adapter, session.mode);
    let (attaches, sender) =
        (session.mode == Mode::Debug || !session.launch.is_test, app.sender.clone());
    adapter.launch(&session.launch, &app.workspace, attaches, move |answer| {
        if let Err(reason) = answer {
            sender.send(move |app| on_event(app, id, Event::Ended(Some(reason))));
        }
    });
    if session.launch.is_test {
        session.status.0 = "testing…".to_owned();
    }
    session.adapter = Some(adapter);
}

fn on_event(app: &mut App, id: u64, event: Event) {
    let super::Run { sessions, log, .. } = &mut app.run;
    let Some(session) = sessions.iter_mut().find(|session| session.id == id) else { return };
    match event {
        Event::Output { text, is_error } => {
            let role = match text.chars().next() {
                Some('✓') if session.launch.is_test => Role::Success,
                Some('✖') if session.launch.is_test => Role::Error,
                _ if is_error => Role::Error,
                _ => Role::Text,
            };
            log.write(&text, role, &session.folder);
        }
        Event::Progress(text) if !session.reloads.has_started => {
            session.status = (text, Role::Muted)
        }
        Event::Progress(_) => {}
        Event::Started => {
            (session.reloads.has_started, session.status) =
                (true, ("running".to_owned(), Role::Success));
            reload::if_due(app);
        }
        Event::VmService(address) => session.vm_service = Some(address),
        Event::Stopped { thread, reason } if session.mode == Mode::Debug => {
            debug::on_stopped(app, id, thread, reason)
        }
        // `debugger()` or DevTools has stopped it. An exception does so only for a task's check.
        Event::Stopped { thread, reason } if reason == "breakpoint" || reason == "step" => {
            session.mode = Mode::Debug;
            debug::on_stopped(app, id, thread, reason);
        }
        Event::Stopped { .. } => {}
        Event::Continued { thread } => debug::on_continued(app, id, Some(thread)),
        Event::Test(event) => session.report += &format!("{event}\n"),
        Event::Ended(failure) => {
            let (launch, report) = (session.launch.clone(), std::mem::take(&mut session.report));
            let failure = failure.filter(|_| !session.is_stopping);
            remove(app, id);
            match failure {
                Some(reason) => fail(app, &format!("Cannot run {}", launch.name), &reason),
                None if launch.is_test => testing::sum_up(app, &launch, &report),
                None => app.say(format!("{} has ended", launch.name)),
            }
        }
    }
}

/// Asks the latest run to end. Asked again, it does not wait.
pub fn stop(app: &mut App) {
    let Some(session) = app.run.sessions.last_mut() else { return app.say("Nothing is running") };
    let was_stopping = std::mem::replace(&mut session.is_stopping, true);
    if !was_stopping && session.adapter.as_ref().is_some_and(Adapter::terminate) {
        session.status = ("stopping…".to_owned(), Role::Muted);
    } else {
        let id = session.id;
        on_event(app, id, Event::Ended(None));
    }
}

pub fn ask_for_input(app: &mut App) {
    dialog::prompt(app, "A line for the program to read", Field::default(), |app, line| {
        if feed(app, Some(format!("{line}\n"))) {
            app.run.log.write(&format!("{line}\n"), Role::Accent, &app.workspace.as_path().into());
        }
    });
}

/// Nothing ends the program's input. False, with a message, if it takes none.
pub fn feed(app: &mut App, text: Option<String>) -> bool {
    let adapter = app.run.app().and_then(|session| session.adapter.as_ref());
    let is_taken = adapter.is_some_and(|adapter| adapter.feed(text));
    if !is_taken {
        app.complain("No Dart program that takes input is running");
    }
    is_taken
}

fn remove(app: &mut App, id: u64) {
    app.run.sessions.retain(|session| session.id != id);
    debug::on_continued(app, id, None);
    if app.panes.is_shown(Pane::Debug) && !debug::is_on(app) {
        app.panes.show(Pane::Run);
    }
}
