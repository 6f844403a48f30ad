//! What cocode knows of Dart and Flutter: where the SDK is, and how to check a task's edits.
//!
//! A check starts from the edited files, finds their packages and those that depend on them
//! (`workspace`), and runs each method's tool there (`methods`). A tool's run is a `Finding`.
//! One with problems is made again on a copy without the task's edits, and only problems that
//! are missing there count against the task (`blame`). `concerns` names the edits that make a
//! pass unbelievable.
//!
//! For the editor there are clients of the language server ([`lsp`]) and the debug adapters
//! ([`dap`]), and what those can run ([`launch`]).

mod blame;
pub mod bricks;
mod caches;
mod checker;
mod concerns;
pub mod dap;
mod finding;
mod json;
pub mod launch;
pub mod lsp;
mod methods;
mod round;
mod sdk;
mod side;
mod site;
mod vm_service;
mod wire;
mod workspace;

pub use checker::checker;
pub use sdk::{Sdk, find_sdk};
pub use wire::Answer;
