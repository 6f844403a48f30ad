//! The JSON that scripts rely on. Add fields freely; never rename one.

use std::borrow::Borrow;
use std::time::SystemTime;

use serde::Serialize;

use crate::contract::{Assessment, Priority, Standing};
use crate::engine::TaskView;
use crate::entry::{Entry, Hash};
use crate::history::FolderChange;
use crate::path::WsPath;
use crate::ports::{Denial, Level, Usage};
use crate::report;
use crate::settings::AgentKind;
use crate::task::{self, Approval, Backend, CompletionMode, Status, TaskId};
use crate::verification::{CheckResult, FailureClass, Method, Outcome};

pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

#[derive(Serialize)]
pub struct Task<'a> {
    id: TaskId,
    prompt: &'a str,
    status: &'static str,
    reason: Option<&'a str>,
    completion_mode: CompletionMode,
    pending_approval_kind: &'static str,
    agent_backend_kind: &'static str,
    agent_backend_provider: Option<&'a str>,
    agent: Option<&'a str>,
    confinement: Option<Level>,
    created: String,
    retry_count: u32,
    attempt_no: u32,
    snapshots: Vec<Snapshot<'a>>,
    folders: Vec<Folder<'a>>,
    staged: Vec<Staged<'a>>,
    verification_log: Vec<Check>,
    stale: bool,
    usage: Usage,
    statistics: Statistics<'a>,
    plan: Option<Plan>,
    denials: &'a [Denial],
    edit_locks: &'a [WsPath],
    waiting_for: Option<String>,
    question: Option<&'a str>,
    contract: Option<Contract>,
}

#[derive(Serialize)]
struct Contract {
    verdict: &'static str,
    ac_results: Vec<Criterion>,
    blocking_acs: Vec<String>,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Criterion {
    ac: String,
    title: String,
    priority: Priority,
    pass: bool,
    reason: String,
}

#[derive(Serialize)]
struct Snapshot<'a> {
    sequence_no: u32,
    attempt_no: u32,
    path: &'a WsPath,
    time: String,
    undone: bool,
    observed: bool,
    base_content_hash: Option<Hash>,
    result_content_hash: Option<Hash>,
}

#[derive(Serialize)]
struct Folder<'a> {
    path: &'a WsPath,
    change: &'static str,
}

#[derive(Serialize)]
struct Staged<'a> {
    path: &'a WsPath,
}

#[derive(Serialize)]
struct Check {
    attempt_no: u32,
    method: Method,
    result: &'static str,
    failure_class: Option<FailureClass>,
    no_target: Option<&'static str>,
    count: u32,
    exit_code: Option<i32>,
}

#[derive(Serialize)]
struct Statistics<'a> {
    files: Vec<File<'a>>,
    tool_calls: u32,
    duration_ms: u128,
    tokens: u64,
    cost: Vec<Cost<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a WsPath,
    edits: usize,
}

#[derive(Serialize)]
struct Cost<'a> {
    amount: f64,
    currency: &'a str,
}

#[derive(Serialize)]
struct Plan {
    name: String,
    position: usize,
    total: usize,
}

impl Task<'_> {
    /// Laid out and indented as an item of a list.
    pub(crate) fn to_list_item(&self) -> String {
        let list = serde_json::to_string_pretty(&[self]).expect("it has no map, so it cannot fail");
        list["[\n".len()..list.len() - "\n]".len()].to_owned()
    }
}

impl<'a, T: Borrow<task::Task>> From<&'a TaskView<T>> for Task<'a> {
    fn from(view: &'a TaskView<T>) -> Self {
        let task: &task::Task = view.task.borrow();
        let (agent_backend_kind, agent_backend_provider, agent) = match &task.spec.backend {
            Backend::Command(_) => ("command", None, None),
            Backend::Agent { name, kind, .. } => match kind {
                AgentKind::Anthropic => ("cocode_agent", Some("anthropic"), Some(name.as_str())),
                AgentKind::Openai => ("cocode_agent", Some("openai"), Some(name.as_str())),
                AgentKind::Acp => ("cocode_acp", Some(name.as_str()), Some(name.as_str())),
            },
        };
        let checks = task.check_rounds.iter().flat_map(|round| {
            round.results.iter().map(|result| Check::new(round.attempt_no, result))
        });
        Self {
            id: task.id,
            prompt: &task.spec.prompt,
            status: task.status.name(),
            reason: task.reason.as_deref(),
            completion_mode: task.spec.mode,
            pending_approval_kind: match task.status {
                Status::AwaitingApproval(Approval::Completion) => "completion",
                Status::AwaitingApproval(Approval::TestChange) => "test_change",
                _ => "none",
            },
            agent_backend_kind,
            agent_backend_provider,
            agent,
            confinement: task.confinement,
            created: timestamp(task.created),
            retry_count: task.retry_count,
            attempt_no: task.attempt_no,
            snapshots: task.snapshots.iter().map(Snapshot::from).collect(),
            folders: task.edited_folders().into_iter().map(Folder::from).collect(),
            staged: task.proposed().map(|change| Staged { path: &change.path }).collect(),
            verification_log: checks.collect(),
            stale: view.stale,
            usage: task.usage,
            statistics: report::Statistics::of(task).into(),
            plan: (task.spec.plan.as_ref().map(|plan| plan.place_of(task.id))).map(|at| Plan {
                name: at.name,
                position: at.position,
                total: at.total,
            }),
            denials: &task.denials,
            edit_locks: &view.locks,
            waiting_for: view.activity.waiting.as_ref().map(ToString::to_string),
            question: view.activity.question.as_deref(),
            contract: task.assessment().map(Contract::from),
        }
    }
}

impl<'a> From<&'a task::Snapshot> for Snapshot<'a> {
    fn from(snapshot: &'a task::Snapshot) -> Self {
        let hash = |side: Option<Entry>| side.map(|entry| entry.hash);
        Self {
            sequence_no: snapshot.sequence_no,
            attempt_no: snapshot.attempt_no,
            path: &snapshot.change.path,
            time: timestamp(snapshot.time),
            undone: snapshot.undone,
            observed: snapshot.origin.is_scanned(),
            base_content_hash: hash(snapshot.change.base),
            result_content_hash: hash(snapshot.change.result),
        }
    }
}

impl<'a> From<&'a FolderChange> for Folder<'a> {
    fn from(FolderChange { path, base, result }: &'a FolderChange) -> Self {
        let change = match (base, result) {
            (None, _) => "created",
            (_, None) => "removed",
            _ => "mode",
        };
        Self { path, change }
    }
}

impl From<Assessment<'_>> for Contract {
    fn from(assessment: Assessment<'_>) -> Self {
        let result = |standing: &Standing| Criterion {
            ac: standing.criterion.id.clone(),
            title: standing.criterion.title.clone(),
            priority: standing.criterion.priority,
            pass: standing.passes(),
            reason: standing.reason(),
        };
        Self {
            verdict: assessment.verdict(),
            ac_results: assessment.standings.iter().map(result).collect(),
            blocking_acs: assessment.blocking_ids().into_iter().map(String::from).collect(),
            reason: assessment.shortfall,
        }
    }
}

impl Check {
    fn new(
        attempt_no: u32,
        &CheckResult { method, outcome, count, exit_code }: &CheckResult,
    ) -> Self {
        let (result, failure_class, no_target) = match outcome {
            Outcome::Passed => ("passed", None, None),
            Outcome::Failed(class) => ("failed", Some(class), None),
            Outcome::NoTarget => ("no_target", None, Some(method.no_target_code())),
        };
        Self { attempt_no, method, result, failure_class, no_target, count, exit_code }
    }
}

impl<'a> From<report::Statistics<'a>> for Statistics<'a> {
    fn from(statistics: report::Statistics<'a>) -> Self {
        let cost = statistics.cost.iter();
        Self {
            files: statistics.edits.into_iter().map(|(path, edits)| File { path, edits }).collect(),
            tool_calls: statistics.tool_calls,
            duration_ms: statistics.duration.as_millis(),
            tokens: statistics.usage.counted(),
            cost: cost.map(|it| Cost { amount: it.amount(), currency: &it.currency }).collect(),
        }
    }
}
