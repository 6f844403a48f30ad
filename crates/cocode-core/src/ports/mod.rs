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
