//! The tasks pane: what the engine has told this window, and which task is selected.

pub mod buttons;
mod detail;
pub mod link;
pub mod orders;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cocode_core::engine::Changes;
use cocode_core::report::Summary;
use cocode_core::task::TaskId;
use ratatui::layout::{Margin, Rect};

use self::buttons::Button;
pub use self::detail::Detail;
use self::link::Link;
use super::actions::Action;
use super::dialog::{scrolled_to, stepped};
use super::input::Input;
use super::panes::{self, Pane};
use super::{App, review};

pub const ACTIONS: &[Action] = &[
    Action::new("pane.tasks", "Focus the tasks, or go back to the editor", |app| {
        panes::toggle(app, Pane::Tasks)
    }),
    Action::key("tasks.down", "Select the next task", |app| step(app, 1)),
    Action::key("tasks.up", "Select the previous task", |app| step(app, -1)),
    Action::key("tasks.page_down", "Select a task a page down", |app| {
        step(app, app.tasks.list.height as isize)
    }),
    Action::key("tasks.page_up", "Select a task a page up", |app| {
        step(app, -(app.tasks.list.height as isize))
    }),
    Action::key("tasks.next_button", "Choose the task's next button", |app| {
        app.tasks.step_button(1)
    }),
    Action::key("tasks.previous_button", "Choose the task's previous button", |app| {
        app.tasks.step_button(-1)
    }),
    Action::key("tasks.press", "Press the chosen button", |app| {
        app.tasks.chosen_button().inspect(|button| button.press(app));
    }),
];

const REVIEW: Button = Button::new("Review", "review.open");
/// How often the running time of a live task is brought up to date.
const TICK: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// By a task that is live or awaits approval.
    Edited,
    Locked,
}

pub struct Tasks {
    pub link: Link,
    pub summaries: BTreeMap<TaskId, Summary>,
    /// Those that need the user, then the live ones, then the rest; the newest first in each.
    pub order: Vec<TaskId>,
    pub selected: Option<TaskId>,
    pub top: usize,
    pub list: Rect,
    pub buttons: Vec<(Button, Rect)>,
    /// Kept by action, so that a change of state cannot put another button under Enter.
    chosen: Button,
    detail: Option<Detail>,
    fetch: detail::Fetch,
    marks: HashMap<PathBuf, Mark>,
}

fn is_pending(task: &Summary) -> bool {
    task.needs_user() || task.status.is_live()
}

impl Tasks {
    pub fn new(link: Link) -> Self {
        Self {
            link,
            summaries: BTreeMap::new(),
            order: Vec::new(),
            selected: None,
            top: 0,
            list: Rect::ZERO,
            buttons: Vec::new(),
            chosen: REVIEW,
            detail: None,
            fetch: detail::Fetch::default(),
            marks: HashMap::new(),
        }
    }

    /// Of the selected task, once it has come.
    pub fn detail(&self) -> Option<&Detail> {
        self.detail.as_ref().filter(|detail| Some(detail.view.task.id) == self.selected)
    }

    pub fn listed(&self) -> impl Iterator<Item = &Summary> {
        self.order.iter().filter_map(|id| self.summaries.get(id))
    }

    pub fn mark(&self, path: &Path) -> Option<Mark> {
        self.marks.get(path).copied()
    }

    fn all_buttons(&self) -> Vec<Button> {
        let decisions = self.detail().map(|detail| buttons::decisions(&detail.view));
        self.selected.map(|_| REVIEW).into_iter().chain(decisions.into_iter().flatten()).collect()
    }

    pub fn chosen_button(&self) -> Option<Button> {
        let all = self.all_buttons();
        all.iter().find(|button| button.action == self.chosen.action).or(all.first()).copied()
    }

    fn step_button(&mut self, by: isize) {
        let all = self.all_buttons();
        let index = all.iter().position(|it| it.action == self.chosen.action).unwrap_or(0);
        self.chosen = all.get(stepped(index, by, all.len())).copied().unwrap_or(REVIEW);
    }

    fn selected_index(&self) -> usize {
        self.order.iter().position(|id| Some(*id) == self.selected).unwrap_or(0)
    }

    pub(super) fn prepare(&mut self, area: Rect) {
        let height = self.order.len().min(usize::from(area.height / 3).max(1));
        self.list = Rect { height: height as u16, ..area };
        self.top =
            scrolled_to(self.top, self.selected_index(), height).min(self.order.len() - height);
        let below = Rect { y: self.list.bottom() + 1, ..area }.intersection(area);
        self.buttons = buttons::place(self.all_buttons(), below.inner(Margin::new(1, 0)));
    }

    fn arrange(&mut self) {
        let mut order: Vec<_> = self.summaries.values().collect();
        order.sort_by_key(|task| Reverse((task.needs_user(), task.status.is_live(), task.id)));
        self.marks.clear();
        for task in order.iter().take_while(|task| is_pending(task)) {
            let edited = task.edited.iter().map(|path| (path, Mark::Edited));
            for (path, mark) in edited.chain(task.locks.iter().map(|path| (path, Mark::Locked))) {
                let root = &self.link.workspace.root;
                let folders = path.folders().map(|folder| (folder.under(root), Mark::Edited));
                for (path, mark) in folders.chain([(path.under(root), mark)]) {
                    self.marks.entry(path).and_modify(|it| *it = mark.max(*it)).or_insert(mark);
                }
            }
        }
        self.order = order.into_iter().map(|task| task.id).collect();
    }
}

pub fn select(app: &mut App, id: TaskId) {
    if app.tasks.selected.replace(id) != Some(id) {
        app.tasks.chosen = REVIEW;
        review::reset(app);
    }
    detail::refresh(app);
}

fn step(app: &mut App, by: isize) {
    let index = stepped(app.tasks.selected_index(), by, app.tasks.order.len());
    app.tasks.order.get(index).copied().inspect(|id| select(app, *id));
}

/// `is_whole` says that these are all the tasks, from an engine that is new to this window.
fn on_changes(app: &mut App, changes: Changes, is_whole: bool) {
    super::reports::tell_news(app, &changes.tasks);
    super::run::linking::on_tasks_changed(app, &changes.tasks);
    let tasks = &mut app.tasks;
    let is_first = is_whole && tasks.summaries.is_empty();
    let is_selected = changes.tasks.iter().any(|task| Some(task.id) == tasks.selected);
    if is_whole {
        tasks.summaries.clear();
        tasks.detail.iter_mut().for_each(|detail| detail.cursor = None);
    }
    let has_news = changes.tasks.iter().any(|task| {
        is_pending(task) && (is_first || !is_whole && !tasks.summaries.contains_key(&task.id))
    });
    tasks.summaries.extend(changes.tasks.into_iter().map(|task| (task.id, task)));
    tasks.summaries.retain(|id, _| !changes.pruned.contains(id));
    tasks.selected.take_if(|id| changes.pruned.contains(id));
    tasks.arrange();
    if has_news {
        app.panes.show(Pane::Tasks);
    }
    match (app.tasks.selected, app.tasks.order.first()) {
        (None, Some(&first)) => select(app, first),
        _ if is_selected => detail::refresh(app),
        _ => {}
    }
    if let Some(why) = changes.damage.first().filter(|_| is_whole) {
        app.complain(why.clone());
    }
    super::reports::on_changes(app);
    super::editor::follow_tasks(app);
    tick(app);
}

pub(super) fn after_frame(app: &mut App) {
    detail::catch_up(app);
}

fn tick(app: &mut App) {
    if app.tasks.listed().any(|task| task.status.is_live()) {
        app.timers.within("running time", TICK, tick);
    }
}

pub(super) fn on_input(app: &mut App, input: Input) {
    let Input::Mouse(mouse) = input else { return };
    let (tasks, at) = (&app.tasks, mouse.position());
    if let Some(rows) = mouse.wheel() {
        step(app, rows.signum());
    } else if !mouse.is_click() {
    } else if let Some(&(button, _)) = tasks.buttons.iter().find(|button| button.1.contains(at)) {
        button.press(app);
    } else if let Some(&id) =
        tasks.order.get(tasks.top + usize::from(at.y.saturating_sub(tasks.list.y)))
        && tasks.list.contains(at)
    {
        select(app, id);
        if mouse.clicks == 2 {
            REVIEW.press(app);
        }
    }
}
