//! The briefing, search, plans and the bell in the TUI.

use cocode_testkit::model::{Hold, Reply};
use cocode_testkit::project::{Project, eventually};
use cocode_testkit::pty::keys::*;
use cocode_testkit::pty::{Pty, Screen, find};

use super::{date, days_ago, journal, json, with_agent};

const SIZES: [(u16, u16); 2] = [(80, 24), (160, 50)];

/// Task 1 is long untouched, 2 and 3 are of a plan that 3 paused, and 4 wants to change a test.
fn after_a_night() -> Project {
    let (project, model) = with_agent();
    project.write("AGENTS.md", crate::numbered_lines(120)).write("test/cart_test.dart", "");
    project.write(
        "PLAN.md",
        "## Tasks\n- Add coupons\n- 장바구니에 쿠폰 적용\n- Update the changelog\n",
    );
    project.task(&["run", "Tidy the imports", "--checks", "none", "--exec", "true"]);
    model.script("Add coupons", [Reply::write("lib/coupon.dart", ""), Reply::say("Done.")]);
    model.script("장바구니", [Reply::error(400, "out of credit")]);
    project.cocode(&["plan", "PLAN.md", "--start", "--checks", "none"]).expect_code(1);
    project.task(&["approve", "2"]);
    let edit = [Reply::read("test/cart_test.dart"), Reply::write("test/cart_test.dart", "x")];
    model.script("Fix rounding", edit.into_iter().chain([Reply::say("A coupon rounds down now.")]));
    project.task(&["run", "Fix rounding"]);
    for (id, days) in [(1, 5), (2, 1), (3, 1), (4, 1)] {
        date(&project, id, days_ago(days));
    }
    let address = model.address().to_string();
    project.write(&journal(3), project.read(&journal(3)).replace(&address, "localhost"));
    project
}

/// What lies inside the dialog's border, with today's dates masked.
fn dialog(screen: &Screen) -> String {
    let (Some((top, left)), Some((bottom, right))) = (find(screen, "╭"), find(screen, "╯"))
    else {
        return String::new();
    };
    let rows = screen.rows(left, right + 1 - left).take(usize::from(bottom) + 1).skip(top.into());
    let day = humantime::format_rfc3339(days_ago(1)).to_string();
    rows.map(|row| row.replace(&day[..10], "YYYY-MM-DD") + "\n").collect()
}

#[track_caller]
fn expect(pty: &mut Pty, name: &str) {
    let (rows, columns) = pty.screen().size();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/reports/screens");
    let path = format!("{folder}/{name}-{columns}x{rows}.txt");
    expect_test::expect_file![path].assert_eq(&dialog(pty.screen()));
}

#[test]
fn the_briefing_opens_by_itself_and_leads_to_a_task() {
    let project = after_a_night();
    for (columns, rows) in SIZES {
        let mut pty = project.tui_program(&[]).env("TZ", "UTC").size(columns, rows).start();
        expect(pty.wait_for("AGENTS.md has 120 lines").wait_for("Plan 1 of 3, paused"), "briefing");
        pty.send([DOWN, DOWN, DOWN, ENTER].concat()).wait_for_no("Briefing").wait_for("─ 3 ");

        pty.command("Search the tasks").send("COUPON since:3d").wait_for("since:3d");
        expect(pty.wait_for("A coupon rounds"), "search");
        pty.send(" status:z")
            .wait_for("a status is one of")
            .send("\x7fawait")
            .wait_for("A coupon rounds");
        pty.send(ENTER).wait_for_no("Search the tasks").wait_for("─ 4 ");
    }
}

#[test]
fn the_briefing_takes_no_key_that_was_meant_for_something_else() {
    let project = after_a_night();
    project
        .tui(&[])
        .wait_for("Briefing")
        .send(ctrl('p'))
        .wait_for_no("Briefing")
        .send("coupon\r")
        .wait_for(" 1:1 ");

    let mut pty = project.tui(&["PLAN.md"]);
    pty.wait_for("2 tasks need you").send("\r").wait_for(" 2:1 ");
    assert!(!String::from_utf8_lossy(pty.received()).contains("Briefing"));
}

#[test]
fn a_plan_is_drafted_and_run_from_the_editor_and_rings_the_bell() {
    let (project, model) = with_agent();
    project.write("PLAN.md", "# Shop\n");
    let list = Reply::write("PLAN.md", "# Shop\n## Tasks\n- Say one\n- Say two\n");
    model.script("Draft", [Reply::read("PLAN.md"), list, Reply::say("Done.")]);
    let hold = Hold::default();
    model.script("Say", [Reply::say("One."), Reply::say("Two.").held(&hold)]);
    let mut pty = project.tui(&["PLAN.md"]);
    pty.wait_for("Shop")
        .command("Run the open file as a plan")
        .wait_for("Have openai draft the list");
    pty.send("1").wait_for("- Say two");
    pty.wait_for("needs you");

    json(&project, &["config", "set", "notifications.desktop", "false"]);
    pty.command("Run the open file as a plan")
        .wait_for("2 left for openai")
        .send("1")
        .wait_for("Plan 0 of 2");
    hold.wait_until_reached();
    project.task(&["approve", "2"]);
    pty.wait_for("Plan 1 of 2");
    hold.release();
    let told = "\x1b]9;Task 3 (2 of 2) needs you: Say two: it made no edit\x1b\\\x07";
    eventually(|| String::from_utf8_lossy(pty.catch_up().received()).contains(told).then_some(()));
}
