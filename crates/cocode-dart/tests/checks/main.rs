//! The checker against the real Dart SDK. What needs the engine too is in `features/`.

mod dart;
mod harness;
