//! `cocode task run`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use cocode_core::contract::Contract;
use cocode_core::engine::Cursor;
use cocode_core::settings::Caller;
use cocode_core::task::{Backend, CompletionMode, TaskSpec};
use cocode_core::verification::Method;

use super::Subject;
use crate::cli::{Context, doctor};
use crate::wiring;

#[derive(Args)]
pub struct Arguments {
    /// What the agent is to do; with --exec, a title
    #[arg(required_unless_present = "exec", value_parser = not_blank)]
    prompt: Option<String>,
    /// Delegate a shell command instead; it needs no model or key
    #[arg(long, value_name = "SHELL COMMAND", conflicts_with_all = ["agent", "model"], value_parser = not_blank)]
    exec: Option<String>,
    #[command(flatten)]
    manner: Manner,
    /// A Markdown file of acceptance criteria, which cocode verifies
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// A running app's VM service, for the hot_reload check
    #[arg(long, value_name = "URI")]
    vm_service: Option<String>,
    /// Return at once
    #[arg(long)]
    detach: bool,
}

/// Who does the work, and how it is checked.
#[derive(Args)]
pub struct Manner {
    /// An agent that `cocode doctor` lists
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// In place of the agent's configured model
    #[arg(long)]
    model: Option<String>,
    /// Who completes the task
    #[arg(long, value_enum, default_value = "approve", ignore_case = true)]
    mode: Mode,
    /// `none`, or some of build,test,hot_reload,analyze [default: all]
    #[arg(long, value_name = "LIST", value_parser = checks)]
    checks: Option<Checks>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// You do, after review
    Approve,
    /// Passing the checks does
    Verify,
}

#[derive(Clone)]
struct Checks(Vec<Method>);

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

/// `integrity` goes with any other method, since its failure always counts.
fn checks(list: &str) -> Result<Checks, String> {
    if list.eq_ignore_ascii_case("none") {
        return Ok(Checks(Vec::new()));
    }
    let method = |name: &str| {
        let known =
            Method::ALL.into_iter().find(|method| method.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or(format!("`{name}` is none of build, test, hot_reload and analyze"))
    };
    let named = list.split(',').map(method).collect::<Result<Vec<_>, _>>()?;
    Ok(Checks(
        Method::ALL.into_iter().filter(|m| named.contains(m) || *m == Method::Integrity).collect(),
    ))
}

impl Manner {
    /// With `exec`, that command does the work in place of an agent.
    pub fn spec(
        &self,
        context: &Context,
        prompt: String,
        exec: Option<String>,
    ) -> Result<(TaskSpec, Caller)> {
        let caller = context.workspace.caller()?;
        if let Some(note) = doctor::untrusted_settings(context, caller.consent.trusted) {
            context.output.progress(&format!("note: {note}"));
        }
        let backend = match exec {
            Some(line) => Backend::Command(line),
            None => {
                let choice = wiring::choose_agent(&caller, self.agent.as_deref()).map_err(|why| {
                    anyhow!("{why}\n`cocode task run --exec 'COMMAND'` needs no agent.")
                });
                wiring::backend(choice?, self.model.clone())
            }
        };
        let spec = TaskSpec {
            mode: match self.mode {
                Mode::Approve => CompletionMode::Approve,
                Mode::Verify => CompletionMode::Verify,
            },
            checks: self.checks.clone().map_or(Method::ALL.into(), |Checks(methods)| methods),
            ..TaskSpec::new(prompt, backend)
        };
        Ok((spec, caller))
    }
}

pub fn run(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    let contract =
        arguments.contract.map(|file| Contract::read(&context.path(&file))).transpose()?;
    let prompt = arguments.prompt.or(arguments.exec.clone()).unwrap_or_default();
    let (spec, caller) = arguments.manner.spec(context, prompt, arguments.exec)?;
    let spec = TaskSpec { contract, ..spec };
    let mut client = context.workspace.connect()?;
    let id = client.start(spec, arguments.vm_service, caller)?;
    if !arguments.detach {
        context.output.progress(&format!(
            "Task {id} has started. It goes on if you leave; `cocode task stop {id}` ends it."
        ));
    }
    Subject { context, client, id }.follow_from(Cursor::default(), arguments.detach)
}
