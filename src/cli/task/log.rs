//! `cocode task log`

use anyhow::Result;
use cocode_core::ports::LogEntry;
use cocode_core::report::json::timestamp;
use cocode_core::report::{AuditLine, Happening};
use cocode_core::verification::Outcome;
use cocode_text::visible_line;
use serde::Serialize;

use super::Subject;
use crate::phrases;

#[derive(Serialize)]
struct Line {
    time: String,
    attempt_no: u32,
    kind: &'static str,
    text: String,
}

pub fn run(mut subject: Subject) -> Result<()> {
    let trail = subject.client.audit(subject.id)?;
    let lines = trail.iter().map(|AuditLine { time, attempt_no, happening }| {
        let (kind, text) = words(happening);
        Line { time: timestamp(*time), attempt_no: *attempt_no, kind, text }
    });
    subject.context.output.result(&Vec::from_iter(lines), || {
        let (mut text, mut last_day) = (String::new(), String::new());
        for AuditLine { time, happening, .. } in &trail {
            if phrases::day(*time) != last_day {
                last_day = phrases::day(*time);
                text += &format!("{last_day}\n");
            }
            // Further lines are indented, so that an agent's words cannot pass for a record.
            let (kind, said) = words(happening);
            let said = said.lines().collect::<Vec<_>>().join(&format!("\n{:22}", ""));
            text += &format!("{}  {kind:10}  {said}\n", phrases::time_of_day(*time));
        }
        text
    })
}

fn words(happening: &Happening) -> (&'static str, String) {
    let file =
        |change| format!("{} {}", phrases::change_mark(change), visible_line(change.path.as_str()));
    match happening {
        Happening::Said(LogEntry::User(text)) => ("user", text.clone()),
        Happening::Said(LogEntry::Agent(text)) => ("agent", text.clone()),
        Happening::Said(LogEntry::Tool(text)) => ("tool", text.clone()),
        Happening::Said(LogEntry::Notice(text)) => ("notice", text.clone()),
        Happening::Moved { from, to, reason } => {
            let reason = reason.iter().map(|why| format!(": {why}")).collect::<String>();
            ("status", format!("{} -> {}{reason}", from.name(), to.name()))
        }
        Happening::Edited { sequence_no, change } => {
            ("edit", format!("{} (snapshot {sequence_no})", file(change)))
        }
        Happening::Staged(change) => ("staged", file(change)),
        Happening::Denied(denial) => ("denied", phrases::denial(denial)),
        Happening::Checked(result) => ("check", phrases::check(result)),
        Happening::Proved(id, Outcome::Passed) => ("check", format!("{id} passed")),
        Happening::Proved(id, Outcome::NoTarget) => ("check", format!("{id} did not run")),
        Happening::Proved(id, Outcome::Failed(class)) => {
            ("check", format!("{id} {}", class.describe()))
        }
        Happening::Retried(number) => {
            ("retry", format!("retry {number}: the agent gets the failed checks"))
        }
        Happening::Escalated(why) => ("escalation", format!("left to you: {why}")),
    }
}
