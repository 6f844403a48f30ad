//! Read-only files and folders, for a user whom modes do stop.

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::namespace;
use cocode_testkit::project::paths;

use super::refusal;
use crate::assert_has;

const WAY_OUT: &str = "give yourself access";

fn as_ordinary_user(test: impl FnOnce()) {
    namespace::inside("--uid 54321 --gid 54321 --cap-drop ALL", test);
}

#[test]
fn a_read_only_file_stays_so_and_a_read_only_folder_refuses_an_edit() {
    as_ordinary_user(|| {
        let edits = ["a", "shut/b"].map(|path| Reply::write(path, "new"));
        let model = ModelServer::start(edits.into_iter().chain([Reply::say("Done.")]));
        let mut project = crate::project();
        project.add_agent(&model, Api::OpenAi).write("a", "old").write("shut/b", "old");
        project.shell("chmod 444 a; chmod 555 shut");
        let before = project.tree();
        assert_eq!(paths(&project.task(&["run", "Edit", "--checks", "none"]), "snapshots"), ["a"]);
        assert_has(&model.last_request("Edit").tool_results()[1], WAY_OUT);
        assert_eq!(project.shell("stat -c %a a; cat a shut/b"), "444\nnewold");
        project.task(&["rollback", "1"]);
        assert_eq!(project.tree(), before);
        project.shell("chmod u+w shut");
    });
}

#[test]
fn a_rollback_that_meets_a_read_only_folder_changes_nothing_until_it_is_opened() {
    as_ordinary_user(|| {
        let project = crate::project();
        let before = project.write("a", "old").write("shut/b", "old").write("z", "old").tree();
        project.exec("echo new | tee a shut/b z c");
        project.shell("chmod 555 shut");
        let after = project.tree();
        let said = refusal(&project, &["rollback", "1"]);
        assert_has(&said, "nothing was changed: shut/b");
        assert_has(&said, WAY_OUT);
        assert_eq!(project.tree(), after);
        project.shell("chmod u+w shut");
        project.task(&["rollback", "1"]);
        assert_eq!(project.tree(), before);
    });
}

#[test]
fn folders_that_the_task_made_read_only_are_undone_and_redone() {
    as_ordinary_user(|| {
        let project = crate::project();
        let before = project.write("lib/a", "old").write("lib/b", "old").tree();
        project.exec(
            "mkdir -p new/in; echo new | tee lib/a lib/c new/in/d; rm lib/b; chmod -R a-w lib new",
        );
        let after = project.tree();
        for (command, tree) in [("rollback", &before), ("redo", &after), ("rollback", &before)] {
            project.task(&[command, "1"]);
            assert_eq!(project.tree(), *tree);
        }
    });
}

#[test]
fn what_the_task_made_unreadable_is_still_seen_and_undone() {
    as_ordinary_user(|| {
        let project = crate::project();
        let before = project.write("a", "old").write("lib/in/b", "old").tree();
        project.write("private", "").shell("chmod 000 private");
        project.exec("echo new | tee a c lib/in/b; chmod 000 a c; chmod 644 lib/in lib");
        project.task(&["rollback", "1"]);
        assert_eq!(project.shell("stat -c %a private; rm -f private"), "0\n");
        assert_eq!(project.tree(), before);
    });
}

#[test]
fn read_only_history_is_named_and_no_edit_goes_unrecorded() {
    as_ordinary_user(|| {
        let project = crate::project();
        project.exec("echo 1 > a");
        for part in ["history/tasks/1.jsonl", "engine.lock"] {
            project.cocode(&["engine", "stop"]);
            project.shell(&format!("chmod a-w .cocode/{part}"));
            let said = refusal(&project, &["rollback", "1"]);
            assert_has(&said, part);
            assert_has(&said, WAY_OUT);
            assert_eq!(project.read("a"), "1\n");
            project.shell("chmod -R u+w .cocode");
        }
        project.task(&["rollback", "1"]);
        assert_eq!(project.tree(), Default::default());
    });
}
