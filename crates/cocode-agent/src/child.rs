//! Running a shell line inside a turn's boundary.

use std::io;
use std::process::ExitStatus;

use cocode_core::ports::{Child, Command, Confined};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Hands both output streams to `sink` as they come. Dropping the future ends the process tree.
pub async fn run_shell(
    confined: &dyn Confined,
    line: &str,
    sink: impl Fn(&[u8]) + Sync,
) -> io::Result<ExitStatus> {
    let Child { stdout, stderr, mut process, .. } = confined.spawn(Command::shell(line))?;
    let (status, (), ()) =
        tokio::try_join!(process.wait(), drain(stdout, &sink), drain(stderr, &sink))?;
    Ok(status)
}

pub async fn drain(mut pipe: impl AsyncRead + Unpin, sink: impl Fn(&[u8])) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        match pipe.read(&mut buffer).await? {
            0 => return Ok(()),
            length => sink(&buffer[..length]),
        }
    }
}

/// Such as "exited with code 3".
pub fn ending(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with code {code}"),
        None => format!("was ended by {status}"),
    }
}
