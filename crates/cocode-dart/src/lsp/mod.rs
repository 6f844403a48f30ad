//! A client of `dart language-server`. Answers and events arrive on the thread that reads them.

pub mod snippet;
mod types;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

pub use self::types::*;
use crate::Sdk;
use crate::wire::{Answer, Wire};

/// The server's own 100 ms leave the first list in a file empty.
const COMPLETION_BUDGET_MS: u32 = 1000;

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

/// It ends when this is dropped.
pub struct Server {
    wire: Wire,
    versions: HashMap<PathBuf, u64>,
    changes_sent: Arc<AtomicU64>,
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
        let (report, outcome) = mpsc::channel();
        let (report_end, on_end, mut is_analysed) = (report.clone(), on_event.clone(), false);
        let wire = Wire::open(
            &mut command,
            move |wire, message| match receive(wire, message) {
                Some(Event::Analysed) if std::mem::replace(&mut is_analysed, true) => {}
                event => event.into_iter().for_each(&on_event),
            },
            move |reason| {
                if let Err(mpsc::SendError(Err(reason))) = report_end.send(Err(reason)) {
                    on_end(Event::Ended(reason));
                }
            },
        )?;
        let server = Self { wire, versions: HashMap::new(), changes_sent: Arc::default() };
        server.request::<Value>("initialize", introduction(options), move |answer| {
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

fn receive(wire: &Wire, mut message: Value) -> Option<Event> {
    let fields = message.as_object_mut()?;
    let mut take = |name: &str| fields.remove(name).unwrap_or_default();
    let (id, method, params) = (take("id"), take("method"), take("params"));
    let answer = |result: Value| {
        if !id.is_null() {
            wire.send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
        }
        None
    };
    let path = || file_path(&params["uri"]).ok();
    match method.as_str() {
        None => {
            let refusal = take("error")["message"].as_str().map(str::to_owned);
            wire.settle(&id, refusal.map_or_else(|| Ok(take("result")), Err));
            None
        }
        Some("textDocument/publishDiagnostics") => {
            Some(Event::Diagnostics(path()?, Vec::deserialize(&params["diagnostics"]).ok()?))
        }
        Some("dart/textDocument/publishClosingLabels") => {
            Some(Event::ClosingLabels(path()?, Vec::deserialize(&params["labels"]).ok()?))
        }
        Some("$/analyzerStatus") => (params["isAnalyzing"] == false).then_some(Event::Analysed),
        Some("window/showMessage") => Some(Event::Message(params["message"].as_str()?.to_owned())),
        Some("workspace/applyEdit") => match WorkspaceEdit::deserialize(&params["edit"]) {
            Ok(edit) => Some(Event::Edit(EditRequest(id), edit)),
            Err(error) => answer(json!({"applied": false, "failureReason": error.to_string()})),
        },
        Some("workspace/configuration") => {
            let settings = json!({"completeFunctionCalls": true, "showTodos": false});
            answer(vec![settings; params["items"].as_array().map_or(0, Vec::len)].into())
        }
        Some(_) => answer(Value::Null),
    }
}
