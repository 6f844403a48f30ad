//! Commits a completed task to git, on request. Nothing else in cocode changes git's state.

use std::collections::HashMap;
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
    ensure!(
        task.status == Status::Completed,
        "task {id} is {}; only a completed task is committed",
        task.status.name().replace('_', " ")
    );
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
    let pending: HashMap<_, _> = (status.split(|byte| *byte == 0))
        .filter_map(|entry| Some((entry.get(3..)?.strip_prefix(prefix)?, entry.starts_with(b"??"))))
        .collect();
    let paths = edited.iter().map(|path| path.as_str().as_bytes());
    let paths: Vec<_> = paths.filter(|path| pending.contains_key(path)).collect();
    ensure!(!paths.is_empty(), "git has nothing of task {id} to commit");

    // Git commits only files that it knows of, so new ones join the index first.
    let untracked = paths.iter().filter(|path| pending[**path]);
    let untracked: Vec<u8> = untracked.flat_map(|path| path.iter().copied().chain([0])).collect();
    let index = |change| git(root, &["update-index", change, "-z", "--stdin"], &untracked);
    index("--add")?;
    let only = ["--only", "--pathspec-from-file=-", "--pathspec-file-nul"];
    let commit = [&["commit", "--quiet", "--message", message], &only[..]].concat();
    git(root, &commit, &paths.join(&0)).inspect_err(|_| drop(index("--force-remove")))?;
    let name = git(root, &["rev-parse", "--short", "HEAD"], b"")?;
    let files = phrases::count(paths.len(), "file");
    let left = Some(edited.len() - paths.len()).filter(|left| *left > 0);
    let left =
        left.map(|left| format!("; git ignores or already had {left} more")).unwrap_or_default();
    Ok(format!("Committed {files} as {}{left}", String::from_utf8_lossy(&name).trim()))
}

fn git(root: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    let mut git = Command::new("git");
    git.arg("--literal-pathspecs").args(arguments).current_dir(root).stdin(Stdio::from(stdin));
    let output = git.output().context("cannot run git; install it, or put it on PATH")?;
    if !output.status.success() {
        let said = [output.stderr, output.stdout].concat();
        bail!(
            "git {} failed ({}) {}",
            arguments[0],
            output.status,
            String::from_utf8_lossy(&said).trim()
        );
    }
    Ok(output.stdout)
}
