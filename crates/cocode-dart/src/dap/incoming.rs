//! What an adapter sends: answers, events, and its request to start the program.

use std::collections::BTreeMap;
use std::sync::Weak;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Event;
use super::program::Program;
use crate::json::Unread;
use crate::wire::{Answer, Wire};

/// What is known of a run so far.
#[derive(Default)]
pub struct Run {
    pub program: Option<Program>,
    /// Whether the adapter has said that it is done.
    is_over: bool,
    /// The methods under which Flutter's tool offers its services on the app's VM service.
    pub services: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    seq: u64,
    request_seq: u64,
    success: bool,
    command: &'a str,
    event: &'a str,
    message: Unread<'a>,
    arguments: Unread<'a>,
    body: Unread<'a>,
}

#[derive(Clone)]
pub struct Listener<F> {
    pub is_flutter: bool,
    /// Gone once nobody wants the run any more.
    pub run: Weak<Mutex<Run>>,
    pub on_event: F,
}

impl<F: Fn(Event) + Clone + Send + 'static> Listener<F> {
    pub fn on_message(&self, wire: &Wire, text: &str) {
        let Ok(message) = serde_json::from_str::<Message>(text) else { return };
        match message.kind {
            "response" if message.success => wire.settle(message.request_seq, Ok(message.body)),
            "response" => {
                let reason = message.message.read().unwrap_or_else(|_| "it was refused".to_owned());
                wire.settle(message.request_seq, Err(reason));
            }
            "request" => {
                let outcome = self.carry_out(&message);
                let mut response = json!({
                    "seq": wire.next_id(),
                    "type": "response",
                    "request_seq": message.seq,
                    "command": message.command,
                    "success": outcome.is_ok(),
                    "body": {},
                });
                outcome.unwrap_or_else(|reason| response["message"] = reason.into());
                wire.send(response);
            }
            _ => self.note(message.event, message.body.read().unwrap_or_default()),
        }
    }

    pub fn on_end(&self, reason: String) {
        // A program that cocode started tells of its own end, which can come after the adapter's.
        if !self.run.upgrade().is_some_and(|run| run.lock().is_over) {
            (self.on_event)(Event::Ended(Some(reason)));
        }
    }

    fn carry_out(&self, request: &Message) -> Answer<()> {
        let run = self.run.upgrade().filter(|_| request.command == "runInTerminal");
        let run = run.ok_or("it is not supported")?;
        let invocation = request.arguments.read().map_err(|error| error.to_string())?;
        let program = Program::start(invocation, self.on_event.clone());
        run.lock().program = Some(program.map_err(|error| error.to_string())?);
        Ok(())
    }

    fn note(&self, name: &str, body: Value) {
        let Some(shared) = self.run.upgrade() else { return };
        let mut run = shared.lock();
        let text = |field: &str| body[field].as_str().map(str::to_owned);
        match name {
            "dart.serviceRegistered" => run.services.extend(text("service").zip(text("method"))),
            "terminated" => run.is_over = true,
            _ => {}
        }
        // The adapter sees only the VM service go. The program has more to print, and an exit code.
        if run.program.is_some() && (name == "terminated" || body["output"] == "\nExited.\n") {
            return;
        }
        drop(run);
        drop(shared);
        if name == "dart.debuggerUris" && !self.is_flutter {
            (self.on_event)(Event::Started);
        }
        Event::named(name, body).into_iter().for_each(&self.on_event);
    }
}
