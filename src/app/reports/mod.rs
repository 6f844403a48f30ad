//! The briefing, task search, plans and the bell, all drawn from the tasks' summaries.

mod briefing;
mod listing;
mod plan;
mod search;

use std::time::SystemTime;

use cocode_core::report::{PlanProgress, Summary};

pub use self::listing::{Line, Listing};
pub(super) use self::listing::{accept, on_input};
use super::App;
use super::actions::Action;
use crate::notify::Notification;

pub const ACTIONS: &[Action] = &[
    Action::new("reports.brief", "Show the briefing", briefing::open),
    Action::new("reports.search", "Search the tasks", search::open),
    Action::new("reports.plan", "Run the open file as a plan", plan::offer),
];

pub struct Reports {
    /// The plan that was last at work, while it is not completed.
    pub plan: Option<PlanProgress>,
    /// Until it has been shown, or the user has set about something else.
    pub(super) may_brief: bool,
    opened: SystemTime,
    warnings: Vec<String>,
}

impl Reports {
    pub fn new(may_brief: bool) -> Self {
        Self { plan: None, may_brief, opened: SystemTime::now(), warnings: Vec::new() }
    }
}

/// Call before `changed` replaces the summaries that the window has.
pub(super) fn tell_news(app: &App, changed: &[Summary]) {
    let news = changed.iter().rev().find_map(|task| {
        // What follows a task's wait for approval is the user's own doing.
        let before = match app.tasks.summaries.get(&task.id) {
            Some(old) if old.status.is_live() => Notification::of(old),
            None if task.since > app.reports.opened => None,
            _ => return None,
        };
        Notification::of(task).filter(|now| Some(now) != before.as_ref())
    });
    let Some(Notification { title, text }) = news else { return };
    let workspace = app.place();
    app.sender.spawn(
        move || workspace.caller().unwrap_or_default(),
        move |app, caller| {
            let wanted = caller.settings.notifications;
            // Where the engine's notification arrives, the terminal's would be a second one.
            let is_only = !wanted.desktop || caller.env.get("SSH_CONNECTION").is_some();
            if wanted.terminal {
                app.host.alert(is_only.then(|| format!("{title}: {text}")));
            }
        },
    );
}

/// Call once the summaries are up to date.
pub(super) fn on_changes(app: &mut App) {
    let plans = PlanProgress::all(app.tasks.summaries.values());
    let newest = plans.into_iter().max_by_key(|plan| plan.updated);
    app.reports.plan =
        newest.filter(|plan| plan.completed < plan.total && plan.is_current(SystemTime::now()));
    briefing::on_changes(app);
}
