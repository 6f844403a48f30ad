//! What the user has agreed to, by workspace. It lies in their own settings folder, where
//! neither a cloned repository nor a confined child can write.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use cocode_core::entry::Hash;
use cocode_core::settings::Consent;
use serde::{Deserialize, Serialize};

use crate::workspace::Workspace;

#[derive(Serialize, Deserialize)]
struct Stored {
    /// For whoever reads the file; its name is a hash.
    workspace: String,
    #[serde(flatten)]
    consent: Consent,
}

fn folder(workspace: &Workspace) -> PathBuf {
    workspace.config_dir.join("trust")
}

fn path(workspace: &Workspace) -> PathBuf {
    let name = Hash::of(workspace.root.as_os_str().as_encoded_bytes());
    folder(workspace).join(format!("{name}.json"))
}

pub fn read(workspace: &Workspace) -> Result<Consent> {
    let path = path(workspace);
    let stored = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Consent::default()),
        other => other.and_then(|bytes| Ok(serde_json::from_slice::<Stored>(&bytes)?)),
    };
    Ok(stored.with_context(|| format!("cannot read {}; remove it", path.display()))?.consent)
}

pub fn change(workspace: &Workspace, change: impl FnOnce(&mut Consent)) -> Result<Consent> {
    let mut stored =
        Stored { workspace: workspace.root.display().to_string(), consent: read(workspace)? };
    change(&mut stored.consent);
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder(workspace))?;
        let mut file = tempfile::NamedTempFile::new_in(folder(workspace))?;
        file.write_all(&serde_json::to_vec_pretty(&stored)?)?;
        file.as_file().sync_all()?;
        file.persist(path(workspace))?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path(workspace).display()))?;
    Ok(stored.consent)
}
