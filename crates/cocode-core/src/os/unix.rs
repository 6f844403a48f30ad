use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt as _, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cap_std::fs::{Dir, Metadata, MetadataExt};
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name, Stream, ToFsName};
use rustix::fs::{Mode, OFlags, RenameFlags};
use rustix::io::Errno;
use xattr::FileExt;

use super::Stamp;

pub fn name_from_bytes(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

pub fn stamp(metadata: &Metadata) -> Stamp {
    let nanoseconds = |seconds: i64, rest| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
    Stamp {
        identity: metadata.ino(),
        size: metadata.len(),
        mode: metadata.mode() & 0o7777,
        modified_ns: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        changed_ns: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
    }
}

/// `mode` less the user's umask.
pub fn masked(mode: u32) -> u32 {
    static UMASK: LazyLock<Mode> = LazyLock::new(|| {
        // It can only be read by setting it; meanwhile it is stricter, never looser.
        let umask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
        rustix::process::umask(umask);
        umask
    });
    mode & !(u64::from(UMASK.bits()) as u32)
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(std::fs::Permissions::from_mode(mode))
}

pub fn set_folder_mode(folder: &Dir, mode: u32) -> io::Result<()> {
    set_mode(&reopen(folder)?, mode)
}

/// `false` if its owner could read it already.
pub fn let_owner_read(folder: &Dir, name: &OsStr) -> io::Result<bool> {
    let found = folder.symlink_metadata(name)?;
    let needed = if found.is_dir() { 0o500 } else { 0o400 };
    if found.mode() & needed == needed {
        return Ok(false);
    }
    let mode = std::fs::Permissions::from_mode(found.mode() | needed);
    folder.set_permissions(name, cap_std::fs::Permissions::from_std(mode))?;
    Ok(folder.symlink_metadata(name)?.mode() != found.mode())
}

/// Gives a replacement the owner and extended attributes of the file it replaces, as far as
/// this user may.
pub fn inherit(from: &File, to: &File) {
    if let Ok(old) = from.metadata() {
        let _ = std::os::unix::fs::fchown(to, Some(old.uid()), Some(old.gid()));
    }
    for name in from.list_xattr().into_iter().flatten() {
        if let Ok(Some(value)) = from.get_xattr(&name) {
            let _ = to.set_xattr(&name, &value);
        }
    }
}

pub fn make_link(folder: &Dir, name: &OsStr, target: &Path) -> io::Result<()> {
    folder.symlink_contents(target, name)
}

/// Swaps two entries in one step. `false` if this filesystem cannot.
pub fn exchange(a: (&Dir, &OsStr), b: (&Dir, &OsStr)) -> io::Result<bool> {
    rename_with(a, b, RenameFlags::EXCHANGE)
}

/// Renames unless `to` exists. `false` if this filesystem cannot promise that.
pub fn rename_new(from: (&Dir, &OsStr), to: (&Dir, &OsStr)) -> io::Result<bool> {
    rename_with(from, to, RenameFlags::NOREPLACE)
}

fn rename_with(from: (&Dir, &OsStr), to: (&Dir, &OsStr), flags: RenameFlags) -> io::Result<bool> {
    match rustix::fs::renameat_with(from.0, from.1, to.0, to.1, flags) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::XDEV) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Runs a `change` that replaces or removes the file at `_target`.
pub fn displace(_target: (&Dir, &OsStr), change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    change()
}

/// On macOS this only reaches the drive's cache. The sync of a folder or of the journal, which
/// always follows, flushes that for all files at once; `sync_all` would for each.
pub fn sync_file(folder: &Dir, name: &OsStr) -> io::Result<()> {
    Ok(rustix::fs::fsync(folder.open(name)?)?)
}

pub fn sync_folder(folder: &Dir) -> io::Result<()> {
    reopen(folder)?.sync_all()
}

/// Makes all of a filesystem's pending writes durable. `false` if the OS has no such call.
pub fn sync_filesystem(folder: &Dir) -> io::Result<bool> {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(reopen(folder)?)?;
    let _ = folder;
    Ok(cfg!(target_os = "linux"))
}

/// A `Dir` may be a bare path handle, which takes no sync or chmod.
fn reopen(folder: &Dir) -> io::Result<File> {
    Ok(rustix::fs::openat(folder, ".", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// It does not depend on the environment, so that every terminal finds the same engine.
pub fn runtime_dir() -> PathBuf {
    format!("/tmp/cocode-{}", rustix::process::geteuid().as_raw()).into()
}

pub fn socket_name(id: &str) -> io::Result<Name<'static>> {
    let folder = runtime_dir();
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = folder.symlink_metadata()?;
    let private = found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o077 == 0;
    if !found.is_dir() || !private {
        let folder = folder.display();
        return Err(io::Error::other(format!("{folder} is not private to you; remove it")));
    }
    folder.join(format!("{id}.sock")).to_fs_name::<GenericFilePath>()
}

/// The socket's folder already keeps other users out.
pub fn for_this_user(options: ListenerOptions<'_>) -> io::Result<ListenerOptions<'_>> {
    Ok(options)
}

pub fn is_served_by_this_user(_: &Stream) -> bool {
    true
}

/// Lets the child outlive this process's terminal.
pub fn detach(command: &mut std::process::Command) {
    // SAFETY: setsid is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

/// Resolves when the system asks this process to end.
pub async fn terminated() {
    use tokio::signal::unix::{SignalKind, signal};
    match signal(SignalKind::terminate()) {
        Ok(mut signal) => drop(signal.recv().await),
        Err(_) => std::future::pending().await,
    }
}
