//! Commits a completed task to git, on request. Nothing else in cocode changes git's state.

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cocode_core::diff;
use cocode_core::history::Blobs;
use cocode_core::task::{Status, Task};

use crate::phrases;

const SUBJECT_LENGTH: usize = 72;

pub fn message(task: &Task) -> String {
    phrases::title(task).chars().take(SUBJECT_LENGTH).collect()
}

/// Whatever else is changed or in the index stays as it is. Returns what to tell the user.
pub fn commit(root: &Path, task: &Task, message: &str) -> Result<String> {
    let id = task.id;
    ensure!(task.status == Status::Completed, "task {id} is not completed; approve it first");
    let (edited, blobs) = (task.edited(), Blobs::reader(root)?);
    for path in &edited {
        ensure!(
            diff::by_others(task, path, root, &blobs)?.is_empty(),
            "{path} also holds changes that are not task {id}'s; commit it with git"
        );
    }
    let prefix = git(root, &["rev-parse", "--show-prefix"], b"")?;
    let prefix = prefix.strip_suffix(b"\n").unwrap_or(&prefix);
    let status = git(root, &["status", "--porcelain", "-z", "--no-renames", "-uall", "."], b"")?;
    // Ignored files, and those that are committed already, are not listed.
    let pending: HashSet<_> = (status.split(|byte| *byte == 0))
        .filter_map(|entry| entry.get(3..)?.strip_prefix(prefix))
        .collect();
    let paths = edited.iter().map(|path| path.as_str().as_bytes());
    let paths: Vec<_> = paths.filter(|path| pending.contains(path)).collect();
    ensure!(!paths.is_empty(), "git has nothing of task {id} to commit");

    let list = paths.join(&0);
    git(
        root,
        &["update-index", "--add", "--remove", "-z", "--stdin"],
        &[&list[..], &[0]].concat(),
    )?;
    let only = ["--only", "--pathspec-from-file=-", "--pathspec-file-nul"];
    git(root, &[&["commit", "--quiet", "--message", message], &only[..]].concat(), &list)?;
    let name = git(root, &["rev-parse", "--short", "HEAD"], b"")?;
    let files = phrases::count(paths.len(), "file");
    Ok(format!("Committed {files} as {}", String::from_utf8_lossy(&name).trim()))
}

fn git(root: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    let mut git = Command::new("git");
    git.arg("--literal-pathspecs").args(arguments).current_dir(root).stdin(Stdio::from(stdin));
    let output = git.output().context("cannot run git; install it, or put it on PATH")?;
    if !output.status.success() {
        let said = [output.stderr, output.stdout].concat();
        bail!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&said).trim());
    }
    Ok(output.stdout)
}
