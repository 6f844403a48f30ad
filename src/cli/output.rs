//! Prints results and errors. Whatever passes through here cannot drive the terminal.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use cocode_core::engine::Failure;
use cocode_text::{visible, visible_line};
use serde::Serialize;
use serde_json::json;

const CONFLICT: u8 = 3;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// The way out of a conflict.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Hint(pub &'static str);

impl Hint {
    pub fn on_conflict(self, error: anyhow::Error) -> anyhow::Error {
        if matches!(error.downcast_ref(), Some(Failure::Conflict(_))) {
            error.context(self)
        } else {
            error
        }
    }
}

impl Output {
    /// The command's one result, as JSON or as text.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let printed =
            if self.json { inert_json(value)? + "\n" } else { visible(&text()).into_owned() };
        Ok(io::stdout().lock().write_all(printed.as_bytes())?)
    }

    /// A closed standard error is no reason to stop.
    pub fn progress(self, text: &str) {
        for line in text.lines() {
            // A progress bar redraws its line after each carriage return.
            let shown = visible(line.rsplit('\r').next().unwrap_or(line));
            io::stderr().write_all(format!("{shown}\n").as_bytes()).ok();
        }
    }

    pub fn failure(self, error: &anyhow::Error) -> ExitCode {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        let Some(failure @ Failure::Conflict(conflicts)) = error.downcast_ref() else {
            self.progress(&format!("error: {error:#}"));
            self.result(&json!({"error": format!("{error:#}")}), String::new).ok();
            return ExitCode::FAILURE;
        };
        self.progress(&format!("error: {failure}"));
        for conflict in conflicts {
            self.progress(&format!("  {}", visible_line(&conflict.to_string())));
        }
        error.downcast_ref().inspect(|Hint(hint)| self.progress(hint));
        self.result(&json!({"conflicts": conflicts}), String::new).ok();
        ExitCode::from(CONFLICT)
    }
}

pub fn timestamp(time: std::time::SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

/// JSON escapes only the first 32 controls, so the others, and bidi controls, are escaped here.
fn inert_json(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value)?;
    if visible(&json) == json {
        return Ok(json);
    }
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        match visible(c.encode_utf8(&mut [0; 4])).starts_with(c) {
            true => inert.push(c),
            false => write!(inert, "\\u{:04x}", u32::from(c))?,
        }
    }
    Ok(inert)
}
