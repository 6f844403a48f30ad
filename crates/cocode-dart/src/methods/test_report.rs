//! The JSON protocol of package:test, and what a run of it proves.

use std::collections::BTreeMap;

use cocode_core::path::WsPath;
use serde::Deserialize;

use super::compiler_errors;
use super::resolve::obstacle;
use crate::finding::{Finding, Kind, Problem};
use crate::site::Output;
use crate::workspace::Folder;

const NO_TESTS_RAN: i32 = 79;
/// What `dart test` and `flutter test` say when they stop for lack of test files.
const NO_TEST_FILES: [&str; 3] = [
    "the default \"test/\" directory doesn't exist",
    "Test directory \"test\" not found",
    "does not appear to contain any test files",
];

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Event {
    Start,
    Suite {
        suite: Suite,
    },
    TestStart {
        test: Test,
    },
    Error {
        #[serde(rename = "testID")]
        id: u64,
        error: String,
        stack_trace: String,
    },
    Print {
        #[serde(rename = "testID")]
        id: u64,
        message: String,
    },
    TestDone {
        #[serde(rename = "testID")]
        id: u64,
        result: String,
        skipped: bool,
        hidden: bool,
    },
    Done {
        success: Option<bool>,
    },
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
    path: Option<String>,
}

#[derive(Deserialize)]
struct Test {
    id: u64,
    name: String,
    #[serde(rename = "suiteID")]
    suite: u64,
    #[serde(rename = "groupIDs")]
    groups: Vec<u64>,
    line: Option<u32>,
    column: Option<u32>,
    /// The call in the test file, when `line` lies in a wrapper such as `testWidgets`.
    root_line: Option<u32>,
    root_column: Option<u32>,
    #[serde(skip)]
    state: State,
    #[serde(skip)]
    errors: String,
    #[serde(skip)]
    printed: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Running,
    Passed,
    Skipped,
    /// Loading a file, `setUpAll` or `tearDownAll` went well. That proves nothing.
    Hidden,
    Failed,
}

#[derive(Default)]
pub struct TestRun {
    suites: BTreeMap<u64, String>,
    tests: BTreeMap<u64, Test>,
    started: bool,
    /// The runner's own verdict. A test that calls `exit` ends the run before there is one.
    success: Option<bool>,
}

impl TestRun {
    /// Skips what is not an event, such as a test's own output and Flutter's additions.
    pub fn parse(report: &str) -> Self {
        let mut run = Self::default();
        let lines = report.lines().filter_map(|line| line.get(line.find("{\"")?..));
        lines.filter_map(|line| serde_json::from_str(line).ok()).for_each(|event| run.note(event));
        run
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Start => self.started = true,
            Event::Suite { suite } => {
                drop(self.suites.insert(suite.id, suite.path.unwrap_or_default()))
            }
            Event::TestStart { test } => drop(self.tests.insert(test.id, test)),
            // An error can follow a test's successful end.
            Event::Error { id, error, stack_trace } => self.update(id, |test| {
                test.state = State::Failed;
                test.errors += &format!("{}\n{stack_trace}\n", error.trim_end());
            }),
            Event::Print { id, message } => {
                self.update(id, |test| test.printed += &(message + "\n"))
            }
            Event::TestDone { id, result, skipped, hidden } => self.update(id, |test| {
                test.state = match (skipped, hidden) {
                    _ if result != "success" || test.state == State::Failed => State::Failed,
                    (true, _) => State::Skipped,
                    (_, true) => State::Hidden,
                    _ => State::Passed,
                };
            }),
            Event::Done { success } => self.success = success,
        }
    }

    fn update(&mut self, id: u64, change: impl FnOnce(&mut Test)) {
        self.tests.get_mut(&id).map(change);
    }

    fn in_state(&self, state: State) -> impl Iterator<Item = &Test> {
        self.tests.values().filter(move |test| test.state == state)
    }

    /// `absolute` turns a full path that the runner printed into a workspace path.
    pub fn finding(
        &self,
        package: &Folder,
        output: &Output,
        edited: &[WsPath],
        absolute: impl Fn(&str) -> String,
    ) -> Finding {
        let text = output.text();
        if !self.started {
            if NO_TEST_FILES.iter().any(|sign| text.contains(sign)) {
                return Finding::default();
            } else if let Some(class) = obstacle(&text) {
                return Finding::blocked(class, "The tests could not start:");
            }
        }
        let locate =
            |file: &str| package.reach(file).map_or_else(|| absolute(file), |at| at.to_string());
        let file_of = |test: &Test| locate(self.suites.get(&test.suite).map_or("", String::as_str));
        let mut problems = Vec::<Problem>::new();
        for test in self.in_state(State::Failed) {
            let found = test.problems(package, &file_of(test), locate);
            // Every test file that imports a broken library repeats its errors.
            let is_repeat = |one: &Problem| one.kind == Kind::Compile && problems.contains(one);
            let found: Vec<_> = found.into_iter().filter(|one| !is_repeat(one)).collect();
            problems.extend(found);
        }
        problems.extend(self.unsound_end(output, problems.is_empty()).map(|message| {
            let running = self.in_state(State::Running).max_by_key(|test| !test.groups.is_empty());
            let detail = running.map_or_else(
                || text.clone(),
                |test| format!("It was running \"{}\" in {}.", test.name, file_of(test)),
            );
            Problem::new(package, Kind::Run, "", message).with_detail(&detail)
        }));

        let passed = self.in_state(State::Passed).count();
        let skipped: Vec<_> = self.in_state(State::Skipped).map(file_of).collect();
        let own =
            edited.iter().map(WsPath::as_str).find(|file| skipped.iter().any(|at| at == file));
        let concern = match (own, skipped.first()) {
            (_, Some(file)) if passed == 0 && problems.is_empty() => {
                Some(format!("every test was skipped, as in {file}"))
            }
            (Some(file), _) => Some(format!("a test is skipped in {file}, which it edited")),
            _ => None,
        };
        Finding {
            had_target: passed > 0 || !problems.is_empty(),
            tests_passed: u32::try_from(passed).unwrap_or(u32::MAX),
            concerns: concern.into_iter().collect(),
            ..Finding::of(problems)
        }
    }

    /// Why the run cannot be believed, apart from the tests that failed in it.
    fn unsound_end(&self, output: &Output, none_failed: bool) -> Option<&'static str> {
        let exited_well = matches!(output.exit_code, Some(0 | NO_TESTS_RAN))
            // Flutter may turn the code for an empty run into a plain failure.
            || self.in_state(State::Passed).next().is_none() && output.text().contains("No tests");
        match self.success {
            None if !self.started => Some("the test runner did not start"),
            None => Some("the test run stopped before its end; does something call exit()?"),
            Some(_) if !none_failed => None,
            Some(true) if exited_well && self.in_state(State::Running).next().is_none() => None,
            Some(_) => Some("the test runner failed"),
        }
    }
}

/// A run as the editor shows it.
pub struct TestSummary {
    pub passed: usize,
    pub skipped: usize,
    pub failures: Vec<TestFailure>,
    /// Whether the runner came to its own verdict, and `failures` accounts for a bad one.
    pub is_complete: bool,
}

pub struct TestFailure {
    pub name: String,
    pub file: std::path::PathBuf,
    pub line: u32,
    pub column: u32,
}

impl TestSummary {
    pub fn of(report: &str) -> Self {
        let run = TestRun::parse(report);
        let failure = |test: &Test| TestFailure {
            name: test.name.clone(),
            file: run.suites.get(&test.suite).map(Into::into).unwrap_or_default(),
            line: test.root_line.or(test.line).unwrap_or(1),
            column: test.root_column.or(test.column).unwrap_or(1),
        };
        Self {
            passed: run.in_state(State::Passed).count(),
            skipped: run.in_state(State::Skipped).count(),
            failures: run.in_state(State::Failed).map(failure).collect(),
            is_complete: run
                .success
                .is_some_and(|it| it || run.in_state(State::Failed).count() > 0),
        }
    }
}

impl Test {
    fn problems(
        &self,
        package: &Folder,
        file: &str,
        locate: impl Fn(&str) -> String,
    ) -> Vec<Problem> {
        // Flutter prints a widget test's exception, and its error only points there.
        let explained =
            if self.errors.contains("See exception logs above") { &self.printed } else { "" };
        let detail = format!("{explained}{}", self.errors);
        if !self.groups.is_empty() {
            let stops_others = self.name.ends_with("(setUpAll)");
            let kind = if stops_others { Kind::Suite } else { Kind::Test };
            let position = self.root_line.zip(self.root_column).or(self.line.zip(self.column));
            let problem = Problem::new(package, kind, file, format!("failed: {}", self.name));
            return vec![problem.at(position).with_detail(&detail)];
        }
        let errors = compiler_errors::parse(&self.errors, package, locate);
        if !errors.is_empty() {
            return errors;
        }
        vec![Problem::new(package, Kind::Suite, file, "did not load").with_detail(&detail)]
    }
}

#[cfg(test)]
mod tests;
