//! What the real APIs refuse with status 400, for the two that the built-in agent speaks.

use serde_json::Value;

use super::request::items;
use super::{Api, Request};

pub fn check(request: &Request) -> Result<(), String> {
    require(!request.messages().is_empty(), "at least one message is required")?;
    match request.api {
        Api::Anthropic => anthropic(request),
        Api::OpenAi => openai(request),
        Api::Responses | Api::Gemini => Ok(()),
    }
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn anthropic(request: &Request) -> Result<(), String> {
    let body = &request.body;
    require(request.headers.contains_key("anthropic-version"), "anthropic-version is required")?;
    require(body["model"].is_string(), "model is required")?;
    require(body["max_tokens"].as_u64() > Some(0), "max_tokens is required")?;
    let described = |tool: &Value| tool["input_schema"].is_object() || tool["type"].is_string();
    require(items(&body["tools"]).iter().all(described), "a tool needs an input_schema")?;
    let marks = body.to_string().matches("\"cache_control\":").count();
    require(marks <= 4, "at most 4 blocks may have cache_control")?;

    let mut unanswered = Vec::new();
    for message in request.messages() {
        let content = &message["content"];
        let blocks = items(content);
        require(!blocks.is_empty() || is_filled(content), "a message must have content")?;
        let results = blocks.iter().take_while(|block| block["type"] == "tool_result");
        let answered = results.clone().map(|block| &block["tool_use_id"]).collect();
        same_calls(std::mem::take(&mut unanswered), answered)?;
        for block in &blocks[results.count()..] {
            match block["type"].as_str() {
                Some("text") => require(is_filled(&block["text"]), "a text block is blank")?,
                Some("thinking") => require(is_filled(&block["signature"]), "unsigned thinking")?,
                Some("tool_result") => return Err("tool results must come first".into()),
                Some("tool_use") => {
                    require(block["input"].is_object(), "tool_use.input must be an object")?;
                    unanswered.push(&block["id"]);
                }
                _ => {}
            }
        }
    }
    let ends_with_reply = request.messages().last().is_some_and(|last| last["role"] == "assistant");
    require(!ends_with_reply, "the conversation must end with a user message")
}

fn openai(request: &Request) -> Result<(), String> {
    require(request.body["model"].is_string(), "model is required")?;
    let tools = request.body.get("tools");
    let described = |tool: &Value| is_filled(&tool["function"]["name"]) || tool["type"] == "custom";
    require(tools.is_none_or(|tools| items(tools).iter().all(described)), "a tool has no name")?;

    let (mut calls, mut answered) = (Vec::new(), Vec::new());
    for message in request.messages() {
        if message["role"] == "tool" {
            answered.push(&message["tool_call_id"]);
            continue;
        }
        same_calls(std::mem::take(&mut calls), std::mem::take(&mut answered))?;
        match message.get("tool_calls") {
            Some(list) => require(!items(list).is_empty(), "tool_calls must not be empty")?,
            None => require(!message["content"].is_null(), "a message must have content")?,
        }
        for call in items(&message["tool_calls"]) {
            let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
            let parses = serde_json::from_str::<Value>(arguments).is_ok();
            require(parses, "a tool call's arguments must be JSON in a string")?;
            calls.push(&call["id"]);
        }
    }
    same_calls(calls, answered)
}

fn same_calls(calls: Vec<&Value>, answered: Vec<&Value>) -> Result<(), String> {
    require(calls.iter().copied().all(is_filled), "a tool call has no id")?;
    let once = |id: &&Value| answered.iter().filter(|other| *other == id).count() == 1;
    require(calls.iter().all(once), "each tool call needs one result right after it")?;
    require(calls.len() == answered.len(), "a tool result answers no call")
}

fn is_filled(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(api: Api, messages: Value) -> Result<(), String> {
        let headers = [("anthropic-version".into(), "2023-06-01".into())].into();
        let body = json!({"model": "m", "max_tokens": 1, "messages": messages});
        check(&Request { api, headers, body })
    }

    #[test]
    fn a_tool_call_needs_its_result() {
        let user = json!({"role": "user", "content": "go"});
        let conversations = [
            (
                Api::Anthropic,
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a", "input": {}}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}),
            ),
            (
                Api::OpenAi,
                json!({"role": "assistant", "tool_calls": [{"id": "a", "function": {"arguments": "{}"}}]}),
                json!({"role": "tool", "tool_call_id": "a", "content": ""}),
            ),
        ];
        for (api, call, result) in conversations {
            assert_eq!(verdict(api, json!([user, call, result])), Ok(()));
            assert!(verdict(api, json!([user, call, user])).is_err());
            assert!(verdict(api, json!([user, result])).is_err());
        }
    }
}
