//! Contracts: a task's acceptance criteria, and cocode's verdict on them.

mod markdown;
mod parse;
mod scripts;
mod verdict;

use std::fmt;

pub use parse::ContractError;
pub(crate) use scripts::edited_script;
use serde::{Deserialize, Serialize};
pub use verdict::{Assessment, Proof, Standing};

/// A maintenance change of at most this many lines needs no regression criterion.
pub(crate) const SMALL_CHANGE: usize = 5;
const REGRESSION: &str = "AC-R";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub maintenance: bool,
    pub criteria: Vec<Criterion>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    /// In capitals, as `AC-1` or `AC-R-2`.
    pub id: String,
    pub title: String,
    pub given: String,
    pub when: String,
    pub then: String,
    pub priority: Priority,
    pub verify: Verify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Priority {
    Must,
    Should,
    NiceToHave,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verify {
    Command(String),
    /// What a person is to do, if the contract says.
    Manual(String),
}

impl Priority {
    pub fn name(self) -> &'static str {
        match self {
            Self::Must => "must",
            Self::Should => "should",
            Self::NiceToHave => "nice-to-have",
        }
    }
}

impl Criterion {
    pub fn command(&self) -> Option<&str> {
        match &self.verify {
            Verify::Command(line) => Some(line),
            Verify::Manual(_) => None,
        }
    }
}

impl Contract {
    /// Whether the size of the change decides the verdict.
    pub(crate) fn lacks_regression(&self) -> bool {
        let guards = |criterion: &Criterion| {
            criterion.priority == Priority::Must
                && criterion.id.strip_prefix(REGRESSION).is_some_and(|rest| {
                    rest.starts_with(|next: char| next == '-' || next.is_ascii_digit())
                })
        };
        self.maintenance && !self.criteria.iter().any(guards)
    }
}

/// What the agent is shown.
impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "This task has a contract, which cannot change. After your turn cocode runs each \
             Verify command and gives the verdict; every `must` has to hold. Do not edit a script \
             that a Verify command runs.",
        )?;
        if self.maintenance {
            f.write_str(" It is maintenance: keep the change small and all else as it works now.")?;
        }
        for Criterion { id, title, given, when, then, priority, verify } in &self.criteria {
            write!(f, "\n\n{id} ({}): {title}", priority.name())?;
            write!(f, "\nGiven {given}\nWhen {when}\nThen {then}\n")?;
            match verify {
                Verify::Command(line) => write!(f, "Verify: `{line}`")?,
                Verify::Manual(how) if how.is_empty() => f.write_str("A person verifies it.")?,
                Verify::Manual(how) => write!(f, "A person verifies it: {how}")?,
            }
        }
        Ok(())
    }
}
