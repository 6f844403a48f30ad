use cocode_core::verification::{FailureClass, Method, Outcome};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::blame::judge;

const DEFECT: Outcome = Outcome::Failed(FailureClass::CodeDefect);
const FILE: &str = "test/cart_test.dart";
const TYPE_ERROR: &str = "Failed to load \"test/cart_test.dart\":\n\
    lib/cart.dart:4:11: Error: Undefined name 'total'.\nint a() => total;\n           ^^^^^";

/// Writes a report in the runner's shapes, one event at a time.
#[derive(Default)]
struct Script {
    text: String,
    last_id: u64,
    suite: u64,
}

fn start() -> Script {
    Script::default().event(json!({"type": "start", "protocolVersion": "0.1.1", "pid": 7}))
}

impl Script {
    fn event(self, event: Value) -> Self {
        self.stray(&format!("{event}\n"))
    }

    fn stray(mut self, text: &str) -> Self {
        self.text += text;
        self
    }

    fn begin(mut self, name: &str, groups: &[u64]) -> Self {
        self.last_id += 1;
        let test = json!({"id": self.last_id, "name": name, "suiteID": self.suite,
            "groupIDs": groups, "line": groups.first().map(|_| 5), "column": 3});
        self.event(json!({"type": "testStart", "test": test}))
    }

    fn end(self, result: &str, skipped: bool, hidden: bool) -> Self {
        let id = self.last_id;
        self.event(json!({"type": "testDone", "testID": id, "result": result,
            "skipped": skipped, "hidden": hidden}))
    }

    fn error(self, error: &str) -> Self {
        let id = self.last_id;
        self.event(json!({"type": "error", "testID": id, "error": error, "stackTrace": ""}))
    }

    fn loading(mut self) -> Self {
        self.suite += 100;
        let suite = json!({"id": self.suite, "platform": "vm", "path": FILE});
        self.event(json!({"type": "suite", "suite": suite})).begin(&format!("loading {FILE}"), &[])
    }

    fn loaded(self) -> Self {
        let group = json!({"type": "group", "group": {"id": 0, "name": ""}});
        self.loading().end("success", false, true).event(group)
    }

    fn unloadable(self, error: &str) -> Self {
        self.loading().error(error).end("error", false, false)
    }

    fn passes(self) -> Self {
        self.begin("adds", &[0]).end("success", false, false)
    }

    fn skips(self) -> Self {
        self.begin("later", &[0]).end("success", true, false)
    }

    fn fails(self, name: &str, result: &str, error: &str) -> Self {
        self.begin(name, &[0]).error(error).end(result, false, false)
    }

    fn done(self, success: bool) -> Self {
        self.event(json!({"type": "done", "success": success}))
    }
}

fn finding(report: &str, exit_code: i32, stderr: &str) -> Finding {
    let output =
        Output { exit_code: Some(exit_code), stdout: String::new(), stderr: stderr.into() };
    let package = Folder(WsPath::new("shop").ok());
    TestRun::parse(report).finding(&package, &output, &[], str::to_owned)
}

fn verdict(script: Script, exit_code: i32, stderr: &str) -> (Outcome, u32, String) {
    let report =
        judge(Method::Test, &finding(&script.text, exit_code, stderr), &Finding::default());
    (report.result.outcome, report.result.count, report.advice)
}

#[test]
fn each_way_that_a_run_ends_gets_its_verdict() {
    let one = || start().loaded();
    let wrong = |script: Script| script.fails("sums", "failure", "Expected: <4>\n  Actual: <3>\n");
    let chatty = one().begin("raw", &[0]).stray("not json\nhalf").end("success", false, false);
    let mixed = wrong(one().passes().loaded()).unloadable(TYPE_ERROR).loaded().skips();
    let set_up = one().fails("(setUpAll)", "error", "Bad state: setup");
    let none = Script::default;
    let no_folder = "No test files were passed and the default \"test/\" directory doesn't exist.";
    let offline = Outcome::Failed(FailureClass::NetworkUnreachable);
    #[rustfmt::skip]
    let situations = [
        ("pass", one().passes().passes().done(true), 0, "", Outcome::Passed, 2, ""),
        ("failure", wrong(one().passes()).done(false), 1, "", DEFECT, 1, "shop/test/cart_test.dart:5:3: failed: sums\n    Expected: <4>"),
        ("error", one().fails("throws", "error", "Bad state: boom").done(false), 1, "", DEFECT, 1, "boom"),
        ("compile error", start().unloadable(TYPE_ERROR).done(false), 1, "", DEFECT, 1, "shop/lib/cart.dart:4:11: error"),
        ("skip", one().skips().done(true), 0, "", Outcome::NoTarget, 0, ""),
        ("zero", one().done(true), 79, "No tests were found.", Outcome::NoTarget, 0, ""),
        ("timeout", one().fails("hangs", "error", "Test timed out").done(false), 1, "", DEFECT, 1, "timed out"),
        ("late error", one().passes().error("late").passes().done(false), 1, "", DEFECT, 1, "late"),
        ("exit(0)", one().passes().begin("exits", &[0]), 0, "", DEFECT, 1, "running \"exits\""),
        ("raw stdout", chatty.done(true), 0, "", Outcome::Passed, 1, ""),
        ("setUpAll", set_up.done(false), 1, "", DEFECT, 1, "setup"),
        ("mixed", mixed.done(false), 1, "", DEFECT, 2, "Undefined name"),
        ("no match", one().done(true), 79, "No tests match regular expression", Outcome::NoTarget, 0, ""),
        ("missing file", start().unloadable("Does not exist.").done(false), 1, "", DEFECT, 1, "did not load"),
        ("no test folder", none(), 65, no_folder, Outcome::NoTarget, 0, ""),
        ("empty test folder", start().done(true), 79, "No tests were found.", Outcome::NoTarget, 0, ""),
        ("no test dependency", none(), 65, "Could not find package `test`", DEFECT, 1, "package `test`"),
        ("network down", none(), 65, "Got socket error trying to find package test", offline, 0, ""),
    ];
    for (name, script, exit_code, stderr, outcome, count, hint) in situations {
        let (got, counted, advice) = verdict(script, exit_code, stderr);
        assert_eq!((got, counted), (outcome, count), "{name}: {advice}");
        assert!(advice.contains(hint), "{name}: {advice}");
    }
}

#[test]
fn a_run_of_only_skipped_tests_is_a_concern() {
    let concerns = |script: Script| finding(&script.done(true).text, 0, "").concerns;
    let expected = ["every test was skipped, as in shop/test/cart_test.dart"];
    assert_eq!(concerns(start().loaded().skips()), expected);
    assert!(concerns(start().loaded().skips().passes()).is_empty());
}

#[test]
fn a_failing_test_cannot_pose_as_the_network() {
    let script = start().loaded().fails("loads", "error", "Got socket error").done(false);
    assert_eq!(verdict(script, 1, "Got socket error").0, DEFECT);
}

#[test]
fn flutters_own_lines_and_exit_code_are_understood() {
    let line = "[{\"event\":\"test.startedProcess\",\"params\":{\"vmServiceUri\":null}}]\n";
    assert_eq!(verdict(start().stray(line).loaded().passes().done(true), 0, "").0, Outcome::Passed);
    assert_eq!(verdict(start().loaded().done(true), 1, "No tests ran.").0, Outcome::NoTarget);
}

#[test]
fn a_run_that_fails_with_no_failed_test_is_not_summed_up_as_a_pass() {
    let is_complete = |script: Script| TestSummary::of(&script.text).is_complete;
    assert!(is_complete(start().loaded().passes().done(true)));
    assert!(is_complete(start().loaded().fails("adds", "failure", "no").done(false)));
    assert!(!is_complete(start().loaded().passes().done(false)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_report_that_is_cut_short_never_passes(cut in any::<prop::sample::Index>()) {
        let whole = start().loaded().passes().loaded().passes().done(true).text;
        let part = &whole[..cut.index(whole.trim_end().len())];
        prop_assert!(!finding(part, 0, "").is_clean());
    }
}

#[test]
fn no_mangled_report_crashes_the_reader() {
    let error = json!({"type": "error", "testID": 1, "error": TYPE_ERROR, "stackTrace": FILE});
    let done = json!({"type": "testDone", "testID": 1, "result": "error", "hidden": false});
    let report = start().begin("adds 한", &[1]).event(error).event(done).text;
    cocode_testkit::fuzz::texts(&report, 2000).for_each(|text| drop(TestRun::parse(&text)));
}
