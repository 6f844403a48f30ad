//! Debugging a run: breakpoints, stepping, and the Debug pane's stack and variables.

pub mod breakpoints;
pub mod pause;

use cocode_dart::dap::{Adapter, Exceptions, Resume};

use self::breakpoints::Breakpoints;
use self::pause::Pause;
use super::App;
use super::actions::Action;
use super::dialog::{Item, Picker};
use super::panes::{self, Pane};
use super::run::{self, Mode};

pub const ACTIONS: &[Action] = &[
    Action::new("debug.start", "Debug: start the app, or continue", start_or_continue),
    Action::new("debug.pause", "Debug: pause", interrupt),
    Action::new("debug.step_over", "Debug: step over", |app| resume(app, Resume::StepOver)),
    Action::new("debug.step_in", "Debug: step into", |app| resume(app, Resume::StepIn)),
    Action::new("debug.step_out", "Debug: step out", |app| resume(app, Resume::StepOut)),
    Action::new("debug.breakpoint", "Debug: toggle a breakpoint", breakpoints::toggle),
    Action::new(
        "debug.condition",
        "Debug: set a breakpoint with a condition",
        breakpoints::ask_for_condition,
    ),
    Action::new("debug.clear", "Debug: remove all breakpoints", breakpoints::clear),
    Action::new(
        "debug.exceptions",
        "Debug: choose which exceptions stop the program",
        choose_exceptions,
    ),
    Action::new("debug.evaluate", "Debug: evaluate an expression", pause::ask_for_expression),
    Action::new("pane.debug", "Focus the stack and variables, or go back to the editor", |app| {
        panes::toggle(app, Pane::Debug)
    }),
    Action::key("debug.down", "Select the next frame or variable", |app| pause::step(app, 1)),
    Action::key("debug.up", "Select the previous frame or variable", |app| pause::step(app, -1)),
    Action::key("debug.other_list", "Switch between the stack and the variables", |app| {
        app.debug.pause.iter_mut().for_each(|pause| pause.is_in_stack ^= true);
    }),
    Action::key("debug.open", "Open or close the variable", pause::toggle_selected),
];

/// One isolate of one run that waits for the user.
#[derive(Clone)]
pub struct Stop {
    session: u64,
    thread: u64,
    pub reason: String,
}

#[derive(Default)]
pub struct Debug {
    pub breakpoints: Breakpoints,
    exceptions: Exceptions,
    /// The first is the one in `pause`.
    stops: Vec<Stop>,
    pub pause: Option<Pause>,
    /// Goes up whenever the shown stop is over, which outdates frames on their way.
    pauses: u64,
    /// Goes up whenever other variables are to be shown, which outdates those on their way.
    views: u64,
}

impl Debug {
    pub fn configure(&self, adapter: &Adapter, mode: Mode) {
        adapter.stop_on(if mode == Mode::Debug { self.exceptions } else { Exceptions::Never });
        if mode == Mode::Debug {
            self.breakpoints.send_all(adapter);
        }
    }
}

pub fn is_on(app: &App) -> bool {
    app.run.sessions.iter().any(|session| session.mode == Mode::Debug)
}

/// The section of the keymap whose keys come first while something is debugged.
pub fn context(app: &App) -> Option<&'static str> {
    (is_on(app) && super::input::contexts(app).contains(&"global")).then_some("debugging")
}

fn adapters(app: &App) -> impl Iterator<Item = &Adapter> {
    let debugged = app.run.sessions.iter().filter(|session| session.mode == Mode::Debug);
    debugged.filter_map(|session| session.adapter.as_ref())
}

fn adapter(app: &App, id: u64) -> Option<&Adapter> {
    app.run.sessions.iter().find(|session| session.id == id)?.adapter.as_ref()
}

/// An app that runs already becomes debugged, with its state kept.
fn start_or_continue(app: &mut App) {
    match app.run.app() {
        _ if !app.debug.stops.is_empty() => resume(app, Resume::Continue),
        Some(session) => {
            session.mode = Mode::Debug;
            session.adapter.iter().for_each(|adapter| app.debug.configure(adapter, Mode::Debug));
            app.say("The app is running, and stops at breakpoints");
        }
        None => run::start_usual(app, Mode::Debug),
    }
}

fn resume(app: &mut App, how: Resume) {
    let Some(&Stop { session, thread, .. }) = app.debug.stops.first() else {
        return app.say("The program is not paused");
    };
    adapter(app, session).inspect(|adapter| adapter.resume(thread, how));
    on_continued(app, session, Some(thread));
}

fn interrupt(app: &mut App) {
    let Some(session) = app.run.sessions.iter().rfind(|session| session.mode == Mode::Debug) else {
        return app.say("Nothing is being debugged");
    };
    session.adapter.iter().for_each(Adapter::pause);
}

fn choose_exceptions(app: &mut App) {
    let item = |(label, exceptions): (&str, Exceptions)| {
        let detail = if exceptions == app.debug.exceptions { "now" } else { "" };
        Item::new(label, detail, move |app| {
            app.debug.exceptions = exceptions;
            adapters(app).for_each(|adapter| adapter.stop_on(exceptions));
        })
    };
    let all =
        [("Uncaught", Exceptions::Uncaught), ("All", Exceptions::All), ("None", Exceptions::Never)];
    Picker::new("Exceptions to stop on", all.map(item).into()).open(app);
}

pub fn on_stopped(app: &mut App, session: u64, thread: u64, reason: String) {
    on_continued(app, session, Some(thread));
    app.debug.stops.push(Stop { session, thread, reason });
    if let [only] = &app.debug.stops[..] {
        pause::show(app, only.clone());
    }
}

/// Without a `thread`, the whole run has ended.
pub fn on_continued(app: &mut App, session: u64, thread: Option<u64>) {
    let is_over =
        |stop: &Stop| stop.session == session && thread.is_none_or(|it| it == stop.thread);
    let was_shown = app.debug.stops.first().is_some_and(is_over);
    app.debug.stops.retain(|stop| !is_over(stop));
    if was_shown {
        app.debug.pause = None;
        app.debug.pauses += 1;
        app.debug.views += 1;
        app.debug.stops.first().cloned().into_iter().for_each(|next| pause::show(app, next));
    }
}

/// The reloaded code has none of the breakpoints, and their lines may have moved.
pub fn on_reloaded(app: &mut App, id: u64) {
    if let Some(session) = app.run.session(id) {
        session.adapter.iter().for_each(|adapter| app.debug.configure(adapter, session.mode));
    }
}
