use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use interprocess::local_socket::{GenericNamespaced, ListenerOptions, Name, Stream, ToNsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_SUCCESS, HANDLE_FLAG_INHERIT, LocalFree,
    SetHandleInformation,
};
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_KERNEL_OBJECT};
use windows_sys::Win32::Security::{CheckTokenMembership, OWNER_SECURITY_INFORMATION};

use super::Stamp;
use crate::entry::FOLDER_MODE;

pub fn name_from_bytes(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub fn stamp(metadata: &Metadata) -> Stamp {
    let modified_ns = metadata.modified().map_or(0, |time| super::nanoseconds(time.into_std()));
    let mode = match metadata.permissions().readonly() {
        _ if metadata.is_dir() => FOLDER_MODE,
        true => 0o444,
        false => 0o644,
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

/// No mode keeps a file from being read.
pub fn let_owner_read(_: &Dir, _: &OsStr) -> io::Result<bool> {
    Ok(false)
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

/// Runs a `change` that replaces or removes a file. Windows refuses that while the file is
/// read-only, and while another program has it open, as analyzers and virus scanners briefly do.
pub fn displace(
    (folder, name): (&Dir, &OsStr),
    change: impl Fn() -> io::Result<()>,
) -> io::Result<()> {
    const PATIENCE: Duration = Duration::from_secs(2);
    let is_refusal = |error: &io::Error| {
        matches!(
            error.raw_os_error().map(i32::cast_unsigned),
            Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)
        )
    };
    let set_read_only = |read_only| {
        let mut permissions = folder.metadata(name)?.permissions();
        permissions.set_readonly(read_only);
        folder.set_permissions(name, permissions)
    };
    let was_read_only = folder.symlink_metadata(name).is_ok_and(|it| it.permissions().readonly());
    if was_read_only {
        set_read_only(false)?;
    }
    let start = Instant::now();
    let error = loop {
        match change() {
            Ok(()) => return Ok(()),
            Err(error) if !is_refusal(&error) => break error,
            Err(_) if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(20)),
            Err(error) => {
                break io::Error::other(format!("{error}; close the program that has it open"));
            }
        }
    };
    if was_read_only {
        set_read_only(true)?;
    }
    Err(error)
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

/// Anyone can make a pipe under the engine's name, and requests carry the user's keys.
pub fn is_served_by_this_user(Stream::NamedPipe(pipe): &Stream) -> bool {
    let (mut owner, mut descriptor, mut is_member) = (null_mut(), null_mut(), 0);
    // SAFETY: the handle is open, and `owner` points into `descriptor`, which is freed last.
    unsafe {
        let status = GetSecurityInfo(
            pipe.as_handle().as_raw_handle(),
            SE_KERNEL_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        );
        if status == ERROR_SUCCESS && !owner.is_null() {
            CheckTokenMembership(null_mut(), owner, &mut is_member);
        }
        LocalFree(descriptor);
    }
    is_member != 0
}

pub fn detach(command: &mut std::process::Command) {
    // A child inherits these even where it gets others, and would keep a script's pipes open.
    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: the call takes any value, and merely fails on one that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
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
