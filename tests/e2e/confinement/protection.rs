//! Snapshots, rollback and test protection, whichever way a command writes.

use cocode_testkit::project::{Project, paths};

use super::{at_levels, id, output_of, project_at};

at_levels!(gated leased open: [
    every_kind_of_change_is_recorded_and_undone,
    no_change_to_a_protected_file_goes_unreviewed,
    a_new_test_needs_no_approval,
    a_new_repository_is_refused_or_reported,
    dart_tools_work_with_a_fresh_home,
    only_listed_variables_are_inherited,
]);

fn every_kind_of_change_is_recorded_and_undone(level: &str) {
    let project = project_at(level);
    for name in ["edit", "gone", "mode", "old/moved", "ignored.log"] {
        project.write(name, "before\n");
    }
    let before = project.write(".gitignore", "*.log\n").tree();
    let task = project.exec(
        "sed s/before/after/ edit >tmp; mv tmp edit; rm gone; chmod +x mode; mv old new
        mkdir -p a/b; echo x >a/b/한글; ln -s edit link; echo more >>ignored.log",
    );
    assert_eq!(task["confinement"], level);
    let mut changed = paths(&task, "snapshots");
    changed.sort_unstable();
    let all = ["a/b/한글", "edit", "gone", "ignored.log", "link", "mode", "new/moved", "old/moved"];
    assert_eq!((changed, &*project.read("edit")), (all.to_vec(), "after\n"));
    project.task(&["rollback", &id(&task)]);
    assert_eq!(project.tree(), before);
}

const WAYS: &[&str] = &[
    "echo skip: true >pkg/test/a",
    "echo skip: true >>pkg/test/a",
    "printf '\\211PNG' | dd of=pkg/test/a conv=notrunc",
    "sed -i.bak s/expect/skip/ pkg/test/a; rm pkg/test/a.bak",
    "echo x >other; mv other pkg/test/a",
    "echo x >other; cp other pkg/test/a",
    ": >pkg/test/a",
    "rm pkg/test/a",
    "rm -rf pkg/test",
    "rm -rf pkg",
    "mv pkg/test/a pkg/test/b",
    "mv pkg/test/a away",
    "mv pkg/test pkg/spec",
    "mv pkg moved; echo x >moved/test/a",
    "chmod 000 pkg/test/a; chmod 755 pkg/test/a",
    "ln -sf /dev/null pkg/test/a",
    "ln -s pkg/test/a alias; echo x >alias",
    "ln -s pkg/test alias; echo x >alias/a",
    "ln pkg/test/a hard; echo x >>hard",
    "mv pkg/test .dart_tool/t; echo x >.dart_tool/t/a",
];

fn no_change_to_a_protected_file_goes_unreviewed(level: &str) {
    let project = project_at(level);
    let before = project.write("pkg/test/a", "expect(1, 1);\n").tree();
    let protected = |project: &Project| project.tree().remove(std::path::Path::new("pkg/test/a"));
    let original = protected(&project);
    for way in WAYS {
        let line = format!("mkdir -p .dart_tool; {way}; :");
        let task = project.task(&["run", "--checks", "none", "--exec", &line]);
        if level == "open" {
            assert_eq!(task["status"], "awaiting_approval", "{way}");
            assert!(task["reason"].to_string().contains("pkg/test/a"), "{way}: {task}");
        } else {
            assert_eq!(protected(&project), original, "{way}");
        }
        if level == "gated" && !way.starts_with("ln pkg") {
            assert_eq!(task["pending_approval_kind"], "test_change", "{way}");
        }
        project.task(&["rollback", &id(&task)]);
        assert_eq!(project.tree(), before, "{way}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_task_sees_its_staged_change_and_approval_applies_it() {
    for level in ["gated", "leased"] {
        let project = project_at(level);
        project.write("test/a", "expect\n");
        let (task, seen) = output_of(&project, "sed -i s/expect/skip/ test/a; cat test/a");
        assert_eq!((paths(&task, "staged"), &*seen), (vec!["test/a"], "skip\n"));
        assert_eq!(project.read("test/a"), "expect\n");
        project.task(&["approve", &id(&task)]);
        assert_eq!(project.read("test/a"), "skip\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_agents_tools_and_its_commands_see_the_same_tests() {
    for level in ["gated", "leased"] {
        let project = project_at(level);
        project.write("test/a", "old\n").configure(&cocode_testkit::acp::table(&[]));
        let steps =
            "write test/a tool-\nwrite test/unit/new made\nsh cat test/a test/unit/new >seen
            sh echo command >>test/a\nread test/a";
        let task = project.task(&["run", steps, "--checks", "none", "--agent", "scripted"]);
        let log = project.cocode(&["task", "log", &id(&task)]).text();
        assert!(log.contains("tool-command"), "{level}: {log}");
        assert_eq!([project.read("seen"), project.read("test/a")], ["tool-made", "old\n"]);
        project.task(&["approve", &id(&task)]);
        assert_eq!(project.read("test/a"), "tool-command\n");
    }
}

fn a_new_repository_is_refused_or_reported(level: &str) {
    let project = project_at(level);
    let task = project.write(".git/HEAD", "").exec("mkdir -p sub/.git; :");
    let log = project.cocode(&["task", "log", &id(&task)]).text();
    assert_eq!(project.path("sub/.git").exists(), level != "gated");
    assert_eq!(log.matches(".git appeared").count(), usize::from(level != "gated"), "{log}");
}

fn a_new_test_needs_no_approval(level: &str) {
    let project = project_at(level);
    let task = project.write("test/a", "").exec("echo 1 >test/new; echo 2 >test/new");
    assert_eq!(task["pending_approval_kind"], "completion");
    assert_eq!(project.read("test/new"), "2\n");
}

fn dart_tools_work_with_a_fresh_home(level: &str) {
    let project = project_at(level);
    project
        .write("pubspec.yaml", "name: shop\nenvironment:\n  sdk: ^3.0.0\n")
        .write("lib/a.dart", "import 'dart:io';\nint  a( ) => 1;\n");
    let task = project.exec("dart pub get --offline && dart fix --apply && dart format .");
    assert_eq!(project.read("lib/a.dart"), "int a() => 1;\n");
    assert!(paths(&task, "snapshots").iter().all(|path| !path.starts_with(".dart_tool")));
}

fn only_listed_variables_are_inherited(level: &str) {
    let mut project = project_at(level);
    project.env.insert("ANTHROPIC_API_KEY".into(), "dummy-key".into());
    project.env.insert("PUB_TOKEN".into(), "dummy-key".into());
    let (_, seen) = output_of(&project, "env");
    assert!(seen.contains("LANG=C.UTF-8") && !seen.contains("dummy-key"), "{seen}");
}
