//! The built-in agent's tools, and the command back end.

use std::fs;

use cocode_testkit::model::{Api, Hold, Reply};
use cocode_testkit::project::paths;
use serde_json::json;

use super::{PROMPT, Scripted, assert_has, journals, logged};

fn calling(calls: impl IntoIterator<Item = Reply>) -> Scripted {
    Scripted::new(Api::Anthropic, calls.into_iter().chain([Reply::say("Done.")]))
}

/// A file after one `edit_file`, and what the model was told.
fn edited(file: &[u8], old: &str, new: &str) -> (Vec<u8>, String) {
    let agent = calling([Reply::edit("a.dart", old, new)]);
    agent.project.write("a.dart", file);
    agent.run();
    (fs::read(agent.project.path("a.dart")).unwrap(), agent.results().remove(0))
}

#[test]
fn an_edit_with_line_feeds_keeps_a_bom_and_crlf() {
    let (file, _) = edited(b"\xEF\xBB\xBFone\r\ntwo\r\nend\r\n", "one\ntwo\n", "1\n1.5\n2\n");
    assert_eq!(file, b"\xEF\xBB\xBF1\r\n1.5\r\n2\r\nend\r\n");
}

#[test]
fn an_ascii_line_of_an_euc_kr_file_is_edited_alone() {
    let (file, _) = edited(b"// \xc7\xd1\xb1\xdb\nint a = 1;\n\xb3\xa1", "a = 1", "a = 2");
    assert_eq!(file, b"// \xc7\xd1\xb1\xdb\nint a = 2;\n\xb3\xa1");
}

#[test]
fn dollar_signs_are_written_literally() {
    let new = "'$name ${x} $1' _$UserFromJson $& \\1";
    assert_eq!(edited(b"old", "old", new).0, new.as_bytes());
}

#[test]
fn spaces_for_tabs_change_nothing_and_show_the_nearest_lines() {
    let before = b"void a() {}\nvoid b() {\n\treturn;\n}\n";
    let (file, told) = edited(before, "void b() {\n    return;", "void b() {");
    assert_eq!(file, before);
    assert_has(&told, "at line 2, with tabs:\nvoid b() {\n\treturn;");
}

#[test]
fn long_hangul_and_emoji_are_cut_between_characters() {
    let agent = calling([
        Reply::read("long.txt"),
        Reply::call("search", json!({"pattern": "한"})),
        Reply::run("cat long.txt"),
    ]);
    agent.project.write("long.txt", format!("a{}", "한😀".repeat(100_000)));
    agent.run();
    for result in agent.results() {
        assert!(result.contains("한😀") && result.contains('…') && !result.contains('\u{fffd}'));
        assert!(result.len() < 50_000);
    }
}

#[test]
fn an_edit_of_a_file_that_changed_since_it_was_read_is_refused() {
    let hold = Hold::default();
    let edit = || Reply::edit("a.txt", "one", "1");
    let agent = calling([Reply::read("a.txt"), edit().held(&hold), Reply::read("a.txt"), edit()]);
    agent.project.write("a.txt", "one\n").task(&["run", PROMPT, "--checks", "none", "--detach"]);
    hold.wait_until_reached();
    agent.project.write("a.txt", "one\nmine\n");
    hold.release();
    agent.project.task(&["wait", "1"]);
    assert_has(&agent.results()[1], "read it again");
    assert_eq!(agent.project.read("a.txt"), "1\nmine\n");
}

#[test]
fn reading_listing_and_searching_see_staged_changes() {
    let agent = calling([
        Reply::edit("test/a_test.dart", "old", "new"),
        Reply::call("move_file", json!({"from": "test/b_test.dart", "to": "test/c_test.dart"})),
        Reply::call("delete_file", json!({"path": "test/d_test.dart"})),
        Reply::read("test/a_test.dart"),
        Reply::call("list_files", json!({})),
        Reply::call("search", json!({"pattern": "^(old|new)$", "path": "test", "glob": "*.dart"})),
    ]);
    for path in ["test/a_test.dart", "test/b_test.dart", "test/d_test.dart", "build/x", "ignored"] {
        agent.project.write(path, "old\r\n");
    }
    agent.project.write("pubspec.yaml", "").write(".gitignore", "ignored\n");
    assert_eq!(agent.run()["pending_approval_kind"], "test_change");
    assert_has(&agent.results()[0], "staged");
    assert_eq!(
        agent.results()[3..],
        [
            "new\n",
            ".gitignore\npubspec.yaml\ntest/a_test.dart\ntest/c_test.dart\n",
            "test/a_test.dart:1:new\ntest/c_test.dart:1:old\n",
        ]
    );
    assert_eq!(agent.project.read("test/a_test.dart"), "old\r\n");
}

#[test]
fn a_large_folder_is_listed_as_an_outline() {
    let agent = calling([Reply::call("list_files", json!({}))]);
    for number in 0..501 {
        agent.project.write(&format!("lib/src/{number}.dart"), "");
    }
    agent.project.write("lib/main.dart", "");
    agent.run();
    assert_eq!(agent.results(), ["lib/main.dart\nlib/src/ (501 files)\n"]);
}

#[test]
fn tools_read_outside_the_workspace_only_what_a_command_could() {
    let agent = calling([
        Reply::read("../home/package/a.dart"),
        Reply::read("../home/.ssh/id"),
        Reply::read("link"),
        Reply::call("search", json!({"pattern": "text", "path": "../home"})),
        Reply::call("search", json!({"pattern": "text"})),
        Reply::write("../home/new.txt", "x"),
    ]);
    let project = &agent.project;
    project.write("../home/package/a.dart", "open text").write("../home/.ssh/id", "private text");
    project.shell("ln -s ../home/.ssh/id link; ln -s link AGENTS.md");
    agent.run();
    let results = agent.results();
    assert_eq!(results[0], "open text");
    assert_has(&results[3], "package/a.dart:1:open text");
    assert_has(&results[5], "outside the workspace");
    assert!(!agent.model.last_request(PROMPT).body.to_string().contains("private text"));
}

#[test]
fn wrong_calls_change_nothing_and_say_what_is_wrong() {
    let cases = [
        (Reply::call("apply_patch", json!({})), "use one of read_file, edit_file"),
        (Reply::call("write_file", json!({"path": "a.txt"})), "missing field `content`"),
        (Reply::call("write_file", json!("a.txt")), "not a JSON object"),
        (Reply::edit("a.txt", "x", "y"), "more than once, first at lines 1 and 2"),
        (Reply::edit("none.txt", "x", "y"), "create it with write_file"),
        (Reply::write(".git/config", "x"), "read-only"),
        (Reply::call("move_file", json!({"from": "a.txt", "to": "image"})), "already exists"),
        (Reply::call("search", json!({"pattern": "("})), "unclosed group"),
        (Reply::call("list_files", json!({"path": "nowhere"})), "does not exist"),
        (Reply::read("image"), "binary file"),
        (Reply::read("."), "is a folder"),
        (Reply::read("pipe"), "not a regular file"),
    ];
    let agent = calling(cases.iter().map(|(call, _)| call.clone()));
    agent.project.write("a.txt", "x\nx\n").write("image", b"\x89PNG\0").shell("mkfifo pipe");
    assert_eq!(paths(&agent.run(), "snapshots"), [""; 0]);
    for (result, (_, advice)) in agent.results().iter().zip(cases) {
        assert_has(result, advice);
    }
}

#[test]
fn the_projects_instructions_are_in_the_system_prompt() {
    let cases = [
        (&[("AGENTS.md", "Use\nbloc."), ("CLAUDE.md", "Other")][..], "AGENTS.md"),
        (&[("AGENTS.md", "\n"), ("Claude.md", "\u{feff}Use\r\nbloc.")], "CLAUDE.md"),
    ];
    for (files, used) in cases {
        let agent = calling([]);
        files.iter().for_each(|(name, text)| _ = agent.project.write(name, text));
        agent.run();
        assert!(
            agent.model.last_request(PROMPT).system().ends_with(&format!("{used}\nUse\nbloc."))
        );
    }
}

#[test]
fn a_command_gets_no_key_and_its_output_is_not_kept() {
    let agent = calling([Reply::run("echo made > a.txt; echo $((6 * 111))x$TEST_KEY >&2; exit 3")]);
    assert_eq!(paths(&agent.run(), "snapshots"), ["a.txt"]);
    assert_eq!(agent.results(), ["666x\n\n[The command exited with code 3.]"]);
    assert!(!journals(&agent.project).contains("666x"));
}

#[test]
fn a_command_times_out_though_its_grandchild_keeps_printing() {
    let command = "(while :; do echo more; sleep 0.05; done) & sleep 600";
    let agent =
        calling([Reply::call("run_command", json!({"command": command, "timeout_seconds": 1}))]);
    agent.run();
    assert_has(&agent.results()[0], "timed out after 1 s");
}

#[test]
fn diagnostics_come_from_the_real_analyser() {
    let diagnostics = || Reply::call("diagnostics", json!({"paths": ["lib/a.dart"]}));
    let agent = calling([Reply::write("lib/a.dart", "int a = 'text';\n"), diagnostics()]);
    agent.project.write("pubspec.yaml", "name: shop\nenvironment:\n  sdk: ^3.0.0\n");
    agent.run();
    assert_has(&agent.results()[1], "lib/a.dart:1:9");
}

#[test]
fn a_command_back_end_fails_with_its_exit_code_and_keeps_its_edits() {
    let project = crate::project();
    let task = project.try_task(&["run", "--exec", "touch a; exit 7"]).expect_code(1).json();
    assert_eq!(task["reason"], "the command exited with code 7");
    assert_eq!(paths(&task, "snapshots"), ["a"]);
}

#[test]
fn a_prompt_or_a_revision_is_never_run_as_a_command() {
    let project = crate::project();
    project.task(&["run", "touch prompt", "--checks", "none", "--exec", "touch line"]);
    project.try_task(&["revise", "1", "touch message"]);
    assert_eq!(project.shell("ls"), "line\n");
    assert_eq!(logged(&project, "tool"), ["touch line"]);
}
