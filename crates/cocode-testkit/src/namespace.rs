//! Runs a test in Linux namespaces of its own, to give it another network, disk or user.

use std::env;
use std::process::Command;

use crate::project::run;

const INSIDE: &str = "COCODE_TEST_IN_NAMESPACE";

/// Runs the calling test again under bubblewrap with these options, and `test` only there.
#[track_caller]
pub fn inside(options: &str, test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let thread = std::thread::current();
    let mut command = Command::new("bwrap");
    command.args(["--unshare-user", "--die-with-parent", "--dev-bind", "/", "/"]);
    command.args(options.split(' ')).arg(env::current_exe().expect("a test knows its path"));
    command.args(["--exact", thread.name().expect("a test's thread has its name"), "--nocapture"]);
    let ran = run(command.env(INSIDE, "1")).expect_code(0);
    assert!(ran.text().contains(" 1 passed"), "{}", ran.text());
}
