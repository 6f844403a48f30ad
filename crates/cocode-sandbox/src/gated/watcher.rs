//! Hears of changes to real files, so that the kernel may keep their attributes for a while.
//!
//! Only attributes are ever withdrawn. Withdrawing a name takes its folder's lock, which a
//! request that waits for this engine may hold. The kernel asks about a file whose attributes
//! are gone, and drops the name when the answer is `ESTALE`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use cocode_core::path::WsPath;
use fuser::{FileAttr, INodeNo};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::OFlags;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::nodes::Body;
use super::{GatedFiles, Result};

/// Long enough for a tool's stat, open and fstat of one file.
pub const BRIEFLY: Duration = Duration::from_millis(10);
/// It bounds what a change that no watch reports can hide, as on a network disk.
pub const FOR_A_WHILE: Duration = Duration::from_secs(1);
/// The user's other programs need watches too, and older systems allow 8,192 in all.
const MOST_WATCHES: i32 = 2048;

/// The kernel numbers them from 1.
type Watch = i32;

pub struct Watcher {
    inotify: OwnedFd,
    /// Held from reading a file's attributes until it is listed here, so no change falls between.
    watched: Mutex<Watched>,
}

#[derive(Default)]
struct Watched {
    /// The key `None` is the workspace root. A folder with no watch is not tried again.
    folders: HashMap<Option<WsPath>, Option<Watch>>,
    /// The files whose attributes the kernel may keep, and since when.
    kept: HashMap<(Watch, OsString), (INodeNo, Instant)>,
}

impl Watcher {
    pub fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { inotify, watched: Mutex::default() })
    }
}

impl GatedFiles {
    /// The attributes at `path`, and how long the kernel may keep them.
    pub fn describe(&self, path: &WsPath) -> Result<(FileAttr, Duration)> {
        let mut watched = self.watcher.as_ref().map(|watcher| watcher.watched.lock());
        let watch = watched.as_mut().and_then(|watched| self.watch(watched, path.parent()));
        let state = &mut *self.state.lock();
        let attr = self.look_up(state, path)?;
        let node = state.nodes.get(attr.ino)?;
        let on_disk = node.version.is_some_and(|version| version.is_real())
            && !matches!(node.body, Some(Body::Draft(_)));
        // A write through another hard link is reported in that link's folder only.
        let is_heard_of = on_disk && attr.kind == fuser::FileType::RegularFile && attr.nlink == 1;
        Ok(match watched.zip(watch).filter(|_| is_heard_of) {
            Some((mut watched, watch)) => {
                watched.kept.insert((watch, path.os_name()), (attr.ino, Instant::now()));
                (attr, FOR_A_WHILE)
            }
            None => (attr, BRIEFLY),
        })
    }

    /// Whether attributes that come with a listing would save the kernel a request.
    pub fn is_worth_describing(&self, path: &WsPath) -> bool {
        let Some(watcher) = &self.watcher else { return false };
        let watched = &mut *watcher.watched.lock();
        self.watch(watched, path.parent()).is_some_and(|watch| {
            let kept = watched.kept.get(&(watch, path.os_name()));
            kept.is_none_or(|(_, since)| since.elapsed() > FOR_A_WHILE / 2)
        })
    }

    /// Watches the folders above it too, since moving one of those takes it along.
    fn watch(&self, watched: &mut Watched, folder: Option<WsPath>) -> Option<Watch> {
        if let Some(&known) = watched.folders.get(&folder) {
            return known;
        }
        // Staging a test changes nothing on disk, and tool output changes too often.
        let may_watch = folder.as_ref().is_none_or(|folder| {
            !folder.names_test_folder()
                && !folder.names_tool_output(self.gate.root())
                && self.watch(watched, folder.parent()).is_some()
        });
        let opened = self.disk.open(folder.as_ref(), OFlags::PATH | OFlags::DIRECTORY, 0).ok()?;
        let inotify = &self.watcher.as_ref()?.inotify;
        let changes = WatchFlags::ALL_EVENTS
            - (WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE);
        let by_descriptor = format!("/proc/self/fd/{}", opened.as_raw_fd());
        let watch = may_watch.then(|| inotify::add_watch(inotify, by_descriptor, changes).ok());
        let watch = watch.flatten().filter(|&watch| {
            watch <= MOST_WATCHES || inotify::remove_watch(inotify, watch).is_err()
        });
        *watched.folders.entry(folder).or_insert(watch)
    }

    /// Runs until the other end of `closing` is dropped.
    pub fn withdraw_as_changes_come(&self, closing: &PipeReader) {
        let Some(Watcher { inotify, .. }) = &self.watcher else { return };
        let mut sources =
            [PollFd::new(closing, PollFlags::IN), PollFd::new(inotify, PollFlags::IN)];
        while rustix::io::retry_on_intr(|| poll(&mut sources, None)).is_ok()
            && sources[0].revents().is_empty()
        {
            self.withdraw_changed();
            // A burst of changes, such as the task's own, then wakes this thread seldom.
            std::thread::sleep(BRIEFLY / 2);
        }
    }

    /// Takes from the kernel the attributes of every file that has changed by now.
    pub fn withdraw_changed(&self) {
        let (Some(watcher), Some(kernel)) = (&self.watcher, self.kernel.get()) else { return };
        let Watched { folders, kept } = &mut *watcher.watched.lock();
        // It fails only once the mount is gone.
        let withdraw = |(number, _)| drop(kernel.inval_inode(number, -1, 0));
        let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
        let mut events = inotify::Reader::new(&watcher.inotify, &mut buffer);
        while let Ok(event) = events.next() {
            let kind = event.events();
            let moves = ReadFlags::MOVED_FROM | ReadFlags::MOVED_TO | ReadFlags::DELETE;
            if kind.contains(ReadFlags::QUEUE_OVERFLOW)
                || kind.contains(ReadFlags::ISDIR) && kind.intersects(moves)
            {
                folders.clear();
                kept.drain().map(|(_, file)| file).for_each(withdraw);
            } else if let Some(name) = event.file_name() {
                let name = OsStr::from_bytes(name.to_bytes()).to_owned();
                kept.remove(&(event.wd(), name)).into_iter().for_each(withdraw);
            }
        }
    }
}
