//! `cocode brief`

use std::time::SystemTime;

use anyhow::Result;
use cocode_core::report::json::timestamp;
use cocode_core::report::{Brief, PlanProgress, PlanState, Summary};
use cocode_text::visible_line;
use serde_json::{Value, json};

use super::Context;
use crate::briefing::{self, Section};
use crate::phrases;

/// `--json` lists them all.
const MAX_ROWS: usize = 20;

pub fn run(context: &Context) -> Result<()> {
    let (tasks, now) = (context.outlines(None)?, SystemTime::now());
    let brief = Brief::of(tasks.iter(), now);
    let warnings = briefing::warnings(&context.workspace.root);
    let list = |tasks: &[&Summary]| Vec::from_iter(tasks.iter().copied().map(task));
    let report = json!({
        "needs_you": list(&brief.needs_you),
        "running": list(&brief.running),
        "plans": Vec::from_iter(brief.plans.iter().map(plan)),
        "failures": list(&brief.failures),
        "untouched": list(&brief.untouched),
        "warnings": warnings,
    });
    context.output.result(&report, || {
        let calm = brief.needs_you.is_empty().then(|| format!("{}\n", briefing::CALM));
        let sections = briefing::sections(&brief, now).into_iter().map(section);
        let warnings = warnings.iter().map(|warning| format!("warning: {warning}\n"));
        calm.into_iter().chain(sections).chain(warnings).collect::<Vec<_>>().join("\n")
    })
}

fn section(Section { heading, rows }: Section) -> String {
    let mut text = format!("{heading}\n");
    for row in rows.iter().take(MAX_ROWS) {
        text += &format!("  {}\n      {}\n", visible_line(&row.label), visible_line(&row.detail));
    }
    if rows.len() > MAX_ROWS {
        text += &format!("  and {} more\n", rows.len() - MAX_ROWS);
    }
    text
}

fn task(task: &Summary) -> Value {
    json!({
        "id": task.id,
        "prompt": task.prompt,
        "status": task.status.name(),
        "reason": phrases::cause(task),
        "updated": timestamp(task.updated),
    })
}

fn plan(plan: &PlanProgress) -> Value {
    let (state, task) = match plan.state {
        PlanState::Running(task) => ("running", Some(task)),
        PlanState::Paused(by) => ("paused", by.map(|(task, _)| task)),
        PlanState::Finished => ("finished", None),
    };
    json!({
        "plan": plan.name,
        "completed": plan.completed,
        "awaiting_approval": plan.awaiting_approval,
        "total": plan.total,
        "state": state,
        "task": task,
    })
}
