//! Model providers: one neutral conversation, spoken in each API's [`Dialect`].

mod anthropic;
mod endpoint;
mod failure;
mod openai;

use std::time::Duration;

use cocode_core::ports::{AgentError, Turn, Usage};
use cocode_core::settings::{AgentSettings, Environment};
use serde_json::Value;

use self::endpoint::Endpoint;
pub use self::endpoint::{VENDORS, Vendor, parse_url};
use self::failure::Failure;

/// A cautious guess, for text that no provider has counted. Code and Hangul are near it.
pub const BYTES_PER_TOKEN: usize = 3;

pub enum Message {
    User(String),
    Assistant(Reply),
    /// One for each call of the reply before it.
    Results(Vec<ToolResult>),
}

pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Stop,
    pub usage: Usage,
    /// The message as the API wants it back, signatures and all. `None` if nothing is in it.
    wire: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Done,
    TokenLimit,
    Refusal,
}

pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON, unless the model wrote it wrongly or was cut off.
    pub arguments: String,
}

impl Call {
    /// The arguments, if they are a whole JSON object.
    pub fn input(&self) -> Option<Value> {
        let text = if self.arguments.trim().is_empty() { "{}" } else { &self.arguments };
        serde_json::from_str(text).ok().filter(Value::is_object)
    }
}

pub struct ToolResult {
    pub call_id: String,
    pub outcome: Result<String, String>,
}

pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

pub struct Question<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    /// Whether the answer is shown as the agent's message.
    pub aloud: bool,
}

trait Dialect: Send + Sync {
    fn body(&self, question: &Question) -> Value;

    fn reader(&self) -> Box<dyn Reader>;

    /// Changes later requests to suit a server that refused one with `message`, and says how.
    fn adapt(&mut self, _message: &str) -> Option<&'static str> {
        None
    }
}

/// Puts a reply together from the events of a stream. Unknown events are skipped.
trait Reader: Send {
    /// Returns the text that the event adds.
    fn read<'a>(&mut self, event: &'a Value) -> &'a str;

    /// `None` if the stream ended before the reply did.
    fn finish(self: Box<Self>, saw_end: bool) -> Option<Reply>;
}

pub enum AskError {
    TooLong,
    Agent(AgentError),
}

impl From<AgentError> for AskError {
    fn from(error: AgentError) -> Self {
        Self::Agent(error)
    }
}

pub struct Provider {
    endpoint: Endpoint,
    dialect: Box<dyn Dialect>,
    /// In tokens.
    pub context_window: usize,
}

/// How often a busy provider is asked again: for about two minutes in all.
const BUSY_RETRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_mins(10);

impl Provider {
    pub fn new(
        vendor: &Vendor,
        settings: &AgentSettings,
        env: &Environment,
    ) -> Result<Self, String> {
        let model = settings.model.as_deref().or(env.get(vendor.model_variable));
        let model = model.unwrap_or(vendor.model).trim().to_owned();
        let window = settings.context_window.map_or(vendor.context_window, u32::from);
        Ok(Self {
            endpoint: Endpoint::new(vendor, settings, env)?,
            dialect: (vendor.dialect)(model, settings.max_output_tokens.map(u32::from), window),
            context_window: window as usize,
        })
    }

    /// Returns only whole replies, so a request that is sent again can run no tool twice.
    pub async fn ask(
        &mut self,
        question: &Question<'_>,
        turn: &dyn Turn,
    ) -> Result<Reply, AskError> {
        let mut retries = 0;
        loop {
            let body = self.dialect.body(question).to_string();
            let size = body.len();
            let reader = self.dialect.reader();
            let (why, limit, asked) = match self.endpoint.post(body, reader, question, turn).await {
                Ok(mut reply) => {
                    reply.estimate_missing_usage(size);
                    turn.spend(reply.usage)?;
                    return Ok(reply);
                }
                Err(Failure::TooLong) => return Err(AskError::TooLong),
                Err(Failure::Denied(why)) => return Err(AgentError::Unresponsive(why).into()),
                Err(Failure::Rejected(why)) => {
                    turn.notice(self.dialect.adapt(&why).ok_or(AgentError::Failed(why))?);
                    continue;
                }
                Err(Failure::Busy { why, retry_after }) => (why, BUSY_RETRIES, retry_after),
                Err(Failure::Lost(why)) => (why, self.endpoint.reconnections(), None),
            };
            let pause = asked.unwrap_or_else(|| backoff(retries));
            if retries >= limit {
                let tries = retries + 1;
                return Err(AgentError::Unresponsive(format!("{why} (tried {tries} times)")).into());
            }
            if pause > LONGEST_RETRY_AFTER {
                let why = format!("{why}; it asks to wait {} minutes", pause.as_secs() / 60);
                return Err(AgentError::Unresponsive(why).into());
            }
            retries += 1;
            turn.notice(&format!("{why}; trying again in {:.1} s", pause.as_secs_f32()));
            wait(pause, turn).await;
        }
    }
}

/// Doubles each time, less up to a quarter so that several tasks do not come back at once.
fn backoff(retries: u32) -> Duration {
    let noise = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), retries) % 250;
    (FIRST_PAUSE * (1 << retries)).min(LONGEST_PAUSE).mul_f64(1.0 - noise as f64 / 1000.0)
}

/// cocode's own pause must not count as the provider's silence.
async fn wait(pause: Duration, turn: &dyn Turn) {
    let beat = async {
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            turn.alive();
        }
    };
    tokio::time::timeout(pause, beat).await.ok();
}

impl Reply {
    pub fn total_tokens(&self) -> usize {
        let Usage { input_tokens, cached_tokens, output_tokens } = self.usage;
        let total = input_tokens.saturating_add(cached_tokens).saturating_add(output_tokens);
        usize::try_from(total).unwrap_or(usize::MAX)
    }

    /// The budget and compaction must also work with a server that counts nothing.
    fn estimate_missing_usage(&mut self, request_bytes: usize) {
        if self.usage == Usage::default() {
            let reply_bytes = self.wire.as_ref().map_or(0, |wire| wire.to_string().len());
            self.usage.input_tokens = (request_bytes / BYTES_PER_TOKEN) as u64;
            self.usage.output_tokens = (reply_bytes / BYTES_PER_TOKEN) as u64;
        }
    }
}

/// Adds streamed text to a field of an object.
fn append(object: &mut serde_json::Map<String, Value>, field: &str, more: &str) {
    match object.get_mut(field) {
        Some(Value::String(text)) => text.push_str(more),
        _ => drop(object.insert(field.to_owned(), more.into())),
    }
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One event a line, in both dialects.
    const EVENTS: &str = r#"{"type":"message_start","message":{"usage":{"input_tokens":5}}}
{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}
{"type":"content_block_delta","index":0,"delta":{"thinking":"so","signature":"sig"}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"a"}}
{"type":"content_block_delta","index":1,"delta":{"partial_json":"{}"}}
{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}
{"choices":[{"delta":{"content":"hi","reasoning_details":[{"type":"reasoning.text","text":"so"}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{"}}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}}]}}]}
{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":5,"completion_tokens":7}}"#;

    #[test]
    fn a_mangled_stream_still_gives_a_conversation_that_can_be_sent_back() {
        for stream in cocode_testkit::fuzz::texts(EVENTS, 2000) {
            for vendor in &VENDORS {
                let dialect = (vendor.dialect)("model".into(), None, 1000);
                let mut reader = dialect.reader();
                for event in stream.lines().filter_map(|line| serde_json::from_str(line).ok()) {
                    reader.read(&event);
                }
                let reply = reader.finish(true).unwrap();
                reply.total_tokens();
                let is_sent = reply.wire.is_some();
                assert!(is_sent || reply.calls.is_empty(), "{stream}");
                let messages = &[Message::User("hi".into()), Message::Assistant(reply)];
                let tools = &[ToolSpec { name: "a", description: "", schema: Value::Null }];
                let body = dialect.body(&Question { system: "", tools, messages, aloud: true });
                let last = body["messages"].as_array().unwrap().last().unwrap();
                assert_eq!(last["role"] == "assistant", is_sent, "{stream}");
            }
        }
    }
}
