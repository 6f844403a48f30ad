//! A client of `dart language-server`. Answers and events arrive on the thread that reads them.

pub mod snippet;
mod types;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

pub use self::types::*;
use crate::Sdk;
use crate::json::Unread;
use crate::wire::{Answer, Wire};

/// The server's own 100 ms leave the first list in a file empty.
const COMPLETION_BUDGET_MS: u32 = 1000;
/// How long the server gets for each step of shutting down.
const SHUTTING_DOWN: Duration = Duration::from_secs(2);
const METHOD_NOT_FOUND: i32 = -32601;

pub enum Event {
    Diagnostics(PathBuf, Vec<Diagnostic>),
    ClosingLabels(PathBuf, Vec<ClosingLabel>),
    /// The first analysis of the workspace is complete.
    Analysed,
    /// Answer it with [`Server::applied`].
    Edit(EditRequest, WorkspaceEdit),
    Message(String),
    /// With the reason.
    Ended(String),
}

pub struct EditRequest(Value);

pub struct Options<'a> {
    pub root: &'a Path,
    /// Whether to leave out packages that have no open file, as in a home folder.
    pub only_open_packages: bool,
    /// Analyzer plugins are programs that a repository names, and they run unconfined.
    pub allows_plugins: bool,
}

/// It is killed when this is dropped.
pub struct Server {
    wire: Wire,
    versions: HashMap<PathBuf, u64>,
    changes_sent: Arc<AtomicU64>,
    /// Disconnected once the process has ended.
    lifetime: mpsc::Receiver<()>,
}

impl Server {
    /// Blocks until the server takes requests.
    pub fn start(
        sdk: &Sdk,
        options: &Options,
        on_event: impl Fn(Event) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let mut command = Command::new(&sdk.dart);
        command.args(["language-server", "--client-id=cocode"]).current_dir(options.root);
        command.args((!options.allows_plugins).then_some("--no-plugins"));
        let (is_serving, (alive, lifetime)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let (was_serving, on_end, mut is_analysed) = (is_serving.clone(), on_event.clone(), false);
        let wire = Wire::open(
            &mut command,
            move |wire, message| match receive(wire, message) {
                Some(Event::Analysed) if std::mem::replace(&mut is_analysed, true) => {}
                event => event.into_iter().for_each(&on_event),
            },
            move |reason| {
                drop(alive);
                // An earlier end is this function's own failure.
                if was_serving.load(Ordering::SeqCst) {
                    on_end(Event::Ended(reason));
                }
            },
        )?;
        let server =
            Self { wire, versions: HashMap::new(), changes_sent: Arc::default(), lifetime };
        let (report, outcome) = mpsc::channel();
        server.request("initialize", introduction(options), move |answer: Answer<IgnoredAny>| {
            is_serving.store(answer.is_ok(), Ordering::SeqCst);
            report.send(answer).ok();
        });
        outcome.recv().map_err(io::Error::other)?.map_err(|reason| {
            io::Error::other(if reason.contains("--no-plugins") {
                "this SDK cannot turn analyzer plugins off; allow them with `cocode trust`".into()
            } else {
                reason
            })
        })?;
        server.notify("initialized", json!({}));
        Ok(server)
    }

    /// Blocks for a few seconds at most. A kill alone would end only a version manager's shim.
    pub fn shut_down(self) {
        let (answered, wait) = mpsc::channel::<()>();
        let request = |id| json!({"jsonrpc": "2.0", "id": id, "method": "shutdown"});
        self.wire.ask(request, |_: Answer<IgnoredAny>| drop(answered));
        wait.recv_timeout(SHUTTING_DOWN).ok();
        self.wire.send(json!({"jsonrpc": "2.0", "method": "exit"}));
        self.wire.close();
        self.lifetime.recv_timeout(SHUTTING_DOWN).ok();
    }

    pub fn request<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        then: impl FnOnce(Answer<T>) + Send + 'static,
    ) {
        self.wire.ask(
            |id| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
            then,
        );
    }

    /// No edits for a file that does not parse. It fails if any file is changed meanwhile,
    /// because the answer does not say which text it is for.
    pub fn format(&self, path: &Path, then: impl FnOnce(Answer<Vec<TextEdit>>) + Send + 'static) {
        let options = json!({"tabSize": 2, "insertSpaces": true});
        let params = json!({"textDocument": {"uri": uri(path)}, "options": options});
        let (sent, before) = (self.changes_sent.clone(), self.changes_sent.load(Ordering::SeqCst));
        self.request("textDocument/formatting", params, move |edits: Answer<Option<_>>| {
            if sent.load(Ordering::SeqCst) == before {
                then(edits.map(Option::unwrap_or_default));
            } else {
                then(Err("the text changed meanwhile".to_owned()));
            }
        });
    }

    /// From now on the server reads this text in place of the file.
    pub fn open(&mut self, path: &Path, text: String) {
        self.versions.insert(path.to_owned(), 1);
        let mut document = json!({"uri": uri(path), "languageId": "dart", "version": 1});
        document["text"] = text.into();
        self.notify("textDocument/didOpen", Value::from_iter([("textDocument", document)]));
    }

    pub fn change(&mut self, path: &Path, range: Range, text: &str) {
        let Some(version) = self.versions.get_mut(path) else { return };
        *version += 1;
        self.changes_sent.fetch_add(1, Ordering::SeqCst);
        let document = json!({"uri": uri(path), "version": *version});
        let changes = json!([{"range": range, "text": text}]);
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    pub fn close(&mut self, path: &Path) {
        self.versions.remove(path);
        self.changes_sent.fetch_add(1, Ordering::SeqCst);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri(path)}}));
    }

    /// How many texts of an open file the server has been given.
    pub fn version(&self, path: &Path) -> Option<u64> {
        self.versions.get(path).copied()
    }

    pub fn applied(&self, EditRequest(id): EditRequest, outcome: Result<(), String>) {
        let result = json!({"applied": outcome.is_ok(), "failureReason": outcome.err()});
        self.wire.send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }

    fn notify(&self, method: &str, params: Value) {
        let mut message = json!({"jsonrpc": "2.0", "method": method});
        message["params"] = params;
        self.wire.send(message);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.wire.kill();
    }
}

pub fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

fn introduction(options: &Options) -> Value {
    let kinds = json!({"valueSet": ["quickfix", "refactor", "source"]});
    let item = json!({
        "snippetSupport": true,
        "labelDetailsSupport": true,
        "insertTextModeSupport": {"valueSet": [1]},
    });
    json!({
        "processId": std::process::id(),
        "clientInfo": {"name": "cocode", "version": env!("CARGO_PKG_VERSION")},
        "rootUri": uri(options.root),
        "initializationOptions": {
            "closingLabels": true,
            "completionBudgetMilliseconds": COMPLETION_BUDGET_MS,
            "onlyAnalyzeProjectsWithOpenFiles": options.only_open_packages,
        },
        "capabilities": {
            "workspace": {
                "applyEdit": true,
                "configuration": true,
                "workspaceEdit": {"documentChanges": true},
            },
            "textDocument": {
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": kinds}},
                "completion": {"contextSupport": true, "completionItem": item},
                "hover": {"contentFormat": ["markdown"]},
            },
            "experimental": {"snippetTextEdit": true},
        },
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Incoming<'a> {
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    params: Unread<'a>,
    result: Unread<'a>,
    error: Option<Unread<'a>>,
}

/// What the server has found in one file.
#[derive(Deserialize)]
struct Published<T> {
    #[serde(rename = "uri", deserialize_with = "file_path")]
    path: PathBuf,
    #[serde(rename = "diagnostics", alias = "labels")]
    found: Vec<T>,
}

fn receive(wire: &Wire, message: &str) -> Option<Event> {
    let Incoming { id, method, params, result, error } = serde_json::from_str(message).ok()?;
    let field = |part: Unread, name: &str| {
        part.read::<Value>().ok().and_then(|mut all| all.get_mut(name).map(Value::take))
    };
    let text_of = |part| field(part, "message")?.as_str().map(str::to_owned);
    let answer = |outcome: &str, value: Value| {
        if !id.is_null() {
            wire.send(json!({"jsonrpc": "2.0", "id": id, outcome: value}));
        }
        None
    };
    let Some(method) = method else {
        let refusal = error.map(|error| text_of(error).unwrap_or_default());
        wire.settle(id.as_u64()?, refusal.map_or(Ok(result), Err));
        return None;
    };
    match &*method {
        "textDocument/publishDiagnostics" => {
            params.read().ok().map(|Published { path, found }| Event::Diagnostics(path, found))
        }
        "dart/textDocument/publishClosingLabels" => {
            params.read().ok().map(|Published { path, found }| Event::ClosingLabels(path, found))
        }
        "$/analyzerStatus" => (field(params, "isAnalyzing")? == false).then_some(Event::Analysed),
        // A question is shown, and none of its answers is chosen.
        "window/showMessage" | "window/showMessageRequest" => {
            answer("result", Value::Null);
            text_of(params).map(Event::Message)
        }
        "workspace/applyEdit" => {
            match WorkspaceEdit::deserialize(field(params, "edit").unwrap_or_default()) {
                Ok(edit) => Some(Event::Edit(EditRequest(id), edit)),
                Err(why) => {
                    answer("result", json!({"applied": false, "failureReason": why.to_string()}))
                }
            }
        }
        "workspace/configuration" => {
            let settings = json!({"completeFunctionCalls": true, "showTodos": false});
            let count = field(params, "items").and_then(|items| items.as_array().map(Vec::len));
            answer("result", vec![settings; count.unwrap_or(0)].into())
        }
        _ => answer("error", json!({"code": METHOD_NOT_FOUND, "message": "unknown method"})),
    }
}
