//! The few file and process operations that differ between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use serde::{Deserialize, Serialize};
pub use system::*;

/// Metadata that changes whenever a file does, so that it need not be read to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub identity: u64,
    pub size: u64,
    pub mode: u32,
    pub modified_ns: i64,
    /// On Unix the inode's change time, which a program cannot set.
    pub changed_ns: i64,
}

pub fn nanoseconds(time: std::time::SystemTime) -> i64 {
    time.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
