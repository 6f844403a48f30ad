//! The built-in agent's tools.
//!
//! A tool that fails tells the model why and what to do instead. Only the engine's limits end
//! the turn.

mod browse;
mod edit;
mod files;
mod shell;

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use cocode_core::ports::{AgentError, Link, Turn};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::files::write_text;
use crate::place::blocking;
use crate::provider::{Call, ToolSpec};
use crate::text;

type Outcome = Result<String, Box<dyn Error + Send + Sync>>;

#[derive(Clone)]
struct Context {
    turn: Arc<dyn Turn>,
    /// The most bytes that a result may have.
    limit: usize,
}

pub fn specs() -> Vec<ToolSpec> {
    let string = |about: &str| json!({"type": "string", "description": about});
    let number = |about: &str| json!({"type": "integer", "description": about});
    let flag = |about: &str| json!({"type": "boolean", "description": about});
    let path = json!({"type": "string"});
    let folder = string("A folder or file; the workspace by default");
    let glob = string("Only files that match, such as *.dart or lib/**/*_page.dart");
    let spec = |name, description, required: &[&str], properties: Value| ToolSpec {
        name,
        description,
        schema: json!({"type": "object", "properties": properties, "required": required}),
    };
    vec![
        spec(
            "read_file",
            "Read a text file, also one of the SDK or a package. A long file comes in parts.",
            &["path"],
            json!({"path": path, "offset": number("First line, from 1"), "limit": number("Most lines")}),
        ),
        spec(
            "edit_file",
            "Replace text in a file. `old` must match exactly, indentation included, and only \
             once. The file keeps its line endings.",
            &["path", "old", "new"],
            json!({
                "path": path,
                "old": string("The text to replace"),
                "new": string("Written literally"),
                "replace_all": flag("Replace every match"),
            }),
        ),
        spec(
            "write_file",
            "Create a file, or replace all of one. Missing folders are made.",
            &["path", "content"],
            json!({"path": path, "content": string("The whole file")}),
        ),
        spec(
            "move_file",
            "Move or rename a file or folder. `to` must not exist.",
            &["from", "to"],
            json!({"from": path, "to": path}),
        ),
        spec(
            "delete_file",
            "Delete a file, or a folder with all in it.",
            &["path"],
            json!({"path": path}),
        ),
        spec(
            "list_files",
            "List the files below a folder, without ignored files and build output.",
            &[],
            json!({"path": folder, "glob": glob}),
        ),
        spec(
            "search",
            "Find lines that match a regular expression, as path:line:text.",
            &["pattern"],
            json!({
                "pattern": string("Rust regex syntax; (?i) ignores case"),
                "literal": flag("Take the pattern as plain text"),
                "path": folder,
                "glob": glob,
            }),
        ),
        spec(
            "diagnostics",
            "The Dart analyser's current errors and warnings.",
            &[],
            json!({"paths": {"type": "array", "items": path, "description": "All files by default"}}),
        ),
        spec(
            "run_command",
            "Run a shell command in the workspace root, and get its output and exit code. Each \
             call has a new shell, and whatever it leaves running is ended.",
            &["command"],
            json!({"command": path, "timeout_seconds": number("300 by default, at most 1200")}),
        ),
    ]
}

/// The inner error is for the model.
pub async fn run(
    call: &Call,
    turn: &Arc<dyn Turn>,
    limit: usize,
) -> Result<Result<String, String>, AgentError> {
    let input = call.input();
    let _working = turn.tool(&summary(&call.name, input.as_ref().unwrap_or(&Value::Null)))?;
    let outcome = match input {
        Some(input) => dispatch(&call.name, input, Context { turn: turn.clone(), limit }).await,
        None => Err("the arguments are not a JSON object, so nothing was done".into()),
    };
    // Tools keep to the limit themselves, apart from a closing remark.
    let bounded = |text: String| text::both_ends(&text, limit + 1_000).into_owned();
    Ok(outcome.map(bounded).map_err(|error| bounded(error.to_string())))
}

async fn dispatch(name: &str, input: Value, context: Context) -> Outcome {
    match name {
        "read_file" => context.off_thread(files::read, input).await,
        "edit_file" => context.off_thread(files::edit, input).await,
        "write_file" => context.off_thread(files::write, input).await,
        "move_file" => context.off_thread(files::rename, input).await,
        "delete_file" => context.off_thread(files::delete, input).await,
        "list_files" => context.off_thread(browse::list, input).await,
        "search" => context.off_thread(browse::search, input).await,
        "diagnostics" => diagnostics(parse(input)?, &context).await,
        "run_command" => shell::run(parse(input)?, &context).await,
        _ => {
            let names: Vec<_> = specs().iter().map(|spec| spec.name).collect();
            Err(format!("there is no tool {name:?}; use one of {}", names.join(", ")).into())
        }
    }
}

impl Context {
    async fn off_thread<A: DeserializeOwned + Send + 'static>(
        self,
        tool: fn(A, &Self) -> Outcome,
        input: Value,
    ) -> Outcome {
        let arguments = parse(input)?;
        blocking(move || tool(arguments, &self)).await?
    }
}

fn parse<A: DeserializeOwned>(input: Value) -> Result<A, String> {
    serde_json::from_value(input).map_err(|why| format!("wrong arguments: {why}"))
}

/// The tool and what it acts on, never the text that it writes.
fn summary(name: &str, input: &Value) -> String {
    let subjects = ["command", "pattern", "path", "from", "to", "glob"];
    let subjects = subjects.iter().filter_map(|field| input[field].as_str());
    text::summary(&std::iter::once(name).chain(subjects).collect::<Vec<_>>().join(" "))
}

#[derive(Deserialize)]
struct Diagnostics {
    paths: Option<Vec<PathBuf>>,
}

async fn diagnostics(Diagnostics { paths }: Diagnostics, context: &Context) -> Outcome {
    let gate = context.turn.gate();
    let named = paths.into_iter().flatten().filter(|path| path.as_os_str() != ".");
    let paths =
        named.map(|path| gate.resolve(&path, Link::Follow)).collect::<Result<Vec<_>, _>>()?;
    let problems = context.turn.diagnostics(&paths).await?;
    Ok(if problems.trim().is_empty() { "No problems.".into() } else { problems })
}
