//! Plan files, for the command line and the TUI.

use std::path::Path;

use anyhow::{Context, Result};
use cocode_core::path::WsPath;
use cocode_core::plan::{self, Plan, Unreadable};

pub fn read(root: &Path, path: &Path) -> Result<Plan> {
    let steps = plan::steps(&cocode_core::document::read(path, "plan")?);
    let steps = steps.with_context(|| path.display().to_string())?;
    let name = match inside(root, path) {
        Some(path) => path.to_string(),
        None => std::path::absolute(path)?.display().to_string(),
    };
    Ok(Plan { name, steps })
}

/// Whether [`read`] failed only because the file lists no tasks.
pub fn lacks_list(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Unreadable::NoSection | Unreadable::NoBullet))
}

/// What an agent is asked when the file lists no tasks.
pub fn drafting_prompt(root: &Path, path: &Path) -> Result<String> {
    let name = inside(root, path).context("an agent can only draft in a file of the workspace")?;
    Ok(format!(
        "Draft the task list of {name}\n\nRead {name} and the code that it concerns. Then add a \
         `## Tasks` section to its end, or fill the empty one that it has: one top-level bullet for \
         each task, in the order in which to do them. Each bullet will be an agent's whole prompt, \
         so it must stand alone, and leave the project building with its tests passing. Write in \
         the file's language. Change nothing else, and do none of the tasks."
    ))
}

fn inside(root: &Path, path: &Path) -> Option<WsPath> {
    WsPath::from_relative(dunce::canonicalize(path).ok()?.strip_prefix(root).ok()?).ok()
}
