//! cocode-term
