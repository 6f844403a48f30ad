//! New workspaces from Mason bricks: the built-in ones, or any in a local folder.
//!
//! A [`Brick`] and its variables' values make a [`Draft`] in memory (`draft`, `template`), which
//! is written to a staging folder and then moved into place (`staging`).

mod built_in;
mod case;
mod draft;
mod mason;
mod staging;
mod template;
mod variables;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::draft::Draft;
pub use self::staging::check_vacant;
pub use self::variables::{Variable, VariableKind};
use crate::workspace::text;

const MAX_FILES: usize = 20_000;
const TEMPLATES: &str = "__brick__";

pub type Values = Map<String, Value>;

#[derive(Clone, Debug, Deserialize)]
pub struct Brick {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub version: String,
    #[serde(default, rename = "vars", deserialize_with = "variables::in_order")]
    pub variables: Vec<Variable>,
    /// None for a built-in brick.
    #[serde(skip)]
    folder: Option<PathBuf>,
    #[serde(skip)]
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    /// With `/` between its names.
    path: String,
    bytes: Vec<u8>,
    is_executable: bool,
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> String {
    move |error| format!("{}: {error}", path.display())
}

impl Brick {
    /// A built-in brick by its name, or else the brick at that path from `folder`.
    pub fn find(name: &str, folder: &Path, target: &Path) -> Result<Self, String> {
        let is_named = |brick: &Self| brick.name.eq_ignore_ascii_case(&name.replace('-', "_"));
        match Self::built_in(target).find(is_named) {
            Some(brick) => Ok(brick),
            None if folder.join(name).exists() => Self::at(&folder.join(name)),
            None => {
                let known: Vec<_> = Self::built_in(target).map(|brick| brick.name).collect();
                Err(format!("`{name}` is no brick's folder, and none of {}", known.join(", ")))
            }
        }
    }

    /// `path` is a `brick.yaml` or its folder.
    pub fn at(path: &Path) -> Result<Self, String> {
        let manifest = if path.is_file() { path.to_owned() } else { path.join("brick.yaml") };
        let real = dunce::canonicalize(&manifest).map_err(naming(&manifest))?;
        let yaml = text(&fs::read(&real).map_err(naming(&manifest))?);
        let mut brick =
            Self::parse(&yaml).map_err(|why| format!("{}: {why}", manifest.display()))?;
        let root = real.parent().unwrap_or(&real);
        brick.files = read_templates(root)?;
        brick.folder = Some(root.to_owned());
        Ok(brick)
    }

    fn parse(yaml: &str) -> Result<Self, String> {
        serde_saphyr::from_str(yaml).map_err(|error| error.to_string())
    }

    /// Checks one answer to one of [`Self::variables`].
    pub fn read(&self, variable: &Variable, given: &Value) -> Result<Value, String> {
        match self.folder {
            None if variable.kind == VariableKind::String => built_in::read(variable, given),
            _ => variable.read(given),
        }
    }

    /// Whether a value of this name could make a difference.
    pub fn uses(&self, name: &str) -> bool {
        let names_it = |file: &File| file.path.contains(name) || text(&file.bytes).contains(name);
        self.variables.iter().any(|variable| variable.name == name)
            || self.folder.is_some() && (self.has_hooks() || self.files.iter().any(names_it))
    }

    fn has_hooks(&self) -> bool {
        let mut hooks = self.folder.iter().map(|folder| folder.join("hooks"));
        hooks.any(|at| at.join("pre_gen.dart").exists() || at.join("post_gen.dart").exists())
    }

    /// `given`, checked, with defaults for the rest.
    fn complete(&self, mut given: Values) -> Result<Values, String> {
        for variable in &self.variables {
            let name = &variable.name;
            let value = given.remove(name).or(variable.default_text().map(Value::from));
            let value =
                value.ok_or(format!("{name} has no default; give it as `--var {name}=VALUE`"))?;
            given.insert(name.clone(), self.read(variable, &value)?);
        }
        if self.folder.is_none() {
            built_in::derive(&mut given);
        }
        Ok(given)
    }
}

/// A link is followed only to a file of the brick, so that none of the user's can be copied.
fn read_templates(brick: &Path) -> Result<Vec<File>, String> {
    let (mut files, mut budget) = (Vec::new(), template::BUDGET);
    let mut pending = vec![(brick.join(TEMPLATES), String::new())];
    let mut seen = 0;
    while let Some((path, relative)) = pending.pop() {
        let real = dunce::canonicalize(&path).map_err(naming(&path))?;
        let metadata = real.metadata().map_err(naming(&path))?;
        if !real.starts_with(brick) || !metadata.is_file() && (real != path || !metadata.is_dir()) {
            return Err(format!("{} is no file or folder of the brick's own", path.display()));
        }
        if metadata.is_file() {
            template::spend(
                &mut budget,
                usize::try_from(metadata.len()).unwrap_or(template::BUDGET),
            )?;
            let (bytes, is_executable) =
                (fs::read(&real).map_err(naming(&path))?, staging::is_executable(&metadata));
            files.push(File { path: relative, bytes, is_executable });
            continue;
        }
        for entry in path.read_dir().map_err(naming(&path))? {
            let name = entry.map_err(naming(&path))?.file_name();
            let joint = if relative.is_empty() { "" } else { "/" };
            pending.push((path.join(&name), format!("{relative}{joint}{}", name.display())));
            seen += 1;
            if seen > MAX_FILES {
                return Err(format!("the brick has over {MAX_FILES} files"));
            }
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}
