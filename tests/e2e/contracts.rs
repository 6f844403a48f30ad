//! Contracts, through the command line.

use cocode_testkit::dart::Package;
use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::Project;
use cocode_testkit::pty::keys::ctrl;
use serde_json::{Value, json};

use crate::{numbered_lines, project};

/// Each criterion is a priority and what follows `**Verify**`.
fn contract(criteria: &[(&str, &str)]) -> String {
    let block = |(number, (priority, verify)): (u32, &(&str, &str))| {
        format!(
            "### AC-{number}: Part {number}\n**Given** a shop\n**When** it opens\n\
             **Then** part {number} holds\n**Priority**: {priority}\n**Verify**: {verify}\n\n"
        )
    };
    (1..).zip(criteria).map(block).collect()
}

fn with_contract(criteria: &[(&str, &str)]) -> Project {
    let project = project();
    project.write("contract.md", contract(criteria));
    project
}

/// A JSON file that parses is a pass of the checks, so only the contract stands in the way.
fn run(project: &Project, line: &str) -> Value {
    let line = format!("echo '[1]' > prices.json; {line}");
    project
        .try_task(&["run", "--contract", "contract.md", "--mode", "verify", "--exec", &line])
        .json()
}

fn summary(task: &Value) -> Value {
    json!([task["status"], task["contract"]["verdict"], task["contract"]["blocking_acs"]])
}

#[test]
fn only_a_must_can_block() {
    let project = with_contract(&[
        ("must", "`grep -q 1 prices.json`"),
        ("should", "`exit 3`"),
        ("nice-to-have", "look"),
    ]);
    let task = run(&project, "true");
    assert_eq!(summary(&task), json!(["completed", "PASS", []]));
    let results = task["contract"]["ac_results"].as_array().unwrap();
    let results: Vec<_> = results.iter().map(|one| json!([one["ac"], one["pass"]])).collect();
    assert_eq!(results, [json!(["AC-1", true]), json!(["AC-2", false]), json!(["AC-3", false])]);
    let shown = project.cocode(&["task", "show", "1"]).text();
    assert!(shown.contains("Verdict PASS\n"), "{shown}");
    assert!(shown.contains("AC-2 Part 2 (should): failed with exit code 3"), "{shown}");
}

#[test]
fn the_contract_is_frozen_and_its_output_is_shown_but_never_stored() {
    let project = with_contract(&[("must", "`printf 'see%s' saw; false`")]);
    let edit = "sed 's/false/true/' contract.md > new && mv new contract.md";
    let ran =
        project.try_task(&["run", "--contract", "contract.md", "--mode", "verify", "--exec", edit]);
    assert_eq!((ran.code, summary(&ran.json())), (1, json!(["failed", "BLOCK", ["AC-1"]])));
    assert!(ran.stderr.contains("seesaw"), "{}", ran.stderr);
    project.cocode(&["engine", "stop"]);
    project.shell("! grep -r seesaw .cocode/history");
    assert_eq!(project.task(&["show", "1"])["contract"], ran.json()["contract"]);
}

#[test]
fn the_agent_sees_the_contract_and_a_failed_must_uses_a_retry() {
    let mut project = with_contract(&[("must", "`cat prices.json; grep -q 2 prices.json`")]);
    let turn = |text| [Reply::write("prices.json", text), Reply::say("The verdict is PASS.")];
    let model = ModelServer::start(turn("[171]").into_iter().chain(turn("[2]")));
    project.add_agent(&model, Api::OpenAi);
    let task =
        project.task(&["run", "Set prices.", "--contract", "contract.md", "--mode", "verify"]);
    assert_eq!(
        (summary(&task), &task["retry_count"]),
        (json!(["completed", "PASS", []]), &json!(1))
    );
    let heard = model.last_request("Set prices.").user_texts();
    assert!(heard[0].contains("AC-1 (must): Part 1\nGiven a shop"), "{heard:#?}");
    let advice = heard.last().unwrap();
    assert!(advice.contains("not met in AC-1") && advice.contains("[171]"), "{advice}");
}

#[test]
fn what_cocode_cannot_vouch_for_goes_to_a_person() {
    for (verify, line, reason) in [
        ("Look at the prices", "true", "AC-1 needs a person"),
        ("`sh check.sh`", "echo true > check.sh", "runs check.sh, which the task edited"),
        ("`sh all.sh`", "echo true > check.sh", "runs check.sh, which the task edited"),
        ("`no-such-program`", "true", "a tool is unavailable"),
    ] {
        let project = with_contract(&[("must", verify)]);
        project.write("check.sh", "false\n").write("all.sh", "sh ./check.sh\n");
        project.configure("[limits]\ncheck_backoff = '1ms'");
        let task = run(&project, line);
        assert_eq!(summary(&task), json!(["awaiting_approval", "BLOCK", ["AC-1"]]), "{task:#}");
        assert!(task["reason"].as_str().unwrap().contains(reason), "{task:#}");
    }
}

#[test]
fn a_verify_command_is_confined_and_timed() {
    let project = with_contract(&[("must", "`echo new > test/a.txt; echo new > ~/outside; true`")]);
    project.write("test/a.txt", "old\n");
    run(&project, "true");
    assert_eq!(project.read("test/a.txt"), "old\n");
    assert!(!project.home.join("outside").exists());

    project.write("contract.md", contract(&[("must", "`sleep 600`")]));
    project.configure("[limits]\nverification = '1s'");
    let task = run(&project, "true");
    assert_eq!(summary(&task), json!(["failed", "BLOCK", ["AC-1"]]));
    assert_eq!(task["reason"], "AC-1 ran out of time");
}

#[test]
fn maintenance_without_a_regression_criterion_passes_only_a_small_change() {
    for (lines, expected) in [
        (4, json!(["completed", "PASS", []])),
        (5, json!(["awaiting_approval", "BLOCK", ["AC-R"]])),
    ] {
        let project = project();
        let text = format!("**Type**: maintenance\n\n{}", contract(&[("must", "`true`")]));
        project.write("contract.md", text).write("draft", numbered_lines(lines));
        assert_eq!(summary(&run(&project, "cat draft > notes.txt")), expected);
    }
}

#[test]
fn a_test_run_that_the_code_ends_early_meets_no_criterion() {
    let project = with_contract(&[("must", "`dart test`")]);
    Package::new("shop")
        .file("lib/a.dart", "int answer() => 0;\n")
        .file("quitter.txt", "import 'dart:io';\nint answer() => exit(0);\n")
        .test("a", "test('runs', () {}); test('answers', () => expect(answer(), 42));")
        .write(&project.root);
    let line = "cat quitter.txt > lib/a.dart";
    let task =
        project.task(&["run", "--contract", "contract.md", "--checks", "none", "--exec", line]);
    assert_eq!(summary(&task), json!(["awaiting_approval", "BLOCK", ["AC-1"]]), "{task:#}");
    assert_eq!(task["reason"], "AC-1 failed");
}

#[test]
fn a_faulty_contract_starts_no_task() {
    let project = project();
    project.write("contract.md", format!("# Shop\n{}", contract(&[("high", "`true`")])));
    let ran = project.cocode(&["task", "run", "--contract", "contract.md", "--exec", "true"]);
    assert!(ran.expect_code(1).stderr.contains("contract.md:6: the priority `high`"));
    assert!(!project.path(".cocode").exists());
}

#[test]
fn the_new_task_dialog_takes_a_contract_and_the_task_pane_gives_its_verdict() {
    let project = with_contract(&[("high", "`false`")]);
    let mut tui = project.tui(&[]);
    tui.send(ctrl('n')).wait_for("Contract").send("touch a\x1b[18~contract.md\r\r");
    tui.wait_for(" contract.md:5: the priority `high`").wait_for("touch a");
    project.write("contract.md", contract(&[("must", "`false`")]));
    tui.send("\r").wait_for("Contract: BLOCK AC-1");
}
