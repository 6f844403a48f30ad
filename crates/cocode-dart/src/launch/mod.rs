//! What can be run in a workspace, and the tools that go with a run. Everything here blocks.

mod links;
mod test_name;
mod tools;
mod vscode;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use self::links::locate;
pub use self::tools::{DevTools, Device, devices, pub_get};
pub use crate::methods::test_report::{TestFailure, TestSummary};
use crate::workspace::{Packages, Pubspec, Tree, text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub name: String,
    pub program: PathBuf,
    /// Where it runs.
    pub folder: PathBuf,
    pub is_flutter: bool,
    pub is_test: bool,
    pub device: Option<String>,
    /// For `dart` or `flutter`, such as `--flavor` and `--dart-define`.
    pub tool_args: Vec<String>,
    pub vm_args: Vec<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Launch {
    /// Runs `program`, or the tests in it, from the top of its package.
    pub fn of(program: &Path) -> Self {
        let package = package_of(program);
        let folder = package.or(program.parent()).unwrap_or(program);
        let inside = program.strip_prefix(folder).unwrap_or(program);
        let is_in = |names: &[&str]| names.iter().any(|name| inside.starts_with(name));
        let is_test = is_in(&["test", "integration_test"])
            || program.to_string_lossy().ends_with("_test.dart");
        Self {
            name: inside.to_string_lossy().into_owned(),
            program: program.to_owned(),
            folder: folder.to_owned(),
            is_flutter: package.is_some_and(needs_flutter) && !is_in(&["bin", "tool"]),
            is_test,
            ..Self::default()
        }
    }

    /// Narrows a run of tests to the test or group around `line` of `source`, counted from 0.
    pub fn of_test_at(program: &Path, source: &str, line: usize) -> Option<Self> {
        let (name, pattern) = test_name::around(source, line)?;
        let args = vec!["--name".to_owned(), pattern];
        Some(Self { name, args, is_test: true, ..Self::of(program) })
    }

    /// Whether it is a Flutter app or an integration test, and names no device.
    pub fn needs_device(&self) -> bool {
        let names_one = |arg: &String| arg.starts_with("-d") || arg.starts_with("--device-id");
        let is_named =
            self.device.is_some() || self.tool_args.iter().chain(&self.args).any(names_one);
        let is_on_host =
            self.is_test && !self.program.starts_with(self.folder.join("integration_test"));
        self.is_flutter && !is_on_host && !is_named
    }

    pub(crate) fn all_tool_args(&self) -> Vec<String> {
        let device = self.device.iter().filter(|_| self.is_flutter);
        let mut all: Vec<_> = device.flat_map(|id| ["-d".to_owned(), id.clone()]).collect();
        let mut given = self.tool_args.iter();
        while let Some(arg) = given.next() {
            // Plain Dart knows a definition under another name, and only as one word.
            all.push(match arg.strip_prefix("--dart-define").filter(|_| !self.is_flutter) {
                Some("") => format!("--define={}", given.next().map_or("", String::as_str)),
                Some(rest) if rest.starts_with('=') => format!("--define{rest}"),
                _ => arg.clone(),
            });
        }
        all
    }
}

/// The configurations of `.vscode/launch.json`, or what is wrong with that file, and then each
/// package's programs.
pub fn targets(
    root: &Path,
    open_file: Option<&Path>,
) -> (Result<Vec<Launch>, String>, Vec<Launch>) {
    let packages = Packages::of(&Tree::scan(root));
    let mut programs = Vec::new();
    for package in packages.iter() {
        for file in &package.files {
            let is_program = match package.folder.relative(file).and_then(|at| at.split_once('/')) {
                Some(("bin", name)) => !name.contains('/'),
                Some(("lib", name)) => name.starts_with("main") && !name.ends_with(".g.dart"),
                _ => false,
            };
            if is_program {
                programs.push(Launch { name: file.to_string(), ..Launch::of(&file.under(root)) });
            }
        }
    }
    (vscode::read(root, open_file), programs)
}

/// The folder of the nearest `pubspec.yaml` at or above `path`.
pub fn package_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join("pubspec.yaml").is_file())
}

/// False for a file of a package that `pub get` has never run for.
pub fn is_resolved(file: &Path) -> bool {
    package_of(file).is_none() || links::package_config(file).is_some()
}

fn needs_flutter(package: &Path) -> bool {
    let pubspec = std::fs::read(package.join("pubspec.yaml")).unwrap_or_default();
    Pubspec::parse(&text(&pubspec)).names_flutter()
}
