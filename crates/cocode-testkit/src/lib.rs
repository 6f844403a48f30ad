//! cocode-testkit
