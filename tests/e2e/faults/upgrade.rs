//! Two cocodes in one workspace, of one version or of two.

use std::thread;

use cocode_core::engine::{Client, VERSION};
use cocode_testkit::model::{Api, Hold, ModelServer, Reply};
use cocode_testkit::project::{Project, paths, run};

use super::refusal;
use crate::assert_has;

#[test]
fn of_many_rollbacks_at_once_one_takes_effect() {
    let project = crate::project();
    let before = project.write("a", "old").tree();
    project.exec("echo new | tee a b");
    project.cocode(&["engine", "stop"]);
    let mut codes = thread::scope(|scope| {
        let all = [(); 6].map(|()| scope.spawn(|| project.try_task(&["rollback", "1"]).code));
        all.map(|rollback| rollback.join().unwrap())
    });
    codes.sort();
    assert_eq!((codes, project.tree()), ([0, 1, 1, 1, 1, 1], before));
}

#[test]
fn a_task_outlives_an_upgrade_and_the_new_engine_then_takes_over() {
    let (old, installed) = (env!("CARGO_BIN_EXE_cocode"), tempfile::tempdir().unwrap());
    let path = installed.path().join("cocode");
    let (mut project, hold) = (Project::new(&path), Hold::default());
    project.shell(&format!("cp '{old}' '{}'", path.display()));
    let script =
        [Reply::write("a", "1"), Reply::run("echo 2 > b").held(&hold), Reply::say("Done.")];
    let model = ModelServer::start(script);
    project.add_agent(&model, Api::OpenAi).task(&["run", "Edit", "--checks", "none", "--detach"]);
    hold.wait_until_reached();
    let old_engine = project.engine_pid();

    // The same program with a later version, put in place as an installer would.
    let newer = format!("9{}", &VERSION[1..]);
    project.shell(&format!("LC_ALL=C sed -i 's/{VERSION}/{newer}/g' '{}'", path.display()));
    assert_has(
        &refusal(&project, &["list"]),
        "wait for them, or end them with `cocode engine stop`",
    );
    hold.release();
    let old_cocode =
        |command: &str| run(project.command(old).args(["task", command, "1", "--json"]));
    assert_eq!(paths(&old_cocode("wait").expect_code(0).json(), "snapshots"), ["a", "b"]);

    assert_eq!(project.task(&["show", "1"])["status"], "awaiting_approval");
    let window = Client::greet(&project.root).unwrap();
    assert_eq!(window.engine.version, newer);
    assert_ne!(project.engine_pid(), old_engine);
    assert_has(&old_cocode("show").expect_code(1).stderr, "start cocode again");
    project.task(&["rollback", "1"]);
    assert_eq!(project.tree(), Default::default());
}
