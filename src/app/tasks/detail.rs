//! All that is known of the selected task, kept up to date one request at a time.

use cocode_core::engine::{Cursor, Progress, TaskView};
use cocode_core::task::{LogLine, TaskId};

use super::link;
use crate::app::{App, review};

/// How much of a command's output is kept to show.
const OUTPUT_BYTES: usize = 8 << 10;

pub struct Detail {
    pub view: TaskView,
    pub log: Vec<LogLine>,
    /// The end of what its commands have printed.
    pub output: String,
    /// Nothing once the engine that gave it has gone.
    pub(super) cursor: Option<Cursor>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Fetch {
    #[default]
    Idle,
    UnderWay,
    /// What is under way is out of date already.
    Again,
}

pub(super) fn refresh(app: &mut App) {
    let Some(id) = app.tasks.selected else { return };
    if app.tasks.fetch != Fetch::Idle {
        app.tasks.fetch = Fetch::Again;
        return;
    }
    app.tasks.fetch = Fetch::UnderWay;
    let seen = app.tasks.detail().and_then(|detail| detail.cursor);
    let (is_continued, seen) = (seen.is_some(), seen.unwrap_or_default().at_once());
    link::request(
        app,
        move |client, _| Ok((client.follow(id, seen)?, client.show(id, true)?)),
        move |app, fetched| {
            let again = std::mem::take(&mut app.tasks.fetch) == Fetch::Again;
            match fetched {
                Ok((progress, view)) => adopt(app, id, progress, view, is_continued),
                Err(failure) => app.complain(failure.to_string()),
            }
            if again {
                refresh(app);
            }
        },
    );
}

fn adopt(app: &mut App, id: TaskId, progress: Progress, view: TaskView, is_continued: bool) {
    let earlier = app.tasks.detail.take().filter(|it| is_continued && it.view.task.id == id);
    let (mut log, mut output) = earlier.map(|it| (it.log, it.output)).unwrap_or_default();
    log.extend(progress.log);
    output += &progress.output;
    output.drain(..output.floor_char_boundary(output.len().saturating_sub(OUTPUT_BYTES)));
    app.tasks.detail = Some(Detail { view, log, output, cursor: Some(progress.cursor) });
    review::refresh(app);
}
