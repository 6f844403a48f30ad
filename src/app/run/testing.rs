//! Running the project's tests, and going to those that failed.

use std::collections::VecDeque;

use cocode_dart::launch::{Launch, TestFailure, TestSummary};
use cocode_dart::lsp::Position;

use super::{Mode, targets};
use crate::app::App;
use crate::app::language::{self, Spot};
use crate::ui::Role;

#[derive(Default)]
pub struct Tests {
    last: Option<(Launch, Mode)>,
    /// The next to go to is first.
    failures: VecDeque<TestFailure>,
}

pub fn at_caret(app: &mut App, mode: Mode) {
    let Some(spot) = Spot::needed(app) else { return };
    app.sender.spawn(
        move || Launch::of_test_at(&spot.path, &spot.text.to_string(), spot.position().line),
        move |app, launch| match launch {
            Some(launch) => start(app, launch, mode),
            None => app.complain("The caret is in no test or group"),
        },
    );
}

pub fn in_file(app: &mut App) {
    let Some(spot) = Spot::needed(app) else { return };
    app.sender.spawn(
        move || Launch::of(&spot.path),
        |app, launch| match launch.is_test {
            true => start(app, launch, Mode::Run),
            false => app.complain("This is not a test file"),
        },
    );
}

pub fn again(app: &mut App) {
    match app.run.tests.last.clone() {
        Some((launch, mode)) => start(app, launch, mode),
        None => app.say("No tests have been run yet"),
    }
}

pub fn start(app: &mut App, launch: Launch, mode: Mode) {
    app.run.tests = Tests { last: Some((launch.clone(), mode)), failures: VecDeque::new() };
    targets::start_on_a_device(app, launch, mode);
}

pub fn sum_up(app: &mut App, launch: &Launch, report: &str) {
    let TestSummary { passed, skipped, mut failures, is_complete } = TestSummary::of(report);
    for failure in &mut failures {
        failure.file = launch.folder.join(&failure.file);
        let place = format!("{}:{}", app.relative(&failure.file), failure.line);
        app.run.log.write(
            &format!("✖ {}  {place}\n", failure.name),
            Role::Error,
            &app.workspace.as_path().into(),
        );
    }
    let counts = [(passed, "passed"), (failures.len(), "failed"), (skipped, "skipped")];
    let counts = counts
        .into_iter()
        .filter(|count| count.0 > 0)
        .map(|(count, what)| format!("{count} {what}"));
    let remark = match is_complete {
        false => Some("the run stopped before its end"),
        true => (passed + failures.len() == 0).then_some("none ran"),
    };
    let text = format!(
        "Tests: {}",
        counts.chain(remark.map(str::to_owned)).collect::<Vec<_>>().join(", ")
    );
    let is_pass = remark.is_none() && failures.is_empty();
    app.run.log.note(&text, if is_pass { Role::Success } else { Role::Error });
    if is_pass {
        app.say(text)
    } else {
        app.complain(text)
    }
    app.run.tests.failures = failures.into();
}

pub fn next_failure(app: &mut App) {
    let Some(failure) = app.run.tests.failures.pop_front() else {
        return app.say("No test has failed");
    };
    let at = Position::printed(failure.line as usize, failure.column as usize);
    language::go_to(app, &failure.file, at);
    app.complain(format!("Failed: {}", failure.name));
    app.run.tests.failures.push_back(failure);
}
