//! Snapshots and rollback, in the situations that users of similar tools have reported.

use std::fs;

use cocode_testkit::model::{Api, Hold, ModelServer, Reply};
use cocode_testkit::project::{Project, paths};
use serde_json::{Value, json};

use crate::{assert_has, journal, numbered_lines, project, project_at};

/// A task of the built-in agent that makes these tool calls.
fn agent_task(project: &mut Project, calls: impl IntoIterator<Item = Reply>) -> Value {
    let server = ModelServer::start(calls.into_iter().chain([Reply::say("Done.")]));
    project.add_agent(&server, Api::Anthropic).task(&["run", "edit", "--checks", "none"])
}

fn moved(from: &str, to: &str) -> Reply {
    Reply::call("move_file", json!({"from": from, "to": to}))
}

#[test]
fn a_file_that_the_person_creates_during_a_task_stays() {
    let (mut project, hold) = (project(), Hold::default());
    let server =
        ModelServer::start([Reply::write("lib/new/a.dart", "a"), Reply::say("Done.").held(&hold)]);
    project.add_agent(&server, Api::OpenAi).task(&["run", "edit", "--checks", "none", "--detach"]);
    hold.wait_until_reached();
    project.write("notes.md", "mine");
    hold.release();
    project.task(&["wait", "1"]);
    project.task(&["rollback", "1"]);
    assert_eq!(
        Vec::from_iter(project.tree().into_keys()),
        ["notes.md"].map(std::path::PathBuf::from)
    );
}

#[test]
fn a_later_edit_conflicts_and_merge_reverts_only_the_tasks_line() {
    let project = project();
    project
        .write("a.txt", numbered_lines(60))
        .exec("sed -i.bak 's/^line 5$/agent/' a.txt; rm a.txt.bak");
    let both = project.read("a.txt").replace("line 50\n", "person\n");
    project.write("a.txt", &both);

    let refused = project.try_task(&["rollback", "1"]).expect_code(3);
    assert_eq!(paths(&refused.json(), "conflicts"), ["a.txt"]);
    assert!(refused.stderr.contains("--merge"), "{}", refused.stderr);
    assert_eq!(project.read("a.txt"), both);

    assert_eq!(project.task(&["rollback", "1", "--merge"])["status"], "rolled_back");
    assert_eq!(project.read("a.txt"), numbered_lines(60).replace("line 50\n", "person\n"));
    assert_eq!(project.task(&["redo", "1"])["status"], "awaiting_approval");
    assert_eq!(project.read("a.txt"), both);
}

#[test]
fn an_overlap_stops_a_merge_and_redo_brings_back_what_force_displaced() {
    let project = project();
    project.write("a.txt", "old\n").exec("echo agent > a.txt");
    project.exec("echo other > a.txt");
    let conflict = project.try_task(&["rollback", "1", "--merge"]).expect_code(3).json();
    assert_eq!(conflict, json!({"conflicts": [{"path": "a.txt", "cause": "overlap", "task": 2}]}));
    project.write("a.txt", "person\n").task(&["rollback", "1", "--force"]);
    assert_eq!(project.read("a.txt"), "old\n");
    project.task(&["redo", "1"]);
    assert_eq!(project.read("a.txt"), "person\n");
}

#[test]
fn a_missing_or_damaged_blob_is_named_and_nothing_changes() {
    let project = project();
    let task = project.write("a", "1").write("b", "2").exec("echo x > a; echo y > b");
    let hash = task["snapshots"][1]["base_content_hash"].as_str().unwrap();
    let (blob, edited) = (project.path(&format!(".cocode/history/blobs/{hash}")), project.tree());
    for (damage, word) in [(Some("junk"), "damaged"), (Some(""), "damaged"), (None, "missing")] {
        damage.map_or_else(|| fs::remove_file(&blob), |bytes| fs::write(&blob, bytes)).unwrap();
        let said = project.try_task(&["rollback", "1"]).expect_code(1).stderr;
        assert!(said.contains(hash) && said.contains(word) && said.contains("b: "), "{said}");
        assert_eq!(project.tree(), edited);
    }
}

#[test]
fn modes_and_neighbours_times_are_kept() {
    let mut project = project();
    project.write("gradlew", "#!/bin/sh\nold\n").write("other", "x").shell("chmod 755 gradlew");
    let modified =
        |project: &Project| project.path("other").metadata().unwrap().modified().unwrap();
    let (before, time) = (project.tree(), modified(&project));
    agent_task(&mut project, [Reply::edit("gradlew", "old", "new")]);
    assert_eq!(project.shell("test -x gradlew; tail -n 1 gradlew"), "new\n");
    project.task(&["rollback", "1"]);
    assert_eq!((project.tree(), modified(&project)), (before, time));
}

#[test]
fn every_kind_of_change_is_undone_and_redone_exactly() {
    let project = project();
    project
        .write("logo.png", Vec::from_iter((0..=255).cycle().take(3 << 20)))
        .write(".gitignore", "secret\n");
    project.shell("mkdir -p empty tree/deep; echo 1 > tree/deep/a; echo 2 > secret; echo 3 > becomes_folder; ln -s secret link");
    project
        .shell("chmod 600 secret; chmod 700 empty; echo 4 > \"$(printf 'euc\\307\\321')\" || true");
    let before = project.tree();
    project.exec(
        "head -c 100 /dev/urandom > logo.png; rm -r empty tree becomes_folder link euc*; echo file > tree;
         mkdir -p becomes_folder/inner new/empty; echo 5 > becomes_folder/inner/b; ln -s /nowhere link; chmod 755 secret",
    );
    let after = project.tree();
    for (command, expected) in [("rollback", &before), ("redo", &after), ("rollback", &before)] {
        project.task(&[command, "1"]);
        assert_eq!(project.tree(), *expected, "after {command}");
    }
}

#[test]
fn a_rename_is_one_step_even_if_only_its_case_changes() {
    for new in ["lib/b.dart", "lib/A.dart"] {
        let mut project = project();
        let original = project.write("lib/a.dart", "old").tree();
        agent_task(&mut project, [moved("lib/a.dart", new), Reply::edit(new, "old", "new")]);
        let edited = project.tree();
        assert_eq!(project.shell("ls lib"), format!("{}\n", &new[4..]));

        project.task(&["rollback", "1", "--to", "1"]);
        assert_eq!(
            (project.read(new), project.shell("ls lib | wc -l").trim()),
            ("old".into(), "1")
        );
        project.task(&["rollback", "1", "--file", new]);
        assert_eq!(project.tree(), original);
        project.task(&["redo", "1"]);
        project.task(&["redo", "1"]);
        assert_eq!(project.tree(), edited);
    }
}

#[test]
fn history_grows_with_the_edits_and_leaves_no_temp_file() {
    let project = project();
    project
        .write("pubspec.yaml", "name: a\n")
        .write("untouched", numbered_lines(1000))
        .write("build/app", "");
    fs::File::create(project.path("build/app")).unwrap().set_len(5 << 30).unwrap();
    let task = project
        .exec("mkdir lib; for n in $(seq 200); do echo $n > lib/$n.dart; done; echo x > build/log");
    assert_eq!(paths(&task, "snapshots").len(), 200);
    let count = |folder: &str| project.path(folder).read_dir().unwrap().count();
    assert_eq!((count(".cocode/history/blobs"), count(".cocode/tmp"), count("lib")), (200, 0, 200));
    assert!(project.shell("du -sk .cocode | cut -f 1").trim().parse::<u32>().unwrap() < 2048);
}

#[test]
fn history_is_private_and_git_does_not_see_it() {
    let project = project();
    project.shell("git init -q");
    project.exec("echo 1 > a");
    assert_eq!(project.shell("git status --porcelain"), "?? a\n");
    assert!(project.shell("ls -ld .cocode/history").starts_with("drwx------"));
}

#[test]
fn a_folder_goes_with_the_last_task_that_used_it() {
    let project = project();
    project.exec("mkdir shared; echo 1 > shared/a");
    project.exec("echo 2 > shared/b");
    project.task(&["rollback", "1"]);
    assert_eq!(project.read("shared/b"), "2\n");
    project.task(&["rollback", "2"]);
    assert_eq!(project.tree(), Default::default());
}

#[test]
fn a_task_that_changes_only_folders_shows_them_until_they_are_rolled_back() {
    for level in ["auto", "leased"] {
        let project = project_at(level);
        project.shell("mkdir old");
        let before = project.tree();
        let task = project.exec("mkdir new gone; rmdir old gone");
        let folders =
            json!([{"path": "new", "change": "created"}, {"path": "old", "change": "removed"}]);
        assert_eq!(task["folders"], folders);
        assert_eq!(task["reason"], "not verified: no check covered its edits");
        project.task(&["approve", "1"]);
        let shown = project.cocode(&["task", "show", "1"]).text();
        assert_has(&shown, "Edits   A new/\n          D old/\n");
        assert_has(&shown, "cocode task rollback 1");
        assert_has(&project.cocode(&["gc", "--all", "--dry-run"]).text(), "edits of 2 folders");

        assert_eq!(project.task(&["rollback", "1"])["folders"], json!([]));
        assert_eq!(project.tree(), before);
        assert_eq!(project.task(&["redo", "1"])["folders"], folders);
        assert_eq!(project.exec("mkdir -p a/b; touch a/b/c")["folders"], json!([]));
    }
}

#[test]
fn a_torn_journal_is_mended_and_a_damaged_one_harms_no_other_task() {
    let project = project();
    for name in ["a", "b", "c"] {
        project.exec(&format!("echo 1 > {name}"));
    }
    project.cocode(&["engine", "stop"]);
    project.write(&journal(1), project.read(&journal(1)) + "{\"schema_version\":1,\"task");
    project.write(
        &journal(2),
        project.read(&journal(2)).replace("\"path\":\"b\"", "\"path\":\"../b\""),
    );
    project.write(
        &journal(3),
        project.read(&journal(3)).replace("\"schema_version\":1", "\"schema_version\":2"),
    );

    assert_eq!(project.task(&["rollback", "1"])["status"], "rolled_back");
    assert!(project.try_task(&["rollback", "2"]).expect_code(1).stderr.contains("2.jsonl: line"));
    assert!(project.try_task(&["show", "3"]).expect_code(1).stderr.contains("upgrade cocode"));
    assert_eq!(project.exec("true")["id"], 4);
    project.cocode(&["engine", "stop"]);
    assert_eq!(project.task(&["show", "1"])["status"], "rolled_back");
}

#[test]
fn a_cloned_state_folder_cannot_point_the_engine_elsewhere() {
    let project = project();
    project
        .shell("mkdir .cocode ../victim; echo 1 > ../victim/file; ln -s ../../victim .cocode/tmp");
    let said = project.try_task(&["run", "--exec", "true"]).expect_code(1).stderr;
    assert!(said.contains("tmp must be a real folder"), "{said}");
    assert_eq!(project.read("../victim/file"), "1\n");
}

#[test]
fn a_forced_rollback_tells_both_tasks_how_to_recover_what_it_overwrote() {
    let project = project();
    project.write("a.txt", "0\n").exec("echo 1 >>a.txt");
    project.exec("echo 2 >>a.txt");
    project.task(&["rollback", "1", "--force"]);
    for task in ["1", "2"] {
        let log = project.cocode(&["task", "log", task]).text();
        let hash = &log.split_once("cocode recover ").expect(&log).1[..64];
        assert_eq!(project.cocode(&["recover", hash]).text(), "0\n1\n2\n");
    }
    let refused = project.try_task(&["rollback", "2"]).expect_code(3);
    assert!(refused.stderr.contains("task 1 changed it too"), "{}", refused.stderr);
}
