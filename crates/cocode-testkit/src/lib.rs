//! What the tests drive cocode with: scratch projects, scripted models and agents, and a pty.

pub mod acp;
pub mod dart;
pub mod echo;
pub mod fuzz;
pub mod model;
pub mod namespace;
#[cfg(target_os = "linux")]
pub mod ordinary_user;
pub mod project;
pub mod pty;
pub mod puppet;
