//! Starting the server, starting it again after a crash, and asking it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cocode_dart::lsp::{Event, Options, Server};
use cocode_dart::{Answer, launch};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Language, edits, marks, sync};
use crate::app::App;
use crate::app::sdk::{Found, with_sdk};

/// After this many crashes within [`CRASH_WINDOW`] it is left off.
const MOST_CRASHES: usize = 5;
const CRASH_WINDOW: Duration = Duration::from_mins(3);

type Waiter = Box<dyn FnOnce(&mut App)>;

#[derive(Default)]
enum State {
    #[default]
    Off,
    Starting(Vec<Waiter>),
    Ready(Server),
    Failed(String),
}

#[derive(Default)]
pub struct Link {
    state: State,
    /// Tells this server's events from an earlier one's.
    starts: u64,
    is_analysed: bool,
    crashes: Vec<Instant>,
    /// Where a package has been looked for.
    probed: BTreeSet<PathBuf>,
}

impl Link {
    pub fn server(&mut self) -> Option<&mut Server> {
        if let State::Ready(server) = &mut self.state { Some(server) } else { None }
    }

    pub fn is_wanted(&self) -> bool {
        matches!(self.state, State::Starting(_) | State::Ready(_))
    }
}

impl Language {
    /// Why no problem shown does not mean that there is none.
    pub fn hindrance(&self) -> Option<&str> {
        match &self.link.state {
            State::Off => Some("The language server is not running"),
            State::Failed(reason) => Some(reason),
            _ => (!self.link.is_analysed).then_some("Analysing…"),
        }
    }

    /// For the status line.
    pub fn status(&self) -> Option<&'static str> {
        match self.link.state {
            State::Off => None,
            State::Failed(_) => Some("no analysis"),
            _ => (!self.link.is_analysed).then_some("analysing…"),
        }
    }
}

pub fn start_in_a_package(app: &mut App) {
    let link = &mut app.language.link;
    if !app.settings.language_server || !matches!(link.state, State::Off) {
        return;
    }
    let open = app.editor.document().filter(|document| sync::is_served(document));
    let place = open.map_or(&app.workspace, |document| &document.real_path).clone();
    if link.probed.insert(place.clone()) {
        app.language.worker.run(
            move || launch::package_of(&place).is_some(),
            |app, is_in_package| {
                if is_in_package && matches!(app.language.link.state, State::Off) {
                    start(app, Vec::new());
                }
            },
        );
    }
}

pub fn restart(app: &mut App) {
    app.language.link.crashes.clear();
    let waiters = stop(app, State::Off);
    start(app, waiters);
}

/// Forgets all that the server said, and gives back those who waited for it.
fn stop(app: &mut App, next: State) -> Vec<Waiter> {
    app.problems.forget_diagnostics();
    app.language.synced.clear();
    let link = &mut app.language.link;
    (link.starts, link.is_analysed) = (link.starts + 1, false);
    match std::mem::replace(&mut link.state, next) {
        State::Starting(waiters) => waiters,
        State::Ready(server) => {
            std::thread::spawn(|| server.shut_down());
            Vec::new()
        }
        State::Off | State::Failed(_) => Vec::new(),
    }
}

fn start(app: &mut App, waiters: Vec<Waiter>) {
    app.language.link.state = State::Starting(waiters);
    let (starts, sender) = (app.language.link.starts, app.sender.clone());
    let is_current = move |app: &App| app.language.link.starts == starts;
    let work = move |Found { sdk, workspace, is_trusted }| {
        let only_open_packages = workspace.check_can_hold_tasks().is_err();
        let options =
            Options { root: &workspace.root, only_open_packages, allows_plugins: is_trusted };
        Server::start(&sdk, &options, move |event| {
            sender.send(move |app| {
                if is_current(app) {
                    on_event(app, event)
                }
            });
        })
    };
    with_sdk(app, work, move |app, server| match server {
        _ if !is_current(app) => {}
        Ok(server) => {
            let before = std::mem::replace(&mut app.language.link.state, State::Ready(server));
            if let State::Starting(waiters) = before {
                waiters.into_iter().for_each(|waiter| waiter(app));
            }
        }
        Err(error) => fail(app, format!("The language server cannot start: {error}")),
    });
}

fn fail(app: &mut App, reason: String) {
    stop(app, State::Failed(reason.clone())).into_iter().for_each(|waiter| waiter(app));
    app.complain(reason);
}

fn on_event(app: &mut App, event: Event) {
    match event {
        Event::Diagnostics(path, found) => {
            app.problems.set(path.clone(), found);
            marks::place_problems(app, &path);
        }
        Event::ClosingLabels(path, labels) => marks::place_labels(app, &path, labels),
        Event::Analysed => app.language.link.is_analysed = true,
        Event::Message(text) => app.say(text.replace('\n', " ")),
        Event::Edit(request, edit) => edits::apply(app, edit, |app, outcome| {
            if let Some(server) = app.language.link.server() {
                server.applied(request, outcome);
            }
        }),
        Event::Ended(reason) => {
            let crashes = &mut app.language.link.crashes;
            crashes.retain(|at| at.elapsed() < CRASH_WINDOW);
            crashes.push(Instant::now());
            if crashes.len() >= MOST_CRASHES {
                return fail(app, format!("The language server keeps crashing: {reason}"));
            }
            let waiters = stop(app, State::Off);
            start(app, waiters);
            app.say("The language server crashed, and is starting again");
        }
    }
}

/// Runs `then` once the server knows the open files' text, or has failed to start.
pub fn when_ready(app: &mut App, then: impl FnOnce(&mut App) + 'static) {
    let then: Waiter = Box::new(|app| {
        sync::flush(app);
        then(app);
    });
    match &mut app.language.link.state {
        State::Ready(_) => then(app),
        State::Starting(waiters) => waiters.push(then),
        State::Off | State::Failed(_) => start(app, vec![then]),
    }
}

pub fn request<T: DeserializeOwned + Send + 'static>(
    app: &mut App,
    method: &str,
    params: Value,
    then: impl FnOnce(&mut App, Answer<T>) + Send + 'static,
) {
    let (method, sender) = (method.to_owned(), app.sender.clone());
    when_ready(app, move |app| match app.language.link.server() {
        Some(server) => {
            server.request(&method, params, move |answer| _ = sender.send(|app| then(app, answer)))
        }
        None => then(app, Err("The language server is not running".to_owned())),
    });
}

/// For what the user asked for: a refusal is shown, and so is `nothing` for an empty answer.
pub fn ask<T: DeserializeOwned + Send + 'static>(
    app: &mut App,
    method: &str,
    params: Value,
    nothing: &'static str,
    then: impl FnOnce(&mut App, T) + Send + 'static,
) {
    request(app, method, params, move |app, answer| match answer {
        Ok(Some(found)) => then(app, found),
        Ok(None) if nothing.is_empty() => {}
        Ok(None) => app.say(nothing),
        Err(reason) => app.complain(reason.replace('\n', " ")),
    });
}
