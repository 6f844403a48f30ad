//! What each level of confinement guarantees, with real processes.

mod boundary;
mod children;
mod contention;
#[cfg(target_os = "linux")]
mod filesystem;
mod network;
mod protection;

use cocode_testkit::project::{Project, eventually};
use serde_json::Value;

use crate::project_at;

/// Makes a test of each function for each of these levels that the OS has.
macro_rules! at_levels {
    ($($level:ident)+: $tests:tt) => { $(crate::confinement::at_levels!(@level $level $tests);)+ };
    (@level gated $tests:tt) => {
        #[cfg(target_os = "linux")]
        crate::confinement::at_levels!(@tests gated $tests);
    };
    (@level $level:ident $tests:tt) => { crate::confinement::at_levels!(@tests $level $tests); };
    (@tests $level:ident [$($test:ident),+ $(,)?]) => {
        mod $level {
            $(#[test]
            fn $test() {
                super::$test(stringify!($level));
            })+
        }
    };
}
use at_levels;

fn id(task: &Value) -> String {
    task["id"].to_string()
}

/// Delegates a shell line without waiting for it, and returns the task's id.
fn start(project: &Project, line: &str) -> String {
    id(&project.task(&["run", "--detach", "--checks", "none", "--exec", line]))
}

/// What a delegated script printed. It leaves no trace in the workspace but its own.
#[track_caller]
fn output_of(project: &Project, script: &str) -> (Value, String) {
    let task = project.exec(&format!("mkdir -p .dart_tool; ({script}\n) >.dart_tool/out 2>&1; :"));
    (task, project.read(".dart_tool/out"))
}

/// A shell line that tells the test it has got this far, and waits for [`let_go`].
fn pause(name: &str) -> String {
    format!(
        "mkdir -p .dart_tool; : >.dart_tool/{name}; until [ -e .dart_tool/{name}.go ]; do sleep 0.02; done"
    )
}

fn until_paused(project: &Project, name: &str) {
    eventually(|| project.path(&format!(".dart_tool/{name}")).exists().then_some(()));
}

fn let_go(project: &Project, name: &str) {
    project.write(&format!(".dart_tool/{name}.go"), "");
}
