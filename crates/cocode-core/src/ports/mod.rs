//! The traits between the engine and the crates that know agents, Dart and the OS.
//!
//! [`Agent`], [`Checker`] and [`Launcher`] are implemented outside this crate. [`Turn`],
//! [`CheckRun`], [`Confined`] and [`Gate`] are what the engine hands them.
//!
//! The engine cancels by dropping a future, so nothing here may rely on running to its end.

mod agent;
mod checker;
mod gate;
mod launcher;

pub use agent::*;
pub use checker::*;
pub use gate::*;
pub use launcher::*;

use std::path::Path;
use std::sync::Arc;

use crate::report::Summary;
use crate::settings::Caller;
use crate::task::Backend;

/// Equips a task each time that it starts or resumes. The binary implements it.
pub trait Wiring: Send + Sync {
    fn agent(&self, backend: &Backend, caller: &Caller) -> Result<Box<dyn Agent>, AgentError>;
    fn checker(&self, root: &Path, caller: &Caller) -> Arc<dyn Checker>;
    fn launcher(&self, root: &Path, caller: &Caller) -> std::io::Result<Arc<dyn Launcher>>;

    /// Tells the user that a task needs them or has ended. It must not wait for anything.
    fn notify(&self, _root: &Path, _task: &Summary, _caller: &Caller) {}
}
