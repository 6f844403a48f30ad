//! Tests of the whole product, through the real binary or the real engine.

#![cfg(unix)]

mod agents;
mod cli;
mod commit;
mod confinement;
mod contracts;
mod crash;
mod dart;
mod delegating;
#[cfg(target_os = "linux")]
mod faults;
mod format_1;
mod gate;
mod history;
mod mixed_edits;
mod new_projects;
mod partial;
mod patch;
mod reports;
mod tui;

use cocode_testkit::project::Project;

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_cocode"))
}

/// Further keys of `[sandbox]` can be added with `configure`.
fn project_at(level: &str) -> Project {
    let project = project();
    project.configure(&format!("[sandbox]\nlevel = '{level}'"));
    project
}

fn journal(id: impl std::fmt::Display) -> String {
    format!(".cocode/history/tasks/{id}.jsonl")
}

/// Lines `line 1` to `line count`.
fn numbered_lines(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
