use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cocode_core::settings::{AgentKind, AgentSettings, Environment};
use serde::Deserialize;

/// What one known agent needs in order to work inside the boundary.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    name: String,
    command: Vec<String>,
    /// Passed on from the user's environment. The host in a `*_BASE_URL` is allowed too.
    pub variables: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Turns off guards of its own that the boundary makes needless.
    pub confined_env: BTreeMap<String, String>,
    /// Whether its cache holds programs, and so is replaced by a temporary one.
    pub private_cache: bool,
    pub hosts: Vec<String>,
    /// Session modes to use unless the user names one.
    pub confined_mode: Option<String>,
    pub open_mode: Option<String>,
    /// Files in the home folder.
    pub readable: Vec<PathBuf>,
    pub state: Vec<State>,
}

/// A folder that the agent writes: `folder` in the place that `variable` names, or else `in_home`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct State {
    pub variable: Option<String>,
    in_home: PathBuf,
    folder: PathBuf,
    /// Hooks, settings and instructions, which take effect when the user runs the agent unconfined.
    pub read_only: Vec<PathBuf>,
    /// Files that the agent makes at its first start, with their content.
    made: BTreeMap<PathBuf, String>,
}

static PRESETS: LazyLock<Vec<Preset>> = LazyLock::new(|| {
    let file: BTreeMap<String, Vec<Preset>> =
        toml::from_str(include_str!("presets.toml")).expect("the presets are valid");
    file.into_values().flatten().collect()
});

impl Preset {
    /// By the program, or else by the agent's name, for one started through `npx` or a wrapper.
    pub fn of(name: &str, program: &str) -> Self {
        let stem = Path::new(program).file_stem().unwrap_or_default();
        let by_program = PRESETS.iter().find(|preset| *stem == *preset.command[0]);
        let by_name = || PRESETS.iter().find(|preset| preset.name == name);
        by_program.or_else(by_name).cloned().unwrap_or_default()
    }
}

impl State {
    /// Makes what the agent could not make in a read-only place. If that fails, the agent says so.
    pub fn prepare(&self, folder: &Path) {
        fs::create_dir_all(folder).ok();
        for (name, content) in &self.made {
            let file = fs::File::create_new(folder.join(name));
            file.and_then(|mut file| file.write_all(content.as_bytes())).ok();
        }
    }

    pub fn path(&self, env: &Environment) -> Option<PathBuf> {
        let named = self.variable.as_ref().and_then(|name| env.get(name)).map(PathBuf::from);
        let base = named.or_else(|| Some(env.home()?.join(&self.in_home)))?;
        Some(base.join(&self.folder).components().collect())
    }
}

pub fn on_path(env: &Environment) -> impl Iterator<Item = (&str, AgentSettings)> {
    let installed = PRESETS.iter().filter(|preset| find(&preset.command[0], env).is_some());
    installed.map(|preset| {
        let command = preset.command.clone();
        (preset.name.as_str(), AgentSettings { command, ..AgentSettings::of_kind(AgentKind::Acp) })
    })
}

/// A relative entry of PATH is skipped, as it would find a program in a cloned repository.
pub fn find(program: &str, env: &Environment) -> Option<PathBuf> {
    which::which_in_global(program, env.get("PATH")).ok()?.find(|path| path.is_absolute())
}
