//! The kernel's requests. Those that are missing here, such as file locks, the kernel serves
//! by itself or reports as unsupported.
//!
//! Whatever the kernel keeps, content is checked at each open and an absent name is never
//! remembered, so reads see others' edits at once.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cocode_core::path::WsPath;
use fuser::*;
use parking_lot::Mutex;
use rustix::fs::OFlags;

use super::files::{Intent, PERMISSION_BITS};
use super::view::Listing;
use super::waiting::{MUST_WAIT, Wait};
use super::watcher::{BRIEFLY, FOR_A_WHILE};
use super::{GatedFiles, Result};

const READER: FileHandle = FileHandle(0);
const WRITER: FileHandle = FileHandle(1);

pub struct Protocol {
    files: Arc<GatedFiles>,
    listings: Mutex<HashMap<u64, Listing>>,
    opened_folders: AtomicU64,
}

impl Protocol {
    pub fn new(files: Arc<GatedFiles>) -> Self {
        Self { files, listings: Mutex::default(), opened_folders: AtomicU64::new(0) }
    }

    fn serve<T>(
        &self,
        request: &Request,
        work: impl Fn(&Arc<GatedFiles>, Wait) -> Result<T> + Send + 'static,
        reply: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        match work(&self.files, Wait::Never) {
            Err(MUST_WAIT) => {
                let (files, wait) = (self.files.clone(), Wait::For(request.pid()));
                // If no thread can start, the dropped reply answers with an error.
                let _ = std::thread::Builder::new().spawn(move || reply(work(&files, wait)));
            }
            outcome => reply(outcome),
        }
    }

    fn serve_name<T>(
        &self,
        request: &Request,
        (folder, name): (INodeNo, &OsStr),
        work: impl Fn(&Arc<GatedFiles>, &WsPath, Wait) -> Result<T> + Send + 'static,
        reply: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        match self.files.child(folder, name) {
            Ok(path) => self.serve(request, move |files, wait| work(files, &path, wait), reply),
            Err(error) => reply(Err(error)),
        }
    }
}

#[rustfmt::skip]
impl Filesystem for Protocol {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // A request that waits for a lock must not hold up the release of other files.
        let _ = config.set_max_background(64);
        let wanted = InitFlags::FUSE_ATOMIC_O_TRUNC | InitFlags::FUSE_PARALLEL_DIROPS
            | InitFlags::FUSE_DO_READDIRPLUS;
        config.add_capabilities(wanted).map_err(|_| io::ErrorKind::Unsupported.into())
    }

    fn lookup(&self, _: &Request, folder: INodeNo, name: &OsStr, reply: ReplyEntry) {
        // Who sees a new file must see the edits that came before it.
        self.files.withdraw_changed();
        described(reply, self.files.child(folder, name).and_then(|path| self.files.describe(&path)));
    }

    fn getattr(&self, _: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        attr(reply)(self.files.attributes(node));
    }

    fn setattr(
        &self, request: &Request, node: INodeNo, to: SetAttr, _: Option<FileHandle>, _: bool,
        reply: ReplyAttr,
    ) {
        self.serve(request, move |files, wait| files.adjust(node, to, wait), attr(reply));
    }

    fn access(&self, _: &Request, node: INodeNo, wanted: AccessFlags, reply: ReplyEmpty) {
        empty(reply)(self.files.attributes(node).and_then(|attr| {
            let allowed = i32::from(attr.perm >> 6) & wanted.bits() == wanted.bits();
            allowed.then_some(()).ok_or(Errno::EACCES)
        }));
    }

    fn readlink(&self, _: &Request, node: INodeNo, reply: ReplyData) {
        data(reply, self.files.link_target(node));
    }

    fn mkdir(
        &self, request: &Request, folder: INodeNo, name: &OsStr, mode: Mode, _: Mode, _: Owner,
        _: &[SecurityContext<'_>], reply: ReplyEntry,
    ) {
        let mode = u32::from(mode.bits()) & PERMISSION_BITS;
        let make = move |files: &Arc<GatedFiles>, path: &_, wait| files.make_folder(path, mode, wait);
        self.serve_name(request, (folder, name), make, entry(reply));
    }

    fn mknod(
        &self, _: &Request, _: INodeNo, _: &OsStr, _: FileType, _: Mode, _: Mode, _: u32, _: Owner,
        _: &[SecurityContext<'_>], reply: ReplyEntry,
    ) {
        reply.error(Errno::EPERM);
    }

    fn unlink(&self, request: &Request, folder: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.serve_name(request, (folder, name), GatedFiles::remove_file, empty(reply));
    }

    fn rmdir(&self, request: &Request, folder: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.serve_name(request, (folder, name), GatedFiles::remove_folder, empty(reply));
    }

    fn symlink(
        &self, request: &Request, folder: INodeNo, name: &OsStr, target: &Path, _: Owner,
        _: &[SecurityContext<'_>], reply: ReplyEntry,
    ) {
        let target = target.to_owned();
        let make = move |files: &Arc<GatedFiles>, path: &_, wait| files.symlink(path, &target, wait);
        self.serve_name(request, (folder, name), make, entry(reply));
    }

    fn link(&self, request: &Request, node: INodeNo, folder: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let make = move |files: &Arc<GatedFiles>, path: &_, wait| files.link(node, path, wait);
        self.serve_name(request, (folder, name), make, entry(reply));
    }

    fn rename(
        &self, request: &Request, folder: INodeNo, name: &OsStr, new_folder: INodeNo,
        new_name: &OsStr, flags: RenameFlags, _: Option<Owner>, reply: ReplyEmpty,
    ) {
        let to = self.files.child(new_folder, new_name);
        let rename = move |files: &Arc<GatedFiles>, from: &_, wait| {
            files.rename(from, &to.clone()?, flags, wait)
        };
        self.serve_name(request, (folder, name), rename, empty(reply));
    }

    fn create(
        &self, request: &Request, folder: INodeNo, name: &OsStr, mode: Mode, _: Mode,
        flags: OpenFlags, _: bool, _: Owner, _: &[SecurityContext<'_>], reply: ReplyCreate,
    ) {
        let mode = u32::from(mode.bits()) & PERMISSION_BITS;
        let reads_only = intent(flags) == Intent::Read;
        let create = move |files: &Arc<GatedFiles>, path: &_, wait| {
            let attr = files.create(path, mode, wait)?;
            if reads_only {
                let opened = files.open(attr.ino, Intent::Read, wait);
                files.release(attr.ino, true);
                opened?;
            }
            Ok(attr)
        };
        self.serve_name(request, (folder, name), create, move |outcome| match outcome {
            Ok(attr) => reply.created(&BRIEFLY, &attr, Generation(0), handle(flags), caching(flags)),
            Err(error) => reply.error(error),
        });
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let open = move |files: &Arc<GatedFiles>, wait| {
            files.open(node, intent(flags), wait)?;
            let filled = intent(flags) == Intent::Read && files.fill_cache(node);
            Ok(caching(flags) | if filled { FopenFlags::FOPEN_KEEP_CACHE } else { FopenFlags::empty() })
        };
        self.serve(request, open, move |outcome| match outcome {
            Ok(caching) => reply.opened(handle(flags), caching),
            Err(error) => reply.error(error),
        });
    }

    fn read(
        &self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, size: u32, _: OpenFlags,
        _: Option<LockOwner>, reply: ReplyData,
    ) {
        data(reply, self.files.read(node, offset, size));
    }

    fn write(
        &self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, data: &[u8], _: WriteFlags,
        flags: OpenFlags, _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        match self.files.write(node, (!has(flags, OFlags::APPEND)).then_some(offset), data) {
            Ok(()) => reply.written(data.len() as u32),
            Err(error) => reply.error(error),
        }
    }

    fn release(
        &self, _: &Request, node: INodeNo, handle: FileHandle, _: OpenFlags, _: Option<LockOwner>,
        _: bool, reply: ReplyEmpty,
    ) {
        self.files.release(node, handle == WRITER);
        reply.ok();
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let handle = self.opened_folders.fetch_add(1, Ordering::Relaxed);
        reply.opened(FileHandle(handle), FopenFlags::empty());
    }

    fn readdirplus(
        &self, _: &Request, node: INodeNo, handle: FileHandle, offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        let mut listings = self.listings.lock();
        let listing = listings.entry(handle.0).or_default();
        if offset == 0 {
            let state = &mut *self.files.state.lock();
            let dots = [".", ".."].map(|name| (name.into(), FileType::Directory, node));
            match state.nodes.folder(node).and_then(|path| self.files.list(state, path.as_ref())) {
                Ok(entries) => *listing = dots.into_iter().chain(entries).collect(),
                Err(error) => return reply.error(error),
            }
        }
        for ((name, kind, number), next) in listing.iter().zip(1..).skip(offset as usize) {
            let file = (*kind == FileType::RegularFile).then(|| self.files.child(node, name).ok());
            let wanted = file.flatten().filter(|path| self.files.is_worth_describing(path));
            let is_full = match wanted.and_then(|path| self.files.describe(&path).ok()) {
                Some((attr, kept)) => reply.add(next, name, &kept, &attr, Generation(0)),
                None => reply.add_without_attr(*number, next, *kind, name),
            };
            if is_full {
                break;
            }
        }
        reply.ok();
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.listings.lock().remove(&handle.0);
        reply.ok();
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        match self.files.disk.space() {
            Ok(it) => reply.statfs(
                it.f_blocks, it.f_bfree, it.f_bavail, it.f_files, it.f_ffree,
                it.f_bsize as u32, it.f_namemax as u32, it.f_frsize as u32,
            ),
            Err(error) => reply.error(error.into()),
        }
    }
}

fn has(flags: OpenFlags, flag: OFlags) -> bool {
    OFlags::from_bits_retain(flags.0 as u32).contains(flag)
}

fn intent(flags: OpenFlags) -> Intent {
    match flags.acc_mode() {
        _ if has(flags, OFlags::TRUNC) => Intent::Truncate,
        OpenAccMode::O_RDONLY => Intent::Read,
        _ if has(flags, OFlags::APPEND) => Intent::Append,
        _ => Intent::Overwrite,
    }
}

fn handle(flags: OpenFlags) -> FileHandle {
    if intent(flags) == Intent::Read { READER } else { WRITER }
}

/// The kernel would cache appended bytes where it believes the end to be.
fn caching(flags: OpenFlags) -> FopenFlags {
    if has(flags, OFlags::APPEND) { FopenFlags::FOPEN_DIRECT_IO } else { FopenFlags::empty() }
}

fn entry(reply: ReplyEntry) -> impl FnOnce(Result<FileAttr>) {
    |outcome| described(reply, outcome.map(|attr| (attr, BRIEFLY)))
}

fn described(reply: ReplyEntry, outcome: Result<(FileAttr, Duration)>) {
    match outcome {
        Ok((attr, kept)) => {
            let name_kept = if attr.kind == FileType::Directory { FOR_A_WHILE } else { kept };
            reply.entry_with_ttls(&kept, &name_kept, &attr, Generation(0));
        }
        Err(error) => reply.error(error),
    }
}

fn attr(reply: ReplyAttr) -> impl FnOnce(Result<FileAttr>) {
    |outcome| match outcome {
        Ok(attr) => reply.attr(&BRIEFLY, &attr),
        Err(error) => reply.error(error),
    }
}

fn empty(reply: ReplyEmpty) -> impl FnOnce(Result<()>) {
    |outcome| match outcome {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(error),
    }
}

fn data(reply: ReplyData, outcome: Result<Vec<u8>>) {
    match outcome {
        Ok(data) => reply.data(&data),
        Err(error) => reply.error(error),
    }
}
