//! Desktop notifications. The engine sends them, so they come with no window open too.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use cocode_core::report::Summary;
use cocode_core::settings::Caller;
use cocode_core::task::Status;
use cocode_text::visible_line;

use crate::phrases;

/// Set to `off`, it silences one command's tasks, as in a script.
const SWITCH: &str = "COCODE_NOTIFICATIONS";
const MAX_CHARACTERS: usize = 200;
/// A notifier that takes longer is stuck.
const PATIENCE: Duration = Duration::from_secs(30);

/// PowerShell's own id, since Windows shows toasts only for an app that it knows.
const TOAST: &str = "\
    $m = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, \
    ContentType = WindowsRuntime]; \
    $x = $m::GetTemplateContent('ToastText02'); \
    $t = $x.GetElementsByTagName('text'); \
    $t.Item(0).InnerText = $env:COCODE_TITLE; \
    $t.Item(1).InnerText = $env:COCODE_TEXT; \
    $m::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe')\
    .Show([Windows.UI.Notifications.ToastNotification]::new($x))";

/// Each part is one line, with no control character.
#[derive(Debug, PartialEq, Eq)]
pub struct Notification {
    pub title: String,
    pub text: String,
}

impl Notification {
    /// `None` unless the task needs the user or has ended by itself.
    pub fn of(task: &Summary) -> Option<Self> {
        let news = match task.status {
            _ if task.needs_user() => "needs you",
            Status::Completed => "is completed",
            Status::Failed => "has failed",
            _ => return None,
        };
        let plan = task.plan.as_ref().map(|plan| format!(" ({} of {})", plan.position, plan.total));
        let cause = phrases::cause(task).map(|cause| format!(": {cause}"));
        let text =
            phrases::shortened(task.title(), MAX_CHARACTERS / 2) + &cause.unwrap_or_default();
        Some(Self {
            title: format!("Task {}{} {news}", task.id, plan.unwrap_or_default()),
            text: visible_line(&phrases::shortened(&text, MAX_CHARACTERS)).into_owned(),
        })
    }
}

/// A notification that cannot be shown is no reason to trouble a task, so failures pass silently.
pub fn send(root: &Path, task: &Summary, caller: &Caller) {
    let is_off = caller.env.get(SWITCH).is_some_and(|value| value.eq_ignore_ascii_case("off"));
    let wanted = caller.settings.notifications.desktop && !is_off;
    let Some(Notification { title, text }) = Notification::of(task).filter(|_| wanted) else {
        return;
    };
    let project = root.file_name().unwrap_or_default().to_string_lossy();
    let title = format!("{title} in {}", visible_line(&project));
    let (root, caller) = (root.to_owned(), caller.clone());
    std::thread::spawn(move || {
        let line = match &caller.settings.notifications.command[..] {
            [] => notifier(std::env::consts::OS, &title, &text),
            own => [own, &[title.clone(), text.clone()]].concat(),
        };
        // It runs outside the boundary, so it must be nothing that a task can have written.
        let program = cocode_sandbox::find_outside(&root, &caller.env, &line[0])?;
        let mut child = Command::new(program)
            .args(&line[1..])
            .env_clear()
            .envs(&caller.env.0)
            .envs([("COCODE_TITLE", title), ("COCODE_TEXT", text)])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .ok()?;
        let started = Instant::now();
        while child.try_wait().ok()?.is_none() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(100));
        }
        child.kill().and_then(|()| child.wait()).ok()
    });
}

/// The words are arguments or variables, and never part of a script.
fn notifier(os: &str, title: &str, text: &str) -> Vec<String> {
    let markup;
    let line: &[&str] = match os {
        "macos" => &[
            "osascript",
            "-e",
            "on run argv",
            "-e",
            "display notification (item 2 of argv) with title (item 1 of argv)",
            "-e",
            "end run",
            "--",
            title,
            text,
        ],
        "windows" => &["powershell", "-NoProfile", "-NonInteractive", "-Command", TOAST],
        _ => {
            // notify-send reads backslash escapes in the text, and the desktop reads markup.
            let escapes = [("\\", "\\\\"), ("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")];
            markup = escapes.iter().fold(text.to_owned(), |text, (c, by)| text.replace(c, by));
            &["notify-send", "--app-name=cocode", "--", title, &markup]
        }
    };
    line.iter().map(|word| word.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_script_holds_the_words() {
        let (title, text) = ("TITLE", "-e \" & do shell script \"TEXT");
        let macos = notifier("macos", title, text);
        let (script, words) = macos.split_at(macos.len() - 3);
        assert_eq!(words, ["--", title, text]);
        for script in [script.concat(), notifier("windows", title, text).concat()] {
            assert!(!script.contains("TEXT\"") && !script.contains("do shell"), "{script}");
        }
    }
}
