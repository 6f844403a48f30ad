//! A paused program: its stack, and the variables of one frame.

use cocode_dart::Answer;
use cocode_dart::dap::{Adapter, Frame, Variable};
use cocode_dart::lsp::Position;
use cocode_text::{Text, motion};
use ratatui::layout::Rect;

use super::{Debug, Stop, adapter};
use crate::app::App;
use crate::app::dialog::{self, Field, scrolled_to, stepped};
use crate::app::input::Input;
use crate::app::language::{self, Spot};
use crate::app::panes::Pane;
use crate::ui::Role;

/// Each frame costs the adapter time at every step, so more are fetched only when they are neared.
const FRAMES_AT_ONCE: usize = 40;
/// How deep the workspace's own code is looked for.
const SEARCHED_FRAMES: usize = 300;
const MOST_ITEMS: usize = 500;

pub struct Row {
    pub depth: usize,
    pub variable: Variable,
    pub is_open: bool,
}

#[derive(Default)]
pub struct Column {
    pub selected: usize,
    pub top: usize,
    pub area: Rect,
}

/// The stack beyond the frames so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Below {
    Nothing,
    Unasked,
    /// With how far the user has stepped into it meanwhile.
    Awaited(usize),
}

pub struct Pause {
    pub stop: Stop,
    pub frames: Vec<Frame>,
    below: Below,
    pub rows: Vec<Row>,
    pub stack: Column,
    pub variables: Column,
    pub is_in_stack: bool,
}

impl Pause {
    pub fn frame(&self) -> Option<&Frame> {
        self.frames.get(self.stack.selected)
    }

    /// The first row is for the headings.
    pub fn prepare(&mut self, area: Rect) {
        let body = Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area };
        self.stack.area = Rect { width: area.width * 2 / 5, ..body };
        self.variables.area = Rect { x: self.stack.area.right() + 1, ..body }.intersection(body);
        for column in [&mut self.stack, &mut self.variables] {
            column.top = scrolled_to(column.top, column.selected, body.height.into());
        }
    }
}

type Reply<T> = Box<dyn FnOnce(Answer<T>) + Send>;
type Epoch = fn(&Debug) -> u64;

const PAUSE: Epoch = |debug| debug.pauses;
const VIEW: Epoch = |debug| debug.views;

/// Asks the adapter of the shown stop, and drops an answer that comes after `epoch` has changed.
fn fetch<T: Send + 'static>(
    app: &App,
    epoch: Epoch,
    ask: impl FnOnce(&Adapter, Reply<T>),
    then: impl FnOnce(&mut App, T) + Send + 'static,
) {
    let Some(adapter) = app.debug.stops.first().and_then(|stop| adapter(app, stop.session)) else {
        return;
    };
    let (asked_in, sender) = (epoch(&app.debug), app.sender.clone());
    let reply = move |answer| {
        sender.send(move |app| match answer {
            _ if epoch(&app.debug) != asked_in => {}
            Ok(found) => then(app, found),
            Err(reason) => app.complain(reason),
        });
    };
    ask(adapter, Box::new(reply));
}

pub fn show(app: &mut App, stop: Stop) {
    show_with_more(app, stop, Vec::new());
}

fn show_with_more(app: &mut App, stop: Stop, mut frames: Vec<Frame>) {
    fetch_frames(app, stop.thread, frames.len(), |app, more, below| {
        frames.extend(more);
        let own = frames.iter().position(Frame::is_own);
        if own.is_none() && below == Below::Unasked && frames.len() < SEARCHED_FRAMES {
            return show_with_more(app, stop, frames);
        }
        let (rows, stack, variables) = Default::default();
        app.debug.pause =
            Some(Pause { stop, frames, below, rows, stack, variables, is_in_stack: false });
        app.panes.show(Pane::Debug);
        select_frame(app, own.unwrap_or(0));
    });
}

/// The top frame comes alone, because the adapter knows it without asking the VM.
fn fetch_frames(
    app: &App,
    thread: u64,
    start: usize,
    then: impl FnOnce(&mut App, Vec<Frame>, Below) + Send + 'static,
) {
    let count = if start == 0 { 1 } else { start.max(FRAMES_AT_ONCE) };
    let ask = |adapter: &Adapter, reply| adapter.stack(thread, start, count, reply);
    fetch(app, PAUSE, ask, move |app, frames: Vec<Frame>| {
        let below = if frames.len() < count { Below::Nothing } else { Below::Unasked };
        then(app, frames, below);
    });
}

fn deepen_the_stack(app: &mut App) {
    let needs_more = |it: &&mut Pause| {
        it.below == Below::Unasked && it.stack.selected + FRAMES_AT_ONCE / 2 >= it.frames.len()
    };
    let Some(pause) = app.debug.pause.as_mut().filter(needs_more) else { return };
    pause.below = Below::Awaited(0);
    let (thread, start) = (pause.stop.thread, pause.frames.len());
    fetch_frames(app, thread, start, move |app, frames, below| {
        let Some(pause) = &mut app.debug.pause else { return };
        pause.frames.extend(frames);
        if let Below::Awaited(steps @ 1..) = std::mem::replace(&mut pause.below, below) {
            let index = (start - 1 + steps).min(pause.frames.len() - 1);
            select_frame(app, index);
        }
    });
}

fn select_frame(app: &mut App, index: usize) {
    let Some(pause) = app.debug.pause.as_mut().filter(|it| index < it.frames.len()) else { return };
    (pause.stack.selected, pause.variables.selected, pause.rows) = (index, 0, Vec::new());
    if let Below::Awaited(steps) = &mut pause.below {
        *steps = 0;
    }
    app.debug.views += 1;
    deepen_the_stack(app);
    let Some(frame) = app.debug.pause.as_ref().and_then(Pause::frame) else { return };
    let Some(source) = &frame.source else { return };
    let at = Position::printed(frame.line, frame.column);
    let (id, path, focused) = (frame.id, source.path.clone(), app.panes.focused());
    path.iter().for_each(|path| language::open_at(app, path, at));
    // Keys meant for another pane must not end up in the code.
    if !matches!(focused, Pane::Tree | Pane::Editor) && app.panes.is_shown(focused) {
        app.focus(focused);
    }
    let ask = |adapter: &Adapter, reply| adapter.scopes(id, reply);
    fetch(app, VIEW, ask, |app, scopes: Vec<Variable>| {
        let Some(pause) = &mut app.debug.pause else { return };
        let opened = scopes.iter().enumerate().filter(|(_, scope)| scope.name != "Globals");
        let opened: Vec<_> = opened.map(|(index, _)| pause.rows.len() + index).collect();
        pause.rows.extend(scopes.into_iter().map(|variable| Row {
            depth: 0,
            variable,
            is_open: false,
        }));
        opened.into_iter().for_each(|index| toggle(app, index));
    });
}

pub fn step(app: &mut App, by: isize) {
    let Some(pause) = &mut app.debug.pause else { return };
    if let Below::Awaited(steps) = &mut pause.below
        && pause.is_in_stack
        && by > 0
        && pause.stack.selected + 1 == pause.frames.len()
    {
        *steps += 1;
    } else if pause.is_in_stack {
        let index = stepped(pause.stack.selected, by, pause.frames.len());
        select_frame(app, index);
    } else {
        pause.variables.selected = stepped(pause.variables.selected, by, pause.rows.len());
    }
}

pub fn toggle_selected(app: &mut App) {
    match app.debug.pause.as_ref().map(|pause| (pause.is_in_stack, pause.variables.selected)) {
        Some((false, index)) => toggle(app, index),
        _ => app.focus(Pane::Editor),
    }
}

fn toggle(app: &mut App, index: usize) {
    let Some(Pause { rows, .. }) = &mut app.debug.pause else { return };
    let Some(row) = rows.get_mut(index).filter(|row| row.variable.variables_reference > 0) else {
        return;
    };
    let (reference, length) = (row.variable.variables_reference, row.variable.indexed_variables);
    row.is_open ^= true;
    if !row.is_open {
        return replace_children(rows, index, Vec::new());
    }
    // One more shows whether a map, which tells no length, goes on.
    let ask = |adapter: &Adapter, reply| adapter.variables(reference, MOST_ITEMS + 1, reply);
    fetch(app, VIEW, ask, move |app, mut children: Vec<Variable>| {
        let Some(Pause { rows, .. }) = &mut app.debug.pause else { return };
        if let Some([last]) = children.get_mut(MOST_ITEMS..) {
            let left_out =
                length.map(|it| format!("{} ", it.saturating_sub(MOST_ITEMS))).unwrap_or_default();
            *last = Variable { name: format!("… {left_out}more"), ..Variable::default() };
        }
        if let Some(index) =
            rows.iter().position(|it| it.is_open && it.variable.variables_reference == reference)
        {
            replace_children(rows, index, children);
        }
    });
}

fn replace_children(rows: &mut Vec<Row>, parent: usize, children: Vec<Variable>) {
    let (depth, first) = (rows[parent].depth + 1, parent + 1);
    let count = rows[first..].iter().take_while(|row| row.depth >= depth).count();
    rows.splice(
        first..first + count,
        children.into_iter().map(|variable| Row { depth, variable, is_open: false }),
    );
}

/// In the selected frame or, while the app runs, in the open file's library.
pub fn ask_for_expression(app: &mut App) {
    let spot = Spot::here(app);
    let offered = spot.as_ref().map(|Spot { text, cursor, .. }| {
        let range =
            if cursor.is_empty() { motion::word_around(text, cursor.head) } else { cursor.range() };
        text.string(range).trim().to_owned()
    });
    dialog::prompt(
        app,
        "Evaluate",
        Field::selected(offered.unwrap_or_default()),
        |app, expression| {
            let pause = app.debug.pause.as_ref();
            let session = pause.map(|it| it.stop.session).or(app.run.app().map(|it| it.id));
            let Some(adapter) = session.and_then(|id| adapter(app, id)) else {
                return app.say("Nothing is running");
            };
            let frame = pause.and_then(Pause::frame).map(|frame| frame.id);
            let (name, view, sender) = (expression.to_owned(), app.debug.views, app.sender.clone());
            adapter.evaluate(
                expression,
                frame,
                &spot.map(|it| it.path).unwrap_or_default(),
                move |answer| {
                    sender.send(move |app| show_result(app, view, name, answer));
                },
            );
        },
    );
}

fn show_result(app: &mut App, view: u64, name: String, answer: Answer<Variable>) {
    let variable = match answer {
        Ok(variable) => Variable { name, ..variable },
        Err(reason) => {
            let error = reason.lines().find_map(|line| line.split_once("Error: ")).map(|it| it.1);
            return app.complain(format!(
                "Cannot evaluate: {}",
                error.unwrap_or(&reason).replace('\n', " ")
            ));
        }
    };
    let text = format!("{} = {}", variable.name, variable.value);
    app.run.log.note(&text, Role::Accent);
    app.say(text);
    if let Some(pause) = app.debug.pause.as_mut().filter(|_| app.debug.views == view) {
        pause.rows.insert(0, Row { depth: 0, variable, is_open: false });
        pause.variables.selected = 0;
    }
}

pub fn on_input(app: &mut App, input: Input) {
    let (Input::Mouse(mouse), Some(pause)) = (input, &mut app.debug.pause) else { return };
    let at = mouse.position();
    pause.is_in_stack = at.x < pause.variables.area.x;
    let column = if pause.is_in_stack { &pause.stack } else { &pause.variables };
    let clicked = at.y.checked_sub(column.area.y).filter(|_| mouse.is_click());
    match (mouse.wheel(), clicked.map(|row| column.top + usize::from(row))) {
        (Some(rows), _) => step(app, rows.signum()),
        (_, Some(index)) if pause.is_in_stack => select_frame(app, index),
        (_, Some(index)) if index < pause.rows.len() => {
            pause.variables.selected = index;
            toggle(app, index);
        }
        _ => {}
    }
}
