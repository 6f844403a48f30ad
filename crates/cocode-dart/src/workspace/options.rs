//! The YAML files that steer the analyzer and the test runner.

use cocode_core::path::WsPath;
use globset::GlobBuilder;
use serde_json::Value;

use super::{Folder, Packages, Tree};

pub const ANALYSIS_OPTIONS: &str = "analysis_options.yaml";
pub const TEST_OPTIONS: &str = "dart_test.yaml";

/// `file` and all that it includes from within the workspace.
pub fn with_includes(tree: &Tree, packages: &Packages, file: WsPath) -> Vec<(WsPath, Value)> {
    let mut found: Vec<(WsPath, Value)> = Vec::new();
    let mut pending = vec![file];
    while let Some(file) = pending.pop() {
        let Some(text) = tree.text(&file) else { continue };
        if found.iter().all(|(seen, _)| *seen != file) {
            let options: Value = serde_saphyr::from_str(&text).unwrap_or_default();
            pending
                .extend(strings(&options["include"]).filter_map(|to| locate(packages, &file, to)));
            found.push((file, options));
        }
    }
    found
}

fn locate(packages: &Packages, from: &WsPath, uri: &str) -> Option<WsPath> {
    let Some((name, rest)) = uri.strip_prefix("package:").and_then(|uri| uri.split_once('/'))
    else {
        return Folder::of(from).reach(uri);
    };
    let package = packages.iter().find(|package| package.pubspec.name() == Some(name))?;
    package.folder.reach(&format!("lib/{rest}"))
}

fn strings(one_or_many: &Value) -> impl Iterator<Item = &str> {
    one_or_many.as_array().into_iter().flatten().chain([one_or_many]).filter_map(Value::as_str)
}

/// Whether an `exclude:` keeps the analyzer away from `file`.
pub fn is_excluded(tree: &Tree, packages: &Packages, file: &WsPath) -> bool {
    let candidates = Folder::above(file).filter_map(|folder| folder.reach(ANALYSIS_OPTIONS));
    candidates.filter(|options| tree.has(options)).any(|options| {
        let folder = Folder::of(&options);
        let paths = || file.folders().chain([file.clone()]);
        let excludes = |pattern: &str| {
            // To the analyzer, `**.g.dart` crosses folders as well.
            let pattern = pattern.replace("**.", "**/*.");
            let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() else {
                return false;
            };
            let glob = glob.compile_matcher();
            paths().any(|path| folder.relative(&path).is_some_and(|rest| glob.is_match(rest)))
        };
        let all = with_includes(tree, packages, options);
        all.iter().any(|(_, options)| strings(&options["analyzer"]["exclude"]).any(excludes))
    })
}
