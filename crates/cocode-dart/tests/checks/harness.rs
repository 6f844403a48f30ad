//! Stands in for the engine: it remembers a task's edits and runs the real tools unconfined.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::{fs, io};

use async_trait::async_trait;
use cocode_core::path::WsPath;
use cocode_core::ports::{CheckRequest, CheckRun, Child, Command, Confined, ProcessTree, Report};
use cocode_core::settings::{Caller, Environment};
use cocode_core::verification::{FailureClass, Method, Outcome};
use cocode_testkit::dart::{self, Package};
use parking_lot::Mutex;
use tempfile::TempDir;

pub const PASSED: Outcome = Outcome::Passed;
pub const NO_TARGET: Outcome = Outcome::NoTarget;
pub const DEFECT: Outcome = Outcome::Failed(FailureClass::CodeDefect);
pub const PREEXISTING: Outcome = Outcome::Failed(FailureClass::Preexisting);
pub const NO_TOOL: Outcome = Outcome::Failed(FailureClass::ToolUnavailable);
pub const OFFLINE: Outcome = Outcome::Failed(FailureClass::NetworkUnreachable);

pub struct Task {
    _folder: TempDir,
    pub home: PathBuf,
    pub root: PathBuf,
    pub caller: Caller,
    pub vm_service: Option<String>,
    /// Someone else's edit, made just before the copy without this task's edits.
    pub meanwhile: Mutex<Option<(&'static str, &'static str)>>,
    originals: BTreeMap<WsPath, Option<Vec<u8>>>,
    reports: Mutex<Vec<Report>>,
    concerns: Mutex<Vec<String>>,
    /// The arguments of every child, and `copy` for each copy.
    log: Arc<Mutex<Vec<String>>>,
}

impl Task {
    pub fn on(packages: impl IntoIterator<Item = Package>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(folder.path()).unwrap();
        let root = home.join("작업 space");
        packages.into_iter().for_each(|package| package.write(&root));
        let mut caller = Caller::default();
        let own = [("PATH", std::env::var("PATH").unwrap()), ("HOME", home.display().to_string())];
        caller.env.0.extend(
            dart::environment().into_iter().chain(own).map(|(name, value)| (name.into(), value)),
        );
        Self {
            _folder: folder,
            home,
            root,
            caller,
            vm_service: None,
            meanwhile: Mutex::default(),
            originals: BTreeMap::new(),
            reports: Mutex::default(),
            concerns: Mutex::default(),
            log: Arc::default(),
        }
    }

    /// A write that is not this task's edit.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn edit(&mut self, path: &str, text: &str) -> &mut Self {
        let original = fs::read(self.root.join(path)).ok();
        self.originals.entry(WsPath::new(path).unwrap()).or_insert(original);
        self.write(path, text);
        self
    }

    /// The outcome of each of `methods`; `None` if it did not run.
    pub async fn outcomes<const N: usize>(&self, methods: [Method; N]) -> [Option<Outcome>; N] {
        self.reports.lock().clear();
        self.log.lock().clear();
        let edited = self.originals.keys().cloned().collect();
        let request =
            CheckRequest { methods: methods.into(), edited, vm_service: self.vm_service.clone() };
        cocode_dart::checker(&self.root, &self.caller).check(&request, self).await;
        let reports = self.reports.lock();
        reports.iter().for_each(|report| eprintln!("{:?}\n{}", report.result, report.raw));
        let results = || reports.iter().map(|report| report.result);
        methods.map(|method| results().find(|one| one.method == method).map(|one| one.outcome))
    }

    pub async fn check<const N: usize>(&self, methods: [Method; N]) -> [Outcome; N] {
        self.outcomes(methods).await.map(|outcome| outcome.expect("every method ran"))
    }

    pub fn advice(&self) -> String {
        self.reports.lock().iter().map(|report| report.advice.as_str()).collect()
    }

    pub fn raw(&self) -> String {
        self.reports.lock().iter().map(|report| report.raw.as_str()).collect()
    }

    pub fn concerns(&self) -> String {
        self.concerns.lock().join("; ")
    }

    pub fn ran(&self, words: &str) -> bool {
        self.log.lock().iter().any(|line| line.contains(words))
    }

    pub fn unconfined(&self, root: PathBuf) -> Box<dyn Confined> {
        let (temp, env) = (self.home.clone(), self.caller.env.clone());
        Box::new(Unconfined { root, temp, env, log: self.log.clone() })
    }
}

#[async_trait]
impl CheckRun for Task {
    fn root(&self) -> &Path {
        &self.root
    }

    fn original(&self, path: &WsPath) -> io::Result<Option<Vec<u8>>> {
        Ok(self.originals[path].clone())
    }

    async fn confine(&self) -> io::Result<Box<dyn Confined>> {
        Ok(self.unconfined(self.root.clone()))
    }

    async fn confine_without_edits(&self) -> io::Result<Box<dyn Confined>> {
        self.log.lock().push("copy".into());
        if let Some((path, text)) = self.meanwhile.lock().take() {
            self.write(path, text);
        }
        let copy = tempfile::tempdir_in(&self.home)?.keep();
        copy_sources(&self.root, &copy)?;
        for (path, original) in &self.originals {
            match original {
                Some(bytes) => fs::write(path.under(&copy), bytes)?,
                None => fs::remove_file(path.under(&copy))?,
            }
        }
        Ok(self.unconfined(copy))
    }

    fn begin(&self, _: Method) {}

    fn report(&self, report: Report) {
        self.reports.lock().push(report);
    }

    fn concern(&self, text: String) {
        self.concerns.lock().push(text);
    }
}

fn copy_sources(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if from.join(&name).is_file() {
            fs::copy(from.join(&name), to.join(&name))?;
        } else if name != ".dart_tool" {
            copy_sources(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}

struct Unconfined {
    root: PathBuf,
    temp: PathBuf,
    env: Environment,
    log: Arc<Mutex<Vec<String>>>,
}

#[async_trait]
impl Confined for Unconfined {
    fn root(&self) -> &Path {
        &self.root
    }

    fn temp(&self) -> &Path {
        &self.temp
    }

    fn spawn(&self, command: Command) -> io::Result<Child> {
        self.log.lock().push(command.args.join(" ".as_ref()).display().to_string());
        let mut child = tokio::process::Command::new(command.program)
            .args(command.args)
            .current_dir(command.folder.as_ref().unwrap_or(&self.root))
            .env_clear()
            .envs(&self.env.0)
            .envs(command.env)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Ok(Child { stdin: None, stdout, stderr, process: Box::new(Process(child)) })
    }

    async fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }
}

struct Process(tokio::process::Child);

#[async_trait]
impl ProcessTree for Process {
    async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }
}
