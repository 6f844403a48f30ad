//! The bricks in `bricks/`, which are part of the binary.

use std::path::Path;

use serde_json::Value;

use super::template::printed;
use super::{Brick, File, Values, Variable, case};

/// A path in the new folder, and the file in `bricks/` that is its template.
macro_rules! files {
    ($($path:literal => $source:literal,)*) => {
        &[$(($path, include_str!(concat!("../../bricks/", $source)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

const COMMON: Files = files! {
    ".gitignore" => "common/gitignore",
    "analysis_options.yaml" => "common/analysis_options.yaml",
};

const BRICKS: [(&str, Files); 3] = [
    (
        include_str!("../../bricks/dart_cli/brick.yaml"),
        files! {
            "README.md" => "dart_cli/README.md.mustache",
            "pubspec.yaml" => "common/pubspec.yaml.mustache",
            "bin/{{name}}.dart" => "common/main.dart.mustache",
            "lib/{{name}}.dart" => "common/greeting.dart.mustache",
            "{{#tests}}test{{/tests}}/{{name}}_test.dart" => "common/test.dart.mustache",
        },
    ),
    (
        include_str!("../../bricks/dart_package/brick.yaml"),
        files! {
            "README.md" => "dart_package/README.md.mustache",
            "CHANGELOG.md" => "dart_package/CHANGELOG.md.mustache",
            "pubspec.yaml" => "common/pubspec.yaml.mustache",
            "example/main.dart" => "common/main.dart.mustache",
            "lib/{{name}}.dart" => "dart_package/library.dart.mustache",
            "lib/src/greeting.dart" => "common/greeting.dart.mustache",
            "{{#tests}}test{{/tests}}/{{name}}_test.dart" => "common/test.dart.mustache",
        },
    ),
    (
        include_str!("../../bricks/flutter_app/brick.yaml"),
        files! {
            "README.md" => "flutter_app/README.md.mustache",
            "pubspec.yaml" => "flutter_app/pubspec.yaml.mustache",
            "lib/main.dart" => "flutter_app/main.dart.mustache",
            "test/widget_test.dart" => "flutter_app/test.dart.mustache",
        },
    ),
];

/// Dart's reserved words, and the packages that these bricks depend on.
const TAKEN: &str = "assert break case catch class const continue default do else enum extends \
    false final finally for if in is new null rethrow return super switch this throw true try var \
    void while with test flutter flutter_test";

impl Brick {
    /// Each names its package after `target` unless the user says otherwise.
    pub fn built_in(target: &Path) -> impl Iterator<Item = Self> {
        BRICKS.into_iter().map(|(manifest, files)| brick(manifest, files, target))
    }
}

fn brick(manifest: &str, files: Files, target: &Path) -> Brick {
    let mut brick = Brick::parse(manifest).expect("a built-in brick.yaml is valid");
    let file = |(path, text): &(&str, &str)| File {
        path: path.to_string(),
        bytes: text.replace("\r\n", "\n").into_bytes(),
        is_executable: false,
    };
    brick.files = COMMON.iter().chain(files).map(file).collect();
    let folder = std::path::absolute(target).unwrap_or_default();
    if let Ok(name) = package_name(&folder.file_name().unwrap_or_default().to_string_lossy()) {
        brick.variables[0].default = Some(name.into());
    }
    brick
}

/// Text stays text, whatever JSON would make of it.
pub fn read(variable: &Variable, given: &Value) -> Result<Value, String> {
    let text = printed(given);
    if variable.name == "name" { package_name(&text) } else { Ok(text) }.map(Value::from)
}

/// Adds the values that a template cannot work out.
pub fn derive(values: &mut Values) {
    // A JSON string is a YAML string too.
    let quoted = values.get("description").map(Value::to_string);
    values.insert("quoted_description".into(), quoted.into());
}

fn package_name(text: &str) -> Result<String, String> {
    let name = case::snake(text);
    if !name.starts_with(|c: char| c.is_ascii_lowercase())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        || name.len() > 64
    {
        Err(format!(
            "`{text}` cannot name a package: use up to 64 of a-z, 0-9 and _, a letter first"
        ))
    } else if TAKEN.split(' ').any(|taken| taken == name) {
        Err(format!("`{name}` is taken in Dart; try `my_{name}`"))
    } else {
        Ok(name)
    }
}
