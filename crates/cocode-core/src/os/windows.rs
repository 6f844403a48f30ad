use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use interprocess::local_socket::{GenericNamespaced, ListenerOptions, Name, ToNsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;

use super::Stamp;
use crate::entry::{FILE_MODE, FOLDER_MODE};

pub fn name_from_bytes(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub fn stamp(metadata: &Metadata) -> Stamp {
    let modified_ns = metadata.modified().map_or(0, |time| super::nanoseconds(time.into_std()));
    let mode = match metadata.permissions().readonly() {
        _ if metadata.is_dir() => FOLDER_MODE,
        true => 0o444,
        false => FILE_MODE,
    };
    let identity = metadata.created().map_or(0, |time| super::nanoseconds(time.into_std())) as u64;
    Stamp { identity, size: metadata.len(), mode, modified_ns, changed_ns: modified_ns }
}

pub fn masked(mode: u32) -> u32 {
    mode & !0o022
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    file.set_permissions(permissions)
}

/// Folders have no mode; they take their parent's access list.
pub fn set_folder_mode(_: &Dir, _: u32) -> io::Result<()> {
    Ok(())
}

/// A replacement takes the workspace's access list.
pub fn inherit(_: &File, _: &File) {}

pub fn make_link(folder: &Dir, name: &OsStr, target: &Path) -> io::Result<()> {
    folder.symlink_file(target, name)
}

pub fn exchange(_: (&Dir, &OsStr), _: (&Dir, &OsStr)) -> io::Result<bool> {
    Ok(false)
}

pub fn rename_new(_: (&Dir, &OsStr), _: (&Dir, &OsStr)) -> io::Result<bool> {
    Ok(false)
}

/// Flushing needs write access, so a read-only file is left to the system.
pub fn sync_file(folder: &Dir, name: &OsStr) -> io::Result<()> {
    if folder.metadata(name)?.permissions().readonly() {
        return Ok(());
    }
    folder.open_with(name, OpenOptions::new().write(true))?.sync_all()
}

/// NTFS logs changes to folders in order, and the journal's own flush writes that log out.
pub fn sync_folder(_: &Dir) -> io::Result<()> {
    Ok(())
}

pub fn sync_filesystem(_: &Dir) -> io::Result<bool> {
    Ok(false)
}

pub fn runtime_dir() -> PathBuf {
    std::env::temp_dir().join("cocode")
}

pub fn socket_name(id: &str) -> io::Result<Name<'static>> {
    format!("cocode-{id}").to_ns_name::<GenericNamespaced>()
}

pub fn for_this_user(options: ListenerOptions<'_>) -> io::Result<ListenerOptions<'_>> {
    let owner_only = widestring::u16cstr!("D:P(A;;GA;;;OW)");
    Ok(options.security_descriptor(SecurityDescriptor::deserialize(owner_only)?))
}

pub fn detach(command: &mut std::process::Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

pub async fn terminated() {
    match tokio::signal::windows::ctrl_shutdown() {
        Ok(mut signal) => drop(signal.recv().await),
        Err(_) => std::future::pending().await,
    }
}
