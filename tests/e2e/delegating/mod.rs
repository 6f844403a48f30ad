//! Delegating, reviewing and rolling back in the TUI, by keys alone.

mod main_job;
mod prompt;
mod review;

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::Project;
use cocode_testkit::pty::Pty;
use cocode_testkit::pty::keys::{ENTER, RIGHT};

/// Runs a task of the built-in agent, with no checks, that makes these calls.
fn run_agent(project: &mut Project, prompt: &str, replies: Vec<Reply>) -> ModelServer {
    let server = ModelServer::start(replies);
    project.add_agent(&server, Api::Anthropic).task(&["run", prompt, "--checks", "none"]);
    server
}

/// In the tasks pane, with the first button chosen.
fn press(tui: &mut Pty, label: &str, steps: usize) {
    tui.wait_for(&format!("[{label}]")).send(RIGHT.repeat(steps)).send(ENTER);
}

/// Picks an answer of the open dialog by its digit.
fn choose(tui: &mut Pty, label: &str) {
    let number = |text: &str| {
        let before = text.split_once(&format!("  {label}"))?.0;
        before.chars().last().filter(char::is_ascii_digit)
    };
    let line = |text: String| text.lines().find_map(number);
    tui.wait_until(label, |screen| line(screen.contents()).is_some());
    let digit = line(tui.text()).unwrap();
    tui.send(digit.to_string());
}
