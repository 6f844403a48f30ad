//! Reports that are read straight from the journals must say what the engine would.

use cocode_testkit::model::Reply;

use super::{assert_has, date, days_ago, journal, text, with_agent};

const REPORTS: [&[&str]; 11] = [
    &["task", "list", "--json"],
    &["hotspots", "--json"],
    &["search", "--json", "stage"],
    &["task", "list"],
    &["brief", "--json"],
    &["search", "--json"],
    &["search", "--json", "FIRST.txt"],
    &["search", "--json", "test/"],
    &["search", "--json", "a \"quoted\\"],
    &["search", "--json", "쿠폰"],
    &["search", "--json", "commit"],
];

#[test]
fn a_skim_agrees_with_the_engine() {
    let (project, model) = with_agent();
    project.write("test/a.dart", "").write("PLAN.md", "## Tasks\n- Stage\n- Stage\n- Fail\n");
    for content in ["one", "two"] {
        let edits = [Reply::read("test/a.dart"), Reply::write("test/a.dart", content)];
        let more = [Reply::write(content, ""), Reply::say("A \"quoted\\ 쿠폰")];
        model.script("Stage", edits.into_iter().chain(more));
    }
    project.cocode(&["plan", "PLAN.md", "--start", "--checks", "none"]).expect_code(1);
    project.task(&["approve", "1"]);
    project.write("make", "for name in first second third; do echo $1 > $name.txt; done");
    for orders in [&["rollback"][..], &["rollback", "redo"], &["approve"], &["reject"]] {
        let id = project.exec(&format!("sh make {}", orders.concat()))["id"].to_string();
        orders.iter().for_each(|order| drop(project.task(&[order, &id])));
    }

    project.cocode(&["engine", "stop"]);
    let skimmed = REPORTS.map(|report| text(&project, report));
    assert_eq!(project.engine_pid(), None);
    assert!(skimmed[..10].iter().all(|report| report.len() > 100), "{skimmed:?}");
    for (report, skimmed) in REPORTS.iter().zip(skimmed) {
        project.task(&["show", "1"]);
        assert_eq!(text(&project, report), skimmed, "{report:?}");
    }
}

#[test]
fn a_crash_or_damage_is_left_to_the_engine() {
    let project = crate::project();
    project.task(&["run", "--exec", "sleep 600", "--detach"]);
    project.kill_engine();
    assert_has(&text(&project, &["task", "list"]), "failed");
    date(&project, 1, days_ago(1));
    project.write(&journal(1), format!("damage\n{}", project.read(&journal(1))));
    assert_has(&project.cocode(&["brief"]).stderr, "line 1 is damaged");
}

#[test]
fn a_list_is_laid_out_as_other_json_is_with_or_without_an_engine() {
    let project = crate::project();
    let list = || text(&project, &["task", "list", "--json"]);
    assert_eq!(list(), "[]\n");
    let item = |id: &str| {
        project.task(&["run", "\u{202e}한", "--exec", &format!("touch {id}"), "--checks", "none"]);
        text(&project, &["task", "show", id, "--json"]).trim_end().replace('\n', "\n  ")
    };
    let expected = format!("[\n  {},\n  {}\n]\n", item("1"), item("2"));
    assert_has(&expected, r"\u202e한");
    assert_eq!(list(), expected);
    project.cocode(&["engine", "stop"]);
    assert_eq!((list(), project.engine_pid()), (expected, None));
}
