//! Prints results and errors. Whatever passes through here cannot drive the terminal.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use bstr::ByteSlice;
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
        let printed = match self.json {
            true => inert(serde_json::to_string_pretty(value)?) + "\n",
            false => visible(&text()).into_owned(),
        };
        Ok(io::stdout().lock().write_all(printed.as_bytes())?)
    }

    /// A result that is a long JSON list, from items that are laid out already.
    pub fn list(self, items: impl Iterator<Item = Result<String, Failure>>) -> Result<()> {
        let (mut out, mut is_empty) = (BufWriter::with_capacity(64 << 10, io::stdout()), true);
        for item in items {
            write!(out, "{}\n{}", if is_empty { '[' } else { ',' }, inert(item?))?;
            is_empty = false;
        }
        out.write_all(if is_empty { b"[]\n" } else { b"\n]\n" })?;
        Ok(out.flush()?)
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

/// JSON escapes only the first 32 controls, so the others, and bidi controls, are escaped here.
fn inert(json: String) -> String {
    const DELETE: char = '\x7f';
    let is_hidden = |c: &char| !visible(c.encode_utf8(&mut [0; 4])).starts_with(*c);
    let (mut hidden, mut rest) = (BTreeSet::from_iter(json.find(DELETE).map(|_| DELETE)), &*json);
    while let Some(start) = rest.as_bytes().find_non_ascii_byte() {
        let run = rest[start..].split(|c: char| c.is_ascii()).next().unwrap_or_default();
        hidden.extend(run.chars().filter(is_hidden));
        rest = &rest[start + run.len()..];
    }
    hidden.into_iter().fold(json, |json, c| json.replace(c, &format!("\\u{:04x}", u32::from(c))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_holds_no_control_and_keeps_its_value() {
        let text = "한\u{9b}글\x1b \x7f\u{202e}é\u{9b}";
        let json = inert(json!(text).to_string());
        assert_eq!(json, r#""한\u009b글\u001b \u007f\u202eé\u009b""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
