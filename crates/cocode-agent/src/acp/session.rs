//! What cocode asks of an agent in one turn.

use std::path::Path;
use std::pin::pin;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, ClientCapabilities, EnvVariable, FileSystemCapabilities,
    HttpHeader, Implementation, InitializeRequest, LoadSessionRequest, McpServer, McpServerHttp,
    McpServerStdio, NewSessionRequest, PromptRequest, ResumeSessionRequest,
};
use agent_client_protocol::{
    Agent, Error, ErrorCode, JsonRpcRequest, UntypedMessage, is_connection_terminated,
    is_incoming_transport_closed,
};
use cocode_core::ports::{AgentError, Turn, TurnInput, Usage};
use serde_json::{Value, json};

use super::{Launch, Updates};
use crate::replay;

pub enum Failure {
    Closed(Error),
    NeedsLogin,
    Refused(Error),
    Agent(AgentError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if is_incoming_transport_closed(&error) || is_connection_terminated(&error) {
            Self::Closed(error)
        } else if error.code == ErrorCode::AUTH_REQUIRED
            && error.message.to_lowercase().contains("auth")
        {
            Self::NeedsLogin
        } else {
            Self::Refused(error)
        }
    }
}

pub fn hello(capabilities: ClientCapabilities) -> InitializeRequest {
    InitializeRequest::new(ProtocolVersion::V1)
        .client_capabilities(capabilities)
        .client_info(Implementation::new("cocode", env!("CARGO_PKG_VERSION")))
}

pub struct Session<'a> {
    pub connection: ConnectionTo<Agent>,
    pub launch: &'a Launch,
    pub turn: &'a dyn Turn,
    pub updates: &'a Updates,
}

impl Session<'_> {
    pub async fn run(
        &self,
        input: &TurnInput,
        root: &Path,
        note: Option<String>,
    ) -> Result<(), Failure> {
        let files = FileSystemCapabilities::new().read_text_file(true).write_text_file(true);
        let hello = hello(ClientCapabilities::new().fs(files));
        let agent = self.connection.send_request(hello).block_task().await?;
        self.turn.alive();
        if agent.protocol_version != ProtocolVersion::V1 {
            let version = agent.protocol_version;
            return Err(self.failed(format!("speaks ACP version {version}, and cocode version 1")));
        }
        let abilities = agent.agent_capabilities;
        let servers = self.mcp_servers(&abilities);

        let restored = match &input.remembered {
            Some(id) => {
                self.restore(id, root, &abilities, &servers).await?.map(|state| (id, state))
            }
            None => None,
        };
        let (id, state, message) = match restored {
            Some((id, state)) => (id.clone(), state, input.message.clone()),
            None => {
                let state = self.call(NewSessionRequest::new(root).mcp_servers(servers)).await?;
                let id = state["sessionId"]
                    .as_str()
                    .ok_or_else(|| self.failed("named no session".into()))?;
                self.turn.remember(id);
                (id.to_owned(), state, replay::with_earlier(input))
            }
        };
        self.configure(&id, &state).await?;
        self.prompt(id, [message].into_iter().chain(note)).await
    }

    /// Answers are read as plain JSON, since agents still use fields that the schema has dropped.
    async fn call(&self, request: impl JsonRpcRequest) -> Result<Value, Failure> {
        let answer = self.connection.send_request(request.to_untyped_message()?).block_task().await;
        self.turn.alive();
        Ok(answer?)
    }

    fn failed(&self, why: String) -> Failure {
        Failure::Agent(AgentError::Failed(format!("{} {why}", self.launch.name)))
    }

    async fn restore(
        &self,
        id: &str,
        root: &Path,
        abilities: &AgentCapabilities,
        servers: &[McpServer],
    ) -> Result<Option<Value>, Failure> {
        let (id, servers) = (id.to_owned(), servers.to_vec());
        let state = if abilities.session_capabilities.resume.is_some() {
            self.call(ResumeSessionRequest::new(id, root).mcp_servers(servers)).await
        } else if abilities.load_session {
            self.call(LoadSessionRequest::new(id, root).mcp_servers(servers)).await
        } else {
            return Ok(None);
        };
        match state {
            Err(Failure::Refused(_) | Failure::NeedsLogin) => {
                self.turn
                    .notice("the agent could not restore its session, so it gets the task's log");
                Ok(None)
            }
            state => state.map(Some),
        }
    }

    fn mcp_servers(&self, abilities: &AgentCapabilities) -> Vec<McpServer> {
        let mut servers = Vec::new();
        for (name, server) in &self.launch.settings.mcp_servers {
            if let [program, args @ ..] = &server.command[..] {
                let env = server.env.iter().map(|(name, value)| EnvVariable::new(name, value));
                let server =
                    McpServerStdio::new(name, program).args(args.to_vec()).env(env.collect());
                servers.push(McpServer::Stdio(server));
            } else if let Some(url) =
                server.url.as_ref().filter(|_| abilities.mcp_capabilities.http)
            {
                let headers =
                    server.headers.iter().map(|(name, value)| HttpHeader::new(name, value));
                servers.push(McpServer::Http(
                    McpServerHttp::new(name, url).headers(headers.collect()),
                ));
            } else {
                self.turn.notice(&format!("this agent cannot use the MCP server {name} over HTTP"));
            }
        }
        servers
    }

    async fn configure(&self, session: &str, state: &Value) -> Result<(), Failure> {
        let settings = &self.launch.settings;
        let (models, modes) = (Selector::find(state, "model"), Selector::find(state, "mode"));
        let usual =
            self.launch.usual_mode(self.turn.level()).filter(|mode| modes.id_of(mode).is_some());
        for (selector, wanted) in
            [(models, settings.model.as_deref()), (modes, settings.mode.as_deref().or(usual))]
        {
            let Some(wanted) = wanted else { continue };
            // Some agents take more than they list, such as a model's full name.
            let known = selector.id_of(wanted);
            match self.call(selector.request(session, known.unwrap_or(wanted))).await {
                Err(Failure::Refused(_)) if known.is_none() => {
                    return Err(self.failed(selector.lacks(wanted)));
                }
                answer => answer?,
            };
        }
        Ok(())
    }

    async fn prompt(
        &self,
        session: String,
        texts: impl Iterator<Item = String>,
    ) -> Result<(), Failure> {
        self.updates.begin();
        let prompt = PromptRequest::new(session.clone(), texts.map(Into::into).collect());
        let mut answer = pin!(self.call(prompt));
        let answer = tokio::select! {
            biased;
            answer = &mut answer => answer?,
            () = self.turn.cancelled() => {
                self.connection.send_notification(CancelNotification::new(session))?;
                answer.await?
            }
        };
        let count = |name: &str| answer["usage"][name].as_u64().unwrap_or(0);
        let usage = Usage {
            input_tokens: count("inputTokens").saturating_add(count("cachedWriteTokens")),
            cached_tokens: count("cachedReadTokens"),
            output_tokens: count("outputTokens"),
        };
        self.turn.spend(usage).map_err(Failure::Agent)?;
        let why = match answer["stopReason"].as_str().unwrap_or_default() {
            "refusal" => "declined to do this task",
            "max_tokens" => "stopped at its token limit",
            "max_turn_requests" => "stopped at its limit of model requests",
            "cancelled" => "cancelled its turn",
            _ => return Ok(()),
        };
        Err(self.failed(why.into()))
    }
}

/// An agent's modes or models, as a configuration option or in the older list of their own.
struct Selector<'a> {
    /// "mode" or "model".
    kind: &'static str,
    option: Option<&'a Value>,
    /// Ids and names.
    values: Vec<(&'a str, &'a str)>,
}

impl<'a> Selector<'a> {
    fn find(state: &'a Value, kind: &'static str) -> Self {
        let list = |value: &'a Value| value.as_array().into_iter().flatten();
        let option = list(&state["configOptions"]).find(|option| option["category"] == kind);
        let offered = match (option, kind) {
            (Some(option), _) => &option["options"],
            (None, "mode") => &state["modes"]["availableModes"],
            (None, _) => &state["models"]["availableModels"],
        };
        let with_groups = list(offered).flat_map(|entry| list(&entry["options"]).chain([entry]));
        let values = with_groups.filter_map(|entry| {
            let id = ["value", "modelId", "id"].iter().find_map(|field| entry[field].as_str())?;
            Some((id, entry["name"].as_str().unwrap_or(id)))
        });
        Self { kind, option, values: values.collect() }
    }

    fn id_of(&self, wanted: &str) -> Option<&'a str> {
        let by_id = self.values.iter().find(|(id, _)| id.eq_ignore_ascii_case(wanted));
        let by_name = || self.values.iter().find(|(_, name)| name.eq_ignore_ascii_case(wanted));
        by_id.or_else(by_name).map(|(id, _)| *id)
    }

    fn request(&self, session: &str, id: &str) -> UntypedMessage {
        let (method, mut params) = match self.option {
            Some(option) => ("config_option", json!({"configId": option["id"], "value": id})),
            None => (self.kind, json!({format!("{}Id", self.kind): id})),
        };
        params["sessionId"] = session.into();
        UntypedMessage { method: format!("session/set_{method}"), params }
    }

    fn lacks(&self, wanted: &str) -> String {
        let ids: Vec<_> = self.values.iter().take(20).map(|(id, _)| *id).collect();
        let offer = if ids.is_empty() { "no choice".to_owned() } else { ids.join(", ") };
        format!("has no {} {wanted:?}; it offers {offer}", self.kind)
    }
}
