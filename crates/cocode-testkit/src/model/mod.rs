//! A loopback server that stands in for a model provider.
//!
//! One neutral script of [`Reply`] values is spoken in whichever [`Api`] a request uses. Each
//! request that offers tools takes the next reply. One that offers none, such as for a summary
//! or a title, gets [`ASIDE`] and takes nothing. A request that the real API would reject, or
//! that outruns its script, gets status 400.

mod http;
mod reply;
mod request;
mod rules;
mod stream;

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use serde_json::json;

use self::reply::Ending;
pub use self::reply::{Hold, Reply};
pub use self::request::{Api, Request};
pub use self::stream::{INPUT_TOKENS, OUTPUT_TOKENS};

/// The answer to every request that offers no tools.
pub const ASIDE: &str = "Notes on the work so far.";

pub struct ModelServer {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    scripts: Vec<(String, VecDeque<Reply>)>,
    requests: Vec<Request>,
    closed: bool,
}

impl ModelServer {
    /// Starts with a script for any prompt, which may be empty.
    pub fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
        let address = listener.local_addr().expect("a bound socket has an address");
        let server = Self { address, state: Arc::default() };
        server.script("", replies);
        let state = server.state.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                if state.lock().closed {
                    break;
                }
                let state = state.clone();
                // A client that hangs up early is no fault of the server.
                thread::spawn(move || serve(socket, &state).ok());
            }
        });
        server
    }

    /// Adds replies for conversations in which the user wrote `prompt`. Where several scripts
    /// match, the one with the longest prompt and a reply left is used.
    pub fn script(&self, prompt: &str, replies: impl IntoIterator<Item = Reply>) {
        let scripts = &mut self.state.lock().scripts;
        match scripts.iter_mut().find(|(known, _)| known == prompt) {
            Some((_, script)) => script.extend(replies),
            None => scripts.push((prompt.to_owned(), replies.into_iter().collect())),
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The base URL as that vendor's SDK takes it.
    pub fn base_url(&self, api: Api) -> String {
        match api {
            Api::Anthropic | Api::Gemini => format!("http://{}", self.address),
            Api::OpenAi | Api::Responses => format!("http://{}/v1", self.address),
        }
    }

    /// Every request for a completion so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().requests.clone()
    }

    /// The newest request of the conversation in which the user wrote `prompt`.
    pub fn last_request(&self, prompt: &str) -> Request {
        let matches = |request: &Request| request.offers_tools() && request.mentions(prompt);
        self.requests().into_iter().rfind(matches).expect("a request with that prompt was made")
    }

    /// How many scripted replies nobody has asked for.
    pub fn replies_left(&self) -> usize {
        self.state.lock().scripts.iter().map(|(_, script)| script.len()).sum()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.state.lock().closed = true;
        // Wakes the thread that waits in `accept`.
        TcpStream::connect(self.address).ok();
    }
}

impl State {
    fn reply_to(&mut self, request: &Request) -> Reply {
        self.requests.push(request.clone());
        if let Err(fault) = rules::check(request) {
            return Reply::error(400, &fault);
        }
        if !request.offers_tools() {
            return Reply::say(ASIDE);
        }
        let scripts = self.scripts.iter_mut();
        scripts
            .filter(|(prompt, script)| !script.is_empty() && request.mentions(prompt))
            .max_by_key(|(prompt, _)| prompt.len())
            .and_then(|(_, script)| match script.make_contiguous() {
                [last] if last.ending == Ending::Close => Some(last.clone()),
                _ => script.pop_front(),
            })
            .unwrap_or_else(|| Reply::error(400, "the script has no reply left for this prompt"))
    }
}

fn serve(socket: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let message = http::read(&socket)?;
    let Some(request) = Request::new(message) else {
        let body = json!({"error": {"message": "no such endpoint"}});
        return http::respond(&socket, 404, &[], &body.to_string());
    };
    let (reply, serial) = {
        let mut state = state.lock();
        (state.reply_to(&request), state.requests.len())
    };
    reply.send(&socket, &request, serial)
}
