//! Check results, and the pure rule that turns them into a verdict.

use serde::{Deserialize, Serialize};

use crate::task::CompletionMode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Build,
    Test,
    HotReload,
    Analyze,
    Integrity,
}

impl Method {
    pub const ALL: [Self; 5] =
        [Self::Build, Self::Test, Self::HotReload, Self::Analyze, Self::Integrity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Test => "test",
            Self::HotReload => "hot_reload",
            Self::Analyze => "analyze",
            Self::Integrity => "integrity",
        }
    }

    /// Each method has exactly one way of having nothing to check.
    pub fn no_target_code(self) -> &'static str {
        match self {
            Self::Build => "no_target:build_no_configured_target",
            Self::Test => "no_target:test_zero_collected",
            Self::HotReload => "no_target:no_debug_session",
            Self::Analyze => "no_target:file_not_analyzed",
            Self::Integrity => "no_target:no_registered_parser",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureClass {
    #[serde(rename = "failure:code_defect")]
    CodeDefect,
    #[serde(rename = "failure:env_tool_unavailable")]
    ToolUnavailable,
    #[serde(rename = "failure:env_network_unreachable")]
    NetworkUnreachable,
    #[serde(rename = "failure:preexisting")]
    Preexisting,
    #[serde(rename = "failure:timeout")]
    Timeout,
}

impl FailureClass {
    pub fn is_environment(self) -> bool {
        matches!(self, Self::ToolUnavailable | Self::NetworkUnreachable)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::CodeDefect => "failed",
            Self::ToolUnavailable => "not verified: a tool is unavailable",
            Self::NetworkUnreachable => "not verified: the network is unreachable",
            Self::Preexisting => "fails with or without this task's edits",
            Self::Timeout => "ran out of time",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed(FailureClass),
    NoTarget,
}

/// What the journal keeps of one method's run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    pub method: Method,
    pub outcome: Outcome,
    /// New problems on a failure; tests passed on a pass of `test`.
    pub count: u32,
    pub exit_code: Option<i32>,
}

/// What follows from one run of the checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Complete,
    /// The agent gets another turn.
    Retry,
    /// The environment failed; the checks run again.
    RunAgain,
    /// A person decides, for this reason if it is not just the mode.
    Review(Option<String>),
    Fail(String),
}

/// Everything that a verdict depends on.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub results: &'a [CheckResult],
    /// Reasons why a pass would not be believable, such as a changed `analysis_options.yaml`.
    pub concerns: &'a [String],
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
        if let Some(why) = self.failure(|class| class == FailureClass::CodeDefect) {
            return match (self.can_retry, self.retries_left) {
                (true, true) => Verdict::Retry,
                (true, false) => Verdict::Fail(format!("{why}, and no retry is left")),
                (false, _) if automatic => Verdict::Fail(why),
                (false, _) => Verdict::Review(Some(why)),
            };
        }
        if self.runs_left && self.failure(FailureClass::is_environment).is_some() {
            return Verdict::RunAgain;
        }
        let mut doubts: Vec<_> = self.failure(|_| true).into_iter().collect();
        if !self.made_edits {
            doubts.push("it made no edit".into());
        } else if doubts.is_empty() && !self.has_qualifying_pass() {
            doubts.push("not verified: no check covered its edits".into());
        }
        doubts.extend_from_slice(self.concerns);
        match doubts.is_empty() {
            true if automatic => Verdict::Complete,
            true => Verdict::Review(None),
            false => Verdict::Review(Some(doubts.join("; "))),
        }
    }

    fn failure(&self, matches: impl Fn(FailureClass) -> bool) -> Option<String> {
        self.results.iter().find_map(|result| match result.outcome {
            Outcome::Failed(class) if matches(class) && class.is_environment() => {
                Some(class.describe().to_owned())
            }
            Outcome::Failed(class) if matches(class) => {
                Some(format!("{} {}", result.method.name(), class.describe()))
            }
            _ => None,
        })
    }

    /// A pass of `integrity` counts only when the other four had no target.
    fn has_qualifying_pass(&self) -> bool {
        let ended = |method, outcome| {
            self.results.iter().any(|result| result.method == method && result.outcome == outcome)
        };
        let others = || Method::ALL.into_iter().filter(|method| *method != Method::Integrity);
        others().any(|method| ended(method, Outcome::Passed))
            || ended(Method::Integrity, Outcome::Passed)
                && others().all(|method| ended(method, Outcome::NoTarget))
    }
}
