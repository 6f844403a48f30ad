//! A client of the Dart VM's service protocol: JSON-RPC over a WebSocket.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};
use url::Url;

const CONNECTING: Duration = Duration::from_secs(10);
/// Long enough for Flutter to compile a large app.
const ANSWERING: Duration = Duration::from_mins(2);
const KEPT_EVENTS: usize = 20_000;

/// The WebSocket behind an address as the tools print it, in either of its two forms.
fn socket_uri(printed: &str) -> io::Result<String> {
    let uri = Url::parse(printed.trim()).ok().filter(|uri| matches!(uri.scheme(), "http" | "ws"));
    let uri = uri.ok_or_else(|| {
        io::Error::other("expected an address like http://127.0.0.1:8181/TOKEN=/")
    })?;
    let folder = uri.path().trim_end_matches('/').trim_end_matches("/ws");
    Ok(format!("ws://{}{folder}/ws", uri.authority()))
}

pub struct VmService {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    last_id: u64,
    /// Events that arrived while a call awaited its answer.
    pub events: VecDeque<Value>,
}

impl VmService {
    pub async fn connect(printed_uri: &str) -> io::Result<Self> {
        let connecting = timeout(CONNECTING, connect_async(socket_uri(printed_uri)?));
        let (socket, _) = connecting.await?.map_err(io::Error::other)?;
        Ok(Self { socket, last_id: 0, events: VecDeque::new() })
    }

    /// Asks without waiting, and gives the `id` that the answer will have.
    pub async fn send(&mut self, method: &str, params: Value) -> io::Result<u64> {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.socket.send(Message::text(request.to_string())).await.map_err(io::Error::other)?;
        Ok(self.last_id)
    }

    pub async fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        let id = self.send(method, params).await?;
        let answer = async {
            loop {
                let mut message = self.receive().await?;
                if message["id"] == id {
                    return result_of(message);
                } else if message["method"] == "streamNotify" && self.events.len() < KEPT_EVENTS {
                    self.events.push_back(message["params"]["event"].take());
                }
            }
        };
        timeout(ANSWERING, answer).await?
    }

    /// The next answer or notification. Fails once the app has gone.
    pub async fn receive(&mut self) -> io::Result<Value> {
        while let Some(message) = self.socket.next().await {
            if let Message::Text(text) = message.map_err(io::Error::other)?
                && let message @ Value::Object(_) = crate::json::parse(&text)?
            {
                return Ok(message);
            }
        }
        Err(io::Error::other("the app closed the connection"))
    }
}

pub fn result_of(mut answer: Value) -> io::Result<Value> {
    match answer["error"]["message"].as_str() {
        Some(message) => Err(io::Error::other(message)),
        None => Ok(answer["result"].take()),
    }
}

/// Whether the answer to `getVM` is a web app's. Flutter's tool answers the reload of one with
/// success even after a compile error.
pub fn is_web(vm: &Value) -> bool {
    vm["targetCPU"] == "Web"
}

/// Why `reloadSources` left the old code running, if it did.
pub fn refusal(answer: io::Result<Value>) -> Option<String> {
    match answer {
        Ok(report) if report["success"] == false => {
            let notices = report["notices"].as_array().into_iter().flatten();
            let messages = notices.filter_map(|notice| notice["message"].as_str());
            Some(messages.collect::<Vec<_>>().join("\n"))
        }
        Ok(_) => None,
        Err(error) if error.to_string().is_empty() => {
            Some("Flutter gave no reason; any compile errors are in the app's log".into())
        }
        Err(error) => Some(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_printed_form_leads_to_the_same_socket() {
        for printed in
            ["http://[::1]:8181/a-B=/", " http://[::1]:8181/a-B=", "ws://[::1]:8181/a-B=/ws"]
        {
            assert_eq!(socket_uri(printed).unwrap(), "ws://[::1]:8181/a-B=/ws");
        }
        assert!(socket_uri("8181").is_err());
    }
}
