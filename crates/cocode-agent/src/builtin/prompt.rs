use std::fs;
use std::path::Path;

use cocode_core::ports::{Gate, Link};

use crate::text;

pub const INSTRUCTION_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const INSTRUCTION_LIMIT: usize = 40_000;

/// What all tasks share comes first, so that they share its cache too.
pub fn system(gate: &dyn Gate) -> String {
    let shell = if cfg!(windows) { "cmd" } else { "sh" };
    let mut prompt = format!(
        "{}\n# Workspace\nThe root is {}, and paths are relative to it. The system is {}, and \
         commands run in {shell}.\n",
        include_str!("system.md"),
        gate.root().display(),
        std::env::consts::OS,
    );
    for name in INSTRUCTION_FILES {
        if let Some(instructions) = instructions(gate, name) {
            let instructions = text::head(&instructions, INSTRUCTION_LIMIT);
            prompt += &format!("\n# The project's own instructions, from {name}\n{instructions}");
            break;
        }
    }
    prompt
}

/// Read through the gate, so a link cannot send a file from outside the workspace to the model.
fn instructions(gate: &dyn Gate, name: &str) -> Option<String> {
    let names = fs::read_dir(gate.root()).ok()?.flatten().map(|entry| entry.file_name());
    let name = names.filter(|found| found.eq_ignore_ascii_case(name)).min()?;
    let path = gate.resolve(Path::new(&name), Link::Follow).ok()?;
    Some(text::plain(&gate.read(&path).ok()?)).filter(|text| !text.trim().is_empty())
}
