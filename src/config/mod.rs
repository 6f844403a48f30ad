//! Reads and changes `config.toml`: the user's, then the workspace's once it is trusted.

pub mod consent;
mod edit;
mod file;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use cocode_core::entry::Hash;
use cocode_core::path::STATE_DIR;
use cocode_core::settings::Settings;
use etcetera::BaseStrategy;
use file::File;
use serde::de::DeserializeOwned;

use crate::app::settings::Settings as EditorSettings;
use crate::workspace::Workspace;

const FILE_NAME: &str = "config.toml";

pub fn folder() -> Result<PathBuf> {
    match std::env::var_os("COCODE_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => {
            let base = etcetera::choose_base_strategy().context("set HOME or COCODE_HOME")?;
            Ok(base.config_dir().join("cocode"))
        }
    }
}

/// Where the TUI keeps a workspace's session and unsaved text: not among the settings, which
/// people publish.
pub fn state_folder(workspace: &Workspace) -> PathBuf {
    let is_moved = std::env::var_os("COCODE_HOME").is_some_and(|folder| !folder.is_empty());
    let base = etcetera::choose_base_strategy().ok().filter(|_| !is_moved);
    let base = base.map(|base| base.state_dir().unwrap_or_else(|| base.data_dir()).join("cocode"));
    let name = Hash::of(workspace.root.as_os_str().as_encoded_bytes()).to_string();
    base.unwrap_or_else(|| workspace.config_dir.clone()).join("workspaces").join(&name[..24])
}

pub fn user_file(workspace: &Workspace) -> PathBuf {
    workspace.config_dir.join(FILE_NAME)
}

pub fn workspace_file(workspace: &Workspace) -> PathBuf {
    workspace.root.join(STATE_DIR).join(FILE_NAME)
}

pub fn load(workspace: &Workspace, trusted: bool) -> Result<Settings> {
    file::settings(&files(workspace, trusted)?)
}

pub fn load_editor<T: DeserializeOwned + Default>(workspace: &Workspace) -> Result<T> {
    let trusted = workspace_file(workspace).exists() && consent::read(workspace)?.trusted;
    file::editor(&files(workspace, trusted)?)
}

/// Whether the editor's settings load, with the theme and the keymap that they name.
pub fn check_editor(workspace: &Workspace) -> Result<()> {
    load_editor::<EditorSettings>(workspace)?.check(&workspace.config_dir)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    User,
    Workspace,
}

impl Scope {
    pub fn file(self, workspace: &Workspace) -> PathBuf {
        match self {
            Self::User => user_file(workspace),
            Self::Workspace => workspace_file(workspace),
        }
    }
}

/// Changes dotted keys, unless the settings would then not load. Returns the old file's backup.
pub fn set(
    workspace: &Workspace,
    scope: Scope,
    values: &[(String, toml_edit::Value)],
) -> Result<Option<PathBuf>> {
    if scope == Scope::Workspace && !consent::read(workspace)?.trusted {
        bail!("this workspace's own settings are not used until you run `cocode trust`");
    }
    edit::set(&scope.file(workspace), values, |new| {
        let below = (scope == Scope::Workspace).then(|| File::read(user_file(workspace)));
        let files: Vec<_> = below.transpose()?.into_iter().chain([new]).collect();
        file::settings(&files)?;
        file::editor::<EditorSettings>(&files)?.check(&workspace.config_dir)
    })
}

fn files(workspace: &Workspace, trusted: bool) -> Result<Vec<File>> {
    let paths = [Some(user_file(workspace)), trusted.then(|| workspace_file(workspace))];
    paths.into_iter().flatten().map(File::read).collect()
}
