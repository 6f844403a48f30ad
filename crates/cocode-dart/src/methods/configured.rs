//! The workspace's own build or test command, judged by its exit code.

use std::io;
use std::sync::LazyLock;

use cocode_core::ports::Command;
use regex::Regex;

use super::compiler_errors;
use super::resolve::{obstacle, resolve};
use crate::finding::{Finding, Kind, Problem};
use crate::site::Site;
use crate::workspace::{Folder, Package};

/// What `sh` and `cmd` exit with when they cannot run the program.
const NOT_RUNNABLE: [i32; 3] = [126, 127, 9009];
const DETAIL_LINES: usize = 11;

/// A line of package:test's progress, such as `00:02 +41 ~1: All tests passed!`.
static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d\d:\d\d \+(\d+)(?: ~\d+)?(?: -\d+)?: ([^\r\n]*)").expect("the pattern is valid")
});

pub async fn run(site: &Site<'_>, packages: &[&Package], line: &str) -> Finding {
    let (_, mut unresolved) = resolve(site, packages).await;
    if !unresolved.is_clean() {
        // The command speaks for the whole workspace.
        unresolved.problems.iter_mut().for_each(|problem| problem.package = Folder::default());
        return unresolved;
    }
    shell(site, line).await.unwrap_or_else(Finding::from)
}

pub async fn shell(site: &Site<'_>, line: &str) -> io::Result<Finding> {
    let output = site.run(site.with_sdk(Command::shell(line))).await?;
    let text = site.relative(&output.text());
    let progress = PROGRESS.captures_iter(&text).last();
    let failure = |message: &str| {
        let lines: Vec<_> = text.lines().collect();
        let tail = lines[lines.len().saturating_sub(DETAIL_LINES)..].join("\n");
        let message = format!("`{line}` {message}");
        Problem::new(&Folder::default(), Kind::Command, "", message).with_detail(&tail)
    };
    let finding = match (output.exit_code, progress) {
        (Some(code), _) if NOT_RUNNABLE.contains(&code) => {
            Finding::no_tool(format!("Could not run `{line}`:"))
        }
        (Some(0), None) => Finding::of(Vec::new()),
        (Some(0), Some(last)) if last[2].starts_with("All tests skipped") => {
            Finding { concerns: vec!["every test was skipped".into()], ..Finding::default() }
        }
        (Some(0), Some(last)) if last[2].ends_with("tests passed!") => {
            Finding { tests_passed: last[1].parse().unwrap_or(0), ..Finding::of(Vec::new()) }
        }
        (Some(0), Some(_)) => Finding::of(vec![failure("ended before its tests had passed")]),
        (_, None) if let Some(class) = obstacle(&text) => {
            Finding::blocked(class, format!("`{line}` could not finish:"))
        }
        _ => {
            let mut problems = compiler_errors::parse(&text, &Folder::default(), str::to_owned);
            problems.push(failure("failed"));
            Finding::of(problems)
        }
    };
    Ok(output.behind(finding))
}
