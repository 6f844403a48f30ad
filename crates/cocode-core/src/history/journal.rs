//! Reads and appends the JSON Lines journals.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};
use std::time::SystemTime;

use cap_std::fs::{Dir, OpenOptions};
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Event;
use crate::path::STATE_DIR;
use crate::report::{Audit, AuditLine};
use crate::task::{Task, TaskId, TaskSpec};
use crate::tree::naming;

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    schema_version: u32,
    task_id: TaskId,
    #[serde(with = "humantime_serde")]
    time: SystemTime,
    event: Cow<'a, Event>,
}

#[derive(Deserialize)]
struct Versioned {
    schema_version: u32,
}

pub fn file_name(id: TaskId) -> String {
    format!("{id}.jsonl")
}

fn shown_path(id: TaskId) -> String {
    format!("{STATE_DIR}/history/tasks/{}", file_name(id))
}

pub fn create(folder: &Dir, id: TaskId, spec: &TaskSpec) -> io::Result<SystemTime> {
    folder.create(file_name(id)).map_err(naming(shown_path(id)))?;
    append(folder, id, &Event::Created(spec.clone().into()))?;
    crate::os::sync_folder(folder)?;
    Ok(SystemTime::now())
}

pub fn append(folder: &Dir, id: TaskId, event: &Event) -> io::Result<()> {
    let (time, borrowed) = (SystemTime::now(), Cow::Borrowed(event));
    let record = Record { schema_version: SCHEMA_VERSION, task_id: id, time, event: borrowed };
    let mut line = serde_json::to_vec(&record)?;
    line.push(b'\n');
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

type Loaded = (BTreeMap<TaskId, Task>, BTreeMap<TaskId, String>);

/// The tasks, and what is wrong with each journal that gives none.
pub fn read_all(folder: &Dir, ids: &[TaskId]) -> Loaded {
    let read: Vec<_> = match ids.len() {
        // Starting the thread pool would take longer.
        ..16 => ids.iter().map(|id| read(folder, *id, None)).collect(),
        _ => ids.par_iter().map(|id| read(folder, *id, None)).collect(),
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
    let mut audit = Audit::default();
    read(folder, id, Some(&mut audit)).map_err(|why| format!("{}: {why}", shown_path(id)))?;
    Ok(audit.lines)
}

/// `None` for a journal that was pruned, or whose first record a crash cut short.
fn read(folder: &Dir, id: TaskId, mut audit: Option<&mut Audit>) -> Result<Option<Task>, String> {
    let bytes = folder.read(file_name(id)).map_err(|error| error.to_string())?;
    let (mut task, mut whole) = (None, 0);
    let ends = memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1).chain([bytes.len()]);
    for (number, end) in (1..).zip(ends) {
        let line = &bytes[whole..end];
        // An editor may add one when a person mends the file.
        let record = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        match replay(&mut task, id, record, audit.as_deref_mut()) {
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
    Ok(task)
}

/// Whether this is the start of a record whose write never ended, so that nothing rests on it.
/// After a power cut the rest may read as zeros.
fn is_torn(line: &[u8]) -> bool {
    let is_cut = || serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof());
    line.ends_with(b"\0") || !line.ends_with(b"\n") && is_cut()
}

fn refusal(number: usize, line: &[u8], why: &str) -> String {
    match serde_json::from_slice(line) {
        Ok(Versioned { schema_version }) if schema_version > SCHEMA_VERSION => {
            "a newer cocode wrote it; upgrade cocode to open it".to_owned()
        }
        _ => format!(
            "line {number} is damaged ({why}); mend or remove that line, then run `cocode engine stop`"
        ),
    }
}

pub fn replay(
    task: &mut Option<Task>,
    id: TaskId,
    line: &[u8],
    audit: Option<&mut Audit>,
) -> Result<(), String> {
    if line.trim_ascii().is_empty() {
        return Ok(());
    }
    // One check of the whole line is much quicker than one of each string in it.
    let line = str::from_utf8(line).map_err(|error| error.to_string())?;
    let record: Record = serde_json::from_str(line).map_err(|error| error.to_string())?;
    if record.schema_version != SCHEMA_VERSION || record.task_id != id {
        return Err("it has another version or task".into());
    }
    let audit = audit.map(|audit| (audit, Event::clone(&record.event)));
    match (task.as_mut(), record.event.into_owned()) {
        (None, Event::Created(spec)) => *task = Some(Task::new(id, *spec, record.time)),
        (None, _) => return Err("the task was never created".into()),
        (Some(task), event) => {
            task.admit(&event)?;
            task.apply(event, record.time);
        }
    }
    if let (Some((audit, event)), Some(task)) = (audit, task) {
        audit.note(task, event);
    }
    Ok(())
}
