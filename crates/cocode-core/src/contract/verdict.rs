//! The pure rule that turns what the Verify commands did into `PASS` or `BLOCK`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Contract, Criterion, Priority, REGRESSION, SMALL_CHANGE, Verify};
use crate::path::WsPath;
use crate::verification::{FailureClass, Outcome};

/// What the journal keeps of one run of a Verify command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    /// A file that the command runs and the task wrote.
    pub edited_script: Option<WsPath>,
}

pub struct Standing<'a> {
    pub criterion: &'a Criterion,
    pub proof: Option<&'a Proof>,
}

impl Standing<'_> {
    pub fn passes(&self) -> bool {
        self.proof.is_some_and(|run| run.outcome == Outcome::Passed && run.edited_script.is_none())
    }

    pub fn blocks(&self) -> bool {
        self.criterion.priority == Priority::Must && !self.passes()
    }

    pub fn reason(&self) -> String {
        let Some(Proof { outcome, exit_code, edited_script }) = self.proof else {
            return match self.criterion.verify {
                Verify::Command(_) => "not verified: its command did not run".into(),
                Verify::Manual(_) => "needs a person to verify it".into(),
            };
        };
        match (outcome, exit_code, edited_script) {
            (Outcome::Passed, _, None) => "its command passed".into(),
            (Outcome::Passed, _, Some(script)) => {
                format!("needs a person: its command runs {script}, which the task edited")
            }
            (Outcome::NoTarget, ..) => "not verified: its command ran no test".into(),
            (Outcome::Failed(FailureClass::CodeDefect), Some(code @ 1..), _) => {
                format!("failed with exit code {code}")
            }
            (Outcome::Failed(class), ..) => class.describe().into(),
        }
    }
}

/// A contract against one run of the checks.
pub struct Assessment<'a> {
    pub standings: Vec<Standing<'a>>,
    /// Why a maintenance contract is not enough for the change.
    pub shortfall: Option<String>,
}

impl Contract {
    pub(crate) fn assess<'a>(
        &'a self,
        proofs: Option<&'a BTreeMap<String, Proof>>,
        changed_lines: Option<usize>,
    ) -> Assessment<'a> {
        let standing = |criterion: &'a Criterion| Standing {
            criterion,
            proof: proofs.and_then(|proofs| proofs.get(&criterion.id)),
        };
        let is_small = changed_lines.is_some_and(|lines| lines <= SMALL_CHANGE);
        let shortfall = (self.lacks_regression() && !is_small).then(|| {
            format!(
                "a maintenance change of over {SMALL_CHANGE} lines needs a `must` regression \
                 criterion ({REGRESSION}-1)"
            )
        });
        Assessment { standings: self.criteria.iter().map(standing).collect(), shortfall }
    }
}

impl Assessment<'_> {
    /// `AC-R` stands for the regression criterion that is missing.
    pub fn blocking_ids(&self) -> Vec<&str> {
        let listed = self.blockers().map(|standing| standing.criterion.id.as_str());
        listed.chain(self.shortfall.as_ref().map(|_| REGRESSION)).collect()
    }

    pub fn verdict(&self) -> &'static str {
        if self.blocking_ids().is_empty() { "PASS" } else { "BLOCK" }
    }

    fn blockers(&self) -> impl Iterator<Item = &Standing<'_>> {
        self.standings.iter().filter(|standing| standing.blocks())
    }

    /// The `must` criteria whose commands failed.
    pub fn failures(&self) -> Vec<(&str, FailureClass)> {
        let failures = self.blockers().filter_map(|standing| match standing.proof?.outcome {
            Outcome::Failed(class) => Some((standing.criterion.id.as_str(), class)),
            Outcome::Passed | Outcome::NoTarget => None,
        });
        failures.collect()
    }

    /// Why a person must decide even if nothing has failed.
    pub(crate) fn doubts(&self) -> Vec<String> {
        let is_doubtful = |standing: &&Standing| match standing.proof {
            Some(Proof { outcome: Outcome::Failed(_), .. }) => false,
            Some(Proof { edited_script: Some(_), .. }) => true,
            _ => standing.blocks(),
        };
        let doubtful = self.standings.iter().filter(is_doubtful);
        let doubts = doubtful.map(|one| format!("{} {}", one.criterion.id, one.reason()));
        doubts.chain(self.shortfall.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contract(head: &str, criteria: &[(&str, &str, &str)]) -> Contract {
        let block = |(id, priority, verify): &(&str, &str, &str)| {
            format!(
                "### {id}\nGiven: a\nWhen: b\nThen: c\nPriority: {priority}\nVerify: {verify}\n"
            )
        };
        Contract::parse(&format!("{head}\n{}", criteria.iter().map(block).collect::<String>()))
            .unwrap()
    }

    fn proofs(runs: &[(&str, Outcome)]) -> BTreeMap<String, Proof> {
        let proof = |outcome| Proof { outcome, exit_code: None, edited_script: None };
        runs.iter().map(|(id, outcome)| (id.to_string(), proof(*outcome))).collect()
    }

    #[test]
    fn only_a_must_that_has_not_passed_blocks() {
        let failed = Outcome::Failed(FailureClass::CodeDefect);
        let contract = contract(
            "",
            &[
                ("AC-1", "must", "`a`"),
                ("AC-2", "must", "`b`"),
                ("AC-3", "must", "look"),
                ("AC-4", "must", "`never run`"),
                ("AC-5", "should", "`c`"),
                ("AC-6", "nice-to-have", "look"),
            ],
        );
        let proofs = proofs(&[("AC-1", Outcome::Passed), ("AC-2", failed), ("AC-5", failed)]);
        let assessment = contract.assess(Some(&proofs), None);
        assert_eq!(assessment.blocking_ids(), ["AC-2", "AC-3", "AC-4"]);
        assert_eq!(assessment.failures(), [("AC-2", FailureClass::CodeDefect)]);
        let doubts =
            ["AC-3 needs a person to verify it", "AC-4 not verified: its command did not run"];
        assert_eq!(assessment.doubts(), doubts);
    }

    #[test]
    fn maintenance_needs_a_must_regression_criterion_beyond_five_lines() {
        for (id, priority, lines, verdict) in [
            ("AC-1", "must", 5, "PASS"),
            ("AC-1", "must", 6, "BLOCK"),
            ("AC-R-1", "should", 6, "BLOCK"),
            ("AC-RUN-1", "must", 6, "BLOCK"),
            ("AC-R-1", "must", 6, "PASS"),
        ] {
            let contract = contract("**Type**: maintenance", &[(id, priority, "`a`")]);
            let proofs = proofs(&[(id, Outcome::Passed)]);
            assert_eq!(contract.assess(Some(&proofs), Some(lines)).verdict(), verdict, "{id}");
        }
    }
}
