//! Anthropic's Messages API.

use std::collections::BTreeMap;

use cocode_core::ports::Usage;
use serde_json::{Map, Value, json};

use super::{Call, Dialect, Message, Question, Reader, Reply, Stop, ToolResult, append, string};

pub const VERSION: &str = "2026-10-21";
const MAX_TOKENS: u32 = 32_000;

struct Messages {
    model: String,
    max_tokens: u32,
}

pub(super) fn dialect(model: String, max_tokens: Option<u32>, window: u32) -> Box<dyn Dialect> {
    let max_tokens = max_tokens.unwrap_or(MAX_TOKENS.min(window.div_ceil(5)));
    Box::new(Messages { model, max_tokens })
}

impl Dialect for Messages {
    fn body(&self, question: &Question) -> Value {
        let mut messages: Vec<_> = question.messages.iter().filter_map(message).collect();
        let mut system = json!({"type": "text", "text": question.system});
        let mut body = json!({"model": self.model, "max_tokens": self.max_tokens, "stream": true});
        // Without tools it is a question asked once, which a cache would only make dearer.
        if !question.tools.is_empty() {
            // The newest mark writes the cache, and the one before reads what the last request wrote.
            let from_user = messages.iter_mut().rev().filter(|message| message["role"] == "user");
            let ends =
                from_user.filter_map(|message| message["content"].as_array_mut()?.last_mut());
            for block in ends.take(2).chain([&mut system]) {
                block["cache_control"] = json!({"type": "ephemeral"});
            }
            let tools = question.tools.iter().map(|tool| {
                json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
            });
            body["tools"] = tools.collect();
        }
        body["system"] = json!([system]);
        body["messages"] = messages.into();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Blocks>::default()
    }
}

fn message(message: &Message) -> Option<Value> {
    let result = |ToolResult { call_id, outcome }: &ToolResult| {
        let (Ok(text) | Err(text)) = outcome;
        json!({"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": outcome.is_err()})
    };
    let content = match message {
        Message::User(text) => json!([{"type": "text", "text": text}]),
        Message::Results(results) => results.iter().map(result).collect(),
        Message::Assistant(reply) => return reply.wire.clone(),
    };
    Some(json!({"role": "user", "content": content}))
}

#[derive(Default)]
struct Blocks {
    by_index: BTreeMap<Option<u64>, Map<String, Value>>,
    stop: Option<Stop>,
    /// Later events repeat these as totals.
    counts: BTreeMap<String, u64>,
}

impl Blocks {
    fn count(&mut self, usage: &Value) {
        let fields = usage.as_object().into_iter().flatten();
        self.counts
            .extend(fields.filter_map(|(name, count)| Some((name.clone(), count.as_u64()?))));
    }
}

impl Reader for Blocks {
    fn read<'a>(&mut self, event: &'a Value) -> &'a str {
        let (index, delta) = (event["index"].as_u64(), &event["delta"]);
        match string(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => {
                let block = &event["content_block"];
                self.by_index.insert(index, block.as_object().cloned().unwrap_or_default());
                return string(&block["text"]);
            }
            "content_block_delta" => {
                let block = self.by_index.entry(index).or_default();
                for field in ["text", "thinking", "partial_json"] {
                    if let Some(more) = delta[field].as_str() {
                        append(block, field, more);
                    }
                }
                // It comes whole, and a later one takes its place.
                block.extend(delta.get("signature").map(|new| ("signature".into(), new.clone())));
                return string(&delta["text"]);
            }
            "message_delta" => {
                self.count(&event["usage"]);
                let stop = delta["stop_reason"].as_str().map(|reason| match reason {
                    "max_tokens" | "model_context_window_exceeded" | "pause_turn" => {
                        Stop::TokenLimit
                    }
                    "refusal" => Stop::Refusal,
                    _ => Stop::Done,
                });
                self.stop = stop.or(self.stop);
            }
            _ => {}
        }
        ""
    }

    fn finish(self: Box<Self>, saw_end: bool) -> Option<Reply> {
        let stop = self.stop.or(saw_end.then_some(Stop::Done))?;
        let (mut text, mut calls, mut content) = (String::new(), Vec::new(), Vec::new());
        for mut block in self.by_index.into_values() {
            let streamed = block.remove("partial_json").unwrap_or_default();
            let mut block = Value::Object(block);
            match string(&block["type"]) {
                // The API refuses to take these back.
                "" => continue,
                "text" if string(&block["text"]).trim().is_empty() => continue,
                "thinking" if string(&block["signature"]).is_empty() => continue,
                "text" => text += string(&block["text"]),
                "tool_use" => {
                    let arguments = match string(&streamed) {
                        "" => block["input"].to_string(),
                        json => json.to_owned(),
                    };
                    let (id, name) = (string(&block["id"]).into(), string(&block["name"]).into());
                    let call = Call { id, name, arguments };
                    block["input"] = call.input().unwrap_or(json!({}));
                    calls.push(call);
                }
                _ => {}
            }
            content.push(block);
        }
        let count = |name| self.counts.get(name).copied().unwrap_or(0);
        let usage = Usage {
            input_tokens: count("input_tokens")
                .saturating_add(count("cache_creation_input_tokens")),
            cached_tokens: count("cache_read_input_tokens"),
            output_tokens: count("output_tokens"),
        };
        let is_empty = text.is_empty() && calls.is_empty();
        let wire = (!is_empty).then(|| json!({"role": "assistant", "content": content}));
        Some(Reply { text, calls, stop, usage, wire })
    }
}
