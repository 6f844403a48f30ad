//! What the adapters tell and answer, as far as cocode asks.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

/// Logging packages colour their lines whether or not a terminal reads them.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));

pub enum Event {
    Output {
        text: String,
        is_error: bool,
    },
    /// What a slow start is doing.
    Progress(String),
    /// The program runs, and can be reloaded.
    Started,
    VmService(String),
    Stopped {
        thread: u64,
        reason: String,
    },
    Continued {
        thread: u64,
    },
    /// One event of package:test's protocol.
    Test(Value),
    /// With the reason, if the adapter failed. Whatever follows the first means nothing.
    Ended(Option<String>),
}

impl Event {
    pub(super) fn output(text: &str, is_error: bool) -> Self {
        Self::Output { text: COLOUR.replace_all(text, "").into(), is_error }
    }

    /// Nothing for an event that cocode has no use for.
    pub(super) fn named(name: &str, body: Value) -> Option<Self> {
        let text = |field: &str| body[field].as_str().map(str::to_owned);
        let thread = body["threadId"].as_u64();
        Some(match name {
            "output" => Self::output(body["output"].as_str()?, body["category"] == "stderr"),
            "dart.progressStart" | "dart.progressUpdate" => Self::Progress(text("message")?),
            "dart.debuggerUris" => Self::VmService(text("vmServiceUri")?),
            "flutter.appStarted" => Self::Started,
            // The adapter itself resumes an isolate that waits at its start or its end.
            "stopped" if body["reason"] != "entry" && body["reason"] != "exit" => {
                Self::Stopped { thread: thread?, reason: text("text").or(text("reason"))? }
            }
            "continued" => Self::Continued { thread: thread? },
            "thread" if body["reason"] == "exited" => Self::Continued { thread: thread? },
            "dart.testNotification" => Self::Test(body),
            "terminated" => Self::Ended(None),
            _ => return None,
        })
    }
}

#[derive(Deserialize)]
pub struct Frame {
    pub id: u64,
    pub name: String,
    /// Nothing for a gap between asynchronous calls.
    pub source: Option<Source>,
    /// Counted from 1, as `column` is.
    pub line: usize,
    pub column: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub path: Option<PathBuf>,
    presentation_hint: Option<String>,
}

impl Frame {
    /// Whether it is in the workspace's own code rather than the SDK's or a dependency's.
    pub fn is_own(&self) -> bool {
        self.source.as_ref().is_some_and(|at| at.path.is_some() && at.presentation_hint.is_none())
    }
}

/// A scope, a variable or the result of an expression.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Variable {
    pub name: String,
    #[serde(alias = "result")]
    pub value: String,
    /// What to ask for to get its parts, or 0.
    pub variables_reference: u64,
    /// The length of a list or a set. A map does not tell its own.
    pub indexed_variables: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exceptions {
    Never,
    #[default]
    Uncaught,
    All,
}

#[derive(Clone, Copy)]
pub enum Resume {
    Continue,
    StepOver,
    StepIn,
    StepOut,
}

pub enum Reloaded {
    Yes,
    /// With the compiler's errors, or why the app refused.
    No(String),
    /// The adapter was asked, and it does not tell how that went.
    Unknown,
}
