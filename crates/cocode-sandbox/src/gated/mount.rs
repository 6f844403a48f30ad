//! One mount, from its start to its end.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cocode_core::engine::runtime_dir;
use cocode_core::ports::Gate;
use fuser::{Config, Filesystem, MountOption, Session};

use super::GatedFiles;
use super::commit::Scope;
use super::disk::Disk;
use super::protocol::Protocol;
use super::watcher::Watcher;
use crate::unix::Janitor;

/// The engine must never look into its own mount: killed meanwhile, it would wait for itself.
pub struct Mount {
    files: Arc<GatedFiles>,
    point: MountPoint,
    _keeps_watching: io::PipeWriter,
}

impl Mount {
    pub fn new(gate: Arc<dyn Gate>, fusermount: &Path) -> io::Result<Self> {
        let files = Arc::new(GatedFiles {
            disk: Disk::new(gate.root())?,
            gate,
            state: Default::default(),
            has_pending: Default::default(),
            committing: Default::default(),
            kernel: Default::default(),
            watcher: Watcher::new().ok(),
        });
        let point = MountPoint::new(fusermount)?;
        let session = point.mount(Protocol::new(files.clone()))?;
        files.kernel.get_or_init(|| session.notifier());
        let (closing, _keeps_watching) = io::pipe()?;
        let mount = Self { files: files.clone(), point, _keeps_watching };
        let watching = files.clone();
        std::thread::Builder::new().spawn(move || watching.withdraw_as_changes_come(&closing))?;
        std::thread::Builder::new().spawn(move || session.run())?;
        std::thread::Builder::new().spawn(move || files.commit_as_changes_come())?;
        Ok(mount)
    }

    pub fn path(&self) -> &Path {
        &self.point.path
    }

    /// For before a command starts, which must see every edit that was made until then.
    pub fn refresh(&self) {
        self.files.withdraw_changed();
    }

    /// Hands the gate every file that no one is still writing.
    pub fn commit_closed(&self) {
        if self.files.is_being_written() {
            self.catch_up_with_kernel();
        }
        self.files.commit(&Scope::Closed);
    }

    /// `close` returns before its request is served. Requests are served in order, so once a
    /// later one is answered, every file that was closed is known to be. A shell makes that one.
    fn catch_up_with_kernel(&self) {
        let mut shell = std::process::Command::new("/bin/sh");
        // If no shell can start, a file that was only just closed waits for the next commit.
        let _ = shell.args(["-c", r#"test -r "$0""#]).arg(self.path()).env_clear().output();
    }

    /// For when no child is left. Fails if the gate has refused a write that seemed to succeed.
    pub fn commit_all(&self) -> io::Result<()> {
        self.files.commit(&Scope::Everything);
        let refused = std::mem::take(&mut self.files.state.lock().refused);
        let lost: Vec<_> =
            refused.iter().take(5).map(|(path, why)| format!("{path} ({why})")).collect();
        if lost.is_empty() {
            return Ok(());
        }
        Err(io::Error::other(format!("the change was not saved: {}", lost.join(", "))))
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        self.files.state.lock().closed = true;
        self.files.has_pending.notify_all();
    }
}

/// It lies beside the engine's socket, where no other task's children can see it.
struct MountPoint {
    path: PathBuf,
    _janitor: Janitor,
}

impl MountPoint {
    fn new(fusermount: &Path) -> io::Result<Self> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(runtime_dir())?;
        let path = tempfile::TempDir::with_prefix_in(
            format!("mount-{}-", std::process::id()),
            runtime_dir(),
        )?
        .keep();
        let janitor = Janitor::new(r#""$1" -uzq "$2"; rmdir "$2""#, &[fusermount, &path])?;
        Ok(Self { path, _janitor: janitor })
    }

    fn mount<F: Filesystem>(&self, filesystem: F) -> io::Result<Session<F>> {
        let mut config = Config::default();
        config.mount_options = vec![MountOption::FSName("cocode".to_owned()), MountOption::NoAtime];
        Session::new(filesystem, &self.path, &config)
    }
}

/// Containers and security modules refuse FUSE in too many ways to tell without trying.
pub fn try_mounting(root: &Path, fusermount: &Path) -> io::Result<()> {
    struct Empty;
    impl Filesystem for Empty {}
    static WORKS: AtomicBool = AtomicBool::new(false);
    if !WORKS.load(Ordering::Relaxed) {
        Disk::new(root)?;
        MountPoint::new(fusermount)?.mount(Empty)?;
        WORKS.store(true, Ordering::Relaxed);
    }
    Ok(())
}
