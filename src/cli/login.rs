//! `cocode login`

use std::io::{self, IsTerminal};

use anyhow::{Result, anyhow};
use clap::Args;
use cocode_agent::LoginMethod;
use serde_json::json;

use super::Context;
use super::output::Output;
use crate::wiring;

#[derive(Args)]
pub struct Arguments {
    /// An ACP agent, such as claude, codex or gemini
    agent: String,
    /// One of the agent's ways to log in; asked for if it has several
    #[arg(long, value_name = "ID")]
    method: Option<String>,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let (caller, output) = (context.workspace.caller()?, context.output);
    let choice =
        wiring::choose_agent(&caller, Some(&arguments.agent)).map_err(|why| anyhow!(why))?;
    let pick = |methods: &[LoginMethod]| pick(methods, arguments.method.as_deref(), output);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let method = runtime.block_on(cocode_agent::login(&choice, &caller.env, pick))?;
    output.result(&json!({"agent": choice.name, "method": method.id}), || {
        format!("Logged in to {} ({}).\n", choice.name, method.name)
    })
}

fn pick(methods: &[LoginMethod], named: Option<&str>, output: Output) -> Result<usize, String> {
    let mut answer = named.unwrap_or_default().to_owned();
    if named.is_none() && methods.len() == 1 {
        return Ok(0);
    }
    if named.is_none() && io::stdin().is_terminal() {
        for (number, method) in (1..).zip(methods) {
            output.progress(&format!("{number}  {}", method.name));
        }
        output.progress("Which one?");
        io::stdin().read_line(&mut answer).map_err(|why| why.to_string())?;
    }
    let answer = answer.trim();
    let is_meant =
        |at: &usize| methods[*at].id.eq_ignore_ascii_case(answer) || answer.parse() == Ok(at + 1);
    (0..methods.len()).find(is_meant).ok_or_else(|| {
        let ids: Vec<_> = methods.iter().map(|method| method.id.as_str()).collect();
        format!("choose with --method, one of {}", ids.join(", "))
    })
}
