//! Drives a program on a real pty and reads its screen through an independent emulator.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
pub use vt100::{Color, MouseProtocolMode, Screen};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const FRAME_START: &[u8] = b"\x1b[?2026h";
const FRAME_END: &[u8] = b"\x1b[?2026l";

/// What a terminal sends for keys that are not text.
pub mod keys {
    pub const ENTER: &str = "\r";
    pub const TAB: &str = "\t";
    pub const BACKSPACE: &str = "\x7f";
    /// The kitty protocol's form, which cannot be taken for the start of another key.
    pub const ESC: &str = "\x1b[27u";
    pub const UP: &str = "\x1b[A";
    pub const DOWN: &str = "\x1b[B";
    pub const RIGHT: &str = "\x1b[C";
    pub const LEFT: &str = "\x1b[D";
    pub const HOME: &str = "\x1b[H";
    pub const END: &str = "\x1b[F";
    pub const DELETE: &str = "\x1b[3~";
    pub const PAGE_UP: &str = "\x1b[5~";
    pub const PAGE_DOWN: &str = "\x1b[6~";
    pub const CTRL_HOME: &str = "\x1b[1;5H";
    pub const CTRL_END: &str = "\x1b[1;5F";
    pub const F1: &str = "\x1bOP";
    pub const F2: &str = "\x1bOQ";
    pub const F3: &str = "\x1bOR";
    pub const F4: &str = "\x1bOS";
    pub const F5: &str = "\x1b[15~";
    pub const F9: &str = "\x1b[20~";

    pub fn ctrl(letter: char) -> String {
        char::from(letter as u8 & 0x1f).to_string()
    }

    pub fn paste(text: &str) -> String {
        format!("\x1b[200~{text}\x1b[201~")
    }

    /// A press and release of the left button on a zero-based cell.
    pub fn click((row, column): (u16, u16)) -> String {
        format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", column + 1, row + 1)
    }
}

/// A command whose environment holds only what a terminal would set, `PATH`, and what is added.
pub struct Program {
    command: CommandBuilder,
    size: PtySize,
}

impl Program {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path, home: &Path) -> Self {
        let mut command = CommandBuilder::new(program);
        command.env_clear();
        command.cwd(folder);
        Self { command, size: PtySize { rows: 36, cols: 140, ..PtySize::default() } }
            .env("HOME", home)
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("TERM", "xterm-256color")
            .env("COLORTERM", "truecolor")
            .env("LANG", "C.UTF-8")
            .env("COCODE_NOTIFICATIONS", "off")
            .env("SHELL", "/bin/sh")
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn size(mut self, columns: u16, rows: u16) -> Self {
        (self.size.cols, self.size.rows) = (columns, rows);
        self
    }

    pub fn start(self) -> Pty {
        let pair = native_pty_system().openpty(self.size).expect("open a pty");
        let child = pair.slave.spawn_command(self.command).expect("start the program");
        let mut reader = pair.master.try_clone_reader().expect("read the pty");
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut block = [0; 1 << 14];
            while let Ok(length @ 1..) = reader.read(&mut block) {
                let _ = sender.send(block[..length].to_vec());
            }
        });
        Pty {
            writer: pair.master.take_writer().expect("write the pty"),
            master: pair.master,
            child,
            output,
            received: Vec::new(),
            is_mid_frame: false,
            parser: vt100::Parser::new(non_zero(self.size.rows), non_zero(self.size.cols), 0),
        }
    }
}

/// A running program. Dropping this ends it.
pub struct Pty {
    writer: Box<dyn Write + Send>,
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Receiver<Vec<u8>>,
    received: Vec<u8>,
    is_mid_frame: bool,
    parser: vt100::Parser,
}

impl Pty {
    /// Sends `keys` in one write.
    pub fn send(&mut self, keys: impl AsRef<str>) -> &mut Self {
        self.writer.write_all(keys.as_ref().as_bytes()).expect("write to the pty");
        self
    }

    /// Runs an action through cocode's command palette.
    pub fn command(&mut self, description: &str) -> &mut Self {
        self.send([keys::F1, description, keys::ENTER].concat())
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |screen| find(screen, text).is_some())
    }

    #[track_caller]
    pub fn wait_for_no(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("no {text}"), |screen| find(screen, text).is_none())
    }

    /// Waits for a complete frame that passes `check`. Panics with the screen if none comes.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, check: impl Fn(&Screen) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while self.is_mid_frame || !check(self.screen()) {
            if let Err(reason) = self.receive(deadline) {
                panic!("waiting for {what:?}: {reason}\n{}", self.text());
            }
        }
        self
    }

    /// Reads to the end of the output and returns the exit code.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> u32 {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.receive(deadline) {
                Ok(()) => {}
                Err(RecvTimeoutError::Timeout) => panic!("still running\n{}", self.text()),
                Err(RecvTimeoutError::Disconnected) => {
                    return self.child.wait().expect("wait for the program").exit_code();
                }
            }
        }
    }

    /// The screen as of the last wait.
    pub fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        self.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    /// Every byte of output up to the last wait.
    pub fn received(&self) -> &[u8] {
        &self.received
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.parser.set_size(non_zero(rows), non_zero(columns));
        self.master
            .resize(PtySize { rows, cols: columns, ..PtySize::default() })
            .expect("resize the pty");
        self
    }

    /// Reads the output that has come so far.
    pub fn catch_up(&mut self) -> &mut Self {
        let deadline = Instant::now() + Duration::from_millis(5);
        while self.receive(deadline).is_ok() {}
        self
    }

    /// Whether the pty is out of raw mode.
    #[cfg(unix)]
    pub fn is_line_by_line(&self) -> bool {
        let flags = self.master.get_termios().expect("the pty's modes").local_flags;
        flags.iter_names().any(|(name, _)| name == "ICANON")
    }

    /// Whether a signal has suspended the program.
    pub fn is_stopped(&self) -> bool {
        let id = self.child.process_id().expect("a process id").to_string();
        let state = std::process::Command::new("ps").args(["-o", "state=", "-p", &id]).output();
        state.expect("run ps").stdout.starts_with(b"T")
    }

    /// Sends a signal by its name, such as `TERM`.
    pub fn signal(&mut self, name: &str) -> &mut Self {
        let id = self.child.process_id().expect("a process id");
        let kill =
            std::process::Command::new("sh").arg("-c").arg(format!("kill -{name} {id}")).status();
        assert!(kill.expect("run kill").success());
        self
    }

    fn receive(&mut self, deadline: Instant) -> Result<(), RecvTimeoutError> {
        let left =
            deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?;
        let bytes = self.output.recv_timeout(left)?;
        self.parser.process(&bytes);
        let unread = self.received.len().saturating_sub(FRAME_START.len());
        self.received.extend(bytes);
        let mut windows = self.received[unread..].windows(FRAME_START.len());
        if let Some(last) = windows.rfind(|window| [FRAME_START, FRAME_END].contains(window)) {
            self.is_mid_frame = last == FRAME_START;
        }
        Ok(())
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl std::fmt::Debug for Pty {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text())
    }
}

/// The row and column at which `text` first shows.
pub fn find(screen: &Screen, text: &str) -> Option<(u16, u16)> {
    let (rows, columns) = screen.size();
    (0..rows.get()).find_map(|row| {
        let (mut line, mut starts) = (String::new(), Vec::new());
        for (column, cell) in
            (0..columns.get()).filter_map(|column| Some((column, screen.cell(row, column)?)))
        {
            if !cell.is_wide_continuation() {
                line += if cell.has_contents() { cell.contents() } else { " " };
                starts.resize(line.len(), column);
            }
        }
        line.find(text).map(|index| (row, starts[index]))
    })
}

fn non_zero(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).expect("a screen has cells")
}
