//! `cocode [PATH[:LINE]]...`

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use crate::app::{self, Launch};
use crate::workspace::Workspace;

/// A folder among `paths` chooses the workspace; files never do.
pub fn run(folder: &Path, paths: &[PathBuf]) -> Result<ExitCode> {
    let paths = paths.iter().map(|path| folder.join(path));
    let (folders, files): (Vec<_>, Vec<_>) = paths.partition(|path| path.is_dir());
    let workspace = Workspace::around(folders.first().map_or(folder, PathBuf::as_path))?;
    let files = files.into_iter().map(with_line).map(|(path, line)| (resolved(&path), line));
    app::run(Launch {
        workspace: workspace.root,
        files: files.collect(),
        config_dir: workspace.config_dir,
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Takes `:LINE` or a compiler's `:LINE:COLUMN` off a path, unless a file has that very name.
fn with_line(mut path: PathBuf) -> (PathBuf, Option<usize>) {
    let mut line = None;
    while !path.exists()
        && let Some((rest, number)) = path.to_str().and_then(|text| text.rsplit_once(':'))
        && let Ok(number) = number.parse()
    {
        (path, line) = (rest.into(), Some(number));
    }
    (path, line)
}

/// Spells the folder as the workspace is spelt, without links, and keeps the file's own name.
fn resolved(path: &Path) -> PathBuf {
    let in_real_folder = |folder: &Path| {
        let rest = path.strip_prefix(folder).ok()?.components();
        let real = dunce::canonicalize(folder).ok()?;
        Some(real.components().chain(rest.filter(|part| *part != Component::CurDir)).collect())
    };
    path.ancestors().skip(1).find_map(in_real_folder).unwrap_or_else(|| path.to_owned())
}
