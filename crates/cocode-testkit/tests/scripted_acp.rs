//! Having a test here also makes `cargo test --workspace` build the agent for the other packages.

use std::path::Path;

#[test]
fn other_packages_find_the_agent_that_cargo_built() {
    assert_eq!(cocode_testkit::acp::program(), Path::new(env!("CARGO_BIN_EXE_scripted-acp")));
}
