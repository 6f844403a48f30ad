//! cocode-agent
