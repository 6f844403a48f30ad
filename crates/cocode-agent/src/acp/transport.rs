use std::io;
use std::sync::Arc;

use agent_client_protocol::Lines;
use futures_util::{Sink, Stream, sink, stream};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

const MESSAGE_LIMIT: u64 = 128 << 20;
/// Answers to an agent that does not read them would pile up without end.
const MOST_UNHEEDED: u32 = 10_000;

#[derive(Default)]
pub struct Flow {
    /// While a write is under way, the number of messages that have come since it began.
    unheeded: Option<u32>,
    /// Why cocode ended the connection. It reads on from the agent's name.
    pub fault: Option<&'static str>,
}

impl Flow {
    fn end(&mut self, fault: &'static str) -> io::Error {
        self.fault = Some(fault);
        io::Error::other(fault)
    }

    fn count_message(&mut self) -> io::Result<()> {
        self.unheeded = self.unheeded.map(|count| count + 1);
        if self.unheeded > Some(MOST_UNHEEDED) {
            return Err(self.end("keeps writing and does not read its answers"));
        }
        Ok(())
    }
}

/// One message a line. Other lines, such as a banner or a login link, go to `noise`.
pub fn lines(
    stdin: ChildStdin,
    stdout: ChildStdout,
    noise: impl Fn(&[u8]) + Send + 'static,
    flow: Arc<Mutex<Flow>>,
) -> Lines<impl Sink<String, Error = io::Error> + Send, impl Stream<Item = io::Result<String>> + Send>
{
    let outgoing =
        sink::unfold((stdin, flow.clone()), |(mut stdin, flow), line: String| async move {
            flow.lock().unheeded = Some(0);
            stdin.write_all((line + "\n").as_bytes()).await?;
            stdin.flush().await?;
            flow.lock().unheeded = None;
            Ok((stdin, flow))
        });
    let state = (BufReader::new(stdout), noise, flow);
    let incoming = stream::try_unfold(state, |(mut stdout, noise, flow)| async move {
        loop {
            let mut line = Vec::new();
            match (&mut stdout).take(MESSAGE_LIMIT).read_until(b'\n', &mut line).await? as u64 {
                0 => return Ok(None),
                MESSAGE_LIMIT => return Err(flow.lock().end("sent a message of over 128 MiB")),
                _ if !line.trim_ascii_start().starts_with(b"{") => noise(&line),
                _ => {
                    flow.lock().count_message()?;
                    let message = String::from_utf8_lossy(line.trim_ascii()).into_owned();
                    return Ok(Some((message, (stdout, noise, flow))));
                }
            }
        }
    });
    Lines::new(outgoing, incoming)
}
