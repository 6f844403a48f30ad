use std::io;

use agent_client_protocol::Lines;
use futures_util::{Sink, Stream, sink, stream};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

const MESSAGE_LIMIT: u64 = 128 << 20;

/// One message a line. Other lines, such as a banner or a login link, go to `noise`.
pub fn lines(
    stdin: ChildStdin,
    stdout: ChildStdout,
    noise: impl Fn(&[u8]) + Send + 'static,
) -> Lines<impl Sink<String, Error = io::Error> + Send, impl Stream<Item = io::Result<String>> + Send>
{
    let outgoing = sink::unfold(stdin, |mut stdin, line: String| async move {
        stdin.write_all((line + "\n").as_bytes()).await?;
        stdin.flush().await?;
        Ok(stdin)
    });
    let incoming =
        stream::try_unfold((BufReader::new(stdout), noise), |(mut stdout, noise)| async move {
            loop {
                let mut line = Vec::new();
                match (&mut stdout).take(MESSAGE_LIMIT).read_until(b'\n', &mut line).await? as u64 {
                    0 => return Ok(None),
                    MESSAGE_LIMIT => return Err(io::Error::other("a message is over 128 MiB")),
                    _ if !line.trim_ascii_start().starts_with(b"{") => noise(&line),
                    _ => {
                        let message = String::from_utf8_lossy(line.trim_ascii()).into_owned();
                        return Ok(Some((message, (stdout, noise))));
                    }
                }
            }
        });
    Lines::new(outgoing, incoming)
}
