//! The pure rule that turns results into a verdict.

use super::{CheckResult, FailureClass, Method, Outcome};
use crate::task::CompletionMode;

/// What follows from one run of the checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Complete,
    /// The agent gets another turn.
    Retry,
    /// The environment failed or the files changed; the checks run again.
    RunAgain,
    /// A person decides, for this reason if it is not just the mode.
    Review(Option<String>),
    Fail(String),
}

/// How someone else's change to the task's own files clouds the results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interference {
    /// It came while the checks ran, so the results are of files that are gone.
    Meanwhile,
    /// It overlaps the task's edits, so a failure could be either one's.
    SameLines,
}

/// Everything that a verdict depends on.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    pub wanted: &'a [Method],
    pub results: &'a [CheckResult],
    /// The contract's `must` criteria whose commands failed.
    pub unmet: &'a [(&'a str, FailureClass)],
    /// Reasons why a pass would not be believable, such as a changed `analysis_options.yaml`.
    pub concerns: &'a [String],
    pub interference: Option<Interference>,
    pub mode: CompletionMode,
    pub made_edits: bool,
    pub can_retry: bool,
    pub retries_left: bool,
    pub runs_left: bool,
}

impl Evidence<'_> {
    pub fn verdict(&self) -> Verdict {
        let automatic = self.mode == CompletionMode::Verify;
        if let Some(why) = self.failure(|class| class == FailureClass::Timeout) {
            return Verdict::Fail(why);
        }
        match (self.interference, self.failure(|class| class == FailureClass::CodeDefect)) {
            (Some(Interference::Meanwhile), _) if self.runs_left => Verdict::RunAgain,
            (Some(Interference::Meanwhile), _) => {
                self.review("not verified: its files kept changing while the checks ran".into())
            }
            (Some(Interference::SameLines), Some(why)) => {
                self.review(format!("{why}, but someone else has changed the same lines"))
            }
            (None, Some(why)) => match (self.can_retry, self.retries_left) {
                (true, true) => Verdict::Retry,
                (true, false) => Verdict::Fail(format!("{why}, and no retry is left")),
                (false, _) if automatic => Verdict::Fail(why),
                (false, _) => self.review(why),
            },
            (_, None) if self.runs_left && self.failure(FailureClass::is_environment).is_some() => {
                Verdict::RunAgain
            }
            (_, None) => match self.doubt() {
                Some(why) => self.review(why),
                None if !self.concerns.is_empty() => {
                    Verdict::Review(Some(self.concerns.join("; ")))
                }
                None if automatic => Verdict::Complete,
                None => Verdict::Review(None),
            },
        }
    }

    fn review(&self, why: String) -> Verdict {
        Verdict::Review(Some([&[why], self.concerns].concat().join("; ")))
    }

    /// Why results with no code defect still fall short of a pass.
    fn doubt(&self) -> Option<String> {
        if !self.made_edits {
            return Some("it made no edit".into());
        }
        let not_run = || self.wanted.iter().find(|method| self.outcome(**method).is_none());
        self.failure(|_| true)
            .or_else(|| {
                not_run().map(|method| format!("not verified: {} did not run", method.name()))
            })
            .or_else(|| {
                (!self.has_qualifying_pass())
                    .then(|| "not verified: no check covered its edits".into())
            })
    }

    fn outcome(&self, method: Method) -> Option<Outcome> {
        self.results.iter().find(|result| result.method == method).map(|result| result.outcome)
    }

    fn failure(&self, matches: impl Fn(FailureClass) -> bool) -> Option<String> {
        let methods = self.results.iter().filter_map(|result| match result.outcome {
            Outcome::Failed(class) => Some((result.method.name(), class)),
            Outcome::Passed | Outcome::NoTarget => None,
        });
        let (name, class) =
            methods.chain(self.unmet.iter().copied()).find(|(_, class)| matches(*class))?;
        Some(match class.is_environment() {
            true => class.describe().to_owned(),
            false => format!("{name} {}", class.describe()),
        })
    }

    /// A pass of `integrity` counts only when the other four had no target.
    fn has_qualifying_pass(&self) -> bool {
        let others = Method::ALL.into_iter().filter(|method| *method != Method::Integrity);
        let others: Vec<_> = others.map(|method| self.outcome(method)).collect();
        others.contains(&Some(Outcome::Passed))
            || self.outcome(Method::Integrity) == Some(Outcome::Passed)
                && others.iter().all(|outcome| *outcome == Some(Outcome::NoTarget))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A letter for each of build, test, hot_reload, analyze and integrity; `.` did not run.
    fn results(letters: &str) -> Vec<CheckResult> {
        let result = |(method, letter)| {
            let outcome = match letter {
                'P' => Outcome::Passed,
                '-' => Outcome::NoTarget,
                'D' => Outcome::Failed(FailureClass::CodeDefect),
                'U' => Outcome::Failed(FailureClass::ToolUnavailable),
                'N' => Outcome::Failed(FailureClass::NetworkUnreachable),
                'O' => Outcome::Failed(FailureClass::Preexisting),
                'T' => Outcome::Failed(FailureClass::Timeout),
                _ => return None,
            };
            Some(CheckResult { method, outcome, count: 0, exit_code: None })
        };
        Method::ALL.into_iter().zip(letters.chars()).filter_map(result).collect()
    }

    fn usual(results: &[CheckResult]) -> Evidence<'_> {
        Evidence {
            wanted: &Method::ALL,
            results,
            unmet: &[],
            concerns: &[],
            interference: None,
            mode: CompletionMode::Verify,
            made_edits: true,
            can_retry: true,
            retries_left: true,
            runs_left: true,
        }
    }

    fn verdict(letters: &str, change: impl FnOnce(&mut Evidence)) -> Verdict {
        let results = results(letters);
        let mut evidence = usual(&results);
        change(&mut evidence);
        evidence.verdict()
    }

    fn review(why: &str) -> Verdict {
        Verdict::Review(Some(why.into()))
    }

    #[test]
    fn integrity_qualifies_only_when_nothing_else_has_a_target() {
        let uncovered = review("not verified: no check covered its edits");
        assert_eq!(verdict("----P", |_| {}), Verdict::Complete);
        assert_eq!(verdict("-----", |_| {}), uncovered);
        assert_eq!(verdict("...-P", |e| e.wanted = &Method::ALL[3..]), uncovered);
        assert_eq!(verdict("PP-PD", |_| {}), Verdict::Retry);
    }

    #[test]
    fn a_code_defect_ends_as_the_mode_and_the_back_end_say() {
        let no_retry = Verdict::Fail("test failed, and no retry is left".into());
        for mode in [CompletionMode::Verify, CompletionMode::Approve] {
            assert_eq!(verdict("ND-P-", |e| e.mode = mode), Verdict::Retry);
            assert_eq!(verdict("PD-P-", |e| (e.mode, e.retries_left) = (mode, false)), no_retry);
        }
        assert_eq!(verdict("PD-P-", |e| e.can_retry = false), Verdict::Fail("test failed".into()));
        let command = |e: &mut Evidence| (e.can_retry, e.mode) = (false, CompletionMode::Approve);
        assert_eq!(verdict("PD-P-", command), review("test failed"));
    }

    #[test]
    fn what_is_not_the_tasks_fault_goes_to_a_person() {
        assert_eq!(verdict("PN-P-", |_| {}), Verdict::RunAgain);
        let offline = review("not verified: the network is unreachable");
        assert_eq!(verdict("PN-P-", |e| e.runs_left = false), offline);
        assert_eq!(
            verdict("PO-P-", |_| {}),
            review("test fails with or without this task's edits")
        );
        assert_eq!(verdict("P.-P-", |_| {}), review("not verified: test did not run"));
        assert_eq!(verdict(".....", |e| e.made_edits = false), review("it made no edit"));
    }

    #[test]
    fn a_failed_criterion_counts_as_a_failed_check_does() {
        assert_eq!(
            verdict("PPPPP", |e| e.unmet = &[("AC-1", FailureClass::CodeDefect)]),
            Verdict::Retry
        );
        let timed_out = verdict("PPPPP", |e| e.unmet = &[("AC-1", FailureClass::Timeout)]);
        assert_eq!(timed_out, Verdict::Fail("AC-1 ran out of time".into()));
    }

    #[test]
    fn a_pass_only_informs_in_approve_mode() {
        assert_eq!(verdict("PPPPP", |e| e.mode = CompletionMode::Approve), Verdict::Review(None));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_verdict_needs_its_own_evidence(
            letters in "[-P]{5}|[-PD.]{5}|[-PDUNOT.]{5}",
            interference in select(&[None, None, Some(Interference::Meanwhile), Some(Interference::SameLines)][..]),
            [automatic, concerned, made_edits, can_retry, retries_left, runs_left] in any::<[bool; 6]>(),
        ) {
            let (results, concerns) = (results(&letters), vec!["doubt".to_owned(); concerned.into()]);
            let mode = if automatic { CompletionMode::Verify } else { CompletionMode::Approve };
            let evidence = Evidence {
                concerns: &concerns, interference, mode, made_edits, can_retry, retries_left, runs_left,
                ..usual(&results)
            };
            let own_defect = letters.contains('D') && interference.is_none();
            let earned = automatic && made_edits && !concerned
                && interference != Some(Interference::Meanwhile)
                && letters.contains('P') && letters.chars().all(|letter| "P-".contains(letter));
            let verdict = evidence.verdict();
            prop_assert_eq!(verdict == Verdict::Complete, earned);
            match verdict {
                Verdict::Fail(_) => prop_assert!(letters.contains('T') || own_defect),
                _ if letters.contains('T') => prop_assert!(false, "a timeout fails the task"),
                Verdict::Retry => prop_assert!(own_defect && can_retry && retries_left),
                Verdict::RunAgain => prop_assert!(runs_left && !own_defect),
                Verdict::Review(why) => prop_assert!(!concerned || why.is_some_and(|why| why.ends_with("doubt"))),
                Verdict::Complete => {}
            }
        }
    }
}
