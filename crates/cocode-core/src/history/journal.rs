//! Reads and appends the JSON Lines journals.

use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::{Dir, OpenOptions};
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::Event;
use super::record::{self, Replay};
use crate::path::STATE_DIR;
use crate::report::{Audit, AuditLine};
use crate::task::{Task, TaskId, TaskSpec};
use crate::tree::naming;

pub fn file_name(id: TaskId) -> String {
    format!("{id}.jsonl")
}

fn shown_path(id: TaskId) -> String {
    format!("{STATE_DIR}/history/tasks/{}", file_name(id))
}

pub fn create(folder: &Dir, id: TaskId, time: SystemTime, spec: &TaskSpec) -> io::Result<()> {
    folder.create(file_name(id)).map_err(naming(shown_path(id)))?;
    append(folder, id, time, &Event::Created(spec.clone().into()))?;
    crate::os::sync_folder(folder)
}

pub fn append(folder: &Dir, id: TaskId, time: SystemTime, event: &Event) -> io::Result<()> {
    let line = record::line(id, time, event)?;
    let append = || {
        let mut file = folder.open_with(file_name(id), OpenOptions::new().write(true))?;
        let end = file.seek(SeekFrom::End(0))?;
        file.write_all(&line)
            .and_then(|()| if event.must_be_durable() { file.sync_data() } else { Ok(()) })
            .inspect_err(|_| drop(file.set_len(end)))
    };
    append().map_err(naming(format!("cannot write {}", shown_path(id))))
}

/// Every journal's id, an empty one's too.
pub fn ids(folder: &Dir) -> io::Result<Vec<TaskId>> {
    let mut ids = Vec::new();
    for entry in folder.entries()? {
        let name = entry?.file_name();
        let id = name.to_str().and_then(|name| name.strip_suffix(".jsonl")?.parse().ok());
        ids.extend(id.map(TaskId).filter(|id| name == *file_name(*id) && id.0 < u32::MAX / 2));
    }
    ids.sort_unstable();
    Ok(ids)
}

type Loaded = (BTreeMap<TaskId, Arc<Task>>, BTreeMap<TaskId, String>);

/// The tasks, and what is wrong with each journal that gives none.
pub fn read_all(folder: &Dir, ids: &[TaskId]) -> Loaded {
    let task = |id: &TaskId| read(folder, *id, None).map(|replay| replay.task.map(Arc::new));
    let read: Vec<_> = match ids.len() {
        // Starting the thread pool would take longer.
        ..16 => ids.iter().map(task).collect(),
        _ => ids.par_iter().map(task).collect(),
    };
    let mut loaded = Loaded::default();
    for (&id, task) in ids.iter().zip(read) {
        match task {
            Ok(task) => loaded.0.extend(task.map(|task| (id, task))),
            Err(why) => drop(loaded.1.insert(id, format!("{}: {why}", shown_path(id)))),
        }
    }
    loaded
}

pub fn audit(folder: &Dir, id: TaskId) -> Result<Vec<AuditLine>, String> {
    let replay = read(folder, id, Some(Audit::default()));
    let replay = replay.map_err(|why| format!("{}: {why}", shown_path(id)))?;
    Ok(replay.audit.unwrap_or_default().lines)
}

/// It has no task if the journal was pruned, or a crash cut its first record short.
fn read(folder: &Dir, id: TaskId, audit: Option<Audit>) -> Result<Replay, String> {
    let bytes = folder.read(file_name(id)).map_err(|error| error.to_string())?;
    let (mut replay, mut whole) = (Replay::of(id), 0);
    replay.audit = audit;
    let ends = memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1).chain([bytes.len()]);
    for (number, end) in (1..).zip(ends) {
        let line = &bytes[whole..end];
        // An editor may add one when a person mends the file.
        let record = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let text = simdutf8::compat::from_utf8(record).map_err(|error| error.to_string());
        match text.and_then(|text| replay.take(text)) {
            Ok(()) => whole = end,
            Err(_) if is_torn(record) => {}
            Err(why) => return Err(refusal(number, record, &why)),
        }
    }
    let unended = bytes[..whole].last().is_some_and(|last| *last != b'\n');
    if whole < bytes.len() || unended {
        // The next record must start a line.
        let mend = || {
            let mut file = folder.open_with(file_name(id), OpenOptions::new().write(true))?;
            file.set_len(whole as u64)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(if unended { b"\n" } else { b"" })
        };
        mend().map_err(|error| naming("cannot mend its last line")(error).to_string())?;
    }
    Ok(replay)
}

/// Whether this is the start of a record whose write never ended, so that nothing rests on it.
/// After a power cut the rest may read as zeros.
fn is_torn(line: &[u8]) -> bool {
    let is_cut = || serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof());
    line.ends_with(b"\0") || !line.ends_with(b"\n") && is_cut()
}

fn refusal(number: usize, line: &[u8], why: &str) -> String {
    if record::is_of_newer_format(line) {
        return "a newer cocode wrote it; upgrade cocode to open it".to_owned();
    }
    format!(
        "line {number} is damaged ({why}); mend or remove that line, then run `cocode engine stop`"
    )
}
