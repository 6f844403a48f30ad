//! A task's snapshots, with the agent's words beside them.

use cocode_core::history::Origin;
use cocode_core::task::{Snapshot, Task};
use ratatui::layout::{Margin, Rect};

use crate::app::review::timeline::{Entry, Timeline};
use crate::app::{App, shown};
use crate::phrases;
use crate::ui::{Canvas, Role};

pub fn draw(app: &App, task: &Task, canvas: &mut Canvas) {
    let (timeline, theme) = (&app.review.timeline, &app.theme);
    for (line, (index, entry)) in
        timeline.area.rows().zip(timeline.entries.iter().enumerate().skip(timeline.top))
    {
        match entry {
            Entry::Attempt(heading) => {
                canvas.repeat(line, "─", theme[Role::Border]);
                canvas.text(
                    line.inner(Margin::new(1, 0)),
                    &format!(" {heading} "),
                    theme[Role::Title],
                );
            }
            Entry::Step(snapshot, words) => {
                let [left, right] = Timeline::columns(line);
                snapshot
                    .and_then(|index| task.snapshots.get(index))
                    .inspect(|it| draw_snapshot(app, it, left, canvas));
                let room = canvas.text(right, "│ ", theme[Role::Border]);
                words
                    .as_ref()
                    .inspect(|(voice, text)| _ = canvas.text(room, text, theme[(*voice).into()]));
            }
        }
        if index == timeline.cursor {
            canvas.tint(line, theme[Role::Selected]);
            canvas.set_cursor(line.as_position());
        }
    }
}

fn draw_snapshot(app: &App, snapshot: &Snapshot, area: Rect, canvas: &mut Canvas) {
    let note = match snapshot.origin {
        _ if snapshot.undone => " undone ",
        Origin::Review => " rejected hunk ",
        _ => " ",
    };
    let room = canvas.text_right(area, note, app.theme[Role::Warning]);
    let room =
        canvas.text(room, &format!("{:>4} ", snapshot.sequence_no), app.theme[Role::LineNumber]);
    let text = format!(
        "{} {}",
        phrases::change_mark(&snapshot.change),
        shown(snapshot.change.path.as_str())
    );
    canvas.text(room, &text, app.theme[if snapshot.undone { Role::Muted } else { Role::Plain }]);
}
