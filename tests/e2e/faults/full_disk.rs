//! The workspace lies on a small disk of its own, which fills up.

use std::fs;
use std::io::{self, ErrorKind, Read};

use cocode_testkit::model::{Api, Hold, ModelServer, Reply};
use cocode_testkit::namespace;
use cocode_testkit::project::{Project, paths};

use super::{at_each_level, refusal};
use crate::{assert_has, numbered_lines};

const WAY_OUT: &str = "free some space";

fn on_small_disk(test: impl FnOnce()) {
    let disk = tempfile::tempdir().unwrap();
    let disk = disk.path().display();
    let options = format!("--uid 0 --gid 0 --cap-add ALL --size 8388608 --tmpfs {disk}");
    namespace::inside(&format!("{options} --setenv TMPDIR {disk}"), test);
}

/// Leaves room for `pages` of 4 KiB.
fn fill(project: &Project, pages: u64) {
    let mut ballast = fs::File::create(project.home.join("ballast")).unwrap();
    let full = io::copy(&mut io::repeat(1).take(16 << 20), &mut ballast).unwrap_err();
    assert_eq!(full.kind(), ErrorKind::StorageFull);
    ballast.set_len(ballast.metadata().unwrap().len() - pages * 4096).unwrap();
}

fn free(project: &Project) {
    fs::remove_file(project.home.join("ballast")).unwrap();
}

#[test]
fn a_rollback_is_all_or_nothing_however_little_room_there_is() {
    on_small_disk(|| {
        let project = crate::project();
        for name in ["a", "b", "c", "d/e"] {
            project.write(name, name.to_owned() + &numbered_lines(900));
        }
        let before = project.tree();
        project.exec("echo 1 > a; echo 2 >> b; rm -r c d; echo 3 > f");
        let after = project.tree();
        let refused = (0..).take_while(|pages| {
            project.cocode(&["engine", "stop"]);
            fill(&project, *pages);
            let rollback = project.try_task(&["rollback", "1"]);
            free(&project);
            if rollback.code != 0 {
                assert_has(&rollback.stderr, WAY_OUT);
                assert_eq!(project.tree(), after);
            }
            rollback.code != 0
        });
        assert!(refused.count() > 4);
        assert_eq!(project.tree(), before);
    });
}

#[test]
fn a_task_whose_end_could_not_be_journalled_still_rolls_back_and_reads_back() {
    on_small_disk(|| {
        let (mut project, hold) = (crate::project(), Hold::default());
        // Each call is logged, so the journal soon needs a new page.
        let calls = (0..100).map(|_| Reply::write("b", "new"));
        let first = [Reply::write("a", "new"), Reply::write("b", "new").held(&hold)];
        let model = ModelServer::start(first.into_iter().chain(calls));
        let before =
            project.add_agent(&model, Api::OpenAi).write("a", "old").write("b", "old").tree();
        project.task(&["run", "Edit", "--checks", "none", "--detach"]);
        hold.wait_until_reached();
        fill(&project, 0);
        hold.release();
        assert_has(&refusal(&project, &["wait", "1"]), WAY_OUT);
        assert_has(&model.last_request("Edit").tool_results()[1], WAY_OUT);
        assert_eq!(project.read("a") + &project.read("b"), "newold");

        free(&project);
        project.task(&["rollback", "1"]);
        project.cocode(&["engine", "stop"]);
        assert_eq!(project.task(&["show", "1"])["status"], "rolled_back");
        assert_eq!(project.tree(), before);
    });
}

#[test]
fn a_command_that_fills_the_disk_fails_and_is_undone_once_there_is_room() {
    on_small_disk(|| {
        for project in at_each_level() {
            let before = project.write("a", "old").tree();
            fill(&project, 300);
            let line = "echo new > a; head -c 900000 /dev/urandom > big; echo new > b";
            assert_has(&refusal(&project, &["run", "--checks", "none", "--exec", line]), WAY_OUT);
            free(&project);
            project.task(&["rollback", "1"]);
            assert_eq!(project.tree(), before);
        }
    });
}

#[test]
fn a_first_task_on_a_full_disk_is_refused_and_leaves_nothing_broken() {
    on_small_disk(|| {
        let project = crate::project();
        project.shell("git init -q");
        for pages in 0..3 {
            fill(&project, pages);
            assert_has(
                &refusal(&project, &["run", "--checks", "none", "--exec", "echo 1 > a"]),
                WAY_OUT,
            );
            free(&project);
        }
        assert_eq!(paths(&project.exec("echo 2 > b"), "snapshots"), ["b"]);
        assert!(!project.shell("git status --short").contains(".cocode"));
    });
}
