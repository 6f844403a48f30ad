//! Copies through the terminal (OSC 52, which crosses SSH) and through the desktop's own tool.

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::app::App;

/// Terminals drop or choke on a longer OSC 52 sequence.
const MOST_FOR_TERMINAL: usize = 1 << 20;
/// A desktop tool that takes longer is given up on.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Copied {
    pub text: String,
    /// Copied with nothing selected, so it is pasted above the caret's line.
    pub is_whole_lines: bool,
}

#[derive(Default)]
pub(super) struct Clipboard {
    latest: Copied,
    is_unsent: bool,
}

impl Clipboard {
    pub(super) fn take_unsent(&mut self) -> Option<&str> {
        let text = self.latest.text.as_str();
        (std::mem::take(&mut self.is_unsent) && text.len() <= MOST_FOR_TERMINAL).then_some(text)
    }
}

struct Tool {
    copy: &'static [&'static str],
    paste: &'static [&'static str],
}

/// The clipboard tools that this desktop may have. Over SSH they would reach the wrong desktop.
fn tools() -> Vec<Tool> {
    let has = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let (is_local, tool) = (!has("SSH_CONNECTION"), |copy, paste| Tool { copy, paste });
    let known = [
        (is_local && cfg!(target_os = "macos"), tool(&["pbcopy"], &["pbpaste"])),
        (
            is_local && cfg!(windows),
            tool(
                &[
                    "powershell",
                    "-NoProfile",
                    "-Command",
                    "[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())",
                ],
                &[
                    "powershell",
                    "-NoProfile",
                    "-Command",
                    "[Console]::OutputEncoding = [Text.Encoding]::UTF8; [Console]::Out.Write((Get-Clipboard -Raw))",
                ],
            ),
        ),
        (has("WAYLAND_DISPLAY"), tool(&["wl-copy"], &["wl-paste", "--no-newline"])),
        (
            has("DISPLAY"),
            tool(
                &["xclip", "-selection", "clipboard"],
                &["xclip", "-selection", "clipboard", "-o"],
            ),
        ),
        (has("DISPLAY"), tool(&["xsel", "-ib"], &["xsel", "-ob"])),
    ];
    known.into_iter().filter_map(|(applies, tool)| applies.then_some(tool)).collect()
}

pub fn copy(app: &mut App, copied: Copied) {
    let text = copied.text.clone();
    app.host.clipboard = Clipboard { latest: copied, is_unsent: true };
    let write = move || tools().iter().find_map(|tool| write_to(tool.copy, &text).ok());
    app.disk.run(|| patiently(write), |_, _| {});
}

/// Gives `then` the desktop's clipboard, or else what was last copied here.
pub fn paste(app: &mut App, then: impl FnOnce(&mut App, Copied) + Send + 'static) {
    let read = || {
        let output = |tool: &Tool| command(tool.paste).stdout(Stdio::piped()).output().ok();
        let found = tools().iter().filter_map(output).find(|output| output.status.success())?;
        String::from_utf8(found.stdout).ok()
    };
    app.wait_for(
        move || patiently(read),
        |app, text| {
            let latest = &app.host.clipboard.latest;
            let outside = text.filter(|text| *text != latest.text);
            let copied = outside
                .map_or_else(|| latest.clone(), |text| Copied { text, is_whole_lines: false });
            then(app, copied);
        },
    );
}

fn patiently<T: Send + 'static>(work: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    let (sender, result) = mpsc::channel();
    thread::spawn(move || sender.send(work()).is_ok());
    result.recv_timeout(PATIENCE).ok()?
}

fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn write_to(words: &[&str], text: &str) -> io::Result<()> {
    let mut child = command(words).stdin(Stdio::piped()).spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut input| input.write_all(text.as_bytes()));
    child.wait().and(written)
}
