//! cocode-testkit

pub mod model;
