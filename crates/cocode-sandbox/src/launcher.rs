//! The [`Launcher`] that the engine gets.

use std::io;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use cocode_core::ports::{Boundary, DenialSink, Launcher, Level, View};
use cocode_core::settings::Caller;

use crate::boundary::Enclosure;
use crate::choice::{choose, consents_to_open};
use crate::policy::{Policy, check_lists};
use crate::wall::Wall;

/// Blocks for a few milliseconds. Fails only if the settings name a level that is not
/// available, or hold a host or path that makes no sense.
pub fn launcher(root: &Path, caller: &Caller) -> io::Result<Arc<dyn Launcher>> {
    check_lists(&caller.settings.sandbox, &caller.env)?;
    Ok(Arc::new(Sandbox {
        wall: choose(root, caller)?.wall,
        may_run_open: consents_to_open(caller),
        policy: Arc::new(Policy::new(root, caller)),
    }))
}

struct Sandbox {
    wall: Option<Wall>,
    may_run_open: bool,
    policy: Arc<Policy>,
}

#[async_trait]
impl Launcher for Sandbox {
    fn level(&self) -> Level {
        self.wall.as_ref().map_or(Level::Open, Wall::level)
    }

    fn can_redirect(&self) -> bool {
        self.wall.is_some() && Wall::CAN_REDIRECT
    }

    fn may_read(&self, path: &Path) -> bool {
        self.policy.may_read(path)
    }

    async fn enter(&self, view: View, denied: DenialSink) -> io::Result<Box<dyn Boundary>> {
        if self.wall.is_none() && !self.may_run_open {
            return Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "this machine offers no sandbox, so commands would run with all your rights. \
                Run `cocode trust --open` to accept that for this workspace, or `cocode doctor` \
                to see how to get a sandbox",
            ));
        }
        let (policy, wall) = (self.policy.clone(), self.wall.clone());
        let enter = move || Enclosure::new(policy, wall, view, denied);
        Ok(Box::new(tokio::task::spawn_blocking(enter).await??))
    }
}
