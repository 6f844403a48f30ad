//! The Dart configurations of `.vscode/launch.json`, with the fields that Dart-Code gives them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::{Launch, package_of};
use crate::workspace::text;

const FILE: &str = ".vscode/launch.json";
/// The section of a configuration whose fields replace the others on this system.
const SYSTEM: &str = if cfg!(target_os = "macos") { "osx" } else { std::env::consts::OS };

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
        let sections = [fields, &fields[SYSTEM]].into_iter().filter_map(Value::as_object);
        let merged: Value = sections.flat_map(Clone::clone).collect();
        launches.extend(Configuration::deserialize(merged).map_err(named)?.launch(root, open_file));
    }
    Ok(launches)
}

fn usual_main(package: &Path) -> Option<PathBuf> {
    let name = package.file_name()?.to_string_lossy();
    let usual = ["lib/main.dart", "bin/main.dart", &format!("bin/{name}.dart")];
    usual.iter().map(|at| package.join(at)).find(|at| at.is_file()).map(real)
}

impl Configuration {
    /// Nothing if it needs a variable that has no value here, or if no program can be guessed.
    fn launch(self, root: &Path, open_file: Option<&Path>) -> Option<Launch> {
        let expand = |text: &String| expand(text, root, open_file);
        let all = |texts: &[String]| texts.iter().map(expand).collect::<Option<Vec<_>>>();
        let base = real(root.join(self.cwd.as_ref().map_or(Some(String::new()), expand)?));
        let program = match &self.program {
            Some(program) => match real(base.join(expand(program)?)) {
                package if package.join("pubspec.yaml").is_file() => usual_main(&package)?,
                file => file,
            },
            None => {
                let open = open_file.and_then(package_of).filter(|it| it.starts_with(&base));
                open.and_then(usual_main).or_else(|| usual_main(&base))?
            }
        };
        let found = Launch::of(&program);
        let has_modes = found.is_flutter && !found.is_test;
        let mode = self.flutter_mode.filter(|mode| has_modes && mode != "debug");
        let env = self.env.iter().map(|(name, value)| Some((name.clone(), expand(value)?)));
        Some(Launch {
            name: self.name.unwrap_or(found.name),
            folder: if self.cwd.is_some() { base } else { found.folder },
            device: self.device_id.as_ref().map_or(Some(None), |id| expand(id).map(Some))?,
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

/// A breakpoint holds only if the program and the editor know its file by the same path.
fn real(path: PathBuf) -> PathBuf {
    dunce::canonicalize(&path).unwrap_or(path)
}

fn expand(text: &str, root: &Path, open_file: Option<&Path>) -> Option<String> {
    let value_of = |name: &str| {
        let relative = || open_file?.strip_prefix(root).ok();
        let path = match name {
            "workspaceFolder" | "workspaceRoot" | "cwd" => root,
            "workspaceFolderBasename" => root.file_name()?.as_ref(),
            "file" => open_file?,
            "fileDirname" => open_file?.parent()?,
            "fileBasename" => open_file?.file_name()?.as_ref(),
            "fileBasenameNoExtension" => open_file?.file_stem()?.as_ref(),
            "relativeFile" => relative()?,
            "relativeFileDirname" => relative()?.parent()?,
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.as_ref(),
            "userHome" => &std::env::home_dir()?,
            _ => return Some(std::env::var(name.strip_prefix("env:")?).unwrap_or_default()),
        };
        Some(path.to_string_lossy().into_owned())
    };
    let mut is_known = true;
    let expanded = VARIABLE.replace_all(text, |found: &Captures| {
        let value = value_of(&found[1]);
        is_known &= value.is_some();
        value.unwrap_or_default()
    });
    is_known.then(|| expanded.into_owned())
}

#[cfg(test)]
mod tests {
    use cocode_testkit::dart::Package;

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

    /// A workspace whose only package, `app`, uses Flutter.
    fn workspace() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = real(folder.path().to_owned());
        let app = Package::new("app").in_folder("app").depends_on("flutter", "{sdk: flutter}");
        app.file("lib/main.dart", "").file("test/a_test.dart", "").write(&root);
        (folder, root)
    }

    #[test]
    fn a_configuration_means_what_it_does_in_vs_code() {
        let (_folder, root) = workspace();
        let test = real(root.join("app/test/a_test.dart"));
        let launch = |fields: &str, open_file| {
            let source = format!(r#"{{"configurations": [{{"type": "dart", {fields}}}]}}"#);
            parse(&source, &root, open_file).unwrap().pop()
        };
        let main = Some(Launch::of(&real(root.join("app/lib/main.dart"))));
        assert_eq!(launch("", None), None);
        assert_eq!(launch("", Some(&test)), main);
        std::fs::create_dir(root.join("app/ui")).unwrap();
        std::fs::write(root.join("app/ui/pubspec.yaml"), "name: ui").unwrap();
        let in_library = real(root.join("app/ui/pubspec.yaml"));
        assert_eq!(launch(r#""cwd": "app""#, Some(&in_library)), main);
        assert_eq!(launch(r#""program": "app/test/../lib/main.dart""#, None), main);
        assert_eq!(launch(&format!(r#""cwd": "no", "{SYSTEM}": {{"cwd": "app"}}"#), None), main);
        let profiled = r#""program": "${relativeFile}", "flutterMode": "profile""#;
        assert_eq!(launch(profiled, Some(&test)), Some(Launch::of(&test)));
    }

    #[test]
    fn a_file_as_people_save_it_gives_its_dart_launches() {
        let (_folder, root) = workspace();
        let app = root.join("app");
        std::fs::create_dir(root.join(".vscode")).unwrap();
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
            assert_eq!(read(&root, None), Ok(vec![expected.clone()]));
        }
    }

    #[test]
    fn plain_dart_takes_a_definition_in_either_of_flutters_forms() {
        let source = r#"{"configurations": [{"type": "dart", "program": "a.dart",
            "toolArgs": ["--dart-define", "A=1", "--dart-define=B=2", "--enable-asserts"]}]}"#;
        let launches = parse(source, &workspace().1, None).unwrap();
        assert_eq!(
            launches[0].all_tool_args(),
            ["--define=A=1", "--define=B=2", "--enable-asserts"]
        );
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
