use cocode_testkit::model::Reply;
use serde_json::json;

use super::{assert_has, column, date, json, text, with_agent};

#[test]
fn search_covers_prompts_messages_and_paths_with_filters() {
    let (mut project, model) = with_agent();
    project.env.insert("TZ".into(), "KST-9".into());
    model.script(
        "쿠폰",
        [Reply::write("lib/cart.dart", ""), Reply::say("First.\nThe Total (a+b) is right.")],
    );
    project.task(&["run", "쿠폰 추가", "--checks", "none"]);
    project.try_task(&["run", "Tidy the cart", "--exec", "exit 1"]).expect_code(1);
    date(&project, 1, humantime::parse_rfc3339("2024-03-09T20:00:00Z").unwrap());

    for (arguments, ids) in [
        ("CART", json!([2, 1])),
        ("total (a+b)", json!([1])),
        ("\u{110f}\u{116e}\u{1111}\u{1169}\u{11ab}", json!([1])),
        ("c.rt", json!([])),
        ("task_id", json!([])),
        ("cart --status FAILED,stopped", json!([2])),
        ("--status awaiting", json!([1])),
        ("cart --agent OpenAI", json!([1])),
        ("cart --agent command", json!([2])),
        ("cart --since 3d", json!([2])),
        ("cart --since 2024-03-10 --until 2024-03-10", json!([1])),
        ("cart --until 2024-03-09", json!([])),
    ] {
        let line: Vec<_> = ["search"].into_iter().chain(arguments.split(' ')).collect();
        assert_eq!(column(&json(&project, &line), "id"), ids, "{arguments}");
    }
    assert_eq!(column(&json(&project, &["search", "cart"]), "field"), json!(["prompt", "path"]));
    assert_eq!(
        text(&project, &["search", "total"]),
        "   1  2024-03-10  needs you         쿠폰 추가\n      The Total (a+b) is right.\n"
    );
    assert_has(
        &project.cocode(&["search", "--since", "01/02/24"]).expect_code(2).stderr,
        "2027-01-31",
    );
    assert_has(&project.cocode(&["search", "--status", "r"]).expect_code(2).stderr, "rolled_back");
}
