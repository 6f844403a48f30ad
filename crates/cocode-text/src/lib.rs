//! cocode-text
