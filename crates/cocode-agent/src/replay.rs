use cocode_core::ports::{LogEntry, TurnInput};

use crate::text::both_ends;

const ENTRY_LIMIT: usize = 16_000;
const LOG_LIMIT: usize = 96_000;

/// The turn's message for an agent that has no memory of the task's earlier turns.
pub fn with_earlier(input: &TurnInput) -> String {
    let line = |entry: &LogEntry| match entry {
        LogEntry::User(text) => Some(format!("User: {}\n", both_ends(text, ENTRY_LIMIT))),
        LogEntry::Agent(text) => Some(format!("You: {}\n", both_ends(text, ENTRY_LIMIT))),
        LogEntry::Tool(text) => Some(format!("You used a tool: {text}\n")),
        LogEntry::Notice(_) => None,
    };
    let log: String = input.earlier.iter().filter_map(line).collect();
    if log.is_empty() {
        return input.message.clone();
    }
    format!(
        "You worked on this task before; its log follows. Files may have changed since, so read \
         them again before you edit.\n\n<log>\n{}</log>\n\n{}",
        both_ends(&log, LOG_LIMIT),
        input.message
    )
}
