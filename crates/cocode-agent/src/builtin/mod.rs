//! The built-in agent: ask the model, run the tools that it calls, and ask again.

mod conversation;
mod prompt;

pub use prompt::INSTRUCTION_FILES;

use std::sync::Arc;

use async_trait::async_trait;
use cocode_core::ports::{Agent, AgentError, Turn, TurnInput};

use self::conversation::Conversation;
use crate::place::blocking;
use crate::provider::{Message, Provider, Reply, Stop, ToolResult};
use crate::{replay, tools};

const CUT_OFF_CALL: &str = "This call was not run: your reply reached the output token limit \
    and its arguments were cut off. Nothing was written. Do the work in smaller steps, such as \
    a short write_file and then several edit_file calls.";
const CUT_OFF_TEXT: &str = "Your reply reached the output token limit. Carry on, in smaller steps.";
const CUT_OFFS_IN_A_ROW: u32 = 4;

pub struct Builtin {
    provider: Provider,
    conversation: Option<Conversation>,
}

impl Builtin {
    pub fn new(provider: Provider) -> Self {
        Self { provider, conversation: None }
    }
}

#[async_trait]
impl Agent for Builtin {
    fn can_retry(&self) -> bool {
        true
    }

    async fn turn(&mut self, input: TurnInput, turn: Arc<dyn Turn>) -> Result<(), AgentError> {
        // It is put back only after a whole turn, so no call is ever left without its result.
        let mut conversation = match self.conversation.take() {
            Some(mut conversation) => {
                conversation.add_request(input.message);
                conversation
            }
            None => {
                let gate = turn.gate();
                let system = blocking(move || prompt::system(&*gate)).await?;
                Conversation::new(system, replay::with_earlier(&input))
            }
        };
        // One result may fill about a sixth of a small window.
        let output_limit = (self.provider.context_window / 2).clamp(2_000, 48_000);
        let mut cut_offs = 0;
        loop {
            let reply = conversation.next_reply(&mut self.provider, &*turn).await?;
            cut_offs = if reply.stop == Stop::TokenLimit { cut_offs + 1 } else { 0 };
            if reply.stop == Stop::Refusal {
                return Err(AgentError::Failed("the model declined to do this task".into()));
            }
            if cut_offs == CUT_OFFS_IN_A_ROW {
                return Err(AgentError::Failed(
                    "the model keeps reaching its output limit; raise `max_output_tokens`".into(),
                ));
            }
            let results = run_calls(&reply, &turn, output_limit).await?;
            conversation.add(Message::Assistant(reply));
            if !results.is_empty() {
                conversation.add(Message::Results(results));
            } else if cut_offs > 0 {
                conversation.add(Message::User(CUT_OFF_TEXT.into()));
            } else {
                self.conversation = Some(conversation);
                return Ok(());
            }
        }
    }
}

async fn run_calls(
    reply: &Reply,
    turn: &Arc<dyn Turn>,
    output_limit: usize,
) -> Result<Vec<ToolResult>, AgentError> {
    let mut results = Vec::new();
    for (position, call) in reply.calls.iter().enumerate() {
        // Some servers close cut-off JSON, so arguments that parse may still be half a file.
        let outcome = if reply.stop == Stop::TokenLimit && position + 1 == reply.calls.len() {
            turn.notice("a tool call was cut off by the output token limit, and was not run");
            Err(CUT_OFF_CALL.to_owned())
        } else {
            tools::run(call, turn, output_limit).await?
        };
        results.push(ToolResult { call_id: call.id.clone(), outcome });
    }
    Ok(results)
}
