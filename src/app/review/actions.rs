//! What the keys and the mouse do in the review pane.

use cocode_core::rollback::{Strategy, Target};
use ratatui::layout::Rect;

use super::file::Side;
use super::sheet::Kind;
use super::{Scope, comments, decisions, lay_out, set_scope};
use crate::app::actions::Action;
use crate::app::dialog::{self, Item, Picker, stepped};
use crate::app::editor::{self, Place};
use crate::app::input::Input;
use crate::app::panes::Pane;
use crate::app::tasks::orders::{self, Undo};
use crate::app::{App, shown, tasks};

pub const ACTIONS: &[Action] = &[
    Action::new("review.open", "Review a task", open),
    Action::key("review.close", "Go back, or leave the review", close),
    Action::key("review.down", "Move down the review", |app| step(app, 1)),
    Action::key("review.up", "Move up the review", |app| step(app, -1)),
    Action::key("review.page_down", "Scroll the review a page down", |app| {
        scroll(app, body(app).height as isize - 1)
    }),
    Action::key("review.page_up", "Scroll the review a page up", |app| {
        scroll(app, 1 - body(app).height as isize)
    }),
    Action::key("review.first", "Go to the start of the review", |app| step(app, isize::MIN)),
    Action::key("review.last", "Go to the end of the review", |app| step(app, isize::MAX)),
    Action::key("review.next_hunk", "Go to the next hunk", |app| {
        app.review.sheet.jump(true, Kind::HunkStart)
    }),
    Action::key("review.previous_hunk", "Go to the previous hunk", |app| {
        app.review.sheet.jump(false, Kind::HunkStart)
    }),
    Action::key("review.next_file", "Go to the next file", |app| {
        app.review.sheet.jump(true, Kind::Header)
    }),
    Action::key("review.previous_file", "Go to the previous file", |app| {
        app.review.sheet.jump(false, Kind::Header)
    }),
    Action::key("review.files", "Go to a changed file by name", pick_file),
    Action::key("review.enter", "Edit the line, fold the file, or open the snapshot", enter),
    Action::key("review.reject", "Reject the hunk, or on a file's header the file", |app| {
        in_changes(app, reject)
    }),
    Action::key("review.comment", "Comment on the line, for the agent", |app| {
        in_changes(app, comments::write)
    }),
    Action::key("review.timeline", "Show the timeline, or the changes", |app| {
        set_scope(
            app,
            if app.review.scope == Scope::Timeline { Scope::Changes } else { Scope::Timeline },
        );
    }),
    Action::key("review.side_by_side", "Show the diff side by side, or unified", |app| {
        app.review.sheet.is_side_by_side ^= true;
        lay_out(app);
    }),
    Action::key("review.decide", "Choose what to do with the task", decide),
    Action::key("review.merge", "Resolve the conflict by keeping the other changes", |app| {
        resolve(app, Strategy::Merge)
    }),
    Action::key("review.force", "Resolve the conflict by overwriting the other changes", |app| {
        resolve(app, Strategy::Force)
    }),
];

/// Outside the tasks pane, a task that needs the user goes before the selected one.
fn open(app: &mut App) {
    let needy: Vec<_> = app.tasks.listed().filter(|it| it.needs_user()).map(|it| it.id).collect();
    let is_chosen =
        |id: &_| app.panes.focused() == Pane::Tasks || needy.is_empty() || needy.contains(id);
    let Some(id) = app.tasks.selected.filter(is_chosen).or(needy.first().copied()) else {
        return app.say("There is no task to review yet.");
    };
    app.focus(Pane::Review);
    tasks::select(app, id);
}

fn close(app: &mut App) {
    match app.review.scope {
        Scope::Changes => app.panes.hide(Pane::Review),
        Scope::Snapshot(_) => set_scope(app, Scope::Timeline),
        Scope::Timeline | Scope::Conflict(..) => set_scope(app, Scope::Changes),
    }
}

fn body(app: &App) -> Rect {
    if app.review.scope == Scope::Timeline {
        app.review.timeline.area
    } else {
        app.review.sheet.area
    }
}

fn step(app: &mut App, by: isize) {
    let timeline = &mut app.review.timeline;
    match app.review.scope {
        Scope::Timeline => timeline.cursor = stepped(timeline.cursor, by, timeline.entries.len()),
        _ => app.review.sheet.step(by),
    }
}

fn scroll(app: &mut App, by: isize) {
    if app.review.scope == Scope::Timeline { step(app, by) } else { app.review.sheet.scroll(by) }
}

fn in_changes(app: &mut App, then: fn(&mut App)) {
    if app.review.scope == Scope::Changes {
        then(app)
    } else {
        app.say("That works on the task's changes only.")
    }
}

fn pick_file(app: &mut App) {
    let item = |file: &super::File| {
        let (path, [removed, added]) = (file.path.clone(), file.counts);
        Item::new(shown(path.as_str()), format!("+{added} −{removed}"), move |app| {
            let sheet = &mut app.review.sheet;
            let header = sheet
                .rows
                .iter()
                .position(|row| row.kind == Kind::Header && sheet.files[row.file].path == path);
            header.inspect(|row| sheet.go_to(*row));
        })
    };
    Picker::new("Changed files", app.review.sheet.files.iter().map(item).collect()).open(app);
}

fn enter(app: &mut App) {
    match app.review.scope {
        Scope::Timeline => return open_snapshot(app),
        Scope::Conflict(..) => return decide(app),
        Scope::Changes | Scope::Snapshot(_) => {}
    }
    let sheet = &app.review.sheet;
    let Some((file, row)) = sheet.current() else { return };
    match row.kind {
        Kind::Header => {
            let path = file.path.clone();
            if !app.review.sheet.toggled.remove(&path) {
                app.review.sheet.toggled.insert(path);
            }
            lay_out(app);
        }
        Kind::Comment(_) => comments::write(app),
        _ if file.mark == 'D' && !file.is_staged => app.say("The task deleted this file."),
        _ => {
            // A staged version is not on disk.
            let side = if file.is_staged { Side::Old } else { Side::New };
            let rest = sheet.rows[sheet.cursor..].iter().take_while(|it| it.file == row.file);
            let line = rest
                .filter_map(|it| {
                    if let Kind::Code(pair, _) = it.kind { pair.lines[side as usize] } else { None }
                })
                .next();
            let line = line.map_or(file.texts[side as usize].len_lines() - 1, |line| line as usize);
            editor::open(app, &file.path.under(&app.workspace), Some(Place::line(line)));
        }
    }
}

fn open_snapshot(app: &mut App) {
    let (Some(index), Some(detail)) = (app.review.timeline.snapshot(), app.tasks.detail()) else {
        return;
    };
    let Some(snapshot) = detail.view.task.snapshots.get(index) else { return };
    let (id, number) = (detail.view.task.id, snapshot.sequence_no);
    let mut options =
        vec![Item::new("Show this edit", "", move |app| set_scope(app, Scope::Snapshot(index)))];
    options.extend((!snapshot.undone).then(|| {
        Item::new("Roll back to here", "keeps it, undoes the later ones", move |app| {
            orders::undo(app, id, Undo::Rollback(Target::Snapshot(number)), Strategy::Refuse);
        })
    }));
    dialog::ask(app, format!("Snapshot {number}: {}", snapshot.change.path), options);
}

fn reject(app: &mut App) {
    let (Some(id), Some((file, row))) = (app.tasks.selected, app.review.sheet.current()) else {
        return;
    };
    let (path, seen) = (file.path.clone(), Some(file.fingerprint));
    let target = match (row.kind, row.hunk) {
        (Kind::Comment(index), _) => {
            app.review.comments.entry(id).or_default().remove(index);
            return lay_out(app);
        }
        (_, Some(index)) => Target::Hunk { path, number: index + 1, seen },
        (_, None) => Target::File(path),
    };
    orders::undo(app, id, Undo::Rollback(target), Strategy::Refuse);
}

fn decide(app: &mut App) {
    let Some(task) = app.tasks.detail().map(|detail| &detail.view.task) else { return };
    let (id, since) = (task.id, task.since);
    let item = |button: tasks::buttons::Button| {
        Item::new(button.label, button.note(), move |app| {
            let now = app.tasks.detail().map(|it| (it.view.task.id, it.view.task.since));
            if now == Some((id, since)) {
                button.press(app)
            } else {
                app.complain("The task has moved on; review it again.")
            }
        })
    };
    let question = format!("Task {id}: {}", crate::phrases::title(task));
    dialog::ask_warily(app, question, decisions(app).into_iter().map(item).collect());
}

fn resolve(app: &mut App, strategy: Strategy) {
    if let (Some(id), Scope::Conflict(_, Some(undo))) =
        (app.tasks.selected, app.review.scope.clone())
    {
        orders::undo(app, id, undo, strategy);
    }
}

pub fn on_input(app: &mut App, input: Input) {
    let Input::Mouse(mouse) = input else { return };
    let (review, at) = (&app.review, mouse.position());
    if let Some(rows) = mouse.wheel() {
        return scroll(app, rows);
    }
    if let Some(&(button, _)) =
        review.buttons.iter().find(|it| mouse.is_click() && it.1.contains(at))
    {
        return button.press(app);
    }
    if mouse.is_click() && body(app).contains(at) {
        let (line, review) = (usize::from(at.y - body(app).y), &mut app.review);
        match review.sheet.shown.get(line) {
            _ if review.scope == Scope::Timeline => {
                review.timeline.cursor = review.timeline.top + line
            }
            Some(shown) => review.sheet.cursor = shown.row,
            None => return,
        }
        if mouse.clicks == 2 {
            enter(app);
        }
    }
}
