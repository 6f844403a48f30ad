//! The wall on macOS: Seatbelt, through `sandbox-exec`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use cocode_core::ports::{DenialSink, Grants, Level, View};
use cocode_core::settings::Environment;

use crate::boundary::Launch;
use crate::choice::Offer;
use crate::policy::{Policy, resolved};
use crate::seatbelt::{Places, profile};
use crate::unix::{self, Limits, Pipes, Started, granted_files};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

#[derive(Clone)]
pub struct Wall;

impl Wall {
    pub const CAN_REDIRECT: bool = false;

    /// The trial uses the real profile, so a macOS that refuses it falls back to asking.
    pub fn find(root: &Path, _: &Environment, _: Level) -> Offer {
        let places = Places { root: root.into(), writable: vec![root.into()], read_only: vec![] };
        let files = crate::policy::FileRules::new(root, Vec::new());
        let mut trial = std::process::Command::new(SANDBOX_EXEC);
        trial.args(["-p", &profile(&files, &places), "/usr/bin/true"]).stdin(Stdio::null());
        match trial.output() {
            Ok(output) if output.status.success() => Offer { wall: Some(Self), better: None },
            _ => Offer::open("Seatbelt does not nest: start cocode outside any other sandbox."),
        }
    }

    pub fn level(&self) -> Level {
        Level::Leased
    }

    pub fn room(
        self,
        policy: Arc<Policy>,
        view: View,
        temp: &Path,
        denied: DenialSink,
    ) -> io::Result<Room> {
        let (workspace, read_only) = match view {
            View::Gated(_) => return Err(io::ErrorKind::Unsupported.into()),
            View::Copy(copy) => (resolved(&copy), Vec::new()),
            View::Direct { read_only, .. } => (policy.root.clone(), read_only),
        };
        let writable = vec![workspace, temp.to_owned()];
        let places = Places { root: policy.root.clone(), writable, read_only };
        Ok(Room { policy, places, profiles: temp.with_file_name(""), denied })
    }
}

/// The wall around one boundary.
pub struct Room {
    policy: Arc<Policy>,
    places: Places,
    /// A folder that children cannot write, and that goes with the boundary.
    profiles: PathBuf,
    denied: DenialSink,
}

impl Room {
    /// The supervisor stays outside Seatbelt, where the child cannot signal it.
    pub fn start(&self, mut launch: Launch, grants: &Grants) -> io::Result<(Started, Pipes)> {
        let files = granted_files(&self.policy.files, &launch.program, grants);
        let (mut file, path) = tempfile::NamedTempFile::new_in(&self.profiles)?.keep()?;
        file.write_all(profile(&files, &self.places).as_bytes())?;
        let program = std::mem::replace(&mut launch.program, SANDBOX_EXEC.into());
        launch.args.splice(..0, ["-f".into(), path.into(), program.into()]);
        let command = tokio::process::Command::new(unix::own_program()?);
        unix::start(command, launch, Some(Limits::new(&self.policy, grants, files, &self.denied)))
    }

    /// Children write the real files, so nothing is ever on its way.
    pub fn settle(&self, _: bool) -> io::Result<()> {
        Ok(())
    }
}
