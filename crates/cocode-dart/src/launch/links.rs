//! The files that stack traces, the compiler and the test runner name.

use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

/// The file that a program which ran in `folder` means by a path or a `package:` address.
pub fn locate(printed: &str, folder: &Path) -> Option<PathBuf> {
    let found = match printed.strip_prefix("package:") {
        Some(rest) => [in_package(rest, folder), None],
        // What is left of a `file:` address is still percent-encoded.
        None => [
            Some(folder.join(printed)),
            Url::parse(&format!("file://{printed}")).ok().and_then(|uri| uri.to_file_path().ok()),
        ],
    };
    found.into_iter().flatten().find_map(|path| dunce::canonicalize(path).ok())
}

/// What pub resolved for the package that holds `path`.
pub(super) fn package_config(path: &Path) -> Option<PathBuf> {
    path.ancestors().map(|at| at.join(".dart_tool/package_config.json")).find(|file| file.is_file())
}

fn in_package(name_and_path: &str, folder: &Path) -> Option<PathBuf> {
    let (name, path) = name_and_path.split_once('/')?;
    let file = package_config(folder)?;
    let config: Value = serde_json::from_slice(&std::fs::read(&file).ok()?).ok()?;
    let package = config["packages"].as_array()?.iter().find(|package| package["name"] == name)?;
    let mut uri = Url::from_file_path(file).ok()?;
    for field in ["rootUri", "packageUri"] {
        uri = uri.join(&format!("{}/", package[field].as_str()?.trim_end_matches('/'))).ok()?;
    }
    uri.join(path).ok()?.to_file_path().ok()
}
