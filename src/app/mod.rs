//! The TUI's state and everything that changes it. [`crate::ui`] draws it.
//!
//! Only the event loop's thread touches [`App`], and it never waits for the disk or a child: slow
//! work goes to a [`Worker`] or a thread, which reports back through a [`Sender`].
//!
//! | to add | change |
//! | --- | --- |
//! | an action | its module's `ACTIONS`, listed in [`actions`], and a key in `keymaps/default.toml` |
//! | a pane | [`Pane`], and the matches that then fail to compile |
//! | a dialog | [`Dialog`], likewise |

pub mod actions;
pub mod compose;
pub mod debug;
pub mod dialog;
pub mod editor;
mod event_loop;
pub mod events;
pub mod git;
pub mod host;
pub mod input;
pub mod keymap;
pub mod language;
mod new_project;
mod palette;
pub mod panes;
pub mod problems;
pub mod reports;
pub mod review;
pub mod run;
mod sdk;
pub mod search;
mod session;
pub mod settings;
pub mod tasks;
pub mod terminal;
pub mod tree;
mod watch;
pub mod wrap;

use std::path::{Path, PathBuf};

use cocode_text::visible_line;
use ratatui::layout::Size;
use unicode_normalization::UnicodeNormalization;

use self::dialog::Dialog;
use self::editor::{Editor, Place};
use self::events::{Sender, Timers, Worker};
use self::keymap::Keymap;
use self::panes::{Pane, Panes};
use self::settings::Settings;
use crate::ui::Theme;
use crate::workspace::Workspace;

pub struct Launch {
    pub workspace: PathBuf,
    /// Each with the line to show, counted from 1.
    pub files: Vec<(PathBuf, Option<usize>)>,
    pub config_dir: PathBuf,
}

/// Runs the TUI until the user quits.
pub fn run(launch: Launch) -> anyhow::Result<()> {
    event_loop::run(launch)
}

/// A line for the status bar, shown until the next key.
pub struct Message {
    pub text: String,
    pub is_error: bool,
}

pub struct App {
    pub workspace: PathBuf,
    pub config_dir: PathBuf,
    state_dir: PathBuf,
    pub settings: Settings,
    pub keymap: Keymap,
    pub theme: Theme,

    pub panes: Panes,
    pub editor: Editor,
    pub tree: tree::Tree,
    pub terminals: terminal::Terminals,
    pub git: git::Git,
    last_search: search::Search,
    session: session::Session,
    pub tasks: tasks::Tasks,
    pub review: review::Review,
    pub composer: compose::Composer,
    pub reports: reports::Reports,
    pub language: language::Language,
    pub problems: problems::Problems,
    pub run: run::Run,
    pub debug: debug::Debug,
    pub dialog: Option<Dialog>,
    pub message: Option<Message>,

    pub sender: Sender,
    pub timers: Timers,
    /// Reads and writes the open files, in the order asked.
    pub disk: Worker,
    pub host: host::Requests,
    watch: watch::Watch,
    input: input::Queue,
}

impl App {
    fn new(launch: Launch, sender: Sender, size: Size) -> Self {
        let place =
            Workspace { root: launch.workspace.clone(), config_dir: launch.config_dir.clone() };
        let mut app = Self {
            state_dir: crate::config::state_folder(&place),
            tasks: tasks::Tasks::new(tasks::link::Link::new(place.clone(), &sender)),
            reports: reports::Reports::new(launch.files.is_empty()),
            review: review::Review::default(),
            composer: compose::Composer::default(),
            tree: tree::Tree::new(&launch.workspace, &sender),
            workspace: launch.workspace,
            config_dir: launch.config_dir,
            settings: Settings::default(),
            keymap: Keymap::default(),
            theme: Theme::default(),
            panes: Panes::new(size),
            editor: Editor::new(&sender),
            terminals: terminal::Terminals::default(),
            git: git::Git::new(&sender),
            last_search: search::Search::default(),
            session: session::Session::default(),
            language: language::Language::new(&sender),
            problems: problems::Problems::default(),
            run: run::Run::default(),
            debug: debug::Debug::default(),
            dialog: None,
            message: None,
            timers: Timers::default(),
            disk: Worker::new(&sender),
            host: host::Requests::default(),
            watch: watch::Watch::new(&sender),
            input: input::Queue::default(),
            sender,
        };
        app.focus(Pane::Tree);
        let shown = launch.files.last().map(|(path, _)| path.clone());
        for (path, line) in launch.files {
            editor::open(&mut app, &path, line.map(|line| Place::line(line.saturating_sub(1))));
        }
        settings::load(&mut app);
        if shown.is_none() {
            session::restore(&mut app);
        }
        editor::drafts::recover(&mut app);
        compose::unsent::restore(&mut app);
        tree::start(&mut app, shown);
        app
    }

    fn place(&self) -> Workspace {
        Workspace { root: self.workspace.clone(), config_dir: self.config_dir.clone() }
    }

    /// Shows `pane` and sends the keys to it.
    pub fn focus(&mut self, pane: Pane) {
        // A command in the terminal may have changed files in folders that are not watched.
        if self.panes.focused() == Pane::Terminal {
            git::refresh(self);
        }
        self.panes.focus(pane);
        pane.on_focus(self);
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.message = Some(Message { text: text.into(), is_error: false });
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.message = Some(Message { text: text.into(), is_error: true });
    }

    /// Runs `work` after the disk work asked for so far. Later keys wait until `then` has run.
    pub fn wait_for<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.input.hold();
        self.disk.run(work, |app, result| {
            app.input.release();
            then(app, result);
        });
    }

    /// `path` as it is shown: from the workspace, if it is inside.
    pub fn relative(&self, path: &Path) -> String {
        shown(path.strip_prefix(&self.workspace).unwrap_or(path))
    }

    /// Brings what depends on the size of the panes up to date, so that drawing changes nothing.
    fn prepare_frame(&mut self) {
        tasks::link::report_unsaved(self);
        if let Some(Dialog::Task) = self.dialog {
            self.composer.prepare(self.panes.size);
        }
        for (pane, area) in self.panes.areas() {
            pane.prepare(self, area);
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.prepare(self.panes.size);
        }
    }

    /// Starts the work that must not delay a frame.
    fn after_frame(&mut self) {
        editor::after_frame(self);
        git::after_frame(self);
        tasks::after_frame(self);
        compose::unsent::store_soon(self);
        language::after_frame(self);
        debug::breakpoints::after_frame(self);
    }
}

/// A path as people read it: composed, and with no character that could drive the terminal.
pub fn shown(path: impl AsRef<Path>) -> String {
    let text = visible_line(&path.as_ref().to_string_lossy()).into_owned();
    if text.is_ascii() { text } else { text.nfc().collect() }
}

pub fn shown_name(path: &Path) -> String {
    shown(path.file_name().unwrap_or(path.as_os_str()))
}
