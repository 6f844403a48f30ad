//! An ACP agent whose prompt is its script. It speaks plain JSON, so that it checks the client
//! against the protocol and not against the client's own library.
//!
//! Each line of the prompt is a step; other lines are skipped. `\n` in a text is a line feed.
//!
//! | step | what it does |
//! | --- | --- |
//! | `say TEXT`, `plan TEXT`, `cost EUROS` | reports it |
//! | `read PATH`, `write PATH TEXT` | calls `fs/*`, and says the answer |
//! | `sh LINE` | runs it as a tool call, with its output said |
//! | `ask TITLE` | asks for permission, and says the option chosen |
//! | `call METHOD` | sends that request, and says the answer |
//! | `raw LINE` | prints it as it is |
//! | `flood TEXT` | prints it without end, with a new number for each `#`, and reads nothing |
//! | `report` | says its session's state, and whether the prompt came with a log |
//! | `stop REASON`, `exit CODE` | ends the turn, or the process |
//! | `wait` | stays silent until it is cancelled, then writes to the file of `--cancelled=` |
//!
//! `--resume` and `--load` offer those methods, and `--forgetful` makes them fail. `--old` lists
//! modes and models without configuration options. `--login=FILE` needs a login that makes FILE.

use std::path::PathBuf;
use std::process::{self, Command};
use std::{env, fs, io};

use serde_json::{Value, json};

fn flag(name: &str) -> Option<String> {
    env::args().find_map(|arg| arg.strip_prefix(name).map(str::to_owned))
}

fn send(mut message: Value) {
    message["jsonrpc"] = json!("2.0");
    println!("{message}");
}

fn receive() -> Value {
    let line = io::stdin().lines().next().unwrap_or_else(|| process::exit(0));
    serde_json::from_str(&line.expect("input is UTF-8")).expect("each line is JSON")
}

fn update(kind: &str, mut update: Value) {
    update["sessionUpdate"] = json!(kind);
    send(json!({"method": "session/update", "params": {"sessionId": "s1", "update": update}}));
}

/// One character at a time, as nothing may depend on where a model's chunks end.
fn say(text: &str) {
    for c in text.chars().chain(['\n']) {
        update("agent_message_chunk", json!({"content": {"type": "text", "text": c}}));
    }
}

fn request(method: &str, mut params: Value) -> Value {
    params["sessionId"] = json!("s1");
    send(json!({"id": "asked", "method": method, "params": params}));
    let mut answer =
        std::iter::repeat_with(receive).find(|message| message["id"] == "asked").unwrap();
    answer.get("result").cloned().unwrap_or_else(|| answer["error"].take())
}

fn log_in(by: &str) -> Value {
    fs::write(flag("--login=").expect("a login is offered"), by).expect("the login is saved");
    json!({})
}

#[derive(Default)]
struct Agent {
    folder: PathBuf,
    state: serde_json::Map<String, Value>,
}

impl Agent {
    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, (i32, &'static str)> {
        let is_old = flag("--old").is_some();
        let mut choose = |kind: &str, value: &Value| {
            let is_offered = ["plain", "fancy"].iter().any(|offered| value == offered);
            self.state.insert(kind.into(), value.clone());
            if is_offered {
                Ok(json!({"configOptions": []}))
            } else {
                Err((-32602, "Invalid params"))
            }
        };
        match method {
            "initialize" => Ok(json!({
                "protocolVersion": 1,
                "agentCapabilities": {
                    "loadSession": flag("--load").is_some(),
                    "sessionCapabilities": {"resume": flag("--resume").map(|_| json!({}))},
                },
                "authMethods": [
                    {"id": "browser", "name": "In a browser"},
                    {"id": "terminal", "name": "In the terminal", "type": "terminal", "args": ["--now"]},
                ],
            })),
            "authenticate" if params["methodId"] == "browser" => Ok(log_in("browser")),
            "session/set_config_option" if !is_old => {
                choose(params["configId"].as_str().unwrap_or_default(), &params["value"])
            }
            "session/set_mode" if is_old => choose("mode", &params["modeId"]),
            "session/set_model" if is_old => choose("model", &params["modelId"]),
            "session/new" | "session/load" | "session/resume" => self.open(method, params, is_old),
            "session/prompt" => Ok(json!({
                "stopReason": self.perform(params["prompt"][0]["text"].as_str().unwrap_or_default()),
                "usage": {"totalTokens": 12, "inputTokens": 7, "outputTokens": 5},
            })),
            _ => Err((-32601, "Method not found")),
        }
    }

    fn open(
        &mut self,
        method: &str,
        params: &Value,
        is_old: bool,
    ) -> Result<Value, (i32, &'static str)> {
        if flag("--login=").is_some_and(|file| fs::metadata(file).is_err()) {
            return Err((-32000, "Authentication required"));
        }
        if method != "session/new" && (params["sessionId"] != "s1" || flag("--forgetful").is_some())
        {
            return Err((-32002, "Resource not found"));
        }
        if method == "session/load" {
            say("replayed history");
        }
        self.folder = params["cwd"].as_str().expect("a session has a folder").into();
        self.state.insert("opened".into(), method.into());
        self.state.insert("mcp".into(), params.get("mcpServers").cloned().unwrap_or(json!([])));
        let values =
            |id: &str| json!([{id: "plain", "name": "Usual"}, {id: "fancy", "name": "Best"}]);
        let option = |kind: &str| {
            json!({"id": kind, "name": kind, "category": kind, "type": "select",
                   "currentValue": "plain", "options": values("value")})
        };
        Ok(if is_old {
            json!({
                "sessionId": "s1",
                "modes": {"currentModeId": "plain", "availableModes": values("id")},
                "models": {"currentModelId": "plain", "availableModels": values("modelId")},
            })
        } else {
            json!({"sessionId": "s1", "configOptions": [option("mode"), option("model")]})
        })
    }

    /// Returns the stop reason.
    fn perform(&mut self, prompt: &str) -> String {
        let (log, script) = prompt.rsplit_once("</log>").unwrap_or(("", prompt));
        self.state.insert("log".into(), (!log.is_empty()).into());
        for (id, line) in script.lines().enumerate() {
            let (step, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            let (path, text) = rest.split_once(' ').unwrap_or((rest, ""));
            let (id, path) = (id.to_string(), self.folder.join(path));
            match step {
                "say" => say(rest),
                "plan" => {
                    let entry =
                        json!({"content": rest, "priority": "high", "status": "in_progress"});
                    update("plan", json!({"entries": [entry]}));
                }
                "cost" => {
                    let cost = json!({"amount": rest.parse::<f64>().ok(), "currency": "EUR"});
                    update("usage_update", json!({"used": 1, "size": 2, "cost": cost}));
                }
                "read" => say(&request("fs/read_text_file", json!({"path": path})).to_string()),
                "write" => {
                    let params = json!({"path": path, "content": text.replace("\\n", "\n")});
                    say(&request("fs/write_text_file", params).to_string());
                }
                "sh" => {
                    update(
                        "tool_call",
                        json!({"toolCallId": id, "title": "Terminal", "rawInput": {}}),
                    );
                    let input = json!({"command": rest});
                    update(
                        "tool_call_update",
                        json!({"toolCallId": id, "title": rest, "rawInput": input}),
                    );
                    let output = Command::new("sh").args(["-c", rest]).output().expect("sh runs");
                    update("tool_call_update", json!({"toolCallId": id, "status": "completed"}));
                    say(String::from_utf8_lossy(&output.stdout).trim_end());
                }
                "ask" => {
                    let options = ["allow_always", "reject_once", "allow_once"]
                        .map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
                    let params =
                        json!({"toolCall": {"toolCallId": id, "title": rest}, "options": options});
                    say(&request("session/request_permission", params)["outcome"].to_string());
                }
                "call" => say(&request(rest, json!({})).to_string()),
                "raw" => println!("{rest}"),
                "flood" => (0..u64::MAX).for_each(|number| {
                    print!("{}", rest.replace('#', &number.to_string()).replace("\\n", "\n"));
                }),
                "report" => say(&json!(self.state).to_string()),
                "stop" => return rest.into(),
                "exit" => {
                    eprintln!("Error: the script says so\n    at step {id}");
                    process::exit(rest.parse().expect("an exit code"));
                }
                "wait" => {
                    while receive()["method"] != "session/cancel" {}
                    flag("--cancelled=")
                        .inspect(|file| fs::write(file, "").expect("it is writable"));
                    return "cancelled".into();
                }
                _ => {}
            }
        }
        "end_turn".into()
    }
}

fn main() {
    if flag("--now").is_some() {
        log_in("terminal");
        return;
    }
    println!("A banner, as real agents print them.");
    let mut agent = Agent::default();
    loop {
        let message = receive();
        let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else {
            continue;
        };
        send(match agent.answer(method, &message["params"]) {
            Ok(result) => json!({"id": id, "result": result}),
            Err((code, message)) => json!({"id": id, "error": {"code": code, "message": message}}),
        });
    }
}
