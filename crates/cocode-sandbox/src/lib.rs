//! cocode-sandbox
