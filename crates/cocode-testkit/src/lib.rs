//! cocode-testkit

pub mod acp;
pub mod dart;
pub mod model;
