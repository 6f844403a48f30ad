//! Attributes direct writes where no filesystem can: baseline, run, scan.

mod baseline;
mod copies;

use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime};

pub use baseline::{Baseline, Differences};
use cap_std::fs::Dir;
pub use copies::{TestCopies, copy_without_edits};

use crate::history::{Change, Effect, History, Origin, Step};
use crate::os;
use crate::path::WsPath;
use crate::task::TaskId;
use crate::tree::{Node, if_present, naming};

/// The folder in `.cocode/` that holds the baseline and the marker.
pub const CACHE_DIR: &str = "cache";
/// Names the holder of an open lease. Its time tells recovery when the engine last ran.
const MARKER: &str = "lease";
pub const HEARTBEAT: Duration = Duration::from_millis(500);

/// An open lease. Whatever differs from the baseline is its holder's.
pub struct Lease {
    pub holder: TaskId,
    /// How many of the holder's boundaries share it.
    pub users: u32,
    pub baseline: Baseline,
    /// Every `.git` and `.cocode` so far, and those of them that a scan was the first to see.
    reserved: Vec<WsPath>,
    pub newly_reserved: Vec<WsPath>,
}

impl Lease {
    /// From here on a crash loses nothing that the holder's children overwrite.
    pub fn open(holder: TaskId, mut baseline: Baseline, reserved: Vec<WsPath>) -> io::Result<Self> {
        let saved =
            baseline.save().and_then(|()| baseline.folder().write(MARKER, holder.to_string()));
        saved.map_err(naming("cannot write .cocode/cache"))?;
        os::sync_file(baseline.folder(), MARKER.as_ref())?;
        os::sync_folder(baseline.folder())?;
        Ok(Self { holder, users: 1, baseline, reserved, newly_reserved: Vec::new() })
    }

    pub fn heartbeat(&self) {
        let marker =
            self.baseline.folder().open_with(MARKER, cap_std::fs::OpenOptions::new().write(true));
        let _ = marker.and_then(|marker| marker.into_std().set_modified(SystemTime::now()));
    }

    /// Makes snapshots of what has changed among `paths`, or in all. Returns those files.
    pub fn scan(
        &mut self,
        history: &mut History,
        paths: Option<&[WsPath]>,
    ) -> io::Result<Vec<WsPath>> {
        let mut found = self.baseline.compare(&history.tree, paths)?;
        while self.baseline.reopen(&history.tree, &found) {
            found = self.baseline.compare(&history.tree, paths)?;
        }
        let changed = found.changes.iter().map(|change| change.path.clone()).collect();
        self.journal(history, &found, Origin::Observed, |_| true)?;
        for path in &found.reserved {
            if !self.reserved.contains(path) {
                self.reserved.push(path.clone());
                self.newly_reserved.push(path.clone());
            }
        }
        self.baseline.accept(found);
        Ok(changed)
    }

    pub fn close(self) -> io::Result<Baseline> {
        self.baseline.folder().remove_file(MARKER)?;
        os::sync_folder(self.baseline.folder())?;
        Ok(self.baseline)
    }

    /// Whether [`Self::recover`] has work to do, given `.cocode/` while no engine runs.
    pub fn is_left_open(state: &Dir) -> bool {
        state.exists(std::path::Path::new(CACHE_DIR).join(MARKER))
    }

    /// Scans for a lease that a crash or a failed scan left open.
    pub fn recover(history: &mut History, cache: &Dir) -> io::Result<()> {
        let Some(marker) = if_present(cache.read_to_string(MARKER))? else { return Ok(()) };
        let holder = marker.parse().map(TaskId).ok().filter(|id| history.find(*id).is_ok());
        let baseline = Baseline::load(cache.try_clone()?)?;
        let Some(holder) = holder.filter(|_| baseline.was_saved()) else {
            return cache.remove_file(MARKER);
        };
        let ended = os::nanoseconds(cache.metadata(MARKER)?.modified()?.into_std() + 2 * HEARTBEAT);
        let lease = Self { holder, users: 1, baseline, reserved: vec![], newly_reserved: vec![] };
        let mut found = lease.baseline.compare(&history.tree, None)?;
        let tree = history.tree.clone();
        let is_late = |change: &Change| matches!(tree.node(&change.path), Ok(Node::Leaf(_, stamp)) if stamp.changed_ns > ended);
        // The crash may have come between journalling a change and saving the baseline.
        let own = history.task(holder).changes_by_path();
        found
            .changes
            .retain(|c| own.get(&c.path).is_none_or(|own| own[own.len() - 1].result != c.result));
        lease.journal(history, &found, Origin::Observed, |change| !is_late(change))?;
        // A late new file is the person's. In a late old one the task's edit may lie beneath theirs.
        found.folders.clear();
        lease.journal(history, &found, Origin::Uncertain, |c| c.base.is_some() && is_late(c))?;
        lease.close().map(drop)
    }

    fn journal(
        &self,
        history: &mut History,
        found: &Differences,
        origin: Origin,
        include: impl Fn(&Change) -> bool,
    ) -> io::Result<()> {
        let changes: Vec<_> =
            found.changes.iter().filter(|change| include(change)).cloned().collect();
        if changes.is_empty() && found.folders.is_empty() {
            return Ok(());
        }
        self.baseline.export(found, &changes, &history.blobs).map_err(|error| {
            match error.kind() {
                ErrorKind::InvalidData => {
                    io::Error::other(format!("{error}; remove .cocode/cache"))
                }
                _ => error,
            }
        })?;
        let effect = Effect::Edit { origin, staged: Vec::new() };
        history.observe(self.holder, Step { effect, changes, folders: found.folders.clone() })
    }
}
