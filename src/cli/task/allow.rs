//! `cocode task allow`

use anyhow::{Result, bail};
use clap::Args;
use cocode_core::ports::Denial;

use super::{Id, Subject};
use crate::config::consent;
use crate::phrases;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub(super) task: Id,
    /// The hosts or paths to allow; needed if the task was denied more than one
    #[arg(value_name = "HOST|PATH")]
    targets: Vec<String>,
}

pub(super) fn run(mut subject: Subject, arguments: &Arguments) -> Result<()> {
    let (id, denials) = (subject.id, subject.client.show(subject.id, false)?.task.denials);
    let known = denials.iter().map(Denial::target).collect::<Vec<_>>().join(", ");
    let chosen: Vec<_> = match (&*arguments.targets, &*denials) {
        (_, []) => bail!("task {id} was denied nothing"),
        ([], [only]) => vec![only],
        ([], _) => bail!("name what to allow: {known}"),
        (targets, _) => {
            let find = |target: &String| match denials.iter().find(|it| it.target() == target) {
                Some(denial) => Ok(denial),
                None => bail!("task {id} was not denied {target}, but {known}"),
            };
            targets.iter().map(find).collect::<Result<_>>()?
        }
    };
    for denial in chosen {
        let allowed = phrases::denial(&consent::allow(&subject.context.workspace, denial)?);
        subject.context.output.progress(&format!(
            "Allowed {allowed} in this workspace, from the next turn or check on. \
             `cocode trust --revoke` takes it back."
        ));
    }
    subject.print()
}
