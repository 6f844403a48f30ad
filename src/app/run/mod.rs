//! Running an app and its tests, each under a debug adapter, and the Run pane that shows them.

pub mod linking;
pub mod log;
mod reload;
mod session;
mod targets;
mod testing;

use std::collections::BTreeSet;
use std::path::Path;

use cocode_core::task::TaskId;
use cocode_dart::launch::{self, DevTools, Device, Launch};

pub use self::session::Mode;
use self::session::Session;
pub use self::targets::start_usual;
use super::App;
use super::actions::Action;
use super::host::clipboard::{self, Copied};
use super::panes::{self, Pane};
use super::sdk::with_sdk;
use crate::ui::Role;

pub const ACTIONS: &[Action] = &[
    Action::new("run.start", "Run: start the app", |app| start_usual(app, Mode::Run)),
    Action::new("run.target", "Run: choose what to start", |app| {
        targets::choose(app, Mode::Run, true)
    }),
    Action::new("run.device", "Run: choose the device", targets::choose_device),
    Action::new(
        "run.options",
        "Run: set options such as --flavor and --dart-define",
        targets::ask_for_options,
    ),
    Action::new("run.stop", "Run: stop the tests or the app", session::stop),
    Action::new("run.reload", "Run: hot reload", |app| reload::now(app, false)),
    Action::new("run.restart", "Run: hot restart", reload::restart),
    Action::new("run.input", "Run: give the program a line of input", session::ask_for_input),
    Action::new("run.end_input", "Run: end the program's input", |app| {
        _ = session::feed(app, None)
    }),
    Action::new("run.devtools", "Run: copy the DevTools link", devtools),
    Action::new("run.pub_get", "Run: pub get", |app| {
        let file = app.editor.document().map_or(&app.workspace, |document| &document.real_path);
        pub_get(app, &file.clone());
    }),
    Action::new("test.here", "Test: run the test at the caret", |app| {
        testing::at_caret(app, Mode::Run)
    }),
    Action::new("test.debug", "Test: debug the test at the caret", |app| {
        testing::at_caret(app, Mode::Debug)
    }),
    Action::new("test.file", "Test: run the tests in this file", testing::in_file),
    Action::new("test.again", "Test: run the last tests again", testing::again),
    Action::new("test.next_failure", "Test: go to the next failure", testing::next_failure),
    Action::new("pane.run", "Focus the Run log, or go back to the editor", |app| {
        panes::toggle(app, Pane::Run)
    }),
    Action::new("log.copy", "Run: copy the log", log::copy),
    Action::new("log.clear", "Run: clear the log", |app| app.run.log = log::Log::default()),
    Action::key("log.down", "Select the next line of the log", |app| app.run.log.step(1)),
    Action::key("log.up", "Select the previous line of the log", |app| app.run.log.step(-1)),
    Action::key("log.page_down", "Go a page down the log", |app| app.run.log.page(1)),
    Action::key("log.page_up", "Go a page up the log", |app| app.run.log.page(-1)),
    Action::key("log.end", "Follow the end of the log", |app| app.run.log.selected = None),
    Action::key("log.open", "Go to the place that the line names", log::open_selected),
];

#[derive(Default)]
pub struct Run {
    pub log: log::Log,
    /// At most one of an app and one of tests, the latest last.
    pub sessions: Vec<Session>,
    sessions_started: u64,
    /// What was started last.
    target: Option<Launch>,
    device: Option<Device>,
    /// For `flutter` or `dart`, after the target's own.
    options: String,
    tests: testing::Tests,
    linked: BTreeSet<TaskId>,
    devtools: Option<DevTools>,
}

impl Run {
    pub fn app(&mut self) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|session| !session.launch.is_test)
    }

    pub fn session(&mut self, id: u64) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|session| session.id == id)
    }

    /// Where the running app takes hot reloads.
    pub fn vm_service(&self) -> Option<&str> {
        self.sessions.iter().find(|session| !session.launch.is_test)?.vm_service.as_deref()
    }
}

pub fn on_saved(app: &mut App, path: &Path) {
    super::debug::breakpoints::on_saved(app, path);
    if path.ends_with("pubspec.yaml") {
        pub_get(app, path);
    } else if app.settings.reload_on_save && path.extension().is_some_and(|it| it == "dart") {
        reload::soon(app);
    }
}

fn pub_get(app: &mut App, inside: &Path) {
    let inside = inside.to_owned();
    app.run.log.note("Running pub get…", Role::Muted);
    with_sdk(
        app,
        move |found| launch::pub_get(&found.sdk, &inside),
        |app, outcome| match outcome {
            Ok(printed) => {
                app.run.log.note(&printed, Role::Muted);
                app.say("Got the dependencies");
            }
            Err(error) => fail(app, "pub get failed", &error.to_string()),
        },
    );
}

fn fail(app: &mut App, what: &str, reason: &str) {
    app.run.log.note(&format!("{what}:\n{reason}"), Role::Error);
    app.panes.show(Pane::Run);
    app.complain(what);
}

fn devtools(app: &mut App) {
    let Some(vm_service) = app.run.vm_service() else { return app.say("No app is running") };
    let Some(link) = app.run.devtools.as_ref().map(|server| server.link(vm_service)) else {
        return with_sdk(
            app,
            |found| DevTools::start(&found.sdk),
            |app, server| match server {
                Ok(server) => {
                    app.run.devtools.get_or_insert(server);
                    devtools(app);
                }
                Err(error) => fail(app, "DevTools cannot start", &error.to_string()),
            },
        );
    };
    app.run.log.note(&format!("DevTools: {link}"), Role::Accent);
    app.panes.show(Pane::Run);
    clipboard::copy(app, Copied { text: link, is_whole_lines: false });
    app.say("Copied the DevTools link");
}
