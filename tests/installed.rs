//! Installs cocode in both ways that the README names, and has an ordinary user do the main job
//! with each, away from this checkout. The build is unoptimised, which takes a quarter of the time.

#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use cocode_testkit::dart::Package;
use cocode_testkit::ordinary_user;
use cocode_testkit::project::{Project, run};
use serde_json::Value;

/// The source is committed afresh, so that what is tested is this tree, not its last commit.
const INSTALL: &str = r#"
    export GIT_CONFIG_GLOBAL=/dev/null
    rm -rf "$0/source.git" "$0/cargo" "$0/dist"; git init -q --bare "$0/source.git"
    source_git() { git --git-dir "$0/source.git" --work-tree . "$@"; }
    source_git add --all; source_git -c user.name=test -c user.email=test@test commit -qm source
    cd "$0"
    "$1" install --locked --git "file://$0/source.git" cocode --debug --root cargo --target-dir build
    "$OLDPWD/scripts/archive" cargo/bin/cocode dist
"#;

const MAIN_JOB: &str = r#"
    cocode() { "$COCODE" "$@"; }
    trap 'cocode engine stop >&2' EXIT
    cocode task run --json --exec 'sed -i "s/1 + 2/3/" lib/cart.dart'
    cocode task diff 1 | grep -qx '+int total() => 3;'
    cocode task approve 1 --json
    cocode task run --json --mode verify --exec 'sed -i s/3/4/ lib/cart.dart' || [ $? = 1 ]
    cocode task rollback 2 --json
    cocode new ../fresh --brick dart_cli >&2
    cd ../fresh; dart run >&2
"#;

#[test]
fn an_ordinary_user_does_the_main_job_with_each_installation() {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    std::fs::create_dir_all(&out).unwrap();
    run(Command::new("sh").args(["-ec", INSTALL]).arg(&out).arg(env!("CARGO"))).expect_code(0);

    do_main_job(&out, "cp \"$0\"/cargo/bin/cocode .");
    let unpacked = do_main_job(&out, "tar -xzf \"$0\"/dist/cocode-*.tar.gz --strip-components 1");
    for part in
        ["LICENSE", "CHANGELOG.md", "docs/tasks.md", "man/cocode.1", "completions/cocode.zsh"]
    {
        assert!(!unpacked.read(&format!("../bin/{part}")).is_empty(), "{part}");
    }
}

/// `unpack` puts the program into the current folder, from what was built in `$0`.
fn do_main_job(out: &Path, unpack: &str) -> Project {
    let mut project = Project::new(out.join("cargo/bin/cocode"));
    let bin = project.root.with_file_name("bin");
    std::fs::create_dir(&bin).unwrap();
    run(project.command("sh").args(["-ec", unpack]).arg(out).current_dir(&bin)).expect_code(0);
    project.env.insert("COCODE".into(), bin.join("cocode").into());
    Package::new("shop")
        .file("lib/cart.dart", "int total() => 1 + 2;\n")
        .test("cart", "test('adds up', () => expect(total(), 3));")
        .write(&project.root);

    let ran = ordinary_user::shell(&project, MAIN_JOB).expect_code(0);
    let tasks = serde_json::Deserializer::from_slice(&ran.stdout).into_iter::<Value>();
    let tasks: Vec<_> = tasks.map(Result::unwrap).collect();
    let statuses: Vec<_> = tasks.iter().map(|task| &task["status"]).collect();
    assert_eq!(statuses, ["awaiting_approval", "completed", "failed", "rolled_back"]);
    assert_eq!(tasks[0]["confinement"], "gated");
    assert_eq!([test_result(&tasks[0]), test_result(&tasks[2])], ["passed", "failed"]);
    assert_eq!(project.read("lib/cart.dart"), "int total() => 3;\n");
    project
}

fn test_result(task: &Value) -> &Value {
    let mut log = task["verification_log"].as_array().into_iter().flatten();
    &log.find(|entry| entry["method"] == "test").expect("the tests were run")["result"]
}
