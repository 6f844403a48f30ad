//! A client of `dart debug_adapter` and `flutter debug_adapter`, which run a program or its tests.
//! Answers and events arrive on the thread that reads them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use regex::Regex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::Sdk;
use crate::launch::Launch;
use crate::methods::hot_reload::{is_web, refusal};
use crate::wire::{Answer, Wire};

/// Logging packages colour their lines whether or not a terminal reads them.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));

/// How long Flutter's tool gets to stop its app before it is killed.
const STOPPING: Duration = Duration::from_secs(5);

pub enum Event {
    Output {
        text: String,
        is_error: bool,
    },
    /// What a slow start is doing.
    Progress(String),
    /// The program runs, and can be reloaded.
    Started,
    VmService(String),
    Stopped {
        thread: u64,
        reason: String,
    },
    Continued {
        thread: u64,
    },
    /// One event of package:test's protocol.
    Test(Value),
    /// With the reason, if the adapter failed. Whatever follows the first means nothing.
    Ended(Option<String>),
}

#[derive(Deserialize)]
pub struct Frame {
    pub id: u64,
    pub name: String,
    /// Nothing for a gap between asynchronous calls.
    pub source: Option<Source>,
    /// Counted from 1, as `column` is.
    pub line: usize,
    pub column: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub path: Option<PathBuf>,
    presentation_hint: Option<String>,
}

impl Frame {
    /// Whether it is in the workspace's own code rather than the SDK's or a dependency's.
    pub fn is_own(&self) -> bool {
        self.source.as_ref().is_some_and(|at| at.path.is_some() && at.presentation_hint.is_none())
    }
}

/// A scope, a variable or the result of an expression.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Variable {
    pub name: String,
    #[serde(alias = "result")]
    pub value: String,
    /// What to ask for to get its parts, or 0.
    pub variables_reference: u64,
    /// The length of a list.
    pub indexed_variables: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exceptions {
    Never,
    #[default]
    Uncaught,
    All,
}

pub enum Reloaded {
    Yes,
    /// With the compiler's errors, or why the app refused.
    No(String),
    /// The adapter was asked, and it does not tell how that went.
    Unknown,
}

/// The names under which Flutter's tool offers these on the app's VM service.
#[derive(Default)]
struct Offered {
    reload: Option<String>,
    restart: Option<String>,
}

/// The program ends when this is dropped.
pub struct Adapter {
    wire: Wire,
    is_flutter: bool,
    offered: Arc<Mutex<Offered>>,
}

impl Adapter {
    /// Set breakpoints next, then call [`Self::launch`]. The adapter takes requests in order.
    pub fn start(
        sdk: &Sdk,
        launch: &Launch,
        on_event: impl Fn(Event) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let mut command = Command::new(sdk.tool(launch.is_flutter)?);
        command.arg("debug_adapter").args(launch.is_test.then_some("--test"));
        let (is_flutter, offered) = (launch.is_flutter, Arc::<Mutex<Offered>>::default());
        let (noted, on_end) = (offered.clone(), on_event.clone());
        let wire = Wire::open(
            command.current_dir(&launch.folder),
            move |wire, message| {
                if message["event"] == "dart.serviceRegistered" {
                    noted.lock().note(&message["body"]);
                } else if message["event"] == "dart.debuggerUris" && !is_flutter {
                    on_event(Event::Started);
                }
                receive(wire, message).into_iter().for_each(&on_event);
            },
            move |reason| on_end(Event::Ended(Some(reason))),
        )?;
        let adapter = Self { wire, is_flutter, offered };
        adapter.tell("initialize", json!({"adapterID": "dart", "clientID": "cocode"}));
        Ok(adapter)
    }

    /// Without `attaches` there is no VM service, so no reload and no stop.
    pub fn launch(
        &self,
        launch: &Launch,
        workspace: &Path,
        attaches: bool,
        then: impl FnOnce(Answer<IgnoredAny>) + Send + 'static,
    ) {
        self.tell("configurationDone", json!({}));
        let arguments = json!({
            "program": launch.program.to_string_lossy(),
            "cwd": launch.folder.to_string_lossy(),
            "additionalProjectPaths": [workspace.to_string_lossy()],
            "args": launch.args,
            "toolArgs": launch.all_tool_args(),
            "vmAdditionalArgs": launch.vm_args,
            "env": launch.env,
            "noDebug": !attaches,
            "debugSdkLibraries": false,
            "debugExternalPackageLibraries": false,
            "evaluateToStringInDebugViews": true,
            "sendCustomProgressEvents": true,
        });
        ask(&self.wire, "launch", arguments, then);
    }

    /// Each is a line, counted from 1, and a condition that may be empty.
    pub fn set_breakpoints<'a>(&self, path: &Path, all: impl Iterator<Item = (usize, &'a str)>) {
        let all: Vec<_> =
            all.map(|(line, condition)| json!({"line": line, "condition": condition})).collect();
        let source = json!({"path": path.to_string_lossy()});
        self.tell("setBreakpoints", json!({"source": source, "breakpoints": all}));
    }

    pub fn stop_on(&self, exceptions: Exceptions) {
        let filters: &[&str] = match exceptions {
            Exceptions::Never => &[],
            Exceptions::Uncaught => &["Unhandled"],
            Exceptions::All => &["All"],
        };
        self.tell("setExceptionBreakpoints", json!({"filters": filters}));
    }

    /// Pauses the first isolate.
    pub fn pause(&self) {
        let wire = self.wire.clone();
        self.list("threads", json!({}), "threads", move |threads: Answer<Vec<Value>>| {
            if let Some(thread) = threads.iter().flatten().next() {
                ask(&wire, "pause", json!({"threadId": thread["id"]}), |_: Answer<IgnoredAny>| {});
            }
        });
    }

    /// Gives the list called `field` in the answer.
    pub fn list<T: DeserializeOwned>(
        &self,
        command: &str,
        arguments: Value,
        field: &'static str,
        then: impl FnOnce(Answer<Vec<T>>) + Send + 'static,
    ) {
        ask(&self.wire, command, arguments, move |body: Answer<Value>| {
            then(
                body.and_then(|body| Vec::deserialize(&body[field]).map_err(|why| why.to_string())),
            );
        });
    }

    /// Without a frame, `library` is the scope.
    pub fn evaluate(
        &self,
        expression: &str,
        frame: Option<u64>,
        library: &Path,
        then: impl FnOnce(Answer<Variable>) + Send + 'static,
    ) {
        let context = if frame.is_some() { "repl".to_owned() } else { crate::lsp::uri(library) };
        let arguments = json!({"expression": expression, "frameId": frame, "context": context});
        ask(&self.wire, "evaluate", arguments, then);
    }

    /// Asks for something whose effect comes as an event.
    pub fn tell(&self, command: &str, arguments: Value) {
        ask(&self.wire, command, arguments, |_: Answer<IgnoredAny>| {});
    }

    /// Hot reload or, for Flutter, hot restart. The adapters' own requests for these report
    /// success after a compile error, so this calls the services behind them.
    pub fn reload(&self, restarts: bool, then: impl FnOnce(Reloaded) + Send + 'static) {
        let offered = self.offered.lock();
        let method = if restarts { offered.restart.clone() } else { offered.reload.clone() };
        drop(offered);
        let Some(method) = method.or((!self.is_flutter).then(|| "reloadSources".to_owned())) else {
            return reload_blindly(&self.wire, restarts, then);
        };
        let (wire, pauses) = (self.wire.clone(), self.is_flutter);
        ask(&self.wire, "callService", json!({"method": "getVM"}), move |vm: Answer<Value>| {
            let isolate = match vm {
                Ok(vm) if is_web(&vm) => return reload_blindly(&wire, restarts, then),
                Ok(vm) => vm["isolates"][0]["id"].clone(),
                Err(reason) => return then(Reloaded::No(reason)),
            };
            // `force` takes in files with an old time. The adapter ends a pause once it has set
            // the breakpoints again, before Flutter builds its widgets.
            let params = json!({"isolateId": isolate, "force": true, "pause": pauses});
            ask(&wire, "callService", json!({"method": method, "params": params}), |report| {
                let refusal = refusal(report.map_err(io::Error::other));
                then(refusal.map_or(Reloaded::Yes, Reloaded::No));
            });
        });
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        // The end of its input alone leaves the program running.
        let wire = self.wire.clone();
        let disconnect = move || {
            ask(&wire, "disconnect", json!({}), |_: Answer<IgnoredAny>| {});
            wire.close();
        };
        if !self.is_flutter {
            return disconnect();
        }
        // Disconnecting only kills Flutter's tool, which leaves the app on its device.
        let (answered, wait) = mpsc::channel::<()>();
        ask(&self.wire, "terminate", json!({}), |_: Answer<IgnoredAny>| drop(answered));
        std::thread::spawn(move || {
            wait.recv_timeout(STOPPING).ok();
            disconnect();
        });
    }
}

fn reload_blindly(wire: &Wire, restarts: bool, then: impl FnOnce(Reloaded) + Send + 'static) {
    let command = if restarts { "hotRestart" } else { "hotReload" };
    ask(wire, command, json!({}), |answer: Answer<IgnoredAny>| {
        then(answer.map_or_else(Reloaded::No, |_| Reloaded::Unknown));
    });
}

impl Offered {
    fn note(&mut self, registered: &Value) {
        let method = registered["method"].as_str().map(str::to_owned);
        match registered["service"].as_str() {
            Some("reloadSources") => self.reload = method,
            Some("hotRestart") => self.restart = method,
            _ => {}
        }
    }
}

fn ask<T: DeserializeOwned>(
    wire: &Wire,
    command: &str,
    arguments: Value,
    then: impl FnOnce(Answer<T>) + Send + 'static,
) {
    wire.ask(
        |seq| json!({"seq": seq, "type": "request", "command": command, "arguments": arguments}),
        then,
    );
}

fn receive(wire: &Wire, mut message: Value) -> Option<Event> {
    let body = message.as_object_mut()?.remove("body").unwrap_or_default();
    if message["type"] == "response" {
        let refusal = || message["message"].as_str().unwrap_or("it was refused").to_owned();
        let answer = if message["success"] == true { Ok(body) } else { Err(refusal()) };
        wire.settle(&message["request_seq"], answer);
        return None;
    }
    let text = |field: &str| body[field].as_str().map(str::to_owned);
    let thread = body["threadId"].as_u64();
    Some(match message["event"].as_str()? {
        "output" => Event::Output {
            text: COLOUR.replace_all(body["output"].as_str()?, "").into(),
            is_error: body["category"] == "stderr",
        },
        "dart.progressStart" | "dart.progressUpdate" => Event::Progress(text("message")?),
        "dart.debuggerUris" => Event::VmService(text("vmServiceUri")?),
        "flutter.appStarted" => Event::Started,
        // The adapter itself resumes an isolate that waits at its start or its end.
        "stopped" if body["reason"] != "entry" && body["reason"] != "exit" => {
            Event::Stopped { thread: thread?, reason: text("text").or(text("reason"))? }
        }
        "continued" => Event::Continued { thread: thread? },
        "thread" if body["reason"] == "exited" => Event::Continued { thread: thread? },
        "dart.testNotification" => Event::Test(body),
        "terminated" => Event::Ended(None),
        _ => return None,
    })
}
