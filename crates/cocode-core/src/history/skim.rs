//! Answers the commonest reports straight from the journals, for when no engine runs.
//!
//! Most of a journal is messages, token counts and edits, and none of those moves a task. A skim
//! replays the other records only, which is several times quicker than starting an engine. It
//! writes nothing, and gives `None` wherever an engine must look: at damage, or after a crash.

use std::io::Read;
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use memchr::memmem::Finder;
use rayon::prelude::*;
use regex::bytes::Regex;

use super::journal;
use crate::path::STATE_DIR;
use crate::report::{Hit, Query, Summary};
use crate::task::{Task, TaskId};

const CHATTER: [&[u8]; 3] = [br#"{"log":"#, br#"{"spent":"#, br#"{"priced":"#];
const PLAIN_EDITS: [&[u8]; 2] = [
    br#"{"intent":{"effect":{"edit":{"origin":"gate","staged":[]}"#,
    br#"{"intent":{"effect":{"edit":{"origin":"observed","staged":[]}"#,
];
const STEP_ENDS: [&[u8]; 2] = [br#""commit""#, br#""abort""#];

/// Every task's summary, but with nothing in `edited`, `usage`, `cost` and `worked`.
pub fn outlines(root: &Path) -> Option<Vec<Summary>> {
    skim(root, None, |task| {
        let (edited, usage, cost, worked) = Default::default();
        Summary { edited, usage, cost, worked, ..Summary::of(&task) }
    })
}

pub fn search(root: &Path, query: &Query) -> Option<Vec<Hit>> {
    let tasks = skim(root, query.in_json().ok()?, |task| task)?;
    query.run(&Vec::from_iter(&tasks)).ok()
}

/// With `wanted`, only the journals that match it are read, and no line that matches is skipped.
fn skim<T: Send>(root: &Path, wanted: Option<Regex>, keep: fn(Task) -> T) -> Option<Vec<T>> {
    let root = Dir::open_ambient_dir(root, cap_std::ambient_authority()).ok()?;
    let folder = [STATE_DIR, "history", "tasks"]
        .iter()
        .try_fold(root, |folder, name| folder.open_dir_nofollow(name).ok())?;
    let ids = journal::ids(&folder).ok()?;
    let tools = || (Vec::new(), wanted.clone(), Finder::new(br#""event":"#));
    let tasks = ids.par_iter().map_init(tools, |(bytes, wanted, event_key), id| {
        bytes.clear();
        folder.open(journal::file_name(*id)).ok()?.into_std().read_to_end(bytes).ok()?;
        if bytes.is_empty() || wanted.as_ref().is_some_and(|wanted| !wanted.is_match(bytes)) {
            return Some(None);
        }
        replay(*id, bytes, wanted.as_ref(), event_key).map(|task| Some(keep(task)))
    });
    Some(tasks.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

fn replay(id: TaskId, bytes: &[u8], wanted: Option<&Regex>, event_key: &Finder) -> Option<Task> {
    bytes.strip_suffix(b"\n")?;
    // The last two lines hold a whole last step, and so the time of the task's last record.
    let tail = memchr::memrchr_iter(b'\n', bytes).nth(2).unwrap_or(0);
    let (mut task, mut start, mut is_in_skipped_step) = (None, 0, false);
    for end in memchr::memchr_iter(b'\n', bytes) {
        let line = &bytes[std::mem::replace(&mut start, end + 1)..end];
        let event = &line[event_key.find(line)? + event_key.needle().len()..];
        let is_any = |starts: &[&[u8]]| starts.iter().any(|start| event.starts_with(start));
        let may_skip = || end <= tail && wanted.is_none_or(|wanted| !wanted.is_match(line));
        if is_in_skipped_step && is_any(&STEP_ENDS) {
            is_in_skipped_step = false;
        } else if !is_in_skipped_step && is_any(&PLAIN_EDITS) && may_skip() {
            is_in_skipped_step = true;
        } else if !(is_any(&CHATTER) && may_skip()) {
            journal::replay(&mut task, id, line, None).ok()?;
        }
    }
    task.filter(|task| !task.status.is_live() && task.open_step.is_none() && !is_in_skipped_step)
}
