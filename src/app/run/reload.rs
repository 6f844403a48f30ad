//! Hot reload and hot restart, and when a reload comes by itself.

use std::time::{Duration, Instant};

use cocode_dart::dap::Reloaded;

use super::{fail, linking, session};
use crate::app::{App, debug, editor};
use crate::ui::Role;

/// Makes one reload of saving several files.
const SETTLE: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Reloads {
    pub has_started: bool,
    is_due: bool,
    is_under_way: bool,
}

pub fn soon(app: &mut App) {
    app.run.app().into_iter().for_each(|session| session.reloads.is_due = true);
    look_again(app);
}

/// Call when what held a reload back may have gone.
pub fn look_again(app: &mut App) {
    if app.run.app().is_some_and(|session| session.reloads.is_due) {
        app.timers.within("hot reload", SETTLE, if_due);
    }
}

pub fn if_due(app: &mut App) {
    let task = linking::task_in_the_way(app);
    let is_free = |it: &Reloads| it.is_due && it.has_started && !it.is_under_way;
    match (app.run.app().filter(|session| is_free(&session.reloads)), task) {
        (Some(session), Some(id)) => {
            session.status = (format!("reload waits for task {id}"), Role::Warning)
        }
        (Some(_), None) => send(app, false),
        (None, _) => {}
    }
}

/// At the user's wish, so it saves every file first.
pub fn now(app: &mut App, restarts: bool) {
    match app.run.app().map(|session| session.reloads.has_started) {
        Some(true) => editor::save_all_then(app, move |app| send(app, restarts)),
        Some(false) => app.say("The app is still starting"),
        None => app.say("No app is running"),
    }
}

/// Only Flutter has a hot restart; a Dart program is started again.
pub fn restart(app: &mut App) {
    match app.run.app().filter(|it| !it.launch.is_flutter).map(|it| (it.launch.clone(), it.mode)) {
        Some((launch, mode)) => session::start(app, launch, mode),
        None => now(app, true),
    }
}

fn send(app: &mut App, restarts: bool) {
    let Some(session) = app.run.app() else { return };
    let Some(adapter) = &session.adapter else { return };
    session.reloads.is_due = false;
    session.reloads.is_under_way = true;
    session.status = ("reloading…".to_owned(), Role::Muted);
    let (id, sender, began) = (session.id, app.sender.clone(), Instant::now());
    adapter.reload(restarts, move |outcome| {
        let took = began.elapsed();
        sender.send(move |app| {
            report(app, id, if restarts { "restart" } else { "reload" }, outcome, took)
        });
    });
}

fn report(app: &mut App, id: u64, what: &str, outcome: Reloaded, took: Duration) {
    let Some(session) = app.run.session(id) else { return };
    session.reloads.is_under_way = false;
    session.status = ("running".to_owned(), Role::Success);
    match outcome {
        Reloaded::Yes => {
            let text = format!("Hot {what} took {} ms", took.as_millis());
            app.run.log.note(&text, Role::Success);
            app.say(text);
            debug::on_reloaded(app, id);
        }
        Reloaded::No(reason) => {
            session.status = (format!("{what} failed"), Role::Error);
            fail(app, &format!("Hot {what} failed"), &reason);
        }
        Reloaded::Unknown => {
            app.say(format!("Asked for a hot {what}; the Run log tells how it went"))
        }
    }
    if_due(app);
}
