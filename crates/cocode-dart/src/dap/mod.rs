//! A client of `dart debug_adapter` and `flutter debug_adapter`, which run a program or its tests.
//! Answers and events arrive on the threads that read them.

mod incoming;
mod program;
mod types;

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use self::incoming::{Listener, Run};
use self::program::Program;
pub use self::types::*;
use crate::Sdk;
use crate::launch::Launch;
use crate::vm_service::{is_web, refusal};
use crate::wire::{Answer, Wire};

/// How long Flutter's tool gets to stop its app before it is killed.
const STOPPING: Duration = Duration::from_secs(5);

/// What takes the answer to a request.
pub trait Then<T>: FnOnce(Answer<T>) + Send + 'static {}

impl<T, F: FnOnce(Answer<T>) + Send + 'static> Then<T> for F {}

/// The program ends when this is dropped.
pub struct Adapter {
    wire: Wire,
    is_flutter: bool,
    /// Whether cocode starts the program in the adapter's place.
    owns_program: bool,
    run: Arc<Mutex<Run>>,
}

impl Adapter {
    /// Blocks until the adapter takes requests. Set breakpoints next, then call [`Self::launch`].
    pub fn start(
        sdk: &Sdk,
        launch: &Launch,
        on_event: impl Fn(Event) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let mut command = Command::new(sdk.tool(launch.is_flutter)?);
        command.arg("debug_adapter").args(launch.is_test.then_some("--test"));
        let (is_flutter, run) = (launch.is_flutter, Arc::default());
        let listener = Listener { is_flutter, run: Arc::downgrade(&run), on_event };
        let at_end = listener.clone();
        let wire = Wire::open(
            command.current_dir(&launch.folder),
            move |wire, message| listener.on_message(wire, message),
            move |reason| at_end.on_end(reason),
        )?;
        let adapter = Self { wire, is_flutter, owns_program: !is_flutter && !launch.is_test, run };
        let introduction = json!({
            "adapterID": "dart",
            "clientID": "cocode",
            "supportsRunInTerminalRequest": adapter.owns_program,
            "supportsVariablePaging": true,
        });
        let (answered, answer) = mpsc::channel::<Answer<IgnoredAny>>();
        ask(&adapter.wire, "initialize", introduction, move |it| _ = answered.send(it));
        answer.recv().map_err(io::Error::other)?.map_err(io::Error::other)?;
        Ok(adapter)
    }

    /// Without `attaches` there is no VM service, so no reload and no stop.
    pub fn launch(
        &self,
        launch: &Launch,
        workspace: &Path,
        attaches: bool,
        then: impl Then<IgnoredAny>,
    ) {
        tell(&self.wire, "configurationDone", json!({}));
        let arguments = json!({
            "program": launch.program.to_string_lossy(),
            "cwd": launch.folder.to_string_lossy(),
            "additionalProjectPaths": [workspace.to_string_lossy()],
            "args": launch.args,
            "toolArgs": launch.all_tool_args(),
            "vmAdditionalArgs": launch.vm_args,
            "env": launch.env,
            "console": self.owns_program.then_some("terminal"),
            "noDebug": !attaches,
            "debugSdkLibraries": false,
            "debugExternalPackageLibraries": false,
            "evaluateToStringInDebugViews": true,
            "sendCustomProgressEvents": true,
        });
        ask(&self.wire, "launch", arguments, then);
    }

    /// Gives the program `text` to read or, with none, ends its input. False if it takes none.
    pub fn feed(&self, text: Option<String>) -> bool {
        self.run.lock().program.as_mut().is_some_and(|program| program.feed(text))
    }

    /// Asks the program to end. False if it has not started yet.
    pub fn terminate(&self) -> bool {
        if self.owns_program {
            // The adapter would leave at once, and the VM waits for it before it exits.
            return self.run.lock().program.as_ref().map(Program::ask_to_end).is_some();
        }
        tell(&self.wire, "terminate", json!({}));
        true
    }

    /// Each is a line, counted from 1, and a condition that may be empty.
    pub fn set_breakpoints<'a>(&self, path: &Path, all: impl Iterator<Item = (usize, &'a str)>) {
        let all: Vec<_> =
            all.map(|(line, condition)| json!({"line": line, "condition": condition})).collect();
        let source = json!({"path": path.to_string_lossy()});
        tell(&self.wire, "setBreakpoints", json!({"source": source, "breakpoints": all}));
    }

    pub fn stop_on(&self, exceptions: Exceptions) {
        let filters: &[&str] = match exceptions {
            Exceptions::Never => &[],
            Exceptions::Uncaught => &["Unhandled"],
            Exceptions::All => &["All"],
        };
        tell(&self.wire, "setExceptionBreakpoints", json!({"filters": filters}));
    }

    /// Pauses the first isolate.
    pub fn pause(&self) {
        let wire = self.wire.clone();
        self.list("threads", json!({}), "threads", move |threads: Answer<Vec<Value>>| {
            if let Some(thread) = threads.iter().flatten().next() {
                tell(&wire, "pause", json!({"threadId": thread["id"]}));
            }
        });
    }

    /// An adapter need not follow this with [`Event::Continued`].
    pub fn resume(&self, thread: u64, how: Resume) {
        let command = match how {
            Resume::Continue => "continue",
            Resume::StepOver => "next",
            Resume::StepIn => "stepIn",
            Resume::StepOut => "stepOut",
        };
        tell(&self.wire, command, json!({"threadId": thread}));
    }

    /// Up to `count` frames from `start`, the innermost first.
    pub fn stack(&self, thread: u64, start: usize, count: usize, then: impl Then<Vec<Frame>>) {
        let arguments = json!({"threadId": thread, "startFrame": start, "levels": count});
        self.list("stackTrace", arguments, "stackFrames", then);
    }

    pub fn scopes(&self, frame: u64, then: impl Then<Vec<Variable>>) {
        self.list("scopes", json!({"frameId": frame}), "scopes", then);
    }

    /// `most` bounds the items of a collection, but not a scope's variables or an object's fields.
    pub fn variables(&self, reference: u64, most: usize, then: impl Then<Vec<Variable>>) {
        let arguments = json!({"variablesReference": reference, "start": 0, "count": most});
        self.list("variables", arguments, "variables", then);
    }

    /// Gives the list called `field` in the answer.
    fn list<T: DeserializeOwned>(
        &self,
        command: &str,
        arguments: Value,
        field: &'static str,
        then: impl Then<Vec<T>>,
    ) {
        let list_in =
            move |body: Value| Vec::deserialize(&body[field]).map_err(|it| it.to_string());
        ask(&self.wire, command, arguments, move |body: Answer<Value>| {
            then(body.and_then(list_in))
        });
    }

    /// Without a frame, `library` is the scope.
    pub fn evaluate(
        &self,
        expression: &str,
        frame: Option<u64>,
        library: &Path,
        then: impl Then<Variable>,
    ) {
        let context = if frame.is_some() { "repl".to_owned() } else { crate::lsp::uri(library) };
        let arguments = json!({"expression": expression, "frameId": frame, "context": context});
        ask(&self.wire, "evaluate", arguments, then);
    }

    /// Hot reload or, for Flutter, hot restart. The adapters' own requests for these report
    /// success after a compile error, so this calls the services behind them.
    pub fn reload(&self, restarts: bool, then: impl FnOnce(Reloaded) + Send + 'static) {
        let service = if restarts { "hotRestart" } else { "reloadSources" };
        let offered = self.run.lock().services.get(service).cloned();
        let Some(method) = offered.or((!self.is_flutter).then(|| service.to_owned())) else {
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
            let call = json!({"method": method, "params": params});
            ask(&wire, "callService", call, |report: Answer<Value>| {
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
            tell(&wire, "disconnect", json!({}));
            wire.flush();
            wire.close();
        };
        if self.is_flutter {
            // Disconnecting only kills Flutter's tool, which leaves the app on its device.
            let (answered, wait) = mpsc::channel::<()>();
            ask(&self.wire, "terminate", json!({}), |_: Answer<IgnoredAny>| drop(answered));
            self.wire.flush();
            std::thread::spawn(move || {
                wait.recv_timeout(STOPPING).ok();
                disconnect();
            });
        } else {
            disconnect();
        }
        self.run.lock().program = None;
    }
}

fn reload_blindly(wire: &Wire, restarts: bool, then: impl FnOnce(Reloaded) + Send + 'static) {
    let command = if restarts { "hotRestart" } else { "hotReload" };
    ask(wire, command, json!({}), |answer: Answer<IgnoredAny>| {
        then(answer.map_or_else(Reloaded::No, |_| Reloaded::Unknown));
    });
}

/// Asks for something whose effect comes as an event.
fn tell(wire: &Wire, command: &str, arguments: Value) {
    ask(wire, command, arguments, |_: Answer<IgnoredAny>| {});
}

fn ask<T: DeserializeOwned>(wire: &Wire, command: &str, mut arguments: Value, then: impl Then<T>) {
    // The protocol has absent arguments, and no null ones.
    arguments.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
    wire.ask(
        |seq| json!({"seq": seq, "type": "request", "command": command, "arguments": arguments}),
        then,
    );
}
