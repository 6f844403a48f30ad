use std::io;
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};

use super::{Request, http, stream};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_mins(2);

/// What the model does on one request.
#[derive(Clone, Default)]
pub struct Reply {
    pub(super) thinking: Option<(String, String)>,
    pub(super) text: String,
    pub(super) calls: Vec<(String, Value)>,
    pub(super) ending: Ending,
    pub(super) input_tokens: Option<u64>,
    instead: Option<Instead>,
    headers: Vec<(String, String)>,
    byte_by_byte: bool,
    hold: Option<Hold>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Complete,
    TokenLimit,
    ErrorEvent,
    Close,
    Hang,
}

#[derive(Clone)]
enum Instead {
    Status(u16, String),
    Raw(Vec<String>),
}

impl Reply {
    pub fn say(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::default().and_call(tool, arguments)
    }

    /// A call of the built-in agent's `write_file`.
    pub fn write(path: &str, content: &str) -> Self {
        Self::call("write_file", json!({"path": path, "content": content}))
    }

    /// A call of the built-in agent's `edit_file`.
    pub fn edit(path: &str, old: &str, new: &str) -> Self {
        Self::call("edit_file", json!({"path": path, "old": old, "new": new}))
    }

    /// A call of the built-in agent's `read_file`.
    pub fn read(path: &str) -> Self {
        Self::call("read_file", json!({"path": path}))
    }

    /// A call of the built-in agent's `run_command`.
    pub fn run(command: &str) -> Self {
        Self::call("run_command", json!({"command": command}))
    }

    /// An HTTP status with an error body.
    pub fn error(status: u16, message: &str) -> Self {
        Self { instead: Some(Instead::Status(status, message.to_owned())), ..Self::default() }
    }

    /// A stream of exactly these chunks.
    pub fn raw<S: Into<String>>(chunks: impl IntoIterator<Item = S>) -> Self {
        let chunks = chunks.into_iter().map(Into::into).collect();
        Self { instead: Some(Instead::Raw(chunks)), ..Self::default() }
    }

    /// Starts a stream, then stays silent until the client hangs up.
    pub fn hang() -> Self {
        Self::default().then_hang()
    }

    /// Starts a stream, then drops the connection. As a script's last reply it answers every
    /// further request too, like a server that stays broken.
    pub fn close() -> Self {
        Self::default().then_close()
    }

    pub fn and_call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.to_owned(), arguments));
        self
    }

    /// Signed reasoning ahead of the rest.
    pub fn thinking(self, text: &str, signature: &str) -> Self {
        Self { thinking: Some((text.to_owned(), signature.to_owned())), ..self }
    }

    /// The token limit falls in the middle of the last call's arguments.
    pub fn cut_off(self) -> Self {
        Self { ending: Ending::TokenLimit, ..self }
    }

    /// An "overloaded" event takes the place of the stream's end.
    pub fn then_error_event(self) -> Self {
        Self { ending: Ending::ErrorEvent, ..self }
    }

    pub fn then_close(self) -> Self {
        Self { ending: Ending::Close, ..self }
    }

    pub fn then_hang(self) -> Self {
        Self { ending: Ending::Hang, ..self }
    }

    /// The size that the reply reports for its request.
    pub fn input_tokens(self, count: u64) -> Self {
        Self { input_tokens: Some(count), ..self }
    }

    /// A header of an [`error`](Self::error).
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn byte_by_byte(self) -> Self {
        Self { byte_by_byte: true, ..self }
    }

    /// Sends nothing until the test releases `hold`.
    pub fn held(self, hold: &Hold) -> Self {
        Self { hold: Some(hold.clone()), ..self }
    }

    pub(super) fn send(&self, to: &TcpStream, request: &Request, serial: usize) -> io::Result<()> {
        if let Some(hold) = &self.hold {
            hold.advance(Stage::Reached);
            hold.wait_for(Stage::Released);
        }
        let chunks = match &self.instead {
            Some(Instead::Status(status, message)) => {
                let body = json!({"type": "error", "error": {"message": message}});
                return http::respond(to, *status, &self.headers, &body.to_string());
            }
            Some(Instead::Raw(chunks)) => chunks.clone(),
            None => stream::events(self, request, serial),
        };
        http::begin_stream(to)?;
        let size = if self.byte_by_byte { 1 } else { usize::MAX };
        for piece in chunks.iter().flat_map(|chunk| chunk.as_bytes().chunks(size)) {
            http::chunk(to, piece)?;
        }
        match self.ending {
            Ending::Close => Ok(()),
            Ending::Hang => http::await_hang_up(to),
            Ending::Complete | Ending::TokenLimit | Ending::ErrorEvent => http::chunk(to, b""),
        }
    }
}

/// A point at which a task stands still, so that a test can act in the middle of a turn.
#[derive(Clone, Default)]
pub struct Hold(Arc<(Mutex<Stage>, Condvar)>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Unreached,
    Reached,
    Released,
}

impl Hold {
    /// Blocks until the held reply is asked for, so every earlier tool call has ended.
    pub fn wait_until_reached(&self) {
        assert!(self.wait_for(Stage::Reached), "the held reply was never asked for");
    }

    pub fn release(&self) {
        self.advance(Stage::Released);
    }

    fn advance(&self, to: Stage) {
        let (stage, changed) = &*self.0;
        let mut stage = stage.lock();
        *stage = to.max(*stage);
        changed.notify_all();
    }

    fn wait_for(&self, wanted: Stage) -> bool {
        let (stage, changed) = &*self.0;
        !changed.wait_while_for(&mut stage.lock(), |stage| *stage < wanted, PATIENCE).timed_out()
    }
}
