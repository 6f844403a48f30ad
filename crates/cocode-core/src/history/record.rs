//! One line of a journal, and the task that such lines add up to.

use std::borrow::Cow;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Event;
use crate::report::Audit;
use crate::task::{Task, TaskId};

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    schema_version: u32,
    task_id: TaskId,
    #[serde(with = "humantime_serde")]
    time: SystemTime,
    event: Cow<'a, Event>,
}

pub fn line(task_id: TaskId, time: SystemTime, event: &Event) -> serde_json::Result<Vec<u8>> {
    let event = Cow::Borrowed(event);
    let record = Record { schema_version: SCHEMA_VERSION, task_id, time, event };
    let mut line = serde_json::to_vec(&record)?;
    line.push(b'\n');
    Ok(line)
}

pub fn is_of_newer_format(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Versioned {
        schema_version: u32,
    }
    serde_json::from_slice(line).is_ok_and(|it: Versioned| it.schema_version > SCHEMA_VERSION)
}

pub struct Replay {
    id: TaskId,
    /// What [`line`] writes before the time.
    head: String,
    pub task: Option<Task>,
    pub audit: Option<Audit>,
}

impl Replay {
    pub fn of(id: TaskId) -> Self {
        let head = format!(r#"{{"schema_version":{SCHEMA_VERSION},"task_id":{id},"time":""#);
        Self { id, head, task: None, audit: None }
    }

    /// The text of the time and of the event, if the line is laid out as [`line`] does it.
    pub fn parts<'a>(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        let rest = line.strip_prefix(&self.head)?;
        let (time, rest) = rest.split_at(memchr::memchr(b'"', rest.as_bytes())?);
        Some((time, rest.strip_prefix(r#"","event":"#)?.trim_ascii_end().strip_suffix('}')?))
    }

    pub fn take(&mut self, line: &str) -> Result<(), String> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let (time, event) = self.parse(line)?;
        let noted = self.audit.is_some().then(|| event.clone());
        match (&mut self.task, event) {
            (None, Event::Created(spec)) => self.task = Some(Task::new(self.id, *spec, time)),
            (None, _) => return Err("the task was never created".into()),
            (Some(task), event) => {
                task.admit(&event)?;
                task.apply(event, time);
            }
        }
        if let (Some(audit), Some(task), Some(event)) = (&mut self.audit, &self.task, noted) {
            audit.note(task, event);
        }
        Ok(())
    }

    /// Most events are shorter than what stands around them, so that is compared and not parsed.
    fn parse(&self, line: &str) -> Result<(SystemTime, Event), String> {
        if let Some((time, event)) = self.parts(line)
            && let Ok(time) = humantime::parse_rfc3339_weak(time)
            && let Ok(event) = serde_json::from_str(event)
        {
            return Ok((time, event));
        }
        let record: Record = serde_json::from_str(line).map_err(|error| error.to_string())?;
        if record.schema_version != SCHEMA_VERSION || record.task_id != self.id {
            return Err("it has another version or task".into());
        }
        Ok((record.time, record.event.into_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_line_needs_no_parse_of_its_head_and_any_other_layout_reads_the_same() {
        let (replay, time) = (Replay::of(TaskId(7)), SystemTime::now());
        let event = Event::Remembered("\"}".into());
        let written = String::from_utf8(line(TaskId(7), time, &event).unwrap()).unwrap();
        assert!(replay.parts(&written).is_some());
        let with_more = written.replace("}\n", r#","note":{}}"#);
        for text in [written.replace("\":", "\": "), with_more, written.clone()] {
            assert_eq!(replay.parse(&text), Ok((time, event.clone())), "{text}");
        }
        assert!(Replay::of(TaskId(70)).parse(&written).is_err());
    }
}
