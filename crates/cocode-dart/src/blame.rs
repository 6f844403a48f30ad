//! The rule that a failure belongs to a task only if it goes away without the task's edits.

use std::collections::HashMap;

use cocode_core::ports::Report;
use cocode_core::verification::{CheckResult, FailureClass, Method, Outcome};

use crate::finding::{Finding, Kind, Problem, list};

const ADVISED_PROBLEMS: usize = 12;
const SHOWN_PROBLEMS: usize = 500;

/// Judges what `method` found `now` against what it finds `before`, without the task's edits.
pub fn judge(method: Method, now: &Finding, before: &Finding) -> Report {
    let (new, old) = split(&now.problems, &before.problems);
    // Old diagnostics hide nothing, but an old build or test failure may hide a new one.
    let hides_others = |problem: &Problem| !matches!(problem.kind, Kind::Diagnostic(_));
    let outcome = match (before.obstacle, now.obstacle) {
        (Some(class), _) if !new.is_empty() => Outcome::Failed(class),
        _ if !new.is_empty() => Outcome::Failed(FailureClass::CodeDefect),
        (_, Some(class)) => Outcome::Failed(class),
        _ if old.iter().any(hides_others)
            || old.iter().any(|one| is_hidden(one, &before.problems)) =>
        {
            Outcome::Failed(FailureClass::Preexisting)
        }
        _ if now.had_target => Outcome::Passed,
        _ => Outcome::NoTarget,
    };
    let count = match outcome {
        Outcome::Passed => now.tests_passed,
        _ => u32::try_from(new.len()).unwrap_or(u32::MAX),
    };
    let mut raw = list(&new, SHOWN_PROBLEMS);
    if !old.is_empty() {
        raw += &format!("Also there without this task's edits:\n{}", list(&old, SHOWN_PROBLEMS));
    }
    raw += &now.output;
    if before.obstacle.is_some() {
        raw += &format!("The run without this task's edits did not work:\n{}", before.output);
    }
    let is_defect = outcome == Outcome::Failed(FailureClass::CodeDefect);
    let advice = if is_defect { list(&new, ADVISED_PROBLEMS) } else { String::new() };
    Report { result: CheckResult { method, outcome, count, exit_code: now.exit_code }, raw, advice }
}

/// The new problems and the old. A second copy of an old problem is new.
fn split(now: &[Problem], before: &[Problem]) -> (Vec<Problem>, Vec<Problem>) {
    let mut unmatched = HashMap::<_, usize>::new();
    for problem in before {
        *unmatched.entry(problem.identity()).or_default() += 1;
    }
    let blinding: Vec<_> = before.iter().filter(|problem| blinds(problem)).cloned().collect();
    let (mut new, mut old) = (Vec::new(), Vec::new());
    for problem in now {
        let left = unmatched.entry(problem.identity()).or_default();
        let side = if *left > 0 || is_hidden(problem, &blinding) { &mut old } else { &mut new };
        side.push(problem.clone());
        *left = left.saturating_sub(1);
    }
    (new, old)
}

fn blinds(problem: &Problem) -> bool {
    matches!(problem.kind, Kind::Unresolved | Kind::Run | Kind::Suite)
}

/// Whether the run without the edits failed before it could have shown `problem`.
fn is_hidden(problem: &Problem, before: &[Problem]) -> bool {
    before.iter().any(|old| match old.kind {
        Kind::Unresolved | Kind::Run => old.package == problem.package,
        Kind::Suite => old.file == problem.file && matches!(problem.kind, Kind::Test | Kind::Suite),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::workspace::Folder;

    const DEFECT: Outcome = Outcome::Failed(FailureClass::CodeDefect);
    const PREEXISTING: Outcome = Outcome::Failed(FailureClass::Preexisting);

    fn problem(kind: Kind, message: &str) -> Problem {
        Problem::new(&Folder::default(), kind, "a.dart", message)
    }

    fn diagnostic(message: &str) -> Problem {
        problem(Kind::Diagnostic("code".into()), message)
    }

    fn outcome(now: Vec<Problem>, before: Vec<Problem>) -> Outcome {
        judge(Method::Test, &Finding::of(now), &Finding::of(before)).result.outcome
    }

    #[test]
    fn an_old_failing_test_is_no_pass_and_does_not_excuse_a_new_one() {
        let test = |name| problem(Kind::Test, name);
        assert_eq!(outcome(vec![test("old")], vec![test("old")]), PREEXISTING);
        assert_eq!(outcome(vec![test("old"), test("new")], vec![test("old")]), DEFECT);
    }

    #[test]
    fn what_could_not_run_without_the_edits_blames_nobody() {
        let unresolved = problem(Kind::Unresolved, "pub get failed");
        assert_eq!(outcome(vec![diagnostic("a")], vec![unresolved]), PREEXISTING);
        let suite = problem(Kind::Suite, "did not load");
        assert_eq!(outcome(vec![problem(Kind::Test, "a")], vec![suite]), PREEXISTING);
        let offline = Finding::blocked(FailureClass::NetworkUnreachable, "offline");
        let report = judge(Method::Analyze, &Finding::of(vec![diagnostic("a")]), &offline);
        assert_eq!(report.result.outcome, Outcome::Failed(FailureClass::NetworkUnreachable));
        assert_eq!(report.advice, "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_added_diagnostics_count_wherever_the_old_ones_move(
            old in prop::collection::vec("[a-c]", 0..6),
            added in prop::collection::vec("[a-c]", 0..3),
            line in 1..99_u32,
        ) {
            let before = Finding::of(old.iter().map(|text| diagnostic(text)).collect());
            let moved = added.iter().chain(&old).map(|text| diagnostic(text).at(Some((line, 1))));
            let result = judge(Method::Analyze, &Finding::of(moved.collect()), &before).result;
            prop_assert_eq!(result.count as usize, added.len());
            prop_assert_eq!(result.outcome, if added.is_empty() { Outcome::Passed } else { DEFECT });
        }
    }
}
