//! The user's settings, as plain data. They travel to the engine with each request.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use crate::cost::Price;
use crate::ports::{Denial, Level};
use crate::task::Backend;

/// The environment variables of the process that made a request. They may hold keys, so this
/// has no `Debug` and never reaches the journal.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    pub fn of_this_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self(std::env::vars_os().filter_map(text).collect())
    }

    /// An empty variable counts as unset. Windows ignores the case of names.
    pub fn get(&self, name: &str) -> Option<&str> {
        let same = |key: &str| key == name || cfg!(windows) && key.eq_ignore_ascii_case(name);
        let found = self.0.iter().find(|(key, value)| same(key) && !value.is_empty());
        found.map(|(_, value)| value.as_str())
    }

    pub fn home(&self) -> Option<&std::path::Path> {
        self.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(std::path::Path::new)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub default_agent: Option<String>,
    pub agents: BTreeMap<String, AgentSettings>,
    /// Offered to every ACP agent.
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub limits: Limits,
    pub sandbox: SandboxSettings,
    pub checks: CheckSettings,
    pub notifications: NotificationSettings,
    pub hotspots: HotspotSettings,
}

impl Settings {
    /// An agent's price holds for its configured model only.
    pub(crate) fn price(&self, backend: &Backend) -> Option<&Price> {
        let Backend::Agent { name, model, .. } = backend else { return None };
        let agent = self.agents.get(name).filter(|agent| model.is_none() || *model == agent.model);
        agent?.price.as_ref()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentKind {
    Anthropic,
    Openai,
    Acp,
}

/// One `[agents.NAME]` table. It is flat, not an enum by `kind`, so that an error keeps its line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentSettings {
    pub kind: AgentKind,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub context_window: Option<NonZeroU32>,
    pub max_output_tokens: Option<NonZeroU32>,
    pub price: Option<Price>,
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub state_dirs: Vec<String>,
    /// An ACP agent's session mode.
    pub mode: Option<String>,
    /// MCP servers for an ACP agent, beside those of [`Settings::mcp_servers`].
    #[serde(default)]
    pub mcp_servers: BTreeMap<String, McpServer>,
}

impl AgentSettings {
    pub fn of_kind(kind: AgentKind) -> Self {
        Self {
            kind,
            model: None,
            base_url: None,
            api_key_env: None,
            context_window: None,
            max_output_tokens: None,
            price: None,
            command: Vec::new(),
            env: BTreeMap::new(),
            state_dirs: Vec::new(),
            mode: None,
            mcp_servers: BTreeMap::new(),
        }
    }
}

/// One `[mcp_servers.NAME]` table: a `command` with its `env`, or a `url` with its `headers`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServer {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
}

/// Every limit is positive and finite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub retries: u32,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub verification: Duration,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub idle: Duration,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub turn: Duration,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub lock: Duration,
    /// The first pause before checks that failed for lack of a tool or network run again.
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub check_backoff: Duration,
    pub tool_calls: NonZeroU32,
    pub tasks: NonZeroU32,
    pub tokens: NonZeroU64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            retries: 3,
            verification: Duration::from_mins(10),
            idle: Duration::from_mins(5),
            turn: Duration::from_mins(30),
            lock: Duration::from_mins(30),
            check_backoff: Duration::from_millis(500),
            tool_calls: const { NonZeroU32::new(200).unwrap() },
            tasks: const { NonZeroU32::new(4).unwrap() },
            tokens: const { NonZeroU64::new(5_000_000).unwrap() },
        }
    }
}

fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let time: Duration = humantime_serde::deserialize(input)?;
    if time.is_zero() || time > Duration::from_hours(24 * 365) {
        return Err(serde::de::Error::custom("expected a time above zero and under a year"));
    }
    Ok(time)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    pub level: LevelChoice,
    /// Added to the defaults.
    pub allowed_hosts: Vec<String>,
    /// Added to the defaults.
    pub write_exceptions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LevelChoice {
    #[default]
    Auto,
    Gated,
    Leased,
    /// Naming this level is consent to it.
    Open,
}

impl LevelChoice {
    pub fn named(self) -> Option<Level> {
        match self {
            Self::Auto => None,
            Self::Gated => Some(Level::Gated),
            Self::Leased => Some(Level::Leased),
            Self::Open => Some(Level::Open),
        }
    }
}

/// Shell commands that stand in for the built-in `build` and `test` checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    pub build: Option<String>,
    pub test: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotificationSettings {
    pub desktop: bool,
    pub terminal: bool,
    /// Stands in for the desktop's notifier. It gets the title and the text as two more arguments.
    pub command: Vec<String>,
}

impl Default for NotificationSettings {
    fn default() -> Self {
        Self { desktop: true, terminal: true, command: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HotspotSettings {
    #[serde(deserialize_with = "share")]
    pub share: f64,
    /// Patterns as in `.gitignore`, after the defaults.
    pub exclude: Vec<String>,
}

impl Default for HotspotSettings {
    fn default() -> Self {
        Self { share: 0.3, exclude: Vec::new() }
    }
}

fn share<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let share = Some(f64::deserialize(input)?).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| serde::de::Error::custom("expected a share from 0 to 1, such as 0.3"))
}

/// What the user has agreed to for one workspace. It is stored outside the workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Consent {
    /// The repository's own settings, and an SDK inside it, may be used.
    pub trusted: bool,
    /// Children may run with no OS boundary.
    pub open: bool,
    /// What was denied to a task and then allowed.
    pub allowed: Vec<Denial>,
}

/// All that the engine needs to know of whoever starts or resumes a task.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Caller {
    pub settings: Settings,
    pub consent: Consent,
    pub env: Environment,
}
