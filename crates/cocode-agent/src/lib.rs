//! The back ends that do a task's work, behind [`cocode_core::ports::Agent`].
//!
//! - The *built-in agent* is a tool loop over a model *provider*'s HTTP API.
//! - An *ACP agent* is someone else's program, spoken to over its standard streams.
//! - The *command* back end runs one shell line.
//!
//! None of them writes a workspace file or starts a process by itself: writes go through the
//! turn's gate, and children through its boundary.

mod acp;
mod builtin;
mod child;
mod choice;
mod command;
mod place;
mod provider;
mod replay;
mod secrets;
mod text;
mod tools;

pub use acp::{LoginMethod, login};
pub use builtin::INSTRUCTION_FILES;
pub use choice::{Choice, Invalid, available, build, validate};
pub use command::command;
