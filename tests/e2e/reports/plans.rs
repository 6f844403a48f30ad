use cocode_testkit::model::{Hold, ModelServer, Reply};
use cocode_testkit::project::{Project, eventually};
use serde_json::json;

use super::{assert_has, column, json, text, with_agent};

const PLAN: &str =
    "# Shop\n\n## Tasks\n- Make one\n- Make two\n- Make three\n\n## Notes\n- no task\n";
const START: [&str; 5] = ["plan", "PLAN.md", "--start", "--checks", "none"];

fn succeeds(model: &ModelServer, name: &str) {
    model.script(&format!("Make {name}"), [Reply::write(name, "made"), Reply::say("Done.")]);
}

fn statuses(project: &Project) -> serde_json::Value {
    column(&project.task(&["list"]), "status")
}

#[test]
fn a_plan_is_only_listed_until_it_is_started() {
    let project = crate::project();
    project.write("PLAN.md", PLAN);
    let plan = json(&project, &["plan", "PLAN.md"]);
    assert_eq!(column(&plan["tasks"], "prompt"), json!(["Make one", "Make two", "Make three"]));
    assert_has(&text(&project, &["plan", "PLAN.md"]), "PLAN.md: 0 of 3 completed\n   -  draft");
    assert!(!project.path(".cocode").exists());
}

#[test]
fn a_failure_pauses_the_plan_and_starting_again_resumes_it() {
    let (project, model) = with_agent();
    project.write("PLAN.md", PLAN);
    succeeds(&model, "one");
    model.script("Make two", [Reply::error(400, "no such luck")]);
    let paused = project.cocode(&START).expect_code(1).text();
    assert_has(&paused, "no such luck");
    assert_has(&paused, "It is paused");
    assert_eq!(statuses(&project), json!(["awaiting_approval", "failed"]));
    assert_has(
        &model.last_request("Make two").user_texts()[0],
        "step 2 of 3 of the plan in PLAN.md",
    );

    project.task(&["approve", "1"]);
    assert_eq!(
        json(&project, &["brief"])["plans"],
        json!([{"plan": "PLAN.md", "completed": 1, "awaiting_approval": 0, "total": 3, "state": "paused", "task": 2}])
    );

    project.cocode(&["engine", "stop"]);
    project.write("PLAN.md", PLAN.replace("two", "deux"));
    succeeds(&model, "deux");
    succeeds(&model, "three");
    let plan = json(&project, &START);
    assert_eq!(column(&plan["tasks"], "id"), json!([1, 3, 4]));
    assert_eq!((&plan["completed"], &plan["total"]), (&json!(1), &json!(3)));
    assert_eq!(
        project.task(&["show", "4"])["plan"],
        json!({"name": "PLAN.md", "position": 3, "total": 3})
    );

    assert_has(&project.cocode(&START).expect_code(0).stderr, "No task is left to run");
    project.write("PLAN.md", "## Tasks\n- [x] Make one\n- [ ] Make deux\n");
    model.script("Make deux", [Reply::say("It is there.")]);
    let again = json(&project, &[&START[..], &["--restart"]].concat());
    assert_eq!(column(&again["tasks"], "status"), json!(["ticked", "awaiting_approval"]));
    assert_eq!(column(&again["tasks"], "id"), json!([null, 5]));
}

#[test]
fn a_detached_plan_runs_in_turn_and_pauses_after_a_rejection() {
    let (project, model) = with_agent();
    project.write("PLAN.md", PLAN);
    let hold = Hold::default();
    succeeds(&model, "one");
    model.script("Make two", [Reply::say("Done.").held(&hold)]);
    text(&project, &[&START[..], &["--detach"]].concat());
    hold.wait_until_reached();
    assert_eq!(statuses(&project), json!(["awaiting_approval", "running"]));
    assert_has(&project.cocode(&START).expect_code(1).stderr, "running already, as task 2");

    project.task(&["reject", "1"]);
    hold.release();
    project.task(&["wait", "2"]);
    assert_eq!(statuses(&project), json!(["rejected", "awaiting_approval"]));
    assert_has(
        &text(&project, &["brief"]),
        "0 of 3 completed, 1 to review; paused: task 1 rejected",
    );
}

#[test]
fn stopping_a_task_or_killing_the_engine_pauses_the_plan() {
    let (project, model) = with_agent();
    project.write("PLAN.md", PLAN);
    model.script("Make one", [Reply::hang(), Reply::hang()]);
    let start = |requests| {
        text(&project, &[&START[..], &["--detach"]].concat());
        eventually(|| (model.requests().len() == requests).then_some(()));
    };
    start(1);
    project.task(&["stop", "1"]);
    start(2);
    project.kill_engine();
    assert_eq!(statuses(&project), json!(["stopped", "failed"]));
    assert_eq!(json(&project, &["brief"])["plans"][0]["state"], "paused");
}

#[test]
fn the_agent_drafts_a_missing_list_only_on_request() {
    let (project, model) = with_agent();
    project.write("PLAN.md", "# Coupons\n");
    let offer = project.cocode(&["plan", "PLAN.md", "--start"]).expect_code(1).stderr;
    assert_has(
        &offer,
        "no `## Tasks` section; add the list, or have the agent draft it with --draft",
    );
    assert!(model.requests().is_empty());

    let append = Reply::edit("PLAN.md", "# Coupons\n", "# Coupons\n\n## Tasks\n- Add codes\n");
    let replies =
        [Reply::say("I would rather not."), Reply::read("PLAN.md"), append, Reply::say("Done.")];
    model.script("Draft the task list", replies);
    let draft = ["plan", "PLAN.md", "--draft"];
    assert_has(&project.cocode(&draft).expect_code(1).stderr, "task 1 drafted no list");
    let drafted = text(&project, &draft);
    assert_has(&drafted, "Add codes\nThe agent drafted this list, in task 2.");
    project.task(&["rollback", "2"]);
    assert_eq!(project.read("PLAN.md"), "# Coupons\n");
}

#[test]
fn a_bullet_that_is_put_among_finished_ones_runs_alone() {
    let (project, model) = with_agent();
    project.write("PLAN.md", PLAN);
    ["one", "two", "three", "more"].iter().for_each(|name| succeeds(&model, name));
    json(&project, &START);
    project.write("PLAN.md", PLAN.replace("- Make two", "- Make more\n- Make two"));
    assert_eq!(column(&json(&project, &START)["tasks"], "id"), json!([1, 4, 2, 3]));
    assert_eq!(json(&project, &["brief"])["plans"][0]["state"], "finished");
}
