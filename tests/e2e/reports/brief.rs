use serde_json::json;

use super::{assert_has, column, date, days_ago, json, text};

#[test]
fn the_briefing_has_what_needs_the_user_the_last_failures_and_the_untouched() {
    let project = crate::project();
    assert_eq!(text(&project, &["brief"]), "Nothing needs you.\n");
    assert!(!project.path(".cocode").exists());

    project.exec("echo > old");
    project.exec("echo > new");
    for code in 3..=6 {
        project.try_task(&["run", "--exec", &format!("exit {code}")]).expect_code(1);
    }
    date(&project, 1, days_ago(4));
    date(&project, 2, days_ago(2));
    let brief = json(&project, &["brief"]);
    assert_eq!(column(&brief["needs_you"], "id"), json!([1, 2]));
    assert_eq!(column(&brief["failures"], "id"), json!([6, 5, 4]));
    assert_has(brief["failures"][0]["reason"].as_str().unwrap(), "6");
    assert_eq!(column(&brief["untouched"], "id"), json!([1]));
    assert_has(
        &text(&project, &["brief"]),
        "Untouched for three days\n  1 echo > old\n      4d ago, ",
    );
}

#[test]
fn a_long_instruction_file_only_gets_a_warning() {
    let project = crate::project();
    project.write("AGENTS.md", crate::numbered_lines(100));
    assert_eq!(json(&project, &["brief"])["warnings"], json!([]));
    project.write("AGENTS.md", crate::numbered_lines(101));
    assert_has(&text(&project, &["brief"]), "warning: AGENTS.md has 101 lines");
    assert_eq!(project.read("AGENTS.md"), crate::numbered_lines(101));
    assert_eq!(project.exec("true")["status"], "awaiting_approval");
}

#[test]
fn hotspots_follow_the_week_the_share_and_the_exclusions() {
    let project = crate::project();
    project.write("gen/api", "");
    for files in ["a b", "a b", "a b", "a", "a b"] {
        project.exec(&format!("for f in {files} pubspec.lock gen/api; do echo x >> $f; done"));
    }
    date(&project, 5, days_ago(8));
    let paths = || column(&json(&project, &["hotspots"])["hotspots"], "path");
    assert_eq!(paths(), json!(["a", "gen/api", "b"]));
    assert_has(&text(&project, &["hotspots"]), "   3   75%  b\n");
    project.configure("[hotspots]\nshare = 0.8\nexclude = ['gen/', '!pubspec.lock']");
    assert_eq!(paths(), json!(["a", "pubspec.lock"]));
}
