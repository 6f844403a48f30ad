//! The wall on Linux: bubblewrap.

mod mounts;
mod orphans;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cocode_core::ports::{DenialSink, Grants, Level, View};
use cocode_core::settings::Environment;

use crate::boundary::Launch;
use crate::choice::Offer;
use crate::policy::{Policy, find_outside};
use crate::unix::{self, Network, Pipes, Started, granted_files};
use mounts::Mounts;
pub use orphans::{adopt_orphans, end_orphans};

/// The supervisor is process 1 and ends with the engine, so `--die-with-parent`, which follows
/// the spawning thread, is not needed.
const ISOLATION: [&str; 6] =
    ["--unshare-all", "--unshare-user", "--new-session", "--as-pid-1", "--cap-drop", "ALL"];
const SUPERVISOR: &str = "/dev/cocode";

#[derive(Clone)]
pub struct Wall {
    bwrap: PathBuf,
}

impl Wall {
    pub const CAN_REDIRECT: bool = true;

    pub fn find(root: &Path, env: &Environment, _at_most: Level) -> Offer {
        let Some(bwrap) = find_outside(root, env, "bwrap") else {
            return Offer::open(
                "Install bubblewrap and FUSE: `sudo apt install bubblewrap fuse3`.",
            );
        };
        if let Err(complaint) = try_bubblewrap(&bwrap) {
            return Offer::open(format!(
                "bubblewrap cannot start ({complaint}). {}",
                namespace_step()
            ));
        }
        Offer { wall: Some(Self { bwrap }), better: None }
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
        let mut workspace = Mounts::default();
        workspace.writable(temp, temp);
        match view {
            View::Gated(_) => return Err(io::ErrorKind::Unsupported.into()),
            View::Copy(copy) => workspace.writable(&copy, &policy.root),
            View::Direct { read_only, redirects } => {
                workspace.writable(&policy.root, &policy.root);
                redirects.iter().for_each(|to| workspace.writable(&to.copy, &to.shown_at));
                read_only.iter().for_each(|path| workspace.guard(path, &policy.root));
            }
        }
        let empty_file = temp.with_file_name("empty");
        std::fs::File::create(&empty_file)?;
        Ok(Room { bwrap: self.bwrap, policy, workspace, empty_file, denied })
    }
}

/// The wall around one boundary.
pub struct Room {
    bwrap: PathBuf,
    policy: Arc<Policy>,
    workspace: Mounts,
    empty_file: PathBuf,
    denied: DenialSink,
}

impl Room {
    pub fn start(&self, launch: Launch, grants: &Grants) -> io::Result<(Started, Pipes)> {
        let files = granted_files(&self.policy.files, &launch.program, grants);
        let mut mounts = Mounts::system()?;
        mounts.read_only(&unix::own_program()?, Path::new(SUPERVISOR));
        mounts.follow(files, &self.policy.root, &self.empty_file);
        mounts.append(&self.workspace);
        let mut command = tokio::process::Command::new(&self.bwrap);
        command.args(ISOLATION).args(mounts.into_args()).arg(SUPERVISOR);
        let network = Network::new(&self.policy, grants, true, self.denied.clone());
        unix::start(command, launch, Some(network))
    }

    pub fn settle(&self) {}

    pub fn stop_waiting(&self) {}

    pub fn close(&self) -> io::Result<()> {
        Ok(())
    }
}

fn try_bubblewrap(bwrap: &Path) -> io::Result<()> {
    static WORKS: AtomicBool = AtomicBool::new(false);
    if !WORKS.load(Ordering::Relaxed) {
        let mut command = std::process::Command::new(bwrap);
        command.args(ISOLATION).args(Mounts::system()?.into_args()).args(["/bin/sh", "-c", ":"]);
        let output = command.env_clear().stdin(Stdio::null()).output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
        }
        WORKS.store(true, Ordering::Relaxed);
    }
    Ok(())
}

fn namespace_step() -> &'static str {
    let apparmor = std::fs::read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
    if apparmor.is_ok_and(|value| value.starts_with(b"1")) {
        "Let AppArmor allow it: `sudo apt install apparmor-profiles && sudo cp \
        /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo \
        apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
    } else if ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists()) {
        "Start the container with `--privileged`, or run cocode outside it."
    } else {
        "Allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`."
    }
}
