//! All that is known of the selected task, kept up to date one request at a time.

use cocode_core::engine::{Cursor, Progress, TaskView};
use cocode_core::ports::LogEntry;
use cocode_core::task::{Backend, LogLine, TaskId};

use super::link;
use crate::app::panes::Pane;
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

/// How much of the selected task is out of date.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Lag {
    #[default]
    None,
    /// Only what it says and prints, which the journal does not hold yet.
    Stream,
    Whole,
}

#[derive(Default)]
pub(super) struct Fetch {
    lag: Lag,
    is_under_way: bool,
}

pub(super) fn refresh(app: &mut App) {
    app.tasks.fetch.lag = Lag::Whole;
    catch_up(app);
}

/// These tasks have said or printed more, and nothing else has happened to them.
pub(super) fn on_stream(app: &mut App, ids: &[TaskId]) {
    if app.tasks.selected.is_some_and(|id| ids.contains(&id)) {
        app.tasks.fetch.lag = app.tasks.fetch.lag.max(Lag::Stream);
        catch_up(app);
    }
}

/// A stream waits until its pane is on screen.
pub(super) fn catch_up(app: &mut App) {
    let is_wanted = match app.tasks.fetch.lag {
        Lag::None => false,
        Lag::Stream => !app.panes.area(Pane::Tasks).is_empty(),
        Lag::Whole => true,
    };
    let Some(id) = app.tasks.selected.filter(|_| is_wanted && !app.tasks.fetch.is_under_way) else {
        return;
    };
    let seen = app.tasks.detail().and_then(|detail| detail.cursor);
    let needs_view = app.tasks.fetch.lag == Lag::Whole || seen.is_none();
    app.tasks.fetch = Fetch { lag: Lag::None, is_under_way: true };
    link::request(
        app,
        move |client, _| {
            let progress = client.follow(id, seen.unwrap_or_default().at_once())?;
            Ok((progress, needs_view.then(|| client.show(id, true)).transpose()?))
        },
        move |app, fetched| {
            app.tasks.fetch.is_under_way = false;
            match fetched {
                Ok((progress, view)) => adopt(app, progress, view, seen.is_some()),
                Err(failure) => app.complain(failure.to_string()),
            }
            catch_up(app);
        },
    );
}

/// What `is_continued` is of the task that [`super::Tasks`] holds, since requests take turns.
fn adopt(app: &mut App, progress: Progress, view: Option<TaskView>, is_continued: bool) {
    let earlier = app.tasks.detail.take().filter(|_| is_continued);
    let (old, mut log, mut output) =
        earlier.map(|it| (Some(it.view), it.log, it.output)).unwrap_or_default();
    let is_journalled = view.is_some();
    let streamed = old.map(|old| TaskView { activity: progress.activity, ..old });
    let Some(view) = view.or(streamed) else { return };
    // A delegated command is both the prompt and the one thing that the task runs.
    let is_echo = |line: &LogLine| match (&line.entry, &view.task.spec.backend) {
        (LogEntry::Tool(ran), Backend::Command(_)) => *ran == view.task.spec.prompt,
        _ => false,
    };
    log.extend(progress.log.into_iter().filter(|line| !is_echo(line)));
    output += &progress.output;
    output.drain(..output.floor_char_boundary(output.len().saturating_sub(OUTPUT_BYTES)));
    app.tasks.detail = Some(Detail { view, log, output, cursor: Some(progress.cursor) });
    if is_journalled {
        review::refresh(app);
    }
}
