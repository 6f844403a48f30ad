//! Turns what an agent reports into the task's log.

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    ContentBlock, Plan, PlanEntryStatus, RequestPermissionRequest, SessionUpdate, ToolCallId,
    ToolCallStatus, ToolCallUpdate, UsageUpdate,
};
use cocode_core::cost::Cost;
use cocode_core::ports::{AgentError, Turn, Working};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::SetOnce;

use crate::secrets::Secrets;
use crate::text;

/// Past this many calls, one that is only announced counts against the turn's limit too.
const MOST_DRAFTS: usize = 10_000;

pub struct Updates {
    turn: Arc<dyn Turn>,
    secrets: Secrets,
    state: Mutex<State>,
    over_limit: SetOnce<AgentError>,
}

#[derive(Default)]
struct State {
    /// Before the prompt an agent only replays its session, which the log has already.
    prompted: bool,
    unsaid: String,
    plan: String,
    calls: HashMap<ToolCallId, Call>,
}

#[derive(Default)]
struct Call {
    title: String,
    logged: bool,
    running: Option<Working>,
}

impl Updates {
    pub fn new(turn: Arc<dyn Turn>, secrets: Secrets) -> Self {
        Self { turn, secrets, state: Mutex::default(), over_limit: SetOnce::new() }
    }

    pub fn begin(&self) {
        self.state.lock().prompted = true;
    }

    /// Resolves when the agent has made more tool calls than it may.
    pub async fn over_limit(&self) -> AgentError {
        self.over_limit.wait().await.clone()
    }

    pub fn show(&self, update: SessionUpdate) {
        self.turn.alive();
        if !self.state.lock().prompted {
            return;
        }
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(content) = chunk.content {
                    let unsaid = &mut self.state.lock().unsaid;
                    *unsaid += &content.text;
                    self.say(&self.secrets.take_safe(unsaid));
                }
            }
            SessionUpdate::ToolCall(call) => self.track(&call.into()),
            SessionUpdate::ToolCallUpdate(update) => self.track(&update),
            SessionUpdate::Plan(plan) => self.plan(&plan),
            SessionUpdate::Notice(notice) => self.notice(&notice.title),
            SessionUpdate::UsageUpdate(UsageUpdate { cost: Some(cost), .. }) => {
                self.turn.bill(Cost::new(cost.amount, &self.secrets.hide(&cost.currency)));
            }
            _ => {}
        }
    }

    /// What to ask the user about a request for permission.
    pub fn question(&self, request: &RequestPermissionRequest) -> String {
        self.track(&request.tool_call);
        let calls = &self.state.lock().calls;
        let title = calls.get(&request.tool_call.tool_call_id).map_or("", |call| &call.title);
        // The title may be the agent's own account of a command; the user must see the command.
        let input = request.tool_call.fields.raw_input.as_ref();
        let command = input.and_then(|input| input["command"].as_str());
        self.secrets.hide(&match command.filter(|command| !title.contains(command)) {
            Some(command) => format!("{title}: {command}"),
            None => title.to_owned(),
        })
    }

    /// Says the end of a message, which was held back in case it began a key.
    pub fn flush(&self) {
        self.say(&std::mem::take(&mut self.state.lock().unsaid));
    }

    fn say(&self, text: &str) {
        if !text.is_empty() {
            self.turn.say(text);
        }
    }

    fn notice(&self, text: &str) {
        self.flush();
        self.turn.notice(&text::head(&self.secrets.hide(text), 4_000));
    }

    fn track(&self, ToolCallUpdate { tool_call_id, fields, .. }: &ToolCallUpdate) {
        let mut call = self.state.lock().calls.remove(tool_call_id).unwrap_or_default();
        call.title = fields.title.clone().unwrap_or(call.title);
        let status = fields.status.unwrap_or_default();
        // A call is announced while the model still writes its input, with a stand-in title.
        let input = fields.raw_input.as_ref().and_then(Value::as_object);
        let is_draft = status == ToolCallStatus::Pending
            && input.is_some_and(|input| input.keys().all(|key| key == "cwd"))
            && self.state.lock().calls.len() < MOST_DRAFTS;
        if !call.logged && !is_draft {
            call.logged = true;
            self.flush();
            // Some agents give only the tool's name.
            let file =
                fields.locations.iter().flatten().next().filter(|_| !call.title.contains(' '));
            let file = file.map(|file| file.path.display().to_string()).unwrap_or_default();
            let summary = self.secrets.hide(&format!("{} {file}", call.title));
            match self.turn.tool(&text::summary(&summary)) {
                Ok(working) => call.running = Some(working),
                Err(error) => drop(self.over_limit.set(error)),
            }
        }
        if matches!(status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
            call.running = None;
        }
        self.state.lock().calls.insert(tool_call_id.clone(), call);
    }

    fn plan(&self, plan: &Plan) {
        let lines = plan.entries.iter().map(|entry| {
            let mark = match entry.status {
                PlanEntryStatus::Completed => 'x',
                PlanEntryStatus::InProgress => '>',
                _ => ' ',
            };
            format!("\n[{mark}] {}", entry.content)
        });
        let lines: String = lines.collect();
        let before = std::mem::replace(&mut self.state.lock().plan, lines.clone());
        if lines != before && !lines.is_empty() {
            self.notice(&format!("plan:{lines}"));
        }
    }
}
