//! Finds the scripted ACP agent, whose steps are listed in `bin/scripted-acp.rs`.

use std::env;
use std::path::PathBuf;

/// Cargo tells only a package's own tests where its programs are, so this looks beside the test.
pub fn program() -> PathBuf {
    let test = env::current_exe().expect("a test knows its own path");
    let profile = test.ancestors().nth(2).expect("a test lies in PROFILE/deps");
    let program = profile.join(format!("scripted-acp{}", env::consts::EXE_SUFFIX));
    assert!(
        program.exists(),
        "run `cargo build -p cocode-testkit` first, or test with --workspace"
    );
    program
}

/// The table of `config.toml` that sets it up under the name `scripted`.
pub fn table(flags: &[String]) -> String {
    let command = serde_json::json!([&[program().display().to_string()], flags].concat());
    format!("[agents.scripted]\nkind = 'acp'\ncommand = {command}\n")
}
