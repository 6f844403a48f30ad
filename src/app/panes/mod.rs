//! The panes: what each is called, where it goes, and which module serves it.

mod arrangement;

use ratatui::layout::{Position, Rect};
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

pub use self::arrangement::{Panes, Slot};
use super::actions::Action;
use super::input::Input;
use super::{App, editor, review, tasks, terminal, tree};

pub const ACTIONS: &[Action] = &[
    Action::new("pane.next", "Focus the next pane", |app| app.focus(app.panes.neighbour(1))),
    Action::new("pane.previous", "Focus the previous pane", |app| {
        app.focus(app.panes.neighbour(-1))
    }),
    Action::new("pane.editor", "Focus the editor", |app| app.focus(Pane::Editor)),
    Action::new("pane.tree", "Focus the file tree, or go back to the editor", |app| {
        toggle(app, Pane::Tree)
    }),
    Action::new("pane.terminal", "Focus the terminal, or go back to the editor", |app| {
        toggle(app, Pane::Terminal)
    }),
    Action::new("pane.toggle_tree", "Show or hide the file tree", |app| {
        app.panes.toggle(Pane::Tree)
    }),
    Action::new("pane.hide", "Hide the focused pane", |app| app.panes.hide(app.panes.focused())),
    Action::new("pane.zoom", "Zoom the focused pane, or end the zoom", |app| {
        app.panes.is_zoomed ^= true
    }),
    Action::new("pane.grow", "Grow the focused pane", |app| app.panes.grow(1)),
    Action::new("pane.shrink", "Shrink the focused pane", |app| app.panes.grow(-1)),
];

/// An action's name, and the word or two that the status line shows beside its key.
pub type Hint = (&'static str, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pane {
    Tree,
    Editor,
    Terminal,
    Review,
    Tasks,
    Problems,
    Run,
    Debug,
}

impl Pane {
    /// In the order of their titles within a slot.
    const ALL: &[Self] = &[
        Self::Tree,
        Self::Editor,
        Self::Review,
        Self::Tasks,
        Self::Terminal,
        Self::Problems,
        Self::Run,
        Self::Debug,
    ];

    pub fn slot(self) -> Slot {
        match self {
            Self::Tree => Slot::Left,
            Self::Editor | Self::Review => Slot::Centre,
            Self::Tasks => Slot::Right,
            Self::Terminal | Self::Problems | Self::Run | Self::Debug => Slot::Bottom,
        }
    }

    /// Shown above the pane. A pane in the centre draws its own.
    fn title(self, app: &App) -> String {
        match self {
            Self::Tree => super::shown_name(&app.workspace),
            Self::Editor | Self::Review => String::new(),
            Self::Tasks => "Tasks".into(),
            Self::Terminal => app.terminals.title(),
            Self::Problems => super::problems::title(app),
            Self::Run => "Run".to_owned(),
            Self::Debug => "Debug".to_owned(),
        }
    }

    /// The sections of the keymap that apply in the pane, the most particular first.
    pub fn contexts(self) -> &'static [&'static str] {
        match self {
            Self::Tree => &["tree", "global", "always"],
            Self::Editor => &["editor", "global", "always"],
            Self::Review => &["review", "global", "always"],
            Self::Tasks => &["tasks", "global", "always"],
            Self::Terminal => &["terminal", "always"],
            Self::Problems => &["problems", "global", "always"],
            Self::Run => &["run", "global", "always"],
            Self::Debug => &["debugging", "debug", "global", "always"],
        }
    }

    /// The most useful first: the last are dropped when the line is short.
    pub fn hints(self, app: &App) -> &'static [Hint] {
        match self {
            Self::Tree => &[
                ("task.new", "new task"),
                ("tree.open", "open"),
                ("tree.create", "new"),
                ("tree.rename", "rename"),
                ("tree.delete", "delete"),
            ],
            Self::Editor => &[
                ("task.new", "new task"),
                ("file.save", "save"),
                ("file.open", "files"),
                ("find.open", "find"),
                ("pane.terminal", "terminal"),
                ("app.quit", "quit"),
            ],
            Self::Review => app.review.hints(),
            Self::Tasks => &[
                ("task.new", "new task"),
                ("tasks.next_button", "next button"),
                ("tasks.press", "press it"),
                ("review.open", "review"),
            ],
            Self::Run => &[
                ("run.start", "run"),
                ("run.reload", "reload"),
                ("run.restart", "restart"),
                ("run.stop", "stop"),
            ],
            Self::Debug => &[
                ("debug.start", "continue"),
                ("debug.step_over", "over"),
                ("debug.step_in", "into"),
                ("debug.step_out", "out"),
                ("debug.evaluate", "evaluate"),
            ],
            Self::Problems => &[("problems.open", "go to"), ("pane.editor", "editor")],
            Self::Terminal => &[("pane.next", "next pane"), ("terminal.page_up", "scroll")],
        }
    }

    pub(super) fn on_focus(self, app: &mut App) {
        if matches!(self, Self::Review | Self::Tasks) {
            review::refresh(app);
        }
        if self == Self::Terminal {
            terminal::start_if_none(app);
        }
    }

    pub(super) fn on_input(self, app: &mut App, input: Input) {
        match self {
            Self::Tree => tree::on_input(app, input),
            Self::Editor => editor::on_input(app, input),
            Self::Review => review::on_input(app, input),
            Self::Tasks => tasks::on_input(app, input),
            Self::Terminal => terminal::on_input(app, input),
            Self::Problems => super::problems::on_input(app, input),
            Self::Run => super::run::log::on_input(app, input),
            Self::Debug => super::debug::pause::on_input(app, input),
        }
    }

    /// Runs before each frame that shows the pane, to scroll or resize what is in it.
    pub(super) fn prepare(self, app: &mut App, area: Rect) {
        match self {
            Self::Tree => app.tree.prepare(area),
            Self::Editor => editor::prepare(app, area),
            Self::Review => review::prepare(app, area),
            Self::Tasks => app.tasks.prepare(area),
            Self::Terminal => app.terminals.prepare(area),
            Self::Problems => super::problems::prepare(app, area),
            Self::Run => app.run.log.prepare(area),
            Self::Debug => app.debug.pause.iter_mut().for_each(|pause| pause.prepare(area)),
        }
    }
}

/// What is under the mouse.
#[derive(Clone, Copy)]
pub enum Target {
    Body(Pane),
    Title(Pane),
    Edge(Slot),
}

/// The row above `body`, which holds the titles of `pane` and of those that share its slot.
pub fn title_row(pane: Pane, body: Rect) -> Rect {
    Rect { y: body.y.saturating_sub(1), height: u16::from(pane.slot() != Slot::Centre), ..body }
}

pub fn titles(app: &App, pane: Pane, body: Rect) -> Vec<(Pane, String, Rect)> {
    let row = title_row(pane, body);
    let mut x = row.x;
    let place = |&other: &Pane| {
        let title = format!(" {} ", other.title(app));
        let area = Rect { x, width: title.width().min(row.width.into()) as u16, ..row };
        x = area.right();
        (other, title, area.intersection(row))
    };
    Pane::ALL.iter().filter(|other| other.slot() == pane.slot()).map(place).collect()
}

pub(super) fn target_at(app: &App, position: Position) -> Option<Target> {
    app.panes.areas().into_iter().find_map(|(pane, body)| {
        let title = titles(app, pane, body).into_iter().find(|title| title.2.contains(position));
        let on_edge = app.panes.edge(pane, body).contains(position);
        (title.map(|title| Target::Title(title.0)))
            .or(on_edge.then_some(Target::Edge(pane.slot())))
            .or(body.contains(position).then_some(Target::Body(pane)))
    })
}

pub fn toggle(app: &mut App, pane: Pane) {
    app.focus(if app.panes.focused() == pane { Pane::Editor } else { pane });
}
