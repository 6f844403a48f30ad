//! `dart analyze`, whose errors and warnings count. Flutter's own Dart serves Flutter packages.

use std::io;
use std::path::PathBuf;

use cocode_core::path::WsPath;
use serde::Deserialize;

use super::resolve::resolve;
use crate::finding::{Finding, Kind, Problem};
use crate::site::{Site, Sources, Tool};
use crate::workspace::options::is_excluded;
use crate::workspace::{Folder, Package};

/// More paths than this could outgrow a command line, so their packages are named instead.
const NAMED_FILES: usize = 40;

#[derive(Deserialize)]
struct Analysis {
    diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Diagnostic {
    code: String,
    severity: String,
    location: Location,
    problem_message: String,
    #[serde(default)]
    correction_message: String,
}

#[derive(Deserialize)]
struct Location {
    file: String,
    range: Range,
}

#[derive(Deserialize)]
struct Range {
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
    column: u32,
}

/// Whether the analyzer reads `file` as Dart.
pub fn covers(sources: &Sources, file: &WsPath) -> bool {
    let owner = sources.packages.owner(file);
    owner.is_some_and(|package| package.files.binary_search(file).is_ok())
        && !is_excluded(&sources.tree, &sources.packages, file)
}

/// Analyzes `packages`, or just the files of theirs that `only` names.
pub async fn run(site: &Site<'_>, packages: &[&Package], only: Option<&[WsPath]>) -> Finding {
    let (ready, mut finding) = resolve(site, packages).await;
    let is_ready = |file: &WsPath| {
        let owner = site.sources.packages.owner(file);
        owner.filter(|owner| ready.iter().any(|package| package.folder == owner.folder))
    };
    let root = site.confined.root();
    let targets: Vec<_> = match only {
        Some(files) if files.len() <= NAMED_FILES => (files.iter())
            .filter(|file| is_ready(file).is_some() && site.sources.tree.has(file))
            .map(|file| file.under(root))
            .collect(),
        // The root of a pub workspace would bring in all of its members.
        _ => (ready.iter().map(|package| (site.path(&package.folder), package.files.is_empty())))
            .map(|(folder, bare)| if bare { folder.join("pubspec.yaml") } else { folder })
            .collect(),
    };
    if targets.is_empty() {
        return finding;
    }
    let to_problem = |diagnostic: Diagnostic| {
        let file = WsPath::new(site.file(&diagnostic.location.file)).ok()?;
        let package = is_ready(&file).filter(|_| only.is_none_or(|only| only.contains(&file)))?;
        let Position { line, column } = diagnostic.location.range.start;
        let severity = diagnostic.severity.to_lowercase();
        let message = format!("{severity}: {}", site.relative(&diagnostic.problem_message));
        let kind = Kind::Diagnostic(diagnostic.code);
        let problem = Problem::new(&package.folder, kind, file.as_str(), message);
        Some(problem.at(Some((line, column))).with_detail(&diagnostic.correction_message))
    };
    finding.absorb(analyze(site, targets, to_problem).await.unwrap_or_else(Finding::from));
    finding
}

async fn analyze(
    site: &Site<'_>,
    targets: Vec<PathBuf>,
    to_problem: impl Fn(Diagnostic) -> Option<Problem>,
) -> io::Result<Finding> {
    let mut command = site.command(Tool::Dart, &Folder::default(), ["analyze", "--format=json"])?;
    command.args.extend(targets.into_iter().map(PathBuf::into_os_string));
    // The analyzer believes its cache, so it gets one that agents cannot write.
    let cache = site.tools.cache.as_ref().map(|cache| cache.join("analyzer"));
    let cache = cache.filter(|cache| std::fs::create_dir_all(cache).is_ok());
    let state = cache.as_deref().unwrap_or(site.confined.temp());
    command.env.push(("ANALYZER_STATE_LOCATION_OVERRIDE".into(), state.display().to_string()));
    command.grants.writable.extend(cache);

    let output = site.run(command).await?;
    let analysis =
        output.stdout.lines().find_map(|line| serde_json::from_str::<Analysis>(line).ok());
    let (Some(analysis), Some(0..=3)) = (analysis, output.exit_code) else {
        return Ok(output.behind(Finding::no_tool("The analyzer did not finish:")));
    };
    let counted = analysis.diagnostics.into_iter().filter(|one| one.severity != "INFO");
    let problems: Vec<_> = counted.filter_map(to_problem).collect();
    let text = if problems.is_empty() { "No errors or warnings.\n".into() } else { output.stderr };
    Ok(Finding { exit_code: output.exit_code, output: text, ..Finding::of(problems) })
}
