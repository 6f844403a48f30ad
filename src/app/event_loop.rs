//! Sleeps until something happens, applies all that has, and draws once.

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

use super::events::{Event, Sender};
use super::host::{self, Exit};
use super::{App, Launch, compose, editor, input, session};
use crate::ui::{self, Screen};

/// Background events are drawn at most this often, and no batch of events runs for longer.
const FRAME: Duration = Duration::from_millis(16);
/// After a key, so many frames and all within one [`FRAME`] are drawn without delay: they may be
/// its echo in the terminal pane, or the debugger's answer.
const QUICK_FRAMES: u8 = 4;
/// How long a frame waits for its text or colours rather than flash without them.
const GRACE: Duration = Duration::from_millis(5);

pub fn run(launch: Launch) -> anyhow::Result<()> {
    if !io::stdout().is_terminal() {
        bail!("the editor needs a terminal; for scripts, see `cocode --help`");
    }
    let (sender, events) = Sender::new();
    let mut app = App::new(launch, sender.clone(), host::size()?);
    let panics = host::catch_panics(&sender);
    host::enter().context("cannot set up the terminal")?;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        host::listen(&sender)?;
        serve(&mut app, &events)
    }));
    host::leave();
    let is_deliberate = matches!(outcome, Ok(Ok(Exit::Quit))) && panics.get().is_none();
    editor::drafts::finish(&mut app, !is_deliberate);
    compose::unsent::store(&mut app);
    if panics.get().is_none() {
        session::store(&mut app);
    }
    app.disk.finish();
    // An exit on a signal drops nothing, and would leave these programs running.
    app.run = Default::default();
    if let Some(report) = panics.get() {
        bail!("cocode crashed. Unsaved text comes back on the next start.\n{report}");
    }
    match outcome {
        Ok(Ok(Exit::Signal(number))) => std::process::exit(128 + number),
        Ok(Err(error)) => Err(error).context("lost the terminal"),
        Ok(Ok(Exit::Quit)) | Err(_) => Ok(()),
    }
}

fn serve(app: &mut App, events: &Receiver<Event>) -> io::Result<Exit> {
    let mut screen = Screen::new(app.theme.depth);
    let (mut frame_due, mut last_frame) = (Some(Instant::now()), Instant::now());
    let (mut quick_frames, mut incomplete_since) = (QUICK_FRAMES, None);
    let mut last_key = Instant::now();
    loop {
        let first = match frame_due.into_iter().chain(app.timers.next_due()).min() {
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
            None => events.recv().ok(),
        };
        let (started, mut is_changed) = (Instant::now(), frame_due.is_some());
        for event in first.into_iter().chain(events.try_iter()) {
            is_changed |= !matches!(event, Event::Errand(_));
            match event {
                Event::Input(event) => {
                    (quick_frames, last_key) = (QUICK_FRAMES, started);
                    app.input.push(event);
                    session::on_input(app);
                }
                Event::Update(run) | Event::Errand(run) => run(app),
            }
            input::deliver(app);
            if app.host.exit.is_some() || started.elapsed() > FRAME {
                break;
            }
        }
        for run in app.timers.take_due() {
            run(app);
            is_changed = true;
        }
        if let Some(exit) = app.host.exit {
            return Ok(exit);
        }
        if !is_changed {
            continue;
        }
        host::carry_out(app, &mut screen)?;

        let now = Instant::now();
        if quick_frames == 0 && now > last_key + FRAME && now < last_frame + FRAME {
            frame_due = Some(last_frame + FRAME);
            continue;
        }
        app.prepare_frame();
        if app.editor.is_incomplete() {
            let give_up = *incomplete_since.get_or_insert(now) + GRACE;
            if now < give_up {
                frame_due = Some(give_up);
                continue;
            }
        } else {
            incomplete_since = None;
        }
        screen.show(app.panes.size, |canvas| ui::draw(app, canvas))?;
        (frame_due, last_frame) = (None, now);
        quick_frames = quick_frames.saturating_sub(1);
        app.after_frame();
    }
}
