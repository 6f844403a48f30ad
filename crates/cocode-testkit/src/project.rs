//! A scratch workspace and HOME, and the real `cocode` binary run in them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::model::{Api, ModelServer};
use crate::pty::{Program, Pty};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Project {
    binary: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    /// All that cocode gets.
    pub env: BTreeMap<String, OsString>,
    _scratch: TempDir,
}

#[derive(Clone, Debug, Default)]
pub struct Ran {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.text(), self.stderr);
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}

impl Project {
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let scratch = TempDir::with_prefix("cocode-test-").expect("a scratch folder");
        let base = dunce::canonicalize(scratch.path()).expect("it exists");
        let (root, home) = (base.join("project"), base.join("home"));
        for folder in [&root, &home] {
            fs::create_dir(folder).expect("a scratch folder is writable");
        }
        let inherited =
            ["PATH", "SystemRoot", "PATHEXT"].map(|name| Some((name, std::env::var_os(name)?)));
        let own = [
            ("HOME", home.clone().into()),
            ("USERPROFILE", home.clone().into()),
            ("COCODE_HOME", home.join(".config/cocode").into()),
            ("COCODE_NOTIFICATIONS", "off".into()),
            ("LANG", "C.UTF-8".into()),
        ];
        let dart = crate::dart::environment().map(|(name, value)| (name, value.into()));
        let env = own.into_iter().chain(dart).chain(inherited.into_iter().flatten());
        let env = env.map(|(name, value)| (name.to_owned(), value)).collect();
        Self { binary: binary.into(), root, home, env, _scratch: scratch }
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// As the person would, from another editor.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        write_file(&self.path(relative), content.as_ref());
        self
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// Appends whole tables to the user's `config.toml`.
    pub fn configure(&self, tables: &str) -> &Self {
        let path = self.home.join(".config/cocode/config.toml");
        let before = fs::read_to_string(&path).unwrap_or_default();
        write_file(&path, format!("{before}{tables}\n").as_bytes());
        self
    }

    /// Sets up a built-in agent named after its provider, `anthropic` or `openai`.
    pub fn add_agent(&mut self, server: &ModelServer, api: Api) -> &Self {
        let (kind, url) =
            (if api == Api::Anthropic { "anthropic" } else { "openai" }, server.base_url(api));
        self.env.insert("TEST_KEY".into(), "dummy-key".into());
        self.configure(&format!(
            "[agents.{kind}]\nkind = '{kind}'\nbase_url = '{url}'\nmodel = 'test'\napi_key_env = 'TEST_KEY'"
        ))
    }

    /// Any program, in the workspace and with its environment.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    pub fn cocode(&self, arguments: &[&str]) -> Ran {
        run(self.command(&self.binary).args(arguments))
    }

    /// The TUI in the workspace and with its environment, ready to start.
    pub fn tui_program(&self, arguments: &[&str]) -> Program {
        let program = Program::new(&self.binary, &self.root, &self.home);
        let program =
            self.env.iter().fold(program, |program, (name, value)| program.env(name, value));
        arguments.iter().fold(program, Program::arg)
    }

    /// Starts the TUI and waits for its first frame.
    #[track_caller]
    pub fn tui(&self, arguments: &[&str]) -> Pty {
        let mut pty = self.tui_program(arguments).start();
        pty.wait_until("a first frame", |screen| {
            screen.alternate_screen() && !screen.contents().trim().is_empty()
        });
        pty
    }

    /// A shell line of the person's, which must succeed.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        run(self.command("sh").args(["-ec", line])).expect_code(0).text()
    }

    /// `cocode task ARGUMENTS --json`, whatever its exit code.
    pub fn try_task(&self, arguments: &[&str]) -> Ran {
        self.cocode(&[&["task"], arguments, &["--json"]].concat())
    }

    #[track_caller]
    pub fn task(&self, arguments: &[&str]) -> Value {
        self.try_task(arguments).expect_code(0).json()
    }

    /// Delegates a shell command, with no checks.
    #[track_caller]
    pub fn exec(&self, line: &str) -> Value {
        self.task(&["run", "--checks", "none", "--exec", line])
    }

    /// Asks for the task until `wanted` holds of it.
    #[track_caller]
    pub fn task_when(&self, id: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| Some(self.task(&["show", id])).filter(&wanted))
    }

    /// Starts the engine as a child, after a shell line that may set its variables or limits.
    pub fn start_engine(&self, set_up: &str) -> Child {
        let mut shell = self.command("sh");
        shell.args(["-ec", &format!("{set_up}\nexec \"$0\" engine serve \"$1\"")]);
        let engine = shell.args([&self.binary, &self.root]).stdout(Stdio::piped()).spawn();
        let mut engine = engine.expect("a shell starts");
        let said = BufReader::new(engine.stdout.take().expect("it is piped")).lines().next();
        assert_eq!(said.and_then(Result::ok).as_deref(), Some(""), "the engine did not start");
        engine
    }

    pub fn engine_pid(&self) -> Option<u64> {
        self.cocode(&["engine", "status", "--json"]).json()["pid"].as_u64()
    }

    /// Ends the engine with no chance to clean up.
    pub fn kill_engine(&self) {
        let pid = self.engine_pid().expect("an engine runs");
        self.shell(&format!("kill -KILL {pid}"));
        eventually(|| self.engine_pid().is_none().then_some(()));
    }

    /// Every file, link and folder with its mode, but for `.cocode` and `.dart_tool`.
    pub fn tree(&self) -> BTreeMap<PathBuf, String> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = pending.pop() {
            for entry in folder.read_dir().expect("a readable folder").flatten() {
                if entry.file_name() == ".cocode" || entry.file_name() == ".dart_tool" {
                    continue;
                }
                let (path, metadata) = (entry.path(), entry.metadata().expect("it exists"));
                let content = match path.read_link() {
                    Ok(target) => format!("-> {target:?}"),
                    Err(_) if metadata.is_dir() => {
                        pending.push(path.clone());
                        "folder".into()
                    }
                    Err(_) => fs::read(&path).expect("a readable file").escape_ascii().to_string(),
                };
                let relative = path.strip_prefix(&self.root).expect("it lies below").to_owned();
                found.insert(relative, format!("{:?} {content}", metadata.permissions()));
            }
        }
        found
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if self.path(".cocode").exists() {
            self.cocode(&["engine", "stop"]);
        }
    }
}

pub(crate) fn write_file(path: &Path, content: &[u8]) {
    path.parent().map(fs::create_dir_all).transpose().expect("its folder can be made");
    fs::write(path, content).expect("a scratch file is writable");
}

pub fn run(command: &mut Command) -> Ran {
    let output =
        command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr }
}

/// Polls for something that another process brings about.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// The `path` of each item of one of a task's lists.
pub fn paths<'a>(task: &'a Value, list: &str) -> Vec<&'a str> {
    task[list].as_array().expect(list).iter().filter_map(|item| item["path"].as_str()).collect()
}
