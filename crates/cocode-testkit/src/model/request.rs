use std::collections::BTreeMap;

use serde_json::Value;

use super::http::Message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI chat completions.
    OpenAi,
    /// OpenAI Responses, which Codex uses.
    Responses,
    /// `streamGenerateContent`, which Gemini CLI uses.
    Gemini,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub api: Api,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Request {
    pub(super) fn new(Message { path, headers, body }: Message) -> Option<Self> {
        let api = match path.split('?').next()? {
            "/v1/messages" => Api::Anthropic,
            "/v1/chat/completions" => Api::OpenAi,
            "/v1/responses" => Api::Responses,
            path if path.ends_with(":streamGenerateContent") => Api::Gemini,
            _ => return None,
        };
        Some(Self { api, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
    }

    pub fn messages(&self) -> &[Value] {
        items(match self.api {
            Api::Anthropic | Api::OpenAi => &self.body["messages"],
            Api::Responses => &self.body["input"],
            Api::Gemini => &self.body["contents"],
        })
    }

    pub fn offers_tools(&self) -> bool {
        !items(&self.body["tools"]).is_empty()
    }

    pub fn system(&self) -> String {
        match self.api {
            Api::Anthropic => text(&self.body["system"]),
            Api::OpenAi => self.texts_of("system").concat(),
            Api::Responses => text(&self.body["instructions"]),
            Api::Gemini => text(&self.body["systemInstruction"]["parts"]),
        }
    }

    /// What the user side wrote, without tool results, oldest first.
    pub fn user_texts(&self) -> Vec<String> {
        self.texts_of("user")
    }

    pub fn mentions(&self, prompt: &str) -> bool {
        self.user_texts().concat().contains(prompt)
    }

    /// The result of every tool call in the conversation, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        let messages = self.messages().iter();
        match self.api {
            Api::Anthropic => messages
                .flat_map(|message| items(&message["content"]))
                .filter(|block| block["type"] == "tool_result")
                .map(|block| text(&block["content"]))
                .collect(),
            Api::OpenAi => self.texts_of("tool"),
            Api::Responses => messages.filter_map(|item| item.get("output")).map(text).collect(),
            Api::Gemini => messages
                .flat_map(|message| items(&message["parts"]))
                .filter_map(|part| Some(part.get("functionResponse")?["response"].to_string()))
                .collect(),
        }
    }

    fn texts_of(&self, role: &str) -> Vec<String> {
        let field = if self.api == Api::Gemini { "parts" } else { "content" };
        let messages = self.messages().iter().filter(|message| message["role"] == role);
        messages.map(|message| text(&message[field])).filter(|text| !text.is_empty()).collect()
    }
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the text of a list of blocks.
fn text(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.to_owned(),
        None => items(content).iter().filter_map(|block| block["text"].as_str()).collect(),
    }
}
