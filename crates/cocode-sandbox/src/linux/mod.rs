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
use crate::gated::{Mount, try_mounting};
use crate::policy::{Policy, find_outside};
use crate::unix::{self, Limits, Pipes, Started, granted_files};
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
    /// Only where FUSE works.
    fusermount: Option<PathBuf>,
}

impl Wall {
    pub const CAN_REDIRECT: bool = true;

    pub fn find(root: &Path, env: &Environment, at_most: Level) -> Offer {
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
        let (fusermount, better) = match (at_most == Level::Gated).then(|| find_fuse(root, env)) {
            Some(Ok(fusermount)) => (Some(fusermount), None),
            Some(Err(step)) => (None, Some(step)),
            None => (None, None),
        };
        Offer { wall: Some(Self { bwrap, fusermount }), better }
    }

    pub fn level(&self) -> Level {
        if self.fusermount.is_some() { Level::Gated } else { Level::Leased }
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
        let mut mount = None;
        match view {
            View::Gated(gate) => {
                let fusermount = self.fusermount.as_ref().ok_or(io::ErrorKind::Unsupported)?;
                workspace
                    .writable(mount.insert(Mount::new(gate, fusermount)?).path(), &policy.root);
            }
            View::Copy(copy) => workspace.writable(&copy, &policy.root),
            View::Direct { read_only, redirects } => {
                let guarded = read_only.iter().chain(redirects.iter().map(|to| &to.shown_at));
                workspace.pin_folders_above(guarded, &policy.root);
                workspace.writable(&policy.root, &policy.root);
                redirects.iter().for_each(|to| workspace.writable(&to.copy, &to.shown_at));
                read_only.iter().for_each(|path| workspace.guard(path, &policy.root));
            }
        }
        let empty_file = temp.with_file_name("empty");
        std::fs::File::create(&empty_file)?;
        Ok(Room { bwrap: self.bwrap, policy, workspace, mount, empty_file, denied })
    }
}

/// The wall around one boundary.
pub struct Room {
    bwrap: PathBuf,
    policy: Arc<Policy>,
    workspace: Mounts,
    mount: Option<Mount>,
    empty_file: PathBuf,
    denied: DenialSink,
}

impl Room {
    pub fn start(&self, launch: Launch, grants: &Grants) -> io::Result<(Started, Pipes)> {
        let files = granted_files(&self.policy.files, &launch.program, grants);
        let mut mounts = Mounts::system()?;
        mounts.read_only(&unix::own_program()?, Path::new(SUPERVISOR));
        mounts.follow(files.clone(), &self.policy.root, &self.empty_file);
        mounts.append(&self.workspace);
        let mut command = tokio::process::Command::new(&self.bwrap);
        command.args(ISOLATION).args(mounts.into_args()).arg(SUPERVISOR);
        self.mount.iter().for_each(Mount::refresh);
        unix::start(command, launch, Some(Limits::new(&self.policy, grants, files, &self.denied)))
    }

    /// Hands the gate the writes that are on their way; with `idle`, unfinished ones too.
    pub fn settle(&self, idle: bool) -> io::Result<()> {
        match &self.mount {
            Some(mount) if idle => return mount.commit_all(),
            Some(mount) => mount.commit_closed(),
            None => {}
        }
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

/// The error is the step that would make FUSE work.
fn find_fuse(root: &Path, env: &Environment) -> Result<PathBuf, String> {
    let fusermount =
        find_outside(root, env, "fusermount3").ok_or("Install FUSE: `sudo apt install fuse3`.")?;
    match std::fs::File::options().read(true).write(true).open("/dev/fuse") {
        Ok(_) => {}
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(
                "Run `sudo modprobe fuse`, or start the container with `--device /dev/fuse`."
                    .into(),
            );
        }
        Err(_) => return Err("Let users mount FUSE: `sudo chmod 666 /dev/fuse`.".into()),
    }
    // fusermount3 would mount for an ordinary user, and then never unmount.
    if !rustix::process::geteuid().is_root() && !Path::new("/etc/mtab").exists() {
        return Err("Let users unmount FUSE: `sudo ln -s /proc/self/mounts /etc/mtab`.".into());
    }
    try_mounting(root, &fusermount).map(|()| fusermount).map_err(|error| {
        format!("FUSE cannot mount ({error}). It needs Linux 5.6 or later, and a set-user-id fusermount3.")
    })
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
