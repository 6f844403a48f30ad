//! Answers the commonest reports straight from the journals, for when no engine runs.
//!
//! Most of a journal is messages, token counts and edits, and none of those moves a task. A skim
//! replays only those that its report needs, and keeps no task longer than it must. It writes
//! nothing, and gives `None` wherever an engine must look: at damage, or after a crash.

use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rayon::prelude::*;

use super::journal;
use super::record::Replay;
use crate::engine::TaskView;
use crate::lease::Lease;
use crate::path::STATE_DIR;
use crate::report::{Hit, Query, Search, Summary};
use crate::task::{Task, TaskId};
use crate::tree::Tree;

const CHATTER: [&str; 3] = [r#"{"log":"#, r#"{"spent":"#, r#"{"priced":"#];
const PLAIN_EDITS: [&str; 2] = [
    r#"{"intent":{"effect":{"edit":{"origin":"gate","staged":[]}"#,
    r#"{"intent":{"effect":{"edit":{"origin":"observed","staged":[]}"#,
];
const STEP_ENDS: [&str; 2] = [r#""commit""#, r#""abort""#];

/// Which chatter and plain edits a report needs.
#[derive(Clone)]
enum Need<'a> {
    None,
    EditsOfTasksSince(SystemTime),
    Matches(Search<'a>),
    All,
}

/// Every task's summary, but with nothing in `usage`, `cost` and `worked`. Only the tasks created
/// at `edits_since` or later have their `edited` and `edited_folders`.
pub fn outlines(root: &Path, edits_since: Option<SystemTime>) -> Option<Vec<Summary>> {
    skim(root, edits_since.map_or(Need::None, Need::EditsOfTasksSince), |task, _| {
        let (usage, cost, worked) = Default::default();
        let mut summary = Summary { usage, cost, worked, ..Summary::of(&task) };
        if edits_since.is_none_or(|since| task.created < since) {
            (summary.edited, summary.edited_folders) = Default::default();
        }
        Some(summary)
    })
}

pub fn search(root: &Path, query: &Query) -> Option<Vec<Hit>> {
    let hits = skim(root, Need::Matches(query.compile().ok()?), |task, need| match need {
        Need::Matches(search) => search.hit(&task),
        _ => None,
    });
    Some(hits?.into_iter().rev().collect())
}

/// What [`Client::list`](crate::engine::Client::list) gives.
pub fn list(root: &Path) -> Option<Vec<String>> {
    let tree = Tree::open(root).ok()?;
    skim(root, Need::All, |task, _| Some(TaskView::at_rest(task).into_list_item(&tree)))
}

fn skim<T: Send>(
    root: &Path,
    need: Need,
    keep: impl Fn(Task, &Need) -> Option<T> + Sync,
) -> Option<Vec<T>> {
    let root = Dir::open_ambient_dir(root, cap_std::ambient_authority()).ok()?;
    let state = root.open_dir_nofollow(STATE_DIR).ok().filter(|it| !Lease::is_left_open(it))?;
    let folder = state.open_dir_nofollow("history").ok()?.open_dir_nofollow("tasks").ok()?;
    let ids = journal::ids(&folder).ok()?;
    let kept = ids.par_iter().map_with((Vec::new(), need), |(bytes, need), id| {
        bytes.clear();
        folder.open(journal::file_name(*id)).ok()?.into_std().read_to_end(bytes).ok()?;
        if bytes.is_empty() || matches!(need, Need::Matches(it) if it.rules_out(bytes)) {
            return Some(None);
        }
        let task = replay(*id, simdutf8::basic::from_utf8(bytes).ok()?, need)?;
        Some(keep(task, need))
    });
    Some(kept.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

fn replay(id: TaskId, journal: &str, need: &Need) -> Option<Task> {
    journal.strip_suffix('\n')?;
    // The last two lines hold a whole last step, and so the time of the task's last record.
    let tail = memchr::memrchr_iter(b'\n', journal.as_bytes()).nth(2).unwrap_or(0);
    let (mut replay, mut start) = (Replay::of(id), 0);
    let (mut is_in_skipped_step, mut has_matching_message) = (false, false);
    for end in memchr::memchr_iter(b'\n', journal.as_bytes()) {
        let line = &journal[std::mem::replace(&mut start, end + 1)..end];
        let event = || replay.parts(line).map_or("", |(_, event)| event);
        let event = if let Need::All = need { "" } else { event() };
        let is_any = |starts: &[&str]| starts.iter().any(|start| event.starts_with(start));
        let is_needed = |is_edit: bool| match need {
            _ if end > tail => true,
            Need::None => false,
            Need::EditsOfTasksSince(since) => {
                is_edit && replay.task.as_ref().is_none_or(|task| task.created >= *since)
            }
            // A hit shows only the first message that matches.
            Need::Matches(_) if !is_edit && has_matching_message => false,
            Need::Matches(search) => search.may_be_in(event.as_bytes()),
            Need::All => true,
        };
        if is_in_skipped_step && is_any(&STEP_ENDS) {
            is_in_skipped_step = false;
        } else if !is_in_skipped_step && is_any(&PLAIN_EDITS) && !is_needed(true) {
            is_in_skipped_step = true;
        } else if !is_any(&CHATTER) || is_needed(false) {
            replay.take(line).ok()?;
            if let (Need::Matches(search), Some(task)) = (need, &replay.task) {
                has_matching_message = has_matching_message || search.is_in_last_message(task);
            }
        }
    }
    let is_settled = |task: &Task| !task.status.is_live() && task.open_step.is_none();
    replay.task.filter(|task| is_settled(task) && !is_in_skipped_step)
}
