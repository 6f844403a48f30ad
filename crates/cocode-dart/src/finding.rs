//! What one run of a tool showed, before anyone is blamed for it.

use std::fmt;

use cocode_core::verification::FailureClass;

use crate::workspace::Folder;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The package whose check found it.
    pub package: Folder,
    /// Relative to the workspace if it lies there; empty if the problem has no file.
    pub file: String,
    pub position: Option<(u32, u32)>,
    pub kind: Kind,
    /// What stays the same when the problem moves to another line.
    pub message: String,
    /// What else helps to mend it. It may differ from run to run.
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The package's dependencies could not be resolved, so nothing else was checked.
    Unresolved,
    /// An error or warning of the analyzer, with its code.
    Diagnostic(String),
    Compile,
    Test,
    /// The test file did not run to its end, so the fate of its tests is unknown.
    Suite,
    /// The test runner did not run to its end, so the fate of the package's tests is unknown.
    Run,
    Command,
    Syntax,
    Runtime,
}

impl Problem {
    pub fn new(package: &Folder, kind: Kind, file: &str, message: impl Into<String>) -> Self {
        Self {
            package: package.clone(),
            file: file.to_owned(),
            position: None,
            kind,
            message: message.into(),
            detail: String::new(),
        }
    }

    pub fn at(self, position: Option<(u32, u32)>) -> Self {
        Self { position, ..self }
    }

    pub fn with_detail(self, detail: &str) -> Self {
        Self { detail: detail.trim_end().to_owned(), ..self }
    }

    pub fn identity(&self) -> (&str, &Kind, &str) {
        (&self.file, &self.kind, &self.message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file.as_str(), self.position) {
            ("", _) => {}
            (file, Some((line, column))) => write!(f, "{file}:{line}:{column}: ")?,
            (file, None) => write!(f, "{file}: ")?,
        }
        f.write_str(&self.message)?;
        if let Kind::Diagnostic(code) = &self.kind {
            write!(f, " [{code}]")?;
        }
        self.detail.lines().try_for_each(|line| write!(f, "\n    {line}"))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// Whether the tool had anything to check.
    pub had_target: bool,
    pub problems: Vec<Problem>,
    /// Why some of it could not be checked.
    pub obstacle: Option<FailureClass>,
    pub tests_passed: u32,
    pub exit_code: Option<i32>,
    pub output: String,
    pub concerns: Vec<String>,
}

impl Finding {
    pub fn of(problems: Vec<Problem>) -> Self {
        Self { had_target: true, problems, ..Self::default() }
    }

    pub fn blocked(class: FailureClass, why: impl fmt::Display) -> Self {
        Self { obstacle: Some(class), output: format!("{why}\n"), ..Self::of(Vec::new()) }
    }

    pub fn no_tool(why: impl fmt::Display) -> Self {
        Self::blocked(FailureClass::ToolUnavailable, why)
    }

    pub fn is_clean(&self) -> bool {
        self.problems.is_empty() && self.obstacle.is_none()
    }

    pub fn absorb(&mut self, other: Self) {
        self.had_target |= other.had_target;
        self.problems.extend(other.problems);
        self.obstacle = self.obstacle.or(other.obstacle);
        self.tests_passed += other.tests_passed;
        self.exit_code =
            self.exit_code.filter(|code| *code != 0).or(other.exit_code).or(self.exit_code);
        self.output += &other.output;
        self.concerns.extend(other.concerns);
    }
}

impl From<std::io::Error> for Finding {
    fn from(error: std::io::Error) -> Self {
        Self::no_tool(error)
    }
}

/// At most `limit` problems of a few lines each, and how many are left out.
pub fn list(problems: &[Problem], limit: usize) -> String {
    const LINES: usize = 12;
    const WIDTH: usize = 300;
    // Every member of a pub workspace shares its failure to resolve.
    let mut problems: Vec<_> = problems.iter().map(Problem::to_string).collect();
    problems.dedup();
    let mut text = String::new();
    for problem in problems.iter().take(limit) {
        for line in problem.lines().take(LINES) {
            text.extend(line.chars().take(WIDTH).chain(['\n']));
        }
    }
    if problems.len() > limit {
        text += &format!("and {} more\n", problems.len() - limit);
    }
    text
}
