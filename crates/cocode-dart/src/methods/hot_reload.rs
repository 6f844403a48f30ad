//! Reloads the app that is linked to the task, then watches it, since a runtime error comes
//! only after a reload has succeeded.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{io, mem};

use cocode_core::path::WsPath;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::compiler_errors;
use crate::finding::{Finding, Kind, Problem};
use crate::site::Sources;
use crate::vm_service::{VmService, is_web, refusal, result_of};
use crate::workspace::Folder;

const WATCH: Duration = Duration::from_secs(2);
const RELOADING: Duration = Duration::from_mins(2);
/// In UTF-16 units.
const LONGEST_MESSAGE: usize = 2000;

/// What the app showed after the reload, and what it had shown before.
pub async fn run(address: &str, sources: &Sources, edited: &[WsPath]) -> (Finding, Finding) {
    if !edited.iter().any(|file| file.name().ends_with(".dart")) {
        return Default::default();
    }
    // A task of its own is not cancelled with the check, so it always restores the app's settings.
    let address = address.to_owned();
    let seen = tokio::spawn(async move { App::connect(&address).await?.observe().await });
    match seen.await.map_err(io::Error::other).flatten() {
        Ok(seen) => seen.findings(sources, edited),
        Err(error) => (
            unchecked("the linked app could not be reached", &error.to_string()),
            Finding::default(),
        ),
    }
}

/// No defect, but the person asked for a check that was not made.
fn unchecked(why: &str, detail: &str) -> Finding {
    let concern = format!("hot reload was not checked: {why}");
    Finding {
        output: format!("{concern}\n{detail}\n"),
        concerns: vec![concern],
        ..Finding::default()
    }
}

struct Thrown {
    summary: String,
    detail: String,
    /// A script's URI, with a line and column in it.
    place: Option<(String, u32, u32)>,
}

#[derive(Default)]
struct Seen {
    refusal: Option<String>,
    /// The URIs of the files that the app is made of.
    scripts: BTreeSet<String>,
    earlier: Vec<Thrown>,
    thrown: Vec<Thrown>,
    ended: bool,
}

struct App {
    vm: VmService,
    isolate: Value,
    /// Whether a debugger pauses the app on exceptions, in the protocol's words.
    pause_mode: Value,
    reload_method: String,
    seen: Seen,
}

impl App {
    async fn connect(address: &str) -> io::Result<Self> {
        let mut vm = VmService::connect(address).await?;
        for stream in ["Service", "Extension", "Debug", "Isolate"] {
            vm.call("streamListen", json!({"streamId": stream})).await?;
        }
        // Left to the disconnect, this would run beside the next client's `streamListen`. Dart's
        // development service then deadlocks, and lets no client listen for as long as the app runs.
        vm.call("streamCancel", json!({"streamId": "Service"})).await.ok();
        let isolates = vm.call("getVM", json!({})).await?;
        if is_web(&isolates) {
            return Err(io::Error::other("a web app does not tell how a reload went"));
        }
        let mut isolates = isolates["isolates"].as_array().into_iter().flatten();
        let main = isolates.clone().find(|isolate| isolate["name"] == "main").or(isolates.next());
        let isolate = main.ok_or_else(|| io::Error::other("it runs no isolate"))?["id"].clone();
        let state = vm.call("getIsolate", json!({"isolateId": isolate})).await?;
        if state["pauseEvent"]["kind"].as_str().is_some_and(|kind| kind.starts_with("Pause")) {
            return Err(io::Error::other("it is paused; resume or restart it"));
        }
        // Listening replays the services on offer and the errors so far.
        let history = mem::take(&mut vm.events);
        // Flutter's tool compiles for the app, so it offers a service in place of the VM's own.
        let offered = history.iter().rev().find(|event| event["service"] == "reloadSources");
        let offered = offered.filter(|event| event["kind"] == "ServiceRegistered");
        let method = offered.and_then(|event| event["method"].as_str()).unwrap_or("reloadSources");
        let seen =
            Seen { earlier: history.iter().filter_map(widget_error).collect(), ..Seen::default() };
        let pause_mode = state["exceptionPauseMode"].clone();
        Ok(Self { vm, isolate, pause_mode, reload_method: method.to_owned(), seen })
    }

    async fn call(&mut self, method: &str, mut params: Value) -> io::Result<Value> {
        params["isolateId"] = self.isolate.clone();
        self.vm.call(method, params).await
    }

    async fn observe(mut self) -> io::Result<Seen> {
        // An unhandled exception is told to no stream unless it pauses the app.
        self.call("setIsolatePauseMode", json!({"exceptionPauseMode": "Unhandled"})).await?;
        let watched = self.reload_and_watch().await;
        let restore = json!({"exceptionPauseMode": self.pause_mode});
        self.seen.ended |= self.call("setIsolatePauseMode", restore).await.is_err();
        while let Some(event) = self.vm.events.pop_front() {
            self.note(event).await;
        }
        if self.seen.ended { Ok(self.seen) } else { watched.map(|()| self.seen) }
    }

    async fn reload_and_watch(&mut self) -> io::Result<()> {
        self.note_scripts().await;
        // Without `force`, a file whose time is old, as after a rollback, is silently skipped.
        let params = json!({"isolateId": self.isolate, "force": true});
        let mut awaited = Some(self.vm.send(&self.reload_method, params).await?);
        let mut deadline = Instant::now() + RELOADING;
        while !self.seen.ended && self.seen.refusal.is_none() {
            let Ok(message) = timeout_at(deadline, self.vm.receive()).await else { break };
            let mut message = message?;
            if awaited.is_some_and(|id| message["id"] == id) {
                self.seen.refusal = refusal(result_of(message));
                (awaited, deadline) = (None, Instant::now() + WATCH);
            } else {
                self.note(message["params"]["event"].take()).await;
                // What it took to note that may have swallowed the answer.
                if !self.seen.thrown.is_empty() && awaited.take().is_some() {
                    deadline = Instant::now() + WATCH;
                }
            }
            while let Some(event) = self.vm.events.pop_front() {
                self.note(event).await;
            }
        }
        match awaited {
            Some(_) => Err(io::ErrorKind::TimedOut.into()),
            None => Ok(()),
        }
    }

    async fn note_scripts(&mut self) {
        let listed = self.call("getScripts", json!({})).await.unwrap_or_default();
        let scripts = listed["scripts"].as_array().into_iter().flatten();
        self.seen
            .scripts
            .extend(scripts.filter_map(|script| script["uri"].as_str().map(str::to_owned)));
    }

    async fn note(&mut self, event: Value) {
        self.seen.thrown.extend(widget_error(&event));
        if event["isolate"]["id"] != self.isolate {
            return;
        }
        self.seen.ended |= event["kind"] == "IsolateExit" || event["kind"] == "PauseExit";
        if event["kind"] == "PauseException" {
            let thrown = self.describe(&event["exception"]).await;
            self.seen.thrown.push(thrown);
            if self.pause_mode == "None" {
                self.call("resume", json!({})).await.ok();
            }
        }
    }

    async fn describe(&mut self, exception: &Value) -> Thrown {
        let to_string = json!({"targetId": exception["id"], "selector": "toString", "argumentIds": [], "disableBreakpoints": true});
        let mut text = self.call("invoke", to_string).await.unwrap_or_default();
        if text["valueAsStringIsTruncated"] == true {
            let whole = json!({"objectId": text["id"], "offset": 0, "count": LONGEST_MESSAGE});
            text = self.call("getObject", whole).await.unwrap_or(text);
        }
        let text = text["valueAsString"].as_str().or(exception["class"]["name"].as_str());
        let stack = self.call("getStack", json!({"limit": 10})).await.unwrap_or_default();
        let place = |frame: &Value| {
            let number = |key: &str| u32::try_from(frame["location"][key].as_u64()?).ok();
            Some((
                frame["location"]["script"]["uri"].as_str()?.to_owned(),
                number("line")?,
                number("column")?,
            ))
        };
        let places: Vec<_> =
            stack["frames"].as_array().into_iter().flatten().filter_map(place).collect();
        Thrown {
            summary: format!("unhandled exception: {}", text.unwrap_or_default()),
            detail: places
                .iter()
                .map(|(uri, line, column)| format!("{uri}:{line}:{column}\n"))
                .collect(),
            place: places.into_iter().find(|(uri, ..)| !uri.starts_with("dart:")),
        }
    }
}

/// Flutter catches what a widget throws and posts it as an event.
fn widget_error(event: &Value) -> Option<Thrown> {
    let error = &event["extensionData"];
    let detail = error["renderedErrorText"]
        .as_str()
        .filter(|_| event["extensionKind"] == "Flutter.Error")?;
    let mut properties = error["properties"].as_array().into_iter().flatten();
    let summary = properties.find(|property| property["level"] == "summary").unwrap_or(error);
    Some(Thrown {
        summary: summary["description"].as_str()?.to_owned(),
        detail: detail.to_owned(),
        place: None,
    })
}

impl Seen {
    fn findings(self, sources: &Sources, edited: &[WsPath]) -> (Finding, Finding) {
        let uri_of = |file: &WsPath| sources.library_uri(sources.tree.root(), file);
        let problems = |all: &[Thrown]| {
            let mut summaries = BTreeSet::new();
            let distinct = all.iter().filter(|thrown| summaries.insert(&thrown.summary));
            distinct.map(|thrown| thrown.problem(sources)).collect()
        };
        let is_loaded = edited.iter().filter_map(uri_of).any(|uri| self.scripts.contains(&uri));
        let now = match &self.refusal {
            _ if !is_loaded => Finding {
                output: "The linked app uses none of the edited files.\n".into(),
                ..Finding::default()
            },
            Some(text) => refused(text, sources, edited),
            None if !self.thrown.is_empty() => Finding::of(problems(&self.thrown)),
            None if self.ended => unchecked("the app ended right after it", ""),
            None => Finding {
                output: "Reloaded, and no error followed.\n".into(),
                ..Finding::of(Vec::new())
            },
        };
        (now, Finding::of(problems(&self.earlier)))
    }
}

fn refused(text: &str, sources: &Sources, edited: &[WsPath]) -> Finding {
    // The paths start from wherever the app was started.
    let locate = |printed: &str| {
        let owners = edited.iter().filter_map(|file| sources.packages.owner(file));
        let starts = owners.chain(sources.packages.iter()).map(|package| &package.folder);
        let mut files = starts.chain([&Folder(None)]).filter_map(|start| start.reach(printed));
        files
            .find(|file| sources.tree.has(file))
            .map_or_else(|| printed.to_owned(), |file| file.to_string())
    };
    match compiler_errors::parse(text, &Folder::default(), locate) {
        errors if errors.is_empty() => unchecked("the app refused it and may need a restart", text),
        errors => Finding::of(errors),
    }
}

impl Thrown {
    fn problem(&self, sources: &Sources) -> Problem {
        let place = self.place.as_ref().and_then(|(uri, line, column)| {
            let has_uri = |file: &&WsPath| {
                uri.ends_with(file.name())
                    && sources.library_uri(sources.tree.root(), file).as_ref() == Some(uri)
            };
            Some((sources.tree.sources().find(has_uri)?.as_str(), (*line, *column)))
        });
        let (file, position) = place.unzip();
        let problem = Problem::new(
            &Folder::default(),
            Kind::Runtime,
            file.unwrap_or_default(),
            &*self.summary,
        );
        problem.at(position).with_detail(&self.detail)
    }
}
