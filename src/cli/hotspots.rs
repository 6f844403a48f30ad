//! `cocode hotspots`

use std::time::SystemTime;

use anyhow::{Context as _, Result};
use cocode_core::report::{Hotspot, Hotspots};
use cocode_text::visible_line;
use ignore::gitignore::GitignoreBuilder;

use super::Context;
use crate::phrases;

/// Tools write these, so their changing says nothing of the code's design.
const GENERATED: [&str; 5] =
    ["*.lock", "*.g.dart", "*.freezed.dart", "*.mocks.dart", ".flutter-plugins*"];

pub fn run(context: &Context) -> Result<()> {
    let settings = context.workspace.caller()?.settings.hotspots;
    let mut excluded = GitignoreBuilder::new("");
    for pattern in GENERATED.into_iter().chain(settings.exclude.iter().map(String::as_str)) {
        excluded.add_line(None, pattern).context("mend `hotspots.exclude` in config.toml")?;
    }
    let (excluded, now) = (excluded.build()?, SystemTime::now());
    let tasks = context.outlines(Some(Hotspots::start_of_week(now)))?;
    let found = Hotspots::of(&tasks, now, settings.share, |path| {
        excluded.matched_path_or_any_parents(path.as_str(), false).is_ignore()
    });
    context.output.result(&found, || {
        let (week, least) = (phrases::count(found.task_count, "task"), settings.share * 100.0);
        if found.hotspots.is_empty() {
            return format!(
                "No file was changed by at least three, and {least:.0}%, of the week's {week}.\n"
            );
        }
        let row = |spot: &Hotspot| {
            let (count, share) = (spot.tasks.len(), spot.share * 100.0);
            format!("{count:>4}  {share:>3.0}%  {}\n", visible_line(spot.path.as_str()))
        };
        let rows: String = found.hotspots.iter().map(row).collect();
        format!("Changed by this many of the week's {week}:\n{rows}")
    })
}
