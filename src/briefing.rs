//! The words of the briefing, shared by `cocode brief` and the TUI.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::SystemTime;

use cocode_core::report::{Brief, Summary};
use cocode_core::task::{Status, TaskId};

use crate::phrases;

pub const CALM: &str = "Nothing needs you.";
const MAX_INSTRUCTION_LINES: usize = 100;
/// No more of an instruction file is read than this.
const MAX_INSTRUCTION_BYTES: u64 = 8 << 20;

pub struct Section {
    pub heading: &'static str,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// The task to look at for more.
    pub task: TaskId,
    pub label: String,
    pub detail: String,
}

/// The sections that have something to say, the most pressing first.
pub fn sections(brief: &Brief, now: SystemTime) -> Vec<Section> {
    let rows = |tasks: &[&Summary], time: fn(&Summary) -> SystemTime| {
        let row = |task: &&Summary| {
            let cause = phrases::cause(task).unwrap_or_else(|| match task.status {
                Status::AwaitingApproval(_) => "awaits your approval".into(),
                status => phrases::status(status).into(),
            });
            Row {
                task: task.id,
                label: format!("{} {}", task.id, phrases::shortened(task.title(), 60)),
                detail: format!(
                    "{}, {}",
                    phrases::ago(time(task), now),
                    phrases::shortened(&cause, 200)
                ),
            }
        };
        tasks.iter().map(row).collect()
    };
    let plans = brief.plans.iter().map(|plan| Row {
        task: plan.newest_task,
        label: plan.name.clone(),
        detail: phrases::plan(plan),
    });
    let sections: [(_, Vec<_>); _] = [
        ("Needs you", rows(&brief.needs_you, |task| task.since)),
        ("Running", rows(&brief.running, |task| task.created)),
        ("Plans", plans.collect()),
        ("Last failures", rows(&brief.failures, |task| task.since)),
        ("Untouched for three days", rows(&brief.untouched, |task| task.updated)),
    ];
    let sections = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
    sections.map(|(heading, rows)| Section { heading, rows }).collect()
}

/// One for each instruction file that is too long.
pub fn warnings(root: &Path) -> Vec<String> {
    let warning = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        cocode_agent::INSTRUCTION_FILES.iter().find(|known| known.eq_ignore_ascii_case(&name))?;
        let file = std::fs::File::open(Some(entry.path()).filter(|path| path.is_file())?).ok()?;
        let reader = BufReader::new(file.take(MAX_INSTRUCTION_BYTES));
        let lines = reader.split(b'\n').map_while(Result::ok).count();
        (lines > MAX_INSTRUCTION_LINES).then(|| {
            format!(
                "{name} has {lines} lines, which every task reads; keep it to {MAX_INSTRUCTION_LINES}."
            )
        })
    };
    let mut warnings: Vec<_> =
        root.read_dir().into_iter().flatten().flatten().filter_map(warning).collect();
    warnings.sort();
    warnings
}
