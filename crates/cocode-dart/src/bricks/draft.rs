//! A brick rendered in memory, and how that becomes a workspace.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cocode_core::path::{STATE_DIR, WsPath};
use cocode_core::settings::Caller;
use regex::Regex;
use serde_json::{Value, json};

use super::staging::{self, Staging};
use super::template::{BUDGET, Renderer, Template, spend};
use super::{Brick, File, MAX_FILES, Values, mason, naming};
use crate::find_sdk;
use crate::launch::pub_get;

/// Stands for the template's own `/` in a path, so that one from a value can be told from it.
const BOUNDARY: &str = "\0";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static PARTIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{~\s(.+)\s\}\}"));
static FETCHED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{%\s?([a-zA-Z]+)\s?%\}\}"));
/// Mason leaves a file without this as it is, which spares most code with nested braces.
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{[^;,=]*?\}\}"));

pub struct Draft {
    brick: Brick,
    values: Value,
    files: BTreeMap<WsPath, File>,
    /// The `mason` program, and what the brick does that needs it.
    risk: Option<(PathBuf, String)>,
    /// Worth telling the user, though nothing has failed.
    pub notes: Vec<String>,
}

impl Brick {
    /// Writes nothing. A path among the `given` values starts from `folder`.
    pub fn draft(self, given: Values, folder: &Path) -> Result<Draft, String> {
        let values = Value::Object(self.complete(given.clone())?);
        let mut risk = self.has_hooks().then(|| "runs its own Dart code (hooks)".to_owned());
        let mut renderer = Renderer { partials: BTreeMap::new(), budget: BUDGET };
        let (mut made, mut notes) = (Vec::new(), Vec::new());
        let in_file = |file: &File, why: String| format!("{}: {why}", file.path);
        for file in &self.files {
            if let Some(name) = PARTIAL.captures(&file.path) {
                let partial = Template::parse(&String::from_utf8_lossy(&file.bytes));
                renderer
                    .partials
                    .insert(name[1].to_owned(), partial.map_err(|why| in_file(file, why))?);
            }
        }
        for file in self.files.iter().filter(|file| !PARTIAL.is_match(&file.path)) {
            let Some(name) = FETCHED.captures(&file.path) else {
                render(file, &values, &mut renderer, &mut made, &mut notes)
                    .map_err(|why| in_file(file, why))?;
                continue;
            };
            // The brick's own default could name any of the user's files.
            match values[&name[1]].as_str().unwrap_or_default() {
                "" => {}
                source if given.contains_key(&name[1]) && folder.join(source).is_file() => {
                    made.push(copy_of(&folder.join(source), &mut renderer.budget)?);
                }
                source => {
                    risk = Some(
                        risk.iter().map(|it| format!("{it} and ")).collect::<String>()
                            + "fetches "
                            + source,
                    )
                }
            }
        }
        let files = by_path(made)?;
        if files.is_empty() && risk.is_none() {
            return Err(format!("the brick {} makes no file with these values", self.name));
        }
        let with_mason = |risk: String| {
            let what = format!("the brick {} {risk}", self.name);
            let install = "install it with `dart pub global activate mason_cli`";
            let missing = |_| format!("{what}, which needs the `mason` program on PATH; {install}");
            which::which("mason").map_err(missing).map(|mason| (mason, what))
        };
        let risk = risk.map(with_mason).transpose()?;
        Ok(Draft { brick: self, values, files, risk, notes })
    }
}

fn copy_of(source: &Path, budget: &mut usize) -> Result<File, String> {
    let size = source.metadata().map_err(naming(source))?.len();
    spend(budget, usize::try_from(size).unwrap_or(BUDGET))?;
    let path = source.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(File { path, bytes: fs::read(source).map_err(naming(source))?, is_executable: false })
}

fn render(
    file: &File,
    values: &Value,
    renderer: &mut Renderer,
    made: &mut Vec<File>,
    notes: &mut Vec<String>,
) -> Result<(), String> {
    let name = Template::with_text(&file.path, |text| text.replace('/', BOUNDARY))?;
    let source = str::from_utf8(&file.bytes).ok().filter(|text| TAG.is_match(text));
    let content = source.map(Template::parse).and_then(|parsed| {
        let note = |why| format!("{} was copied as it is, since {why}", file.path);
        parsed.map_err(|why| notes.push(note(why))).ok()
    });
    for element in elements(&name, values)? {
        let scopes = [values, &element];
        let path = renderer.render(&name, &scopes)?;
        if path.split(BOUNDARY).any(str::is_empty) {
            continue;
        }
        let bytes = match &content {
            Some(content) => renderer.render(content, &scopes)?.into_bytes(),
            None => spend(&mut renderer.budget, file.bytes.len()).map(|()| file.bytes.clone())?,
        };
        made.push(File { path: path.replace(BOUNDARY, "/"), bytes, ..*file });
        if made.len() > MAX_FILES {
            return Err(too_many());
        }
    }
    Ok(())
}

fn too_many() -> String {
    format!("the brick makes over {MAX_FILES} files")
}

/// Each way of choosing one element of each list that the path loops over.
fn elements(path: &Template, values: &Value) -> Result<Vec<Value>, String> {
    let mut choices = vec![json!({})];
    for (name, items) in
        path.loops().into_iter().filter_map(|name| Some((name, values[name].as_array()?)))
    {
        if choices.len() * items.len() > MAX_FILES {
            return Err(too_many());
        }
        let with = |earlier: &Value, item: &Value| {
            let mut choice = earlier.clone();
            choice[name] = item.clone();
            choice
        };
        choices = choices
            .iter()
            .flat_map(|earlier| items.iter().map(|item| with(earlier, item)))
            .collect();
    }
    Ok(choices)
}

fn by_path(made: Vec<File>) -> Result<BTreeMap<WsPath, File>, String> {
    let mut files = BTreeMap::<_, File>::new();
    for file in made {
        let names: Vec<_> = file.path.split(['/', '\\']).filter(|name| *name != ".").collect();
        let path = WsPath::new(names.join("/"))
            .map_err(|_| format!("`{}` is no path inside the new folder", file.path))?;
        // Git runs what `.git` names. A workspace's settings wait for `cocode trust`.
        if path.is_reserved() && path.as_str() != format!("{STATE_DIR}/config.toml") {
            return Err(format!("a brick may not write `{path}`"));
        }
        if files.get(&path).is_some_and(|earlier| earlier.bytes != file.bytes) {
            return Err(format!("the brick makes two different files named `{path}`"));
        }
        files.insert(path, file);
    }
    Ok(files)
}

impl Draft {
    /// What the user must agree to first.
    pub fn warning(&self) -> Option<String> {
        self.risk.as_ref().map(|(_, what)| format!("{what}, with all your rights"))
    }

    /// Where a reader would start. Hooks may leave other files than the templates give.
    pub fn first_file(&self) -> Option<&str> {
        let paths = self.files.keys().map(WsPath::as_str).filter(|_| self.risk.is_none());
        let code = paths.filter(|path| path.ends_with(".dart"));
        code.min_by_key(|path| *path != "lib/main.dart")
    }

    pub fn brick(&self) -> &Brick {
        &self.brick
    }

    /// Makes all of the workspace or none of it, and gives its real path. Call it only with
    /// consent to any [`Self::warning`].
    pub fn create(&self, target: &Path) -> Result<PathBuf, String> {
        let staging = Staging::open(target)?;
        let project = staging.project();
        match (&self.risk, &self.brick.folder) {
            (Some((mason, _)), Some(folder)) => {
                let job = mason::Job { name: &self.brick.name, folder, values: &self.values };
                job.run(mason, &staging.scratch(), &project)?;
            }
            _ => self.files.iter().try_for_each(|(path, file)| {
                staging::write(&path.under(&project), &file.bytes, file.is_executable)
                    .map_err(|error| format!("cannot write {path}: {error}"))
            })?,
        }
        let Brick { name, version, .. } = &self.brick;
        let record =
            json!({"schema_version": 1, "applied_bricks": [{"name": name, "version": version}]});
        let path = Path::new(STATE_DIR).join("workspace.json");
        staging::write(&project.join(&path), format!("{record:#}\n").as_bytes(), false)
            .map_err(naming(&path))?;
        staging.finish()?;
        dunce::canonicalize(target).map_err(naming(target))
    }

    /// Runs `pub get` in what a built-in brick has made, so that it opens without false errors.
    /// The project is whole either way, so a failure is only a note.
    pub fn resolve(&mut self, project: &Path, caller: &Caller) {
        if self.brick.folder.is_some() {
            return;
        }
        let is_flutter = self.brick.name.starts_with("flutter");
        let sdk = find_sdk(project, caller).filter(|sdk| sdk.tool(is_flutter).is_ok());
        let tool = if is_flutter { "flutter" } else { "dart" };
        self.notes.push(match sdk.map(|sdk| pub_get(&sdk, project)) {
            Some(Ok(_)) => return,
            Some(_) => format!("`{tool} pub get` failed; run it again to see why"),
            None => format!("`{tool}` was not found; once it is on PATH, run `{tool} pub get`"),
        });
    }
}
