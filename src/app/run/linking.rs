//! How tasks and the running app bear on each other.

use cocode_core::report::Summary;
use cocode_core::task::{Status, TaskId};

use super::reload;
use crate::app::App;

/// The app now takes the task's code whenever a turn and its checks are over.
pub fn link(app: &mut App, id: TaskId) {
    app.run.linked.insert(id);
    if app.tasks.summaries.get(&id).is_some_and(has_finished_its_turn) {
        reload::soon(app);
    }
}

/// The app's address, for a task that is linked to it.
pub fn address_for(app: &App, id: TaskId) -> Option<String> {
    app.run.vm_service().filter(|_| app.run.linked.contains(&id)).map(str::to_owned)
}

fn has_finished_its_turn(task: &Summary) -> bool {
    matches!(task.status, Status::AwaitingApproval(_) | Status::Completed)
}

/// Call before the tasks pane takes in `changed`.
pub fn on_tasks_changed(app: &mut App, changed: &[Summary]) {
    let calls_for_reload = |now: &Summary| {
        let before = app.tasks.summaries.get(&now.id);
        let is_turn_over =
            has_finished_its_turn(now) && before.is_none_or(|it| it.status.is_live());
        // What happens to a task at rest, without a change of state, is a partial rollback or a redo.
        let is_undone = before.is_some_and(|before| match [before.status, now.status] {
            _ if before.updated == now.updated || now.status.is_live() => false,
            [Status::RolledBack, _] | [_, Status::RolledBack] => true,
            [earlier, later] => earlier == later,
        });
        is_undone || is_turn_over && app.run.linked.contains(&now.id)
    };
    if changed.iter().any(calls_for_reload) {
        reload::soon(app);
    } else {
        reload::look_again(app);
    }
}

/// A task whose half-made edits a reload would take in, or whose checks are watching the app.
pub fn task_in_the_way(app: &App) -> Option<TaskId> {
    let has_edited_code =
        |task: &Summary| task.edited.iter().any(|path| path.name().ends_with(".dart"));
    let is_in_the_way = |task: &&Summary| {
        task.status.is_live() && app.run.linked.contains(&task.id)
            || task.status == Status::Running && has_edited_code(task)
    };
    app.tasks.summaries.values().find(is_in_the_way).map(|task| task.id)
}
