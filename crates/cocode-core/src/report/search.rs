//! Finds tasks by what was asked, said or edited.

use std::time::SystemTime;

use rayon::prelude::*;
use regex::{Regex, bytes};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::ports::LogEntry;
use crate::task::{Backend, LogLine, Status, Task, TaskId};

/// How much of a line an excerpt keeps before and after the match, in bytes.
const CONTEXT: (usize, usize) = (30, 90);
const MAX_TEXT: usize = 1000;

/// An empty list of statuses or agents lets all through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// Taken literally, in any letter case and either Unicode form.
    pub text: String,
    /// Only tasks started at or after this.
    pub since: Option<SystemTime>,
    /// Only tasks started before this.
    pub until: Option<SystemTime>,
    /// As [`Status::name`] spells them.
    pub statuses: Vec<String>,
    /// Names of agents, or `command`.
    pub agents: Vec<String>,
}

/// A task that matches, with its first match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub agent: String,
    pub created: SystemTime,
    pub field: Field,
    pub excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Prompt,
    Path,
    Message,
}

/// A query that is ready to run. Threads that share one contend for its scratch space.
#[derive(Clone)]
pub(crate) struct Search<'a> {
    query: &'a Query,
    in_text: Regex,
    /// Finds the text as a journal spells it. `None` if there is no text.
    in_json: Option<bytes::Regex>,
}

impl Query {
    /// The newest first, given the oldest first.
    pub(crate) fn run(&self, tasks: &[&Task]) -> Result<Vec<Hit>, String> {
        let newest_first = tasks.par_iter().rev();
        Ok(newest_first.map_with(self.compile()?, |it, task| it.hit(task)).flatten().collect())
    }

    pub(crate) fn compile(&self) -> Result<Search<'_>, String> {
        let in_json = self.pattern(|text| {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        })?;
        let in_json = bytes::Regex::new(&in_json).map_err(|why| why.to_string())?;
        let in_text = Regex::new(&self.pattern(str::to_owned)?).map_err(|why| why.to_string())?;
        Ok(Search { query: self, in_text, in_json: (!self.text.is_empty()).then_some(in_json) })
    }

    fn pattern(&self, spelt: fn(&str) -> String) -> Result<String, String> {
        if self.text.chars().count() > MAX_TEXT {
            return Err(format!("search for at most {MAX_TEXT} characters"));
        }
        let forms: [String; 2] = [self.text.nfc().collect(), self.text.nfd().collect()];
        let mut forms = Vec::from(forms.map(|form| regex::escape(&spelt(&form))));
        forms.dedup();
        Ok(format!("(?i){}", forms.join("|")))
    }

    fn admits(&self, task: &Task) -> bool {
        let among = |names: &[String], own: &str| {
            names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case(own))
        };
        self.since.is_none_or(|since| task.created >= since)
            && self.until.is_none_or(|until| task.created < until)
            && among(&self.statuses, task.status.name())
            && among(&self.agents, task.spec.backend.name())
    }
}

impl Search<'_> {
    pub fn hit(&self, task: &Task) -> Option<Hit> {
        self.query.admits(task).then(|| first_match(&self.in_text, task))?
    }

    /// Whether the task of this journal can be no hit.
    pub fn rules_out(&self, journal: &[u8]) -> bool {
        self.in_json.as_ref().is_some_and(|text| !text.is_match(journal))
    }

    /// Whether this part of a journal could change a hit.
    pub fn may_be_in(&self, json: &[u8]) -> bool {
        self.in_json.as_ref().is_some_and(|text| text.is_match(json))
    }

    pub fn is_in_last_message(&self, task: &Task) -> bool {
        task.log.last().and_then(message).is_some_and(|text| self.in_text.is_match(text))
    }
}

fn message(line: &LogLine) -> Option<&String> {
    match &line.entry {
        LogEntry::User(text) | LogEntry::Agent(text) => Some(text),
        LogEntry::Tool(_) | LogEntry::Notice(_) => None,
    }
}

fn first_match(pattern: &Regex, task: &Task) -> Option<Hit> {
    let command = match &task.spec.backend {
        Backend::Command(line) => Some(line),
        Backend::Agent { .. } => None,
    };
    let prompts = [&task.spec.prompt].into_iter().chain(command);
    let paths = task.snapshots.iter().map(|edit| &edit.change.path).chain(task.staged.keys());
    let messages = task.log.iter().filter_map(message);
    let (field, excerpt) = (prompts.map(|text| (Field::Prompt, text.as_str())))
        .chain(paths.map(|path| (Field::Path, path.as_str())))
        .chain(messages.chain(&task.reason).map(|text| (Field::Message, text.as_str())))
        .find_map(|(field, text)| Some((field, excerpt(text, pattern.find(text)?.range()))))?;
    Some(Hit {
        id: task.id,
        title: crate::task::title(&task.spec.prompt).to_owned(),
        status: task.status,
        agent: task.spec.backend.name().to_owned(),
        created: task.created,
        field,
        excerpt,
    })
}

fn excerpt(text: &str, found: std::ops::Range<usize>) -> String {
    let line_start = text[..found.start].rfind('\n').map_or(0, |end| end + 1);
    let line_end = text[found.end..].find('\n').map_or(text.len(), |end| found.end + end);
    let start = text.floor_char_boundary(found.start.saturating_sub(CONTEXT.0)).max(line_start);
    let end = text.floor_char_boundary(found.end + CONTEXT.1).min(line_end);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    [mark(start > line_start), text[start..end].trim(), mark(end < line_end)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_one_line_cut_between_characters() {
        let text = format!("first\n{}x{}\nlast", "한".repeat(40), "글".repeat(40));
        let at = text.find('x').unwrap();
        let expected = format!("…{}x{}…", "한".repeat(10), "글".repeat(30));
        assert_eq!(excerpt(&text, at..at + 1), expected);
        assert_eq!(excerpt(&text, 1..2), "first");
    }
}
