//! What the user has agreed to, by workspace. It lies in their own settings folder, where
//! neither a cloned repository nor a confined child can write.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cocode_core::entry::Hash;
use cocode_core::ports::Denial;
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

/// Returns what is now allowed. A file that does not exist yet can only be made in a writable
/// folder, so that is its folder, unless the home folder would be opened with it.
pub fn allow(workspace: &Workspace, denial: &Denial) -> Result<Denial> {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    let is_narrow = |folder: &&Path| {
        folder.is_dir() && home.as_ref().is_some_and(|home| !home.starts_with(folder))
    };
    let allowed = match denial {
        Denial::Path(path) if !Path::new(path).exists() => {
            let folder = Path::new(path).parent().filter(is_narrow);
            Denial::Path(folder.map_or(path.clone(), |folder| folder.display().to_string()))
        }
        exact => exact.clone(),
    };
    change(workspace, |consent| {
        consent.allowed.retain(|earlier| *earlier != allowed);
        consent.allowed.push(allowed.clone());
    })?;
    Ok(allowed)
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
