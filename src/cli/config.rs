//! `cocode config`

use anyhow::{Result, bail};
use clap::Subcommand;
use serde_json::json;
use toml_edit::Value;

use super::Context;
use crate::config::{self, Scope};

#[derive(Subcommand)]
pub enum Command {
    /// Change settings, keeping the file's comments and a backup
    Set {
        /// Such as `limits.idle 10m`; a value is TOML, or else plain text
        #[arg(value_names = ["KEY", "VALUE"], num_args = 2.., required = true, allow_negative_numbers = true)]
        pairs: Vec<String>,
        /// In this workspace's .cocode/config.toml, not in your own
        #[arg(long)]
        workspace: bool,
    },
}

pub fn run(context: &Context, Command::Set { pairs, workspace }: Command) -> Result<()> {
    let (pairs, odd) = pairs.as_chunks();
    if let [key] = odd {
        bail!("`{key}` has no value; put a value with spaces in quotes");
    }
    let values: Vec<_> = pairs.iter().map(|[key, text]| (key.clone(), value(text))).collect();
    let scope = if workspace { Scope::Workspace } else { Scope::User };
    let backup = config::set(&context.workspace, scope, &values)?;
    let file = scope.file(&context.workspace);
    let report = json!({
        "file": file.to_string_lossy(),
        "backup": backup.as_ref().map(|backup| backup.to_string_lossy()),
    });
    context.output.result(&report, || {
        let backup = backup.iter().map(|backup| format!("The old file is {}.\n", backup.display()));
        format!("Set in {}.\n{}", file.display(), backup.collect::<String>())
    })
}

/// No setting is a date, so what reads as one is a name.
fn value(text: &str) -> Value {
    let parsed = text.parse().ok().filter(|value: &Value| !value.is_datetime());
    parsed.unwrap_or_else(|| text.into())
}
