//! The language server, Run and Debug, through the TUI and against the real SDK. Starting the
//! SDK's tools is slow, so each test is one long sitting.

mod debug;
mod language;
mod run;

use cocode_testkit::dart::{self, Package};
use cocode_testkit::project::{Project, run};
use cocode_testkit::pty::{self, Pty, keys};

/// Two UTF-16 units, and three kinds of width, before whatever follows on the line.
const WIDE: &str = "/* 한😀 */";

fn resolved(package: Package) -> Project {
    let project = crate::project();
    package.write(&project.root);
    run(project.command(dart::program()).args(["pub", "get", "--offline"])).expect_code(0);
    project
}

/// Unresolved, and with the language server off to save its time.
fn without_analysis(package: Package) -> Project {
    let project = crate::project();
    package.write(&project.root);
    project.configure("[editor]\nlanguage_server = false");
    project
}

/// A function key from F5 up.
fn f(number: usize) -> String {
    format!("\x1b[{}~", [15, 17, 18, 19, 20, 21, 23, 24][number - 5])
}

trait Pointing {
    /// Clicks where `text` starts, once it shows.
    fn click(&mut self, text: &str) -> &mut Self;
    /// Waits until the caret is where `text` starts.
    fn wait_for_caret_at(&mut self, text: &str) -> &mut Self;
    fn go_to_line(&mut self, line: usize) -> &mut Self;
}

impl Pointing for Pty {
    #[track_caller]
    fn click(&mut self, text: &str) -> &mut Self {
        let cell = pty::find(self.wait_for(text).screen(), text).expect("it shows");
        self.send(keys::click(cell))
    }

    #[track_caller]
    fn wait_for_caret_at(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("the caret at {text}"), |screen| {
            pty::find(screen, text) == Some(screen.cursor_position())
        })
    }

    fn go_to_line(&mut self, line: usize) -> &mut Self {
        self.send(format!("{}{line}{}", keys::ctrl('g'), keys::ENTER))
    }
}

/// The processes whose command line has `word` and that run in the project. Needs Linux.
fn processes(project: &Project, word: &str) -> Vec<String> {
    let is_it = |entry: &std::fs::DirEntry| {
        let line = std::fs::read(entry.path().join("cmdline")).unwrap_or_default();
        entry.path().join("cwd").read_link().is_ok_and(|folder| folder == project.root)
            && String::from_utf8_lossy(&line).contains(word)
    };
    let all = std::fs::read_dir("/proc").unwrap().flatten().filter(is_it);
    all.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}
