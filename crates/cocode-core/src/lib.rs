//! cocode-core
