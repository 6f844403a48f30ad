//! Which agents a user has, and how one is made from its settings.

use std::path::Path;

use cocode_core::ports::{Agent, AgentError};
use cocode_core::settings::{AgentKind, AgentSettings, Environment, Settings};

use crate::acp::{self, Launch};
use crate::builtin::Builtin;
use crate::provider::{self, Provider, VENDORS, Vendor};

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub name: String,
    pub settings: AgentSettings,
}

/// A key of an `[agents.NAME]` table that is missing or does not fit the rest.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {message}")]
pub struct Invalid {
    pub key: &'static str,
    /// Reads on from the key's name.
    pub message: String,
}

/// Configured agents, then providers whose key is set, then known ACP agents on PATH.
/// The default comes first. Nothing is started and no file is read.
pub fn available(settings: &Settings, env: &Environment) -> Vec<Choice> {
    let configured = settings.agents.iter().map(|(name, agent)| (name.as_str(), agent.clone()));
    let keyed = VENDORS.iter().filter(|vendor| env.get(vendor.key_variable).is_some());
    let found = keyed
        .map(|vendor| (vendor.name, AgentSettings::of_kind(vendor.kind)))
        .chain(acp::on_path(env))
        .filter(|(name, _)| !settings.agents.contains_key(*name));
    let mut choices: Vec<_> = configured
        .chain(found)
        .map(|(name, settings)| Choice { name: name.to_owned(), settings })
        .collect();
    for choice in choices.iter_mut().filter(|choice| choice.settings.kind == AgentKind::Acp) {
        let own = std::mem::replace(&mut choice.settings.mcp_servers, settings.mcp_servers.clone());
        choice.settings.mcp_servers.extend(own);
    }
    let default = settings.default_agent.as_deref().unwrap_or_default();
    choices.sort_by_key(|choice| !choice.name.eq_ignore_ascii_case(default));
    choices
}

/// `model` takes the place of the configured one.
pub fn build(
    choice: &Choice,
    model: Option<&str>,
    env: &Environment,
) -> Result<Box<dyn Agent>, AgentError> {
    let cannot = |why: String| AgentError::Failed(format!("agent {}: {why}", choice.name));
    validate(&choice.settings).map_err(|invalid| cannot(invalid.to_string()))?;
    let mut settings = choice.settings.clone();
    settings.model = model.map(str::to_owned).or(settings.model);
    Ok(match Vendor::of(settings.kind) {
        Some(vendor) => {
            Box::new(Builtin::new(Provider::new(vendor, &settings, env).map_err(cannot)?))
        }
        None => Box::new(Launch::new(&choice.name, settings, env).map_err(cannot)?),
    })
}

pub fn validate(settings: &AgentSettings) -> Result<(), Invalid> {
    let invalid = |key, message: &str| Err(Invalid { key, message: message.to_owned() });
    let provider_keys = [
        ("base_url", settings.base_url.is_some()),
        ("context_window", settings.context_window.is_some()),
        ("max_output_tokens", settings.max_output_tokens.is_some()),
    ];
    let acp_keys = [
        ("command", !settings.command.is_empty()),
        ("env", !settings.env.is_empty()),
        ("state_dirs", !settings.state_dirs.is_empty()),
        ("mode", settings.mode.is_some()),
        ("mcp_servers", !settings.mcp_servers.is_empty()),
    ];
    let is_acp = settings.kind == AgentKind::Acp;
    let (foreign, fits) = if is_acp {
        (&provider_keys[..], r#"is only for kind = "anthropic" or "openai""#)
    } else {
        (&acp_keys[..], r#"is only for kind = "acp""#)
    };
    if let Some((key, _)) = foreign.iter().find(|(_, is_set)| *is_set) {
        return invalid(key, fits);
    }
    if is_acp && settings.command.first().is_none_or(|program| program.trim().is_empty()) {
        return invalid("command", r#"is needed, such as command = ["my-agent", "--acp"]"#);
    }
    let is_anchored =
        |path: &String| Path::new(path).has_root() || Path::new(path).starts_with("~");
    if !settings.state_dirs.iter().all(is_anchored) {
        return invalid("state_dirs", "must hold absolute paths, or ones that start with ~/");
    }
    let mut servers = settings.mcp_servers.iter();
    if let Some((name, _)) =
        servers.find(|(_, server)| server.command.is_empty() == server.url.is_none())
    {
        return invalid("mcp_servers", &format!("needs either `command` or `url` for {name}"));
    }
    if settings.model.as_ref().is_some_and(|model| model.trim().is_empty()) {
        return invalid("model", "is empty; name a model or leave the key out");
    }
    // The value is not repeated, as it may be the key itself.
    if settings.api_key_env.as_deref().is_some_and(|name| !is_variable_name(name)) {
        return invalid(
            "api_key_env",
            "must name a variable, such as MY_KEY, and not hold the key",
        );
    }
    match settings.base_url.as_deref().map(provider::parse_url) {
        Some(Err(message)) => invalid("base_url", &message),
        _ => Ok(()),
    }
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
