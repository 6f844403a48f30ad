//! `dart test` or `flutter test`, read through the runner's JSON report.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use cocode_core::path::WsPath;
use futures_util::future::join_all;
use tokio::sync::Semaphore;

use super::resolve::resolve;
use super::test_report::TestRun;
use crate::finding::Finding;
use crate::site::{OUTPUT_LIMIT, Site, Sources, Tool};
use crate::workspace::options::TEST_OPTIONS;
use crate::workspace::{Package, text};

/// Packages whose tests run side by side. Each runner takes half of the cores.
const AT_ONCE: usize = 2;

pub fn has_tests(sources: &Sources, package: &Package) -> bool {
    let is_test =
        |file: &WsPath| package.holds_in("test", file) && file.name().ends_with("_test.dart");
    // The options may name other folders and file names.
    let has_options = || package.folder.reach(TEST_OPTIONS).is_some_and(|at| sources.tree.has(&at));
    package.files.iter().any(is_test) || !package.files.is_empty() && has_options()
}

/// Runs the tests of `packages`. `edited` names the test files that the task wrote.
pub async fn run(site: &Site<'_>, packages: &[&Package], edited: &[WsPath]) -> Finding {
    let packages: Vec<_> =
        packages.iter().copied().filter(|one| has_tests(site.sources, one)).collect();
    let (ready, mut finding) = resolve(site, &packages).await;
    let turns = Semaphore::new(AT_ONCE);
    let runs = ready.into_iter().map(|package| async {
        let _turn = turns.acquire().await;
        test(site, package, edited).await.unwrap_or_else(Finding::from)
    });
    join_all(runs).await.into_iter().for_each(|found| finding.absorb(found));
    finding
}

async fn test(site: &Site<'_>, package: &Package, edited: &[WsPath]) -> io::Result<Finding> {
    let scratch = site.scratch()?;
    // A test that prints can corrupt a report on standard output.
    let report = scratch.path().join("report.jsonl");
    let reporter = format!("--file-reporter=json:{}", report.display());
    let mut args = vec!["test", "--reporter=expanded", &reporter];
    args.extend(package.flutter.then_some("--no-pub"));
    let output =
        site.run(site.command(Tool::for_flutter(package.flutter), &package.folder, args)?).await?;
    let run = TestRun::parse(&read_report(&report).unwrap_or_default());
    Ok(output.behind(run.finding(&package.folder, &output, edited, |file| site.file(file))))
}

fn read_report(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let file = fs::symlink_metadata(path).ok()?.is_file().then(|| File::open(path).ok())??;
    file.take(OUTPUT_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(text(&bytes))
}
