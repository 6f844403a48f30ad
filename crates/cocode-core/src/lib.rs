//! Tasks, their history and the engine that runs them.
//!
//! A *task* is one delegated piece of work. Each change that its agent makes passes the
//! write gate and becomes a *snapshot* in the task's *journal*, which is the only source
//! of task state. This crate knows no terminal, HTTP or Dart: those arrive through [`ports`].

pub mod contract;
pub mod cost;
pub mod diff;
pub mod document;
pub mod engine;
pub mod entry;
mod gate;
pub mod history;
mod lease;
pub mod locks;
mod os;
pub mod path;
pub mod plan;
pub mod ports;
pub mod report;
pub mod rollback;
pub mod settings;
pub mod task;
mod tree;
pub mod verification;
