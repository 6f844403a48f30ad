//! Asks `git`, in a way that changes nothing and runs nothing that the repository names.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use cocode_text::file::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ignored,
    Untracked,
    Added,
    Modified,
    Conflicted,
}

pub struct Repository {
    pub branch: String,
    /// Where git keeps its state.
    pub folder: PathBuf,
    pub(super) index: Option<Stamp>,
    /// A folder's status holds for all that is in it.
    statuses: HashMap<PathBuf, Status>,
    /// The weightiest status in each folder that holds a change.
    folders: HashMap<PathBuf, Status>,
}

impl Repository {
    pub fn status(&self, path: &Path) -> Option<Status> {
        path.ancestors()
            .find_map(|above| self.statuses.get(above))
            .or_else(|| self.folders.get(path))
            .copied()
    }
}

fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"]).arg(root);
    // A partial clone must not fetch what it lacks.
    command.env("GIT_ALLOW_PROTOCOL", "none").stdin(Stdio::null());
    command
}

fn output(command: &mut Command) -> Option<Vec<u8>> {
    command.output().ok().filter(|output| output.status.success()).map(|output| output.stdout)
}

/// Gives nothing outside a repository, or without git.
pub fn read(root: &Path) -> Option<Repository> {
    root.ancestors().find(|folder| folder.join(".git").exists())?;
    let places = output(git(root).args(["rev-parse", "--absolute-git-dir", "--show-prefix"]))?;
    let mut places = places.lines().map(|line| line.to_path_lossy());
    let (folder, prefix) = (places.next()?.into_owned(), places.next().unwrap_or_default());
    let index = Stamp::read(&folder.join("index")).ok().flatten();

    let mut status = git(root);
    disable_own_filters(root, &mut status)?;
    status.args(["status", "--porcelain", "-z", "--branch", "--no-ahead-behind", "--no-renames"]);
    let listing =
        output(status.args(["-unormal", "--ignored=matching", "--ignore-submodules=dirty", "."]))?;
    let mut entries = listing.split_str("\0").filter_map(|entry| entry.split_at_checked(3));
    let head = entries.next()?.1.to_str_lossy();
    let branch =
        head.trim_start_matches("No commits yet on ").split(' ').next()?.split("...").next()?;
    let entry = |(code, path): (&[u8], &[u8])| {
        let status = match code[..2] {
            [b'!', _] => Status::Ignored,
            [b'?', _] => Status::Untracked,
            [b'U', _] | [_, b'U'] | [b'A', b'A'] | [b'D', b'D'] => Status::Conflicted,
            [b'A', _] | [_, b'A'] => Status::Added,
            _ => Status::Modified,
        };
        Some((root.join(path.to_path_lossy().strip_prefix(&prefix).ok()?), status))
    };
    let (statuses, mut folders): (HashMap<_, _>, _) =
        (entries.filter_map(entry).collect(), HashMap::new());
    for (path, &status) in statuses.iter().filter(|entry| *entry.1 != Status::Ignored) {
        for above in path.ancestors().skip(1).take_while(|above| above.starts_with(root)) {
            let known = folders.entry(above.to_owned()).or_insert(status);
            *known = status.max(*known);
        }
    }
    Some(Repository { branch: branch.to_owned(), folder, index, statuses, folders })
}

/// `git status` runs the filters in `.git/config`, and a folder from an archive brings its own.
fn disable_own_filters(root: &Path, status: &mut Command) -> Option<()> {
    let listing =
        output(git(root).args(["config", "--list", "-z", "--show-scope", "--name-only"]))?;
    let fields: Vec<_> = listing.split_str("\0").collect();
    let is_own_filter = |pair: &&[&[u8]]| {
        matches!(pair[0], b"local" | b"worktree") && pair[1].starts_with(b"filter.")
    };
    let keys: Vec<_> = fields
        .chunks_exact(2)
        .filter(is_own_filter)
        .map(|pair| pair[1].to_os_str_lossy())
        .collect();
    for (index, key) in keys.iter().enumerate() {
        status
            .env(format!("GIT_CONFIG_KEY_{index}"), key)
            .env(format!("GIT_CONFIG_VALUE_{index}"), "");
    }
    status.env("GIT_CONFIG_COUNT", keys.len().to_string());
    Some(())
}

/// The file as it is in git's index.
pub fn staged(root: &Path, path: &Path) -> Option<Vec<u8>> {
    let mut name = OsString::from(":.");
    for part in path.strip_prefix(root).ok()? {
        name.extend(["/".as_ref(), part]);
    }
    output(git(root).args(["cat-file", "blob"]).arg(name))
}
