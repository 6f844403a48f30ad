//! OpenAI's chat completions, as OpenAI, Gemini, Ollama and gateways each bend it.

use std::sync::atomic::{AtomicU64, Ordering};

use cocode_core::ports::Usage;
use serde_json::{Map, Value, json};

use super::{Call, Dialect, Message, Question, Reader, Reply, Stop, ToolResult, append, string};

struct Chat {
    model: String,
    max_tokens: Option<u32>,
    /// OpenAI wants the newer name for the limit, and many other servers know only the older.
    newer_limit_name: bool,
    without_reasoning: bool,
    without_usage: bool,
}

pub(super) fn dialect(model: String, max_tokens: Option<u32>, _window: u32) -> Box<dyn Dialect> {
    Box::new(Chat {
        model,
        max_tokens,
        newer_limit_name: false,
        without_reasoning: false,
        without_usage: false,
    })
}

impl Dialect for Chat {
    fn body(&self, question: &Question) -> Value {
        let mut messages = vec![json!({"role": "system", "content": question.system})];
        for message in question.messages {
            match message {
                Message::User(text) => messages.push(json!({"role": "user", "content": text})),
                Message::Assistant(reply) => messages.extend(reply.wire.clone()),
                Message::Results(results) => messages.extend(results.iter().map(result)),
            }
        }
        let mut body = json!({"model": self.model, "stream": true});
        body["messages"] = messages.into();
        if !question.tools.is_empty() {
            let tools = question.tools.iter().map(|tool| {
                let function =
                    json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
                json!({"type": "function", "function": function})
            });
            body["tools"] = tools.collect();
        }
        if let Some(limit) = self.max_tokens {
            let name = if self.newer_limit_name { "max_completion_tokens" } else { "max_tokens" };
            body[name] = limit.into();
        }
        if self.without_reasoning {
            body["reasoning_effort"] = "none".into();
        }
        if !self.without_usage {
            body["stream_options"] = json!({"include_usage": true});
        }
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Deltas>::default()
    }

    fn adapt(&mut self, message: &str) -> Option<&'static str> {
        let changes = [
            (
                "reasoning_effort",
                &mut self.without_reasoning,
                "this model takes tools only with its reasoning off, so it is turned off",
            ),
            (
                "max_completion_tokens",
                &mut self.newer_limit_name,
                "the output limit is sent as max_completion_tokens",
            ),
            (
                "stream_options",
                &mut self.without_usage,
                "this server does not count tokens on request, so they may be estimated",
            ),
        ];
        let (_, made, notice) =
            changes.into_iter().find(|(word, made, _)| !**made && message.contains(word))?;
        *made = true;
        Some(notice)
    }
}

fn result(ToolResult { call_id, outcome }: &ToolResult) -> Value {
    let content = outcome.clone().unwrap_or_else(|why| format!("Error: {why}"));
    json!({"role": "tool", "tool_call_id": call_id, "content": content})
}

#[derive(Default)]
struct Deltas {
    text: String,
    /// Reasoning and signatures, which some servers insist on getting back.
    opaque: Map<String, Value>,
    details: Vec<Map<String, Value>>,
    calls: Vec<PartialCall>,
    stop: Option<Stop>,
    usage: Usage,
}

struct PartialCall {
    index: Option<u64>,
    call: Call,
    opaque: Map<String, Value>,
}

impl Deltas {
    /// Servers leave out the index, give every call index 0, or repeat or leave out the id.
    fn add_to_call(&mut self, delta: &Value) {
        let (index, id) = (delta["index"].as_u64(), string(&delta["id"]));
        let name = string(&delta["function"]["name"]);
        let arguments = match &delta["function"]["arguments"] {
            Value::Object(_) => delta["function"]["arguments"].to_string(),
            text => string(text).to_owned(),
        };
        let continued = self.calls.iter().rposition(|known| {
            let other_id = !id.is_empty() && !known.call.id.is_empty() && id != known.call.id;
            (index.is_none() || index == known.index)
                && !(other_id && (index.is_none() || !name.is_empty()))
        });
        let is_whole = |call: &Call| !call.arguments.is_empty() && call.input().is_some();
        let starts_anew = |at: &usize| {
            let call = &self.calls[*at].call;
            !name.is_empty() && (id.is_empty() || !arguments.is_empty()) && is_whole(call)
        };
        let at = continued.filter(|at| !starts_anew(at)).unwrap_or(self.calls.len());
        if at == self.calls.len() {
            let call = Call { id: String::new(), name: String::new(), arguments: String::new() };
            self.calls.push(PartialCall { index, call, opaque: Map::new() });
        }
        let PartialCall { call, opaque, .. } = &mut self.calls[at];
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                value.clone_into(field);
            }
        }
        call.arguments += &arguments;
        opaque.extend(fields(delta, |name| !matches!(name, "index" | "id" | "type" | "function")));
    }

    /// OpenRouter streams one signed thought as many details, and wants it back whole.
    fn add_detail(&mut self, detail: &Value) {
        let is_text = |kind: Option<&Value>| kind.is_some_and(|kind| kind == "reasoning.text");
        match self.details.last_mut() {
            Some(last)
                if is_text(last.get("type"))
                    && is_text(detail.get("type"))
                    && last.get("index") == detail.get("index") =>
            {
                append(last, "text", string(&detail["text"]));
                last.extend(fields(detail, |name| name != "text"));
            }
            _ => self.details.push(fields(detail, |_| true).collect()),
        }
    }
}

fn fields(object: &Value, keep: fn(&str) -> bool) -> impl Iterator<Item = (String, Value)> {
    let all = object.as_object().into_iter().flatten();
    all.filter(move |(name, value)| keep(name) && !value.is_null())
        .map(|(name, value)| (name.clone(), value.clone()))
}

impl Reader for Deltas {
    fn read<'a>(&mut self, event: &'a Value) -> &'a str {
        let usage = &event["usage"];
        if let Some(input) = usage["prompt_tokens"].as_u64() {
            let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
            self.usage = Usage {
                input_tokens: input.saturating_sub(cached),
                cached_tokens: cached,
                output_tokens: usage["completion_tokens"].as_u64().unwrap_or(0),
            };
        }
        let choice = &event["choices"][0];
        self.stop = match string(&choice["finish_reason"]) {
            "" => self.stop,
            "length" => Some(Stop::TokenLimit),
            "content_filter" => Some(Stop::Refusal),
            _ => self.stop.or(Some(Stop::Done)),
        };
        let delta = &choice["delta"];
        let list = |name: &str| delta[name].as_array().into_iter().flatten();
        list("tool_calls").for_each(|call| self.add_to_call(call));
        list("reasoning_details").for_each(|detail| self.add_detail(detail));
        if let Some(more) = delta["reasoning_content"].as_str() {
            append(&mut self.opaque, "reasoning_content", more);
        }
        self.opaque.extend(fields(delta, |name| name == "extra_content"));
        let text = delta["content"].as_str().unwrap_or(string(&delta["refusal"]));
        self.text += text;
        text
    }

    fn finish(self: Box<Self>, saw_end: bool) -> Option<Reply> {
        static MADE_UP_IDS: AtomicU64 = AtomicU64::new(0);
        let stop = self.stop.or(saw_end.then_some(Stop::Done))?;
        let (mut calls, mut wire_calls) = (Vec::<Call>::new(), Vec::new());
        for PartialCall { mut call, opaque, .. } in self.calls {
            if call.id.is_empty() || calls.iter().any(|other| other.id == call.id) {
                call.id = format!("call{:05}", MADE_UP_IDS.fetch_add(1, Ordering::Relaxed));
            }
            // Servers parse the arguments that they get back, and refuse broken ones.
            let is_whole = !call.arguments.trim().is_empty() && call.input().is_some();
            let arguments = if is_whole { &call.arguments } else { "{}" };
            let mut wire = Value::Object(opaque);
            wire["id"] = json!(call.id);
            wire["type"] = json!("function");
            wire["function"] = json!({"name": call.name, "arguments": arguments});
            wire_calls.push(wire);
            calls.push(call);
        }
        let mut wire = Value::Object(self.opaque);
        wire["role"] = json!("assistant");
        wire["content"] = json!(Some(&self.text).filter(|text| !text.is_empty()));
        if !self.details.is_empty() {
            wire["reasoning_details"] = json!(self.details);
        }
        if !calls.is_empty() {
            wire["tool_calls"] = wire_calls.into();
        }
        let wire = (!self.text.is_empty() || !calls.is_empty()).then_some(wire);
        Some(Reply { text: self.text, calls, stop, usage: self.usage, wire })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each delta is an index, an id, a name and arguments.
    fn calls(deltas: &[(Option<u64>, &str, &str, &str)]) -> Vec<String> {
        let mut reader = Box::<Deltas>::default();
        for (index, id, name, arguments) in deltas {
            let function = json!({"name": name, "arguments": arguments});
            reader.add_to_call(&json!({"index": index, "id": id, "function": function}));
        }
        let calls = reader.finish(true).unwrap().calls;
        assert!(calls[0].id != calls[1].id && calls.iter().all(|call| !call.id.is_empty()));
        calls.iter().map(|call| format!("{}{}", call.name, call.arguments)).collect()
    }

    #[test]
    fn calls_are_told_apart_however_a_server_labels_them() {
        let (zero, one) = (Some(0), Some(1));
        let streams: [&[_]; 7] = [
            &[(zero, "1", "a", "{"), (one, "2", "b", "{"), (zero, "", "", "}"), (one, "", "", "}")],
            &[(None, "1", "a", "{"), (None, "", "", "}"), (None, "2", "b", "{}")],
            &[(None, "1", "a", "{"), (None, "2", "b", "{}"), (None, "1", "", "}")],
            &[(zero, "1", "a", "{}"), (zero, "2", "b", "{"), (zero, "", "", "}")],
            &[(None, "", "a", "{}"), (None, "", "b", ""), (None, "", "", "{}")],
            &[(zero, "1", "a", "{"), (zero, "1", "a", "}"), (one, "1", "b", "{}")],
            &[(zero, "1", "a", "{"), (zero, "9", "", "}"), (one, "2", "b", "{}")],
        ];
        for stream in streams {
            assert_eq!(calls(stream), ["a{}", "b{}"], "{stream:?}");
        }
    }

    #[test]
    fn a_thought_in_many_details_goes_back_as_one() {
        let mut reader = Box::<Deltas>::default();
        for (text, signature) in [("a", None), ("b", None), ("", Some("sig"))] {
            let detail = json!({"type": "reasoning.text", "text": text, "signature": signature});
            let delta = json!({"content": "x", "reasoning_details": [detail]});
            reader.read(&json!({"choices": [{"delta": delta}]}));
        }
        assert_eq!(
            reader.finish(true).unwrap().wire.unwrap()["reasoning_details"],
            json!([{"type": "reasoning.text", "text": "ab", "signature": "sig"}])
        );
    }
}
