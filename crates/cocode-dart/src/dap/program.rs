//! A Dart program that cocode starts in the adapter's place. The adapter would give it no input,
//! and it crashes on output that is not UTF-8 or that a read cuts in the middle of a character.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;

use super::Event;

/// A child of the program can keep its output open for any time.
const LAST_OUTPUT: Duration = Duration::from_secs(1);
const EXITING: Duration = Duration::from_millis(10);

/// The arguments of a `runInTerminal` request.
#[derive(Deserialize)]
pub struct Invocation {
    args: Vec<String>,
    cwd: PathBuf,
    /// A variable without a value is taken away.
    env: Option<BTreeMap<String, Option<String>>>,
}

/// It is killed when this is dropped.
pub struct Program {
    child: Arc<Mutex<Child>>,
    input: Option<mpsc::Sender<String>>,
}

impl Program {
    /// Its output, and after that its end, come as events.
    pub fn start(
        Invocation { args, cwd, env }: Invocation,
        on_event: impl Fn(Event) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let (program, args) = args.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        for (name, value) in env.into_iter().flatten() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.args(args).current_dir(cwd).spawn()?;

        let (input, typed) = mpsc::channel::<String>();
        let mut stdin = child.stdin.take().expect("it is piped");
        thread::spawn(move || typed.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        let (reading, all_read) = mpsc::channel();
        let stdout: Box<dyn Read + Send> = Box::new(child.stdout.take().expect("it is piped"));
        let stderr: Box<dyn Read + Send> = Box::new(child.stderr.take().expect("it is piped"));
        for (pipe, is_error) in [(stdout, false), (stderr, true)] {
            let (reading, on_event) = (reading.clone(), on_event.clone());
            thread::spawn(move || {
                read_text(pipe, |text| on_event(Event::output(text, is_error)));
                drop(reading);
            });
        }
        let child = Arc::new(Mutex::new(child));
        let watched = child.clone();
        thread::spawn(move || {
            let code = wait(&watched, &all_read).ok().and_then(os::code);
            let code = code.filter(|code| *code != 0).map(|code| format!(" ({code})"));
            on_event(Event::output(&format!("\nExited{}.\n", code.unwrap_or_default()), false));
            on_event(Event::Ended(None));
        });
        Ok(Self { child, input: Some(input) })
    }

    pub fn ask_to_end(&self) {
        let mut child = self.child.lock();
        // Once it has been waited for, its id may be another process's.
        if let Ok(None) = child.try_wait() {
            os::ask_to_end(&mut child);
        }
    }

    /// Nothing ends the input. False if it has ended already.
    pub fn feed(&mut self, text: Option<String>) -> bool {
        match text {
            Some(text) => self.input.as_ref().is_some_and(|input| input.send(text).is_ok()),
            None => self.input.take().is_some(),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.child.lock().kill().ok();
    }
}

/// It looks rather than blocks, so that the child can be killed meanwhile.
fn wait(child: &Mutex<Child>, all_read: &mpsc::Receiver<()>) -> io::Result<ExitStatus> {
    loop {
        let status = child.lock().try_wait()?;
        match (status, all_read.recv_timeout(LAST_OUTPUT)) {
            (Some(status), _) => return Ok(status),
            (None, Err(RecvTimeoutError::Disconnected)) => thread::sleep(EXITING),
            (None, _) => {}
        }
    }
}

fn read_text(mut pipe: impl Read, mut take: impl FnMut(&str)) {
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut block = vec![0; 1 << 16];
    loop {
        let length = match pipe.read(&mut block) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read.unwrap_or(0),
        };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(length).unwrap_or(0));
        _ = decoder.decode_to_string(&block[..length], &mut text, length == 0);
        take(&text);
        if length == 0 {
            return;
        }
    }
}

#[cfg(unix)]
mod os {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};

    pub fn ask_to_end(child: &mut super::Child) {
        kill_process(Pid::from_child(child), Signal::TERM).ok();
    }

    /// Dart gives death by a signal as its number, negated.
    pub fn code(status: super::ExitStatus) -> Option<i32> {
        status.code().or(status.signal().map(|signal| -signal))
    }
}

#[cfg(not(unix))]
mod os {
    pub fn ask_to_end(child: &mut super::Child) {
        child.kill().ok();
    }

    pub fn code(status: super::ExitStatus) -> Option<i32> {
        status.code()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_is_whole_wherever_a_read_ends() {
        let bytes = ["한😀".as_bytes(), b"\xff.\xed"].concat();
        for cut in 0..bytes.len() {
            let mut text = String::new();
            read_text(bytes[..cut].chain(&bytes[cut..]), |part| text += part);
            assert_eq!(text, "한😀\u{fffd}.\u{fffd}");
        }
    }
}
