//! Check results, and what follows from them.

mod advice;
mod verdict;

pub(crate) use advice::retry_message;
use serde::{Deserialize, Serialize};
pub(crate) use verdict::{Evidence, Interference, Verdict};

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
    pub(crate) fn no_target_code(self) -> &'static str {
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
    pub(crate) fn is_environment(self) -> bool {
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
