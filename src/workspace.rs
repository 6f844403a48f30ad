//! Finds the workspace, and reaches its engine.

use std::path::{Component, Path, PathBuf, Prefix};
use std::process::Command;

use anyhow::{Context, Result, bail};
use cocode_core::engine::{Client, Failure};
use cocode_core::path::STATE_DIR;
use cocode_core::settings::{Caller, Environment};

use crate::config;

#[derive(Clone, Debug)]
pub struct Workspace {
    /// It has no link in it.
    pub root: PathBuf,
    pub config_dir: PathBuf,
}

impl Workspace {
    /// The nearest folder with `.cocode/`, else the git root, else the outermost package.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder)
            .with_context(|| format!("cannot open {}", folder.display()))?;
        let config_dir = config::folder()?;
        let has_state =
            |dir: &&Path| dir.join(STATE_DIR).is_dir() && dir.join(STATE_DIR) != config_dir;
        let root = (folder.ancestors().find(has_state))
            .or_else(|| folder.ancestors().find(|dir| dir.join(".git").exists()))
            .or_else(|| folder.ancestors().filter(|dir| dir.join("pubspec.yaml").is_file()).last())
            .unwrap_or(&folder);
        Ok(Self { root: root.to_owned(), config_dir })
    }

    /// The settings, consent and environment that travel with a request.
    pub fn caller(&self) -> Result<Caller> {
        let consent = config::consent::read(self)?;
        Ok(Caller {
            settings: config::load(self, consent.trusted)?,
            consent,
            env: Environment::of_this_process(),
        })
    }

    pub fn has_history(&self) -> bool {
        Client::has_history(&self.root)
    }

    /// Starts the engine if none runs, which makes `.cocode/`.
    pub fn connect(&self) -> Result<Client, Failure> {
        self.check_can_hold_tasks().map_err(|error| error.to_string())?;
        Client::connect(&self.root, || {
            let mut serve = Command::new(cocode_sandbox::own_program()?);
            // It must not keep a folder in use that the user may want to remove.
            serve
                .args(["engine", "serve"])
                .arg(&self.root)
                .current_dir(self.root.ancestors().last().unwrap_or(&self.root));
            Ok(serve)
        })
    }

    pub fn check_can_hold_tasks(&self) -> Result<()> {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        if self.root.parent().is_none() || home.is_some_and(|home| home == self.root) {
            bail!(
                "the workspace would be {}, which is too wide to hand to an agent; go to a \
                 project's folder, and if that is no git repository, make `.cocode/` in it",
                self.root.display()
            );
        }
        // cap-std loses the server's name when it turns a handle back into a path.
        if let Some(Component::Prefix(prefix)) = self.root.components().next()
            && matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
        {
            bail!("tasks need a local drive; move the project there, or run cocode inside WSL");
        }
        Ok(())
    }
}
