//! Joins the engine to the crates that know agents, Dart and the OS.

use std::io;
use std::path::Path;
use std::sync::Arc;

use cocode_agent::Choice;
use cocode_core::ports::{Agent, AgentError, Checker, Launcher, Wiring};
use cocode_core::report::Summary;
use cocode_core::settings::Caller;
use cocode_core::task::Backend;

pub const HOW_TO_ADD_AN_AGENT: &str = "No agent is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, \
    install an ACP agent, or add one to config.toml (`cocode doctor` shows where).";

pub struct Parts;

impl Wiring for Parts {
    fn agent(&self, backend: &Backend, caller: &Caller) -> Result<Box<dyn Agent>, AgentError> {
        match backend {
            Backend::Command(line) => Ok(cocode_agent::command(line)),
            Backend::Agent { name, model, .. } => {
                let choice = choose_agent(caller, Some(name)).map_err(AgentError::Failed)?;
                cocode_agent::build(&choice, model.as_deref(), &caller.env)
            }
        }
    }

    fn checker(&self, root: &Path, caller: &Caller) -> Arc<dyn Checker> {
        cocode_dart::checker(root, caller)
    }

    fn launcher(&self, root: &Path, caller: &Caller) -> io::Result<Arc<dyn Launcher>> {
        cocode_sandbox::launcher(root, caller)
    }

    fn notify(&self, root: &Path, task: &Summary, caller: &Caller) {
        crate::notify::send(root, task, caller);
    }
}

/// The agent of that name, or else the default one.
pub fn choose_agent(caller: &Caller, name: Option<&str>) -> Result<Choice, String> {
    let mut choices = cocode_agent::available(&caller.settings, &caller.env);
    let source = if name.is_some() { "" } else { " (`default_agent`)" };
    let Some(name) = name.or(caller.settings.default_agent.as_deref()) else {
        return choices.into_iter().next().ok_or(HOW_TO_ADD_AN_AGENT.into());
    };
    if let Some(index) = choices.iter().position(|it| it.name.eq_ignore_ascii_case(name)) {
        return Ok(choices.swap_remove(index));
    }
    let unknown = format!("there is no agent named `{name}`{source}");
    let names: Vec<_> = choices.iter().map(|choice| choice.name.as_str()).collect();
    Err(match names[..] {
        [] => format!("{unknown}. {HOW_TO_ADD_AN_AGENT}"),
        _ => format!("{unknown}; these are set up: {}", names.join(", ")),
    })
}

pub fn backend(choice: Choice, model: Option<String>) -> Backend {
    Backend::Agent { name: choice.name, kind: choice.settings.kind, model }
}
