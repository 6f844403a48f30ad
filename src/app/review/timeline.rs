//! A task's snapshots in order, with the boundaries of its attempts and the agent's words beside them.

use cocode_core::ports::LogEntry;
use cocode_core::task::{Snapshot, Task};
use cocode_core::verification::Outcome;
use ratatui::layout::Rect;

use crate::app::dialog::scrolled_to;
use crate::app::tasks::Detail;
use crate::app::wrap;
use crate::phrases;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    User,
    Agent,
    Tool,
    Notice,
}

pub enum Entry {
    Attempt(String),
    /// An index into the task's snapshots, and a line of what was said.
    Step(Option<usize>, Option<(Voice, String)>),
}

#[derive(Default)]
pub struct Timeline {
    pub entries: Vec<Entry>,
    pub cursor: usize,
    pub top: usize,
    pub area: Rect,
    /// The width that `entries` were wrapped for; nothing once the task has changed.
    pub(super) width: Option<u16>,
}

/// A log entry, wrapped.
pub fn words(entry: &LogEntry, width: u16) -> Vec<(Voice, String)> {
    let (voice, text) = match entry {
        LogEntry::User(text) => (Voice::User, format!("> {text}")),
        LogEntry::Agent(text) => (Voice::Agent, text.clone()),
        LogEntry::Tool(text) => (Voice::Tool, format!("· {text}")),
        LogEntry::Notice(text) => (Voice::Notice, format!("! {text}")),
    };
    wrap::lines(&text, width).into_iter().map(|line| (voice, line)).collect()
}

impl Timeline {
    /// Where the snapshots go on a line of the screen, and where the words.
    pub fn columns(line: Rect) -> [Rect; 2] {
        let width = (line.width * 2 / 5).min(48);
        [Rect { width, ..line }, Rect { x: line.x + width, width: line.width - width, ..line }]
    }

    pub fn snapshot(&self) -> Option<usize> {
        match self.entries.get(self.cursor)? {
            Entry::Step(snapshot, _) => *snapshot,
            Entry::Attempt(_) => None,
        }
    }

    pub(super) fn prepare(&mut self, detail: &Detail, area: Rect) {
        let width = Self::columns(area)[1].width.saturating_sub(3);
        if self.width.replace(width) != Some(width) {
            self.entries = entries(detail, width);
        }
        self.area = area;
        self.cursor = self.cursor.min(self.entries.len().saturating_sub(1));
        self.top = scrolled_to(self.top, self.cursor, area.height.into());
    }
}

fn entries(detail: &Detail, width: u16) -> Vec<Entry> {
    let task = &detail.view.task;
    let mut snapshots = task.snapshots.iter().enumerate().peekable();
    let (mut log, mut entries) = (detail.log.iter().peekable(), Vec::new());
    for attempt in 0..=task.attempt_no {
        entries.push(Entry::Attempt(heading(task, attempt)));
        loop {
            let line = log.next_if(|line| line.attempt_no <= attempt);
            let until = log.peek().filter(|next| next.attempt_no <= attempt).map(|next| next.time);
            let is_due = |(_, it): &(usize, &Snapshot)| {
                it.attempt_no <= attempt && until.is_none_or(|until| it.time < until)
            };
            let mut said =
                line.map(|line| words(&line.entry, width)).unwrap_or_default().into_iter();
            while let step @ ((Some(_), _) | (_, Some(_))) =
                (snapshots.next_if(is_due), said.next())
            {
                entries.push(Entry::Step(step.0.map(|it| it.0), step.1));
            }
            if until.is_none() {
                break;
            }
        }
    }
    entries
}

fn heading(task: &Task, attempt: u32) -> String {
    let round = task.check_rounds.iter().rfind(|round| round.attempt_no == attempt);
    let ran =
        round.iter().flat_map(|round| &round.results).filter(|it| it.outcome != Outcome::NoTarget);
    [format!("Attempt {attempt}")]
        .into_iter()
        .chain(ran.map(phrases::check))
        .collect::<Vec<_>>()
        .join(" · ")
}
