//! A [`Reply`] as each API's server-sent events.

use serde_json::{Value, json};

use super::reply::Ending;
use super::{Api, Reply, Request};

/// What each reply reports unless its script says otherwise.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 10;

struct Call<'a> {
    id: String,
    name: &'a str,
    arguments: String,
}

pub fn events(reply: &Reply, request: &Request, serial: usize) -> Vec<String> {
    let mut calls: Vec<_> = (reply.calls.iter().enumerate())
        .map(|(n, (name, arguments))| Call {
            id: format!("call_{serial}_{n}"),
            name,
            arguments: arguments.to_string(),
        })
        .collect();
    if let (Ending::TokenLimit, Some(last)) = (reply.ending, calls.last_mut()) {
        last.arguments = halves(&last.arguments)[0].to_owned();
    }
    let (id, model) = (format!("msg_{serial}"), &request.body["model"]);
    let input = reply.input_tokens.unwrap_or(INPUT_TOKENS);
    let (mut events, end) = match request.api {
        Api::Anthropic => anthropic(reply, &calls, json!({"id": id, "model": model}), input),
        Api::OpenAi => openai(reply, &calls, json!({"id": id, "model": model}), input),
        Api::Responses => responses(reply, &calls, &id, input),
        Api::Gemini => gemini(reply, input),
    };
    match reply.ending {
        Ending::Complete | Ending::TokenLimit => events.extend(end),
        Ending::ErrorEvent => events.push(event(
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        )),
        Ending::Close | Ending::Hang => {}
    }
    events
}

/// A stream's content, and the events that end it properly.
type Events = (Vec<String>, Vec<String>);

fn event(data: Value) -> String {
    match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn stop_reason(reply: &Reply, [cut, tools, done]: [&'static str; 3]) -> &'static str {
    match reply.ending {
        Ending::TokenLimit => cut,
        _ if reply.calls.is_empty() => done,
        _ => tools,
    }
}

fn anthropic(reply: &Reply, calls: &[Call], mut message: Value, input: u64) -> Events {
    let mut blocks = Vec::new();
    if let Some((text, signature)) = &reply.thinking {
        let deltas = [
            json!({"type": "thinking_delta", "thinking": text}),
            json!({"type": "signature_delta", "signature": signature}),
        ];
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
    }
    if !reply.text.is_empty() {
        let deltas = halves(&reply.text).map(|text| json!({"type": "text_delta", "text": text}));
        blocks.push((json!({"type": "text", "text": ""}), deltas));
    }
    for Call { id, name, arguments } in calls {
        let delta = |part| json!({"type": "input_json_delta", "partial_json": part});
        let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        blocks.push((block, halves(arguments).map(delta)));
    }
    message["type"] = json!("message");
    message["role"] = json!("assistant");
    message["content"] = json!([]);
    message["usage"] = json!({"input_tokens": input, "output_tokens": 1});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    events.push(json!({"type": "ping"}));
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": stop_reason(reply, ["max_tokens", "tool_use", "end_turn"])});
    let end = [
        json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        json!({"type": "message_stop"}),
    ];
    (events.into_iter().map(event).collect(), end.map(event).into())
}

fn openai(reply: &Reply, calls: &[Call], mut base: Value, input: u64) -> Events {
    base["object"] = json!("chat.completion.chunk");
    base["created"] = json!(0);
    let chunk = |choices: Value, usage: Value| {
        let mut chunk = base.clone();
        (chunk["choices"], chunk["usage"]) = (choices, usage);
        event(chunk)
    };
    let choice = |delta: Value, finish: Option<&str>| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish}]), Value::Null)
    };
    let mut deltas = vec![json!({"role": "assistant"})];
    deltas.extend(reply.thinking.iter().map(|(text, _)| json!({"reasoning_content": text})));
    deltas.extend(halves(&reply.text).map(|text| json!({"content": text})));
    for (index, Call { id, name, arguments }) in calls.iter().enumerate() {
        let function = json!({"name": name, "arguments": ""});
        let mut start = json!({"index": index, "id": id, "type": "function", "function": function});
        if let (0, Some((_, signature))) = (index, &reply.thinking) {
            start["extra_content"] = json!({"google": {"thought_signature": signature}});
        }
        deltas.push(json!({"tool_calls": [start]}));
        let more =
            |part| json!({"tool_calls": [{"index": index, "function": {"arguments": part}}]});
        deltas.extend(halves(arguments).map(more));
    }
    let total = input + OUTPUT_TOKENS;
    let end = vec![
        choice(json!({}), Some(stop_reason(reply, ["length", "tool_calls", "stop"]))),
        chunk(
            json!([]),
            json!({"prompt_tokens": input, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total}),
        ),
        "data: [DONE]\n\n".to_owned(),
    ];
    (deltas.into_iter().map(|delta| choice(delta, None)).collect(), end)
}

fn responses(reply: &Reply, calls: &[Call], id: &str, input: u64) -> Events {
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    if !reply.text.is_empty() {
        let mut item = json!({"type": "message", "id": id, "role": "assistant", "content": []});
        events.push(json!({"type": "response.output_item.added", "item": item}));
        events.push(json!({"type": "response.output_text.delta", "delta": reply.text}));
        item["content"] = json!([{"type": "output_text", "text": reply.text}]);
        events.push(done(item));
    }
    for (Call { id, name, arguments }, (_, value)) in calls.iter().zip(&reply.calls) {
        // A plain string is the input of a free-form tool, such as `apply_patch`.
        events.push(done(if value.is_string() {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": value})
        } else {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
        }));
    }
    let total = input + OUTPUT_TOKENS;
    let usage =
        json!({"input_tokens": input, "output_tokens": OUTPUT_TOKENS, "total_tokens": total});
    let end = json!({"type": "response.completed", "response": {"id": id, "usage": usage}});
    (events.into_iter().map(event).collect(), vec![event(end)])
}

fn gemini(reply: &Reply, input: u64) -> Events {
    let text = (!reply.text.is_empty()).then(|| json!({"text": reply.text}));
    let calls = reply.calls.iter();
    let calls = calls.map(|(name, args)| json!({"functionCall": {"name": name, "args": args}}));
    let content =
        json!({"role": "model", "parts": text.into_iter().chain(calls).collect::<Value>()});
    let finish = stop_reason(reply, ["MAX_TOKENS", "STOP", "STOP"]);
    let whole = json!({
        "candidates": [{"index": 0, "content": content, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": input, "candidatesTokenCount": OUTPUT_TOKENS},
    });
    (Vec::new(), vec![event(whole)])
}
