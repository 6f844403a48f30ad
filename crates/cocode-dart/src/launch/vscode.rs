//! The Dart configurations of `.vscode/launch.json`, with the fields that Dart-Code gives them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::Launch;
use crate::workspace::text;

const FILE: &str = ".vscode/launch.json";

static COMMENT: LazyLock<Regex> = LazyLock::new(|| outside_strings(r"//[^\n]*|/\*(?s:.)*?\*/"));
static TRAILING_COMMA: LazyLock<Regex> = LazyLock::new(|| outside_strings(r",(\s*[\]}])"));
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^}]*)\}").expect("the pattern is valid"));

fn outside_strings(pattern: &str) -> Regex {
    Regex::new(&format!(r#"("(?:\\.|[^"\\])*")|{pattern}"#)).expect("the pattern is valid")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Configuration {
    name: Option<String>,
    program: Option<String>,
    cwd: Option<String>,
    args: Vec<String>,
    tool_args: Vec<String>,
    vm_additional_args: Vec<String>,
    env: BTreeMap<String, String>,
    device_id: Option<String>,
    flutter_mode: Option<String>,
}

pub fn read(root: &Path, open_file: Option<&Path>) -> Result<Vec<Launch>, String> {
    match std::fs::read(root.join(FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error.to_string()),
        Ok(bytes) => parse(&text(&bytes), root, open_file),
    }
    .map_err(|reason| format!("{FILE}: {reason}"))
}

fn parse(source: &str, root: &Path, open_file: Option<&Path>) -> Result<Vec<Launch>, String> {
    // Line breaks stay, so that an error names the right line.
    let source = COMMENT.replace_all(source, |found: &Captures| match found.get(1) {
        Some(string) => string.as_str().to_owned(),
        None => found[0].matches('\n').collect(),
    });
    if source.trim().is_empty() {
        return Ok(Vec::new());
    }
    let source = TRAILING_COMMA.replace_all(&source, "$1$2");
    let file: Value = serde_json::from_str(&source).map_err(|error| error.to_string())?;
    let is = |all: &Value, field, word| {
        all[field].as_str().is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let all = file["configurations"].as_array().into_iter().flatten();
    let mut launches = Vec::new();
    for fields in all.filter(|one| is(one, "type", "dart") && !is(one, "request", "attach")) {
        let named = |error| format!("in {}: {error}", fields["name"]);
        launches.extend(Configuration::deserialize(fields).map_err(named)?.launch(root, open_file));
    }
    Ok(launches)
}

impl Configuration {
    /// Nothing if it needs a variable that has no value here.
    fn launch(self, root: &Path, open_file: Option<&Path>) -> Option<Launch> {
        let expand = |text: &String| expand(text, root, open_file);
        let all = |texts: &[String]| texts.iter().map(expand).collect::<Option<Vec<_>>>();
        let base = root.join(self.cwd.as_ref().map_or(Some(String::new()), expand)?);
        let mut program = base.join(self.program.as_ref().map_or(Some(String::new()), expand)?);
        if program.join("pubspec.yaml").is_file() {
            let name = program.file_name()?.to_string_lossy();
            let usual = ["lib/main.dart", "bin/main.dart", &format!("bin/{name}.dart")];
            program = usual.iter().map(|at| program.join(at)).find(|at| at.is_file())?;
        }
        let found = Launch::of(&program.components().collect::<std::path::PathBuf>());
        let mode = self.flutter_mode.filter(|mode| found.is_flutter && mode != "debug");
        let env = self.env.iter().map(|(name, value)| Some((name.clone(), expand(value)?)));
        Some(Launch {
            name: self.name.unwrap_or(found.name),
            folder: if self.cwd.is_some() { base.components().collect() } else { found.folder },
            device: self.device_id,
            tool_args: mode
                .map(|mode| format!("--{mode}"))
                .into_iter()
                .chain(all(&self.tool_args)?)
                .collect(),
            vm_args: all(&self.vm_additional_args)?,
            args: all(&self.args)?,
            env: env.collect::<Option<_>>()?,
            ..found
        })
    }
}

fn expand(text: &str, root: &Path, open_file: Option<&Path>) -> Option<String> {
    let mut is_known = true;
    let expanded = VARIABLE.replace_all(text, |found: &Captures| {
        let path = match &found[1] {
            "workspaceFolder" | "workspaceRoot" => Some(root),
            "file" => open_file,
            "fileDirname" => open_file.and_then(Path::parent),
            name if name.starts_with("env:") => {
                return std::env::var(&name[4..]).unwrap_or_default();
            }
            _ => None,
        };
        is_known &= path.is_some();
        path.unwrap_or(root).to_string_lossy().into_owned()
    });
    is_known.then(|| expanded.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{
  // See https://example.invalid/launch
  "configurations": [
    {"name": "Node", "type": "node", "args": "odd"},
    {"name": "Attach", "type": "dart", "request": "attach"},
    {"name": "Asks", "type": "dart", "args": ["${input:which}"]},
    { /* the usual
         one */
      "name": "개발", "type": "dart", "cwd": "${workspaceFolder}/app", "flutterMode": "profile",
      "toolArgs": ["--dart-define", "API=https://a/b,]",], "deviceId": "linux",
    },
  ],
}"#;

    #[test]
    fn a_file_as_people_save_it_gives_its_dart_launches() {
        let folder = tempfile::tempdir().unwrap();
        let (root, app) = (folder.path(), folder.path().join("app"));
        std::fs::create_dir_all(app.join("lib")).unwrap();
        std::fs::create_dir(root.join(".vscode")).unwrap();
        std::fs::write(app.join("lib/main.dart"), "").unwrap();
        std::fs::write(app.join("pubspec.yaml"), "dependencies: {flutter: {sdk: flutter}}")
            .unwrap();
        let expected = Launch {
            name: "개발".into(),
            program: app.join("lib/main.dart"),
            folder: app,
            is_flutter: true,
            device: Some("linux".into()),
            tool_args: ["--profile", "--dart-define", "API=https://a/b,]"].map(String::from).into(),
            ..Launch::default()
        };
        for saved in
            [SAMPLE.to_owned(), format!("\u{feff}{}\r\n\r\n", SAMPLE.replace('\n', "\r\n"))]
        {
            std::fs::write(root.join(FILE), saved).unwrap();
            assert_eq!(read(root, None), Ok(vec![expected.clone()]));
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        let error = parse(&SAMPLE.replace("\"linux\"", "linux"), Path::new("/"), None).unwrap_err();
        assert!(error.contains("line 10"), "{error}");
    }

    #[test]
    fn no_mangled_file_crashes_the_reader() {
        let root = tempfile::tempdir().unwrap();
        cocode_testkit::fuzz::texts(SAMPLE, 200)
            .for_each(|text| drop(parse(&text, root.path(), None)));
    }
}
