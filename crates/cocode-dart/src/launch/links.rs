//! The files that stack traces, the compiler and the test runner name.

use std::path::{Path, PathBuf};

use url::Url;

use crate::workspace::{PACKAGE_CONFIG, Resolution};

/// The file that a program which ran in `folder` means by a path or a `package:` address.
pub fn locate(printed: &str, folder: &Path) -> Option<PathBuf> {
    let found = if printed.starts_with("package:") {
        [in_package(printed, folder), None]
    } else {
        // What is left of a `file:` address is still percent-encoded.
        let uri = Url::parse(&format!("file://{printed}")).ok();
        [Some(folder.join(printed)), uri.and_then(|uri| uri.to_file_path().ok())]
    };
    found.into_iter().flatten().find_map(|path| dunce::canonicalize(path).ok())
}

/// What pub resolved for the package that holds `path`.
pub(super) fn package_config(path: &Path) -> Option<PathBuf> {
    path.ancestors().map(|at| at.join(PACKAGE_CONFIG)).find(|file| file.is_file())
}

fn in_package(address: &str, folder: &Path) -> Option<PathBuf> {
    let file = package_config(folder)?;
    let resolution = Resolution::parse(&std::fs::read_to_string(&file).ok()?, &file);
    resolution.locate(address)?.to_file_path().ok()
}
