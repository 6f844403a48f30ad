//! Starts a task's children inside the best boundary that the machine offers.
//!
//! [`launcher()`] picks a level and fixes the *policy*: which paths a child may write or see,
//! which hosts it may reach and which variables it gets. Each OS turns that one policy into
//! its own *wall*: bubblewrap on Linux, Seatbelt on macOS, none on Windows.
//!
//! On Unix every child runs under a small supervisor, which is this same binary (see
//! [`helper_main`]). It holds one end of a socket to the engine and ends the child's whole
//! tree when that closes, so no child outlives a killed engine.

mod boundary;
mod choice;
mod launcher;
mod policy;

#[cfg(target_os = "linux")]
mod gated;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod seatbelt;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as wall;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
use macos as wall;
#[cfg(unix)]
use unix as process;
#[cfg(windows)]
use {windows as process, windows as wall};

pub use choice::{Description, describe};
pub use launcher::launcher;
pub use policy::find_outside;
pub use process::{helper_main, own_program};
