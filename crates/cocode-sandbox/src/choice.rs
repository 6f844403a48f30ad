//! Which level a task gets, and what that level promises.

use std::io;
use std::path::Path;

use cocode_core::ports::Level;
use cocode_core::settings::{Caller, LevelChoice};
use serde::Serialize;

use crate::policy::Policy;
use crate::wall::Wall;

/// The best that this machine can do.
pub struct Offer {
    pub wall: Option<Wall>,
    /// Why it cannot do better, and the step that would change that.
    pub better: Option<String>,
}

impl Offer {
    pub fn open(better: impl Into<String>) -> Self {
        Self { wall: None, better: Some(better.into()) }
    }

    pub fn level(&self) -> Level {
        self.wall.as_ref().map_or(Level::Open, Wall::level)
    }
}

pub fn choose(root: &Path, caller: &Caller) -> io::Result<Offer> {
    let named = caller.settings.sandbox.level.named();
    let offer = match named {
        Some(Level::Open) => Offer { wall: None, better: None },
        _ => Wall::find(root, &caller.env, named.unwrap_or(Level::Gated)),
    };
    match named {
        Some(level) if level != offer.level() => Err(io::Error::other(format!(
            "the settings ask for the `{}` level, which is not available here. {}",
            level.name(),
            offer.better.as_deref().unwrap_or("Set `level = \"auto\"` under [sandbox]."),
        ))),
        _ => Ok(offer),
    }
}

pub fn consents_to_open(caller: &Caller) -> bool {
    caller.consent.open || caller.settings.sandbox.level == LevelChoice::Open
}

/// What `cocode doctor` says about confinement.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub level: Level,
    /// No child can run until the user accepts that there is no boundary.
    pub needs_consent: bool,
    pub guarantees: Vec<String>,
    /// The exact step to a better level.
    pub better: Option<String>,
    pub allowed_hosts: Vec<String>,
    pub write_exceptions: Vec<String>,
}

/// Where the settings name a level that is not available, this describes the best one that is.
pub fn describe(root: &Path, caller: &Caller) -> Description {
    let best = Wall::find(root, &caller.env, Level::Gated);
    let (level, better) = match choose(root, caller) {
        Ok(chosen) if chosen.level() == best.level() => (best.level(), best.better),
        Ok(chosen) => {
            let step = format!("Remove `level` under [sandbox] to get `{}`.", best.level().name());
            (chosen.level(), Some(step))
        }
        Err(error) => (best.level(), Some(format!("No task can start: {error}"))),
    };
    let policy = Policy::new(root, caller);
    Description {
        level,
        needs_consent: level == Level::Open && !consents_to_open(caller),
        guarantees: guarantees(level).iter().map(|&line| line.to_owned()).collect(),
        better,
        allowed_hosts: policy.hosts.entries().map(ToString::to_string).collect(),
        write_exceptions: policy.write_exceptions.iter().map(|p| p.display().to_string()).collect(),
    }
}

fn guarantees(level: Level) -> &'static [&'static str] {
    const WRITES: &str = "Commands write only to the workspace and to write_exceptions.";
    const NETWORK: &str = "Commands reach only allowed_hosts.";
    const SECRETS: &str = "Your keys, logins and sockets are hidden from commands.";
    const TESTS: &str = "Existing tests do not change until you approve.";
    const SCANNED: &str = "Every change in the workspace is recorded when a command ends, and can \
        be undone. One task runs commands at a time; a save from another editor meanwhile counts \
        as that task's.";
    match level {
        Level::Gated => &[
            "Every write is recorded with its owner as it happens, and can be undone. Tasks run \
            side by side.",
            TESTS,
            WRITES,
            NETWORK,
            SECRETS,
        ],
        Level::Leased => &[SCANNED, TESTS, WRITES, NETWORK, SECRETS],
        Level::Open => &[
            SCANNED,
            "A command that changes an existing test sends the task to review.",
            "There is no boundary: commands can read, write and reach whatever you can.",
        ],
    }
}
