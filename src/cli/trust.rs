//! `cocode trust`

use anyhow::Result;
use clap::Args;

use super::Context;
use crate::config;

#[derive(Args)]
pub struct Arguments {
    /// Instead, accept that commands run here with no boundary where the machine offers none
    #[arg(long)]
    open: bool,
    /// Take back all that was granted for this workspace
    #[arg(long, conflicts_with = "open")]
    revoke: bool,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let consent = config::consent::change(&context.workspace, |consent| match arguments {
        Arguments { revoke: true, .. } => *consent = Default::default(),
        Arguments { open: true, .. } => consent.open = true,
        _ => consent.trusted = true,
    })?;
    context.output.result(&consent, || {
        let granted = match arguments {
            Arguments { revoke: true, .. } => "nothing is granted any more",
            Arguments { open: true, .. } => {
                "tasks may run commands with no boundary, with all of your rights"
            }
            _ => "its .cocode/config.toml, and an SDK inside it, are now used",
        };
        format!("{}: {granted}.\n", context.workspace.root.display())
    })
}
