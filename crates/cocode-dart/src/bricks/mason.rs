//! The `mason` program, which alone runs a brick's hooks and downloads.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{naming, staging};

const SHOWN_LINES: usize = 20;

pub struct Job<'a> {
    pub name: &'a str,
    pub folder: &'a Path,
    pub values: &'a Value,
}

impl Job<'_> {
    /// `scratch` becomes a Mason workspace, so that the user's own list of bricks stays as it is.
    pub fn run(&self, mason: &Path, scratch: &Path, output: &Path) -> Result<(), String> {
        let Self { name, folder, values } = *self;
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(format!("Mason takes no brick named `{name}`; see its brick.yaml"));
        }
        let list = json!({"bricks": {name: {"path": folder.to_string_lossy()}}});
        for (file, content) in [("mason.yaml", &list), ("values.json", values)] {
            let path = scratch.join(file);
            staging::write(&path, content.to_string().as_bytes(), false).map_err(naming(&path))?;
        }
        let make =
            ["make", name, "--config-path", "values.json", "--on-conflict", "overwrite", "-o"];
        let make = make.map(OsStr::new).into_iter().chain([output.as_os_str()]).collect();
        for arguments in [vec![OsStr::new("get")], make] {
            let ran = Command::new(mason).args(&arguments).current_dir(scratch).output();
            let ran = ran.map_err(naming(mason))?;
            if !ran.status.success() {
                let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
                let lines: Vec<_> = said.lines().collect();
                let tail = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
                return Err(format!("`mason {}` failed:\n{tail}", arguments[0].display()));
            }
        }
        Ok(())
    }
}
