//! Passes file descriptors over the socket between the engine and a supervisor.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use rustix::io::{FdFlags, fcntl_setfd};

pub fn send(socket: &impl AsRawFd, fd: BorrowedFd<'_>) -> io::Result<()> {
    let rights = [ControlMessage::ScmRights(&[fd.as_raw_fd()])];
    sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(&[0])], &rights, MsgFlags::empty(), None)?;
    Ok(())
}

/// `None` once the other end has closed.
pub fn receive(socket: &impl AsRawFd) -> io::Result<Option<OwnedFd>> {
    #[cfg(target_os = "linux")]
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = MsgFlags::empty();
    let (mut byte, mut control) = ([0], nix::cmsg_space!(RawFd));
    let mut data = [IoSliceMut::new(&mut byte)];
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut data, Some(&mut control), flags)?;
    let Some(ControlMessageOwned::ScmRights(fds)) = message.cmsgs()?.next() else {
        return Ok(None);
    };
    // SAFETY: the kernel has just made this descriptor for this process; nothing else owns it.
    let fd = fds.first().map(|&fd| unsafe { OwnedFd::from_raw_fd(fd) });
    fd.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::CLOEXEC))?;
    Ok(fd)
}
