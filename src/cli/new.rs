//! `cocode new`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result, bail};
use clap::Args;
use cocode_dart::bricks::{self, Brick, Draft, Values};
use serde_json::json;

use super::Context;

#[derive(Args)]
pub struct Arguments {
    /// A new or an empty folder
    dir: PathBuf,
    /// dart_cli, dart_package, flutter_app, or the folder of a Mason brick
    #[arg(long, value_name = "NAME|PATH")]
    brick: String,
    /// A value for one of the brick's variables
    #[arg(long = "var", value_name = "KEY=VALUE", value_parser = pair)]
    pairs: Vec<(String, String)>,
    /// A JSON object of values; --var overrides it
    #[arg(long, value_name = "FILE.json")]
    vars: Option<PathBuf>,
    /// Let `mason` run the brick's hooks and downloads, unconfined
    #[arg(long)]
    allow_hooks: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let target = context.path(&arguments.dir);
    bricks::check_vacant(&target).map_err(Error::msg)?;
    let brick = Brick::find(&arguments.brick, &context.folder, &target).map_err(Error::msg)?;
    let file = arguments.vars.map(|file| read_values(&context.path(&file)));
    let mut values = file.transpose()?.unwrap_or_default();
    for (key, value) in arguments.pairs {
        if !brick.uses(&key) {
            let known: Vec<_> = brick.variables.iter().map(|variable| &*variable.name).collect();
            bail!("the brick {} has no variable `{key}`; it has: {}", brick.name, known.join(", "));
        }
        values.insert(key, value.into());
    }
    let caller = context.workspace.caller()?;
    let mut draft = brick.draft(values, &context.folder).map_err(Error::msg)?;
    ask_consent(context, &draft, arguments.allow_hooks)?;
    let path = draft.create(&target).map_err(Error::msg)?;
    draft.resolve(&path, &caller);
    draft.notes.iter().for_each(|note| context.output.progress(&format!("note: {note}")));
    let (Brick { name, version, .. }, folder) = (draft.brick(), target.display());
    let made = json!({"path": path.to_string_lossy(), "applied_bricks": [{"name": name, "version": version}]});
    context
        .output
        .result(&made, || format!("Made {folder} from {name}. Open it with `cocode {folder}`.\n"))
}

fn read_values(file: &Path) -> Result<Values> {
    let text =
        std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{} is no JSON object", file.display()))
}

fn ask_consent(context: &Context, draft: &Draft, is_given: bool) -> Result<()> {
    let Some(warning) = draft.warning() else { return Ok(()) };
    let mut answer = String::new();
    if !is_given && io::stdin().is_terminal() && io::stderr().is_terminal() {
        context.output.progress(&format!("Take care: {warning}. Go on? [y/N]"));
        io::stdin().read_line(&mut answer)?;
    }
    if !is_given && !["y", "yes"].contains(&&*answer.trim().to_lowercase()) {
        bail!("{warning}; if you trust it, add `--allow-hooks`");
    }
    Ok(())
}
