//! cocode-testkit

pub mod dart;
pub mod model;
