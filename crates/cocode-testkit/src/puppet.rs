//! The real engine on a thread of the test, with agents that the test moves by hand.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use async_trait::async_trait;
use cocode_core::engine::{Client, Command, Cursor};
use cocode_core::path::WsPath;
use cocode_core::ports::*;
use cocode_core::settings::{AgentKind, Caller};
use cocode_core::task::{Backend, Task, TaskId, TaskSpec};
use cocode_core::verification::FailureClass;
use tokio::sync::oneshot;

pub struct Theatre {
    pub client: Client,
    root: PathBuf,
    turns: mpsc::Receiver<(Arc<dyn Turn>, oneshot::Sender<()>)>,
    engine: Option<JoinHandle<io::Result<()>>>,
}

/// A turn that lasts until [`Theatre::end`].
pub struct Puppet {
    pub id: TaskId,
    pub turn: Arc<dyn Turn>,
    end: oneshot::Sender<()>,
}

impl Theatre {
    pub fn open(root: &Path) -> Self {
        let ((sender, turns), (ready, listening)) = (mpsc::channel(), mpsc::channel());
        let folder = root.to_owned();
        let engine = std::thread::spawn(move || {
            cocode_core::engine::serve(&folder, Arc::new(Strings(sender)), || {
                ready.send(()).expect("the test waits")
            })
        });
        if listening.recv().is_err() {
            panic!("the engine did not start: {:?}", engine.join());
        }
        let client = Client::greet(root).expect("the engine listens");
        Self { client, root: root.to_owned(), turns, engine: Some(engine) }
    }

    pub fn start(&mut self) -> Puppet {
        self.start_with(Caller::default())
    }

    pub fn start_with(&mut self, caller: Caller) -> Puppet {
        let backend =
            Backend::Agent { name: "puppet".into(), kind: AgentKind::Openai, model: None };
        let spec = TaskSpec { checks: vec![], ..TaskSpec::new("act", backend) };
        let id = self.client.start(spec, None, caller).expect("a task starts");
        self.next_turn(id)
    }

    pub fn revise(&mut self, id: TaskId) -> Puppet {
        let revise = Command::Revise { caller: Caller::default(), message: "again".into() };
        self.client.command(id, revise).expect("the task awaits approval");
        self.next_turn(id)
    }

    pub fn end(&mut self, puppet: Puppet) -> Task {
        drop(puppet.end);
        self.settled(puppet.id)
    }

    pub fn settled(&mut self, id: TaskId) -> Task {
        let mut cursor = Cursor::default();
        loop {
            let progress = self.client.follow(id, cursor).expect("the engine answers");
            if progress.settled {
                return self.client.show(id, false).expect("the task exists").task;
            }
            cursor = progress.cursor;
        }
    }

    fn next_turn(&mut self, id: TaskId) -> Puppet {
        let (turn, end) = self.turns.recv().expect("the turn begins");
        Puppet { id, turn, end }
    }
}

impl Drop for Theatre {
    fn drop(&mut self) {
        Client::greet(&self.root).map(|client| client.quit(true));
        self.engine.take().map(JoinHandle::join);
    }
}

#[derive(Clone)]
struct Strings(mpsc::Sender<(Arc<dyn Turn>, oneshot::Sender<()>)>);

impl Wiring for Strings {
    fn agent(&self, _: &Backend, _: &Caller) -> Result<Box<dyn Agent>, AgentError> {
        Ok(Box::new(self.clone()))
    }

    fn checker(&self, _: &Path, _: &Caller) -> Arc<dyn Checker> {
        Arc::new(self.clone())
    }

    fn launcher(&self, _: &Path, _: &Caller) -> io::Result<Arc<dyn Launcher>> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Agent for Strings {
    fn can_retry(&self) -> bool {
        true
    }

    async fn turn(&mut self, _: TurnInput, turn: Arc<dyn Turn>) -> Result<(), AgentError> {
        let (end, ended) = oneshot::channel();
        self.0.send((turn, end)).ok();
        ended.await.ok();
        Ok(())
    }
}

#[async_trait]
impl Checker for Strings {
    async fn command(&self, _: &str, _: &dyn Confined) -> CommandReport {
        CommandReport::failed(FailureClass::ToolUnavailable, "a puppet runs no command".into())
    }

    async fn check(&self, _: &CheckRequest, _: &dyn CheckRun) {}

    async fn diagnostics(&self, _: &[WsPath], _: &dyn Confined) -> io::Result<String> {
        Err(io::Error::other("puppets have no checks"))
    }
}

#[async_trait]
impl Launcher for Strings {
    fn level(&self) -> Level {
        Level::Open
    }

    fn can_redirect(&self) -> bool {
        false
    }

    fn may_read(&self, _: &Path) -> bool {
        false
    }

    async fn enter(&self, _: View, _: DenialSink) -> io::Result<Box<dyn Boundary>> {
        Err(io::Error::other("puppets start no children"))
    }
}
