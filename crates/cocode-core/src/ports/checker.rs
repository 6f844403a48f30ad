use std::io;
use std::path::Path;

use async_trait::async_trait;

use super::Confined;
use crate::path::WsPath;
use crate::verification::{CheckResult, FailureClass, Method, Outcome};

/// Runs the checks of one kind of project.
#[async_trait]
pub trait Checker: Send + Sync {
    /// Runs the methods of `request` and reports each through `run` as it ends.
    async fn check(&self, request: &CheckRequest, run: &dyn CheckRun);

    /// Whether the checks pass judgement on this file, so that they must not also write it.
    fn judges(&self, _path: &WsPath) -> bool {
        false
    }

    /// Clears what an agent could have planted for the tools, ahead of [`Self::command`].
    async fn prepare_commands(&self, _confined: &dyn Confined) -> io::Result<()> {
        Ok(())
    }

    /// Runs a contract's Verify command with the tools that the checks use.
    async fn command(&self, line: &str, confined: &dyn Confined) -> CommandReport;

    /// Current problems in these files, or in all, as short text for an agent.
    async fn diagnostics(&self, paths: &[WsPath], confined: &dyn Confined) -> io::Result<String>;
}

pub struct CheckRequest {
    pub methods: Vec<Method>,
    /// Every file that the agent's edits leave different, in path order.
    pub edited: Vec<WsPath>,
    pub vm_service: Option<String>,
}

/// Raw output has no `Serialize`, so that it cannot reach the journal.
pub struct Report {
    pub result: CheckResult,
    /// What the tool printed, for the Problems tab. Lines may hold `path:line:column`.
    pub raw: String,
    /// The few lines that an agent needs in order to mend a code defect.
    pub advice: String,
}

/// Like a [`Report`], for a command that is no method.
pub struct CommandReport {
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub raw: String,
    pub advice: String,
}

impl CommandReport {
    pub fn failed(class: FailureClass, raw: String) -> Self {
        Self { outcome: Outcome::Failed(class), exit_code: None, raw, advice: String::new() }
    }
}

/// The engine's side of one run of the checks.
#[async_trait]
pub trait CheckRun: Send + Sync {
    /// The real workspace root, for reading.
    fn root(&self) -> &Path;

    /// An edited file's bytes with this task's edits taken out; `None` if it would not exist.
    fn original(&self, path: &WsPath) -> io::Result<Option<Vec<u8>>>;

    /// A boundary on the real workspace. What children write there is the task's, but a change
    /// to a protected file is thrown away.
    async fn confine(&self) -> io::Result<Box<dyn Confined>>;

    /// A boundary on a throwaway copy of the workspace with this task's edits taken out.
    /// Of the tool output folders it has only the files directly in each `.dart_tool`.
    async fn confine_without_edits(&self) -> io::Result<Box<dyn Confined>>;

    /// Shows a method as running until it is reported. A timeout is recorded against it.
    fn begin(&self, method: Method);

    fn report(&self, report: Report);

    /// A reason why a person must decide even if all passes. It is journalled.
    fn concern(&self, text: String);
}
