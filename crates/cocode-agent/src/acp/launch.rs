//! How one agent is started: its command, its variables, and what it may reach.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cocode_core::ports::{Command, Grants, Level};
use cocode_core::settings::{AgentSettings, Environment};

use super::presets::{self, Preset, State};
use crate::secrets::Secrets;

pub struct Launch {
    pub name: String,
    /// Programs in it are absolute where they were found.
    pub settings: AgentSettings,
    preset: Preset,
    /// The user's variables that this agent gets, with those of its settings on top.
    env: Environment,
    grants: Grants,
    states: Vec<(State, PathBuf)>,
}

impl Launch {
    pub fn new(
        name: &str,
        mut settings: AgentSettings,
        user: &Environment,
    ) -> Result<Self, String> {
        let preset = Preset::of(name, &settings.command[0]);
        let servers = settings.mcp_servers.values_mut().filter_map(|s| s.command.first_mut());
        for program in servers.chain(settings.command.first_mut()) {
            let path = presets::find(program, user).unwrap_or_else(|| expand_home(program, user));
            *program = path.display().to_string();
        }
        if let Some(name) = settings.api_key_env.as_ref().filter(|name| user.get(name).is_none()) {
            return Err(format!("{name} is not set; put the agent's key in it"));
        }

        let places = preset.state.iter().filter_map(|state| state.variable.as_ref());
        let passed = preset.variables.iter().chain(places).chain(&settings.api_key_env);
        let passed = passed.filter_map(|name| Some((name.clone(), user.get(name)?.to_owned())));
        let mut env: BTreeMap<_, _> = preset.env.clone().into_iter().chain(passed).collect();
        env.extend(settings.env.clone());
        let whole = Environment(user.0.clone().into_iter().chain(env.clone()).collect());

        let urls = env.iter().filter(|(name, _)| name.ends_with("_BASE_URL")).map(|(_, url)| url);
        let servers = settings.mcp_servers.values().filter_map(|server| server.url.as_ref());
        let in_home = |name: &PathBuf| Some(whole.home()?.join(name));
        let mut grants = Grants {
            hosts: preset.hosts.iter().chain(urls).chain(servers).cloned().collect(),
            writable: settings.state_dirs.iter().map(|path| expand_home(path, user)).collect(),
            readable: preset.readable.iter().filter_map(in_home).collect(),
        };
        let mut states = Vec::new();
        for state in &preset.state {
            if let Some(folder) = state.path(&whole) {
                let inside = |name| folder.join(name).components().collect::<PathBuf>();
                grants.readable.extend(state.read_only.iter().map(inside));
                grants.writable.push(folder.clone());
                states.push((state.clone(), folder));
            }
        }
        Ok(Self { name: name.to_owned(), settings, preset, env: Environment(env), grants, states })
    }

    pub fn prepare_state(&self) {
        self.states.iter().for_each(|(state, folder)| state.prepare(folder));
    }

    pub fn command(&self, level: Level, temp: &Path) -> Command {
        let mut env = Vec::new();
        if level != Level::Open {
            env.extend(self.preset.confined_env.clone());
            if self.preset.private_cache {
                env.push(("XDG_CACHE_HOME".into(), temp.join("cache").display().to_string()));
            }
        }
        env.extend(self.env.0.clone());
        Command {
            env,
            pipe_stdin: true,
            grants: self.grants.clone(),
            ..Command::new(&self.settings.command[0], &self.settings.command[1..])
        }
    }

    pub fn usual_mode(&self, level: Level) -> Option<&str> {
        match level {
            Level::Gated | Level::Leased => self.preset.confined_mode.as_deref(),
            Level::Open => self.preset.open_mode.as_deref(),
        }
    }

    pub fn secrets(&self) -> Secrets {
        let is_secret = |name: &String| {
            let upper = name.to_uppercase();
            ["KEY", "TOKEN", "SECRET", "PASSWORD", "AUTH"].iter().any(|word| upper.contains(word))
                || self.settings.api_key_env.as_ref() == Some(name)
        };
        let servers = self.settings.mcp_servers.values();
        let all = self.env.0.iter().chain(servers.flat_map(|s| s.env.iter().chain(&s.headers)));
        let values = all.filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        Secrets::new(values.map(|value| value.trim_start_matches("Bearer ").to_owned()))
    }
}

fn expand_home(path: &str, env: &Environment) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), env.home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use cocode_core::settings::AgentKind;

    use super::*;

    fn command(program: &str) -> Command {
        let variables = [
            ("HOME", "/me"),
            ("CODEX_HOME", "/codex"),
            ("ANTHROPIC_API_KEY", "claude's"),
            ("ANTHROPIC_BASE_URL", "https://gateway.test"),
            ("OPENAI_API_KEY", "codex's"),
        ];
        let env = Environment(variables.map(|(name, value)| (name.into(), value.into())).into());
        let settings = AgentSettings {
            command: vec![program.into()],
            ..AgentSettings::of_kind(AgentKind::Acp)
        };
        Launch::new("mine", settings, &env).unwrap().command(Level::Gated, Path::new("/temp"))
    }

    #[test]
    fn an_agent_gets_its_own_key_and_no_other() {
        let keys = |program| {
            let env = command(program).env.into_iter();
            env.filter(|(name, _)| name.ends_with("_KEY")).map(|(_, key)| key).collect::<Vec<_>>()
        };
        assert_eq!(keys("/opt/claude-agent-acp"), ["claude's"]);
        assert_eq!(keys("codex-acp"), ["codex's"]);
        assert_eq!(keys("unknown"), [""; 0]);
    }

    #[test]
    fn grants_follow_the_users_variables() {
        assert!(command("claude-agent-acp").grants.hosts.contains(&"https://gateway.test".into()));
        let Grants { writable, readable, .. } = command("codex-acp").grants;
        assert_eq!(writable, [Path::new("/codex")]);
        assert!(readable.contains(&"/codex/config.toml".into()));
    }
}
