//! A child that speaks JSON behind `Content-Length` headers, as language servers and debug
//! adapters do. Sending never blocks: one thread writes and another reads.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::string::FromUtf8Error;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json::Unread;

const LARGEST_MESSAGE: usize = 512 << 20;
/// How much of its error output explains why a child ended.
const LAST_WORDS: u64 = 4096;

/// What a request gave, or the other side's reason for refusing it.
pub type Answer<T> = Result<T, String>;
type Callback = Box<dyn FnOnce(Answer<Unread>) + Send>;

enum Outgoing {
    Message(Value),
    /// Its sender is dropped once all before it is written.
    Flush(mpsc::Sender<()>),
    Close,
}

#[derive(Clone)]
pub struct Wire {
    outbox: mpsc::Sender<Outgoing>,
    /// Once the child has ended, why it has.
    awaited: Arc<Mutex<Answer<HashMap<u64, Callback>>>>,
    last_id: Arc<AtomicU64>,
    child: Arc<Mutex<Child>>,
}

impl Wire {
    /// `on_end`, and then each unanswered request, gets the first line of the child's error output.
    pub fn open(
        command: &mut Command,
        mut on_message: impl FnMut(&Wire, &str) + Send + 'static,
        on_end: impl FnOnce(String) + Send + 'static,
    ) -> io::Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let input = child.stdin.take().expect("it is piped");
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut errors = child.stderr.take().expect("it is piped");
        let (outbox, queue) = mpsc::channel();
        let wire = Self {
            outbox,
            awaited: Arc::new(Mutex::new(Ok(HashMap::new()))),
            last_id: Arc::default(),
            child: Arc::new(Mutex::new(child)),
        };
        thread::spawn(move || write_messages(input, &queue));
        let (said, last_words) = mpsc::channel();
        thread::spawn(move || {
            let mut start = Vec::new();
            errors.by_ref().take(LAST_WORDS).read_to_end(&mut start).ok();
            said.send(String::from_utf8_lossy(&start).into_owned()).ok();
            io::copy(&mut errors, &mut io::sink())
        });
        let reader = wire.clone();
        thread::spawn(move || {
            while let Ok(message) = read_message(&mut output) {
                on_message(&reader, &message);
            }
            // A grandchild can keep the error output open.
            let said = last_words.recv_timeout(Duration::from_millis(500)).unwrap_or_default();
            reader.kill();
            reader.child.lock().wait().ok();
            let reason = said.trim().lines().next().unwrap_or("it ended and gave no reason");
            let unanswered = std::mem::replace(&mut *reader.awaited.lock(), Err(reason.to_owned()));
            on_end(reason.to_owned());
            unanswered.into_iter().flatten().for_each(|(_, then)| then(Err(reason.to_owned())));
        });
        Ok(wire)
    }

    pub fn send(&self, message: Value) {
        self.outbox.send(Outgoing::Message(message)).ok();
    }

    pub fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Sends what `message` makes of a new id. `then` runs once, whatever becomes of the child.
    pub fn ask<T: DeserializeOwned>(
        &self,
        message: impl FnOnce(u64) -> Value,
        then: impl FnOnce(Answer<T>) + Send + 'static,
    ) {
        let id = self.next_id();
        let decode = |part: Unread| part.read().map_err(|error| format!("odd answer: {error}"));
        let mut awaited = self.awaited.lock();
        match &mut *awaited {
            Ok(callbacks) => {
                callbacks.insert(id, Box::new(move |answer| then(answer.and_then(decode))));
                self.send(message(id));
            }
            Err(reason) => {
                let reason = reason.clone();
                drop(awaited);
                then(Err(reason));
            }
        }
    }

    /// Hands the answer to whoever asked the request `id`.
    pub fn settle(&self, id: u64, answer: Answer<Unread>) {
        let then = self.awaited.lock().as_mut().ok().and_then(|callbacks| callbacks.remove(&id));
        if let Some(then) = then {
            then(answer);
        }
    }

    /// Waits a moment for what was sent to be written, as it must be before cocode exits.
    pub fn flush(&self) {
        let (written, wait) = mpsc::channel();
        self.outbox.send(Outgoing::Flush(written)).ok();
        wait.recv_timeout(Duration::from_millis(200)).ok();
    }

    /// Closes the child's input after what was sent.
    pub fn close(&self) {
        self.outbox.send(Outgoing::Close).ok();
    }

    pub fn kill(&self) {
        self.child.lock().kill().ok();
    }
}

fn write_messages(mut input: impl Write, queue: &mpsc::Receiver<Outgoing>) -> io::Result<()> {
    for outgoing in queue {
        match outgoing {
            Outgoing::Message(message) => {
                let body = message.to_string();
                let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
                input.write_all(framed.as_bytes())?;
            }
            Outgoing::Flush(written) => drop(written),
            Outgoing::Close => break,
        }
    }
    Ok(())
}

/// Skips other lines before a message: `flutter` prints some while it updates itself.
fn read_message(output: &mut impl BufRead) -> io::Result<String> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if output.take(LARGEST_MESSAGE as u64).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, number)) = line.split_once("content-length:") {
            length = number.trim().parse().ok().filter(|&length| length <= LARGEST_MESSAGE);
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = vec![0; length];
            output.read_exact(&mut body)?;
            let mend = |bad: FromUtf8Error| String::from_utf8_lossy(bad.as_bytes()).into_owned();
            return Ok(String::from_utf8(body).unwrap_or_else(mend));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn messages_come_back_whole_after_a_banner() {
        let messages = [json!({"text": "한😀\r\n\r\n"}), json!([1])];
        let (outbox, queue) = mpsc::channel();
        messages.iter().for_each(|one| outbox.send(Outgoing::Message(one.clone())).unwrap());
        drop(outbox);
        let mut bytes = b"Building flutter tool...\n\n".to_vec();
        write_messages(&mut bytes, &queue).unwrap();
        let mut output = &bytes[..];
        let read: Vec<_> = std::iter::from_fn(|| read_message(&mut output).ok()).collect();
        assert_eq!(read, messages.map(|one| one.to_string()));
    }

    #[test]
    fn a_mangled_stream_comes_to_its_end() {
        let sample = "Content-Length: 7\r\n\r\n[\"한\"]Content-Length: 2\r\n\r\n{}";
        for stream in cocode_testkit::fuzz::texts(sample, 2000) {
            let mut output = stream.as_bytes();
            let read = std::iter::from_fn(|| read_message(&mut output).ok()).take(100);
            assert!(read.count() <= stream.matches(':').count(), "{stream:?}");
        }
    }
}
