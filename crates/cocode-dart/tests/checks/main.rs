//! The checker against the real Dart SDK. What needs the engine too is in `features/`.

mod dart;
#[cfg(unix)]
mod flutter;
mod harness;
mod hot_reload;
