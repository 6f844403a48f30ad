//! The kinds of file that a Flutter project holds.

use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    Dart,
    Yaml,
    Json,
    Markdown,
    Xml,
    Kotlin,
    Swift,
    Shell,
    Toml,
    #[default]
    Plain,
}

impl Language {
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match (name.as_str(), name.rsplit('.').next().unwrap_or_default()) {
            (_, "dart") => Self::Dart,
            ("pubspec.lock" | "podfile.lock" | ".metadata", _) | (_, "yaml" | "yml") => Self::Yaml,
            (_, "json" | "jsonc" | "jsonl" | "arb") => Self::Json,
            (_, "md" | "markdown") => Self::Markdown,
            (_, "xml" | "plist" | "html" | "svg" | "storyboard" | "xib" | "entitlements") => {
                Self::Xml
            }
            (_, "kt" | "kts" | "gradle" | "java") => Self::Kotlin,
            (_, "swift") => Self::Swift,
            (_, "sh" | "bash" | "zsh" | "bashrc" | "zshrc" | "env" | "gradlew") => Self::Shell,
            (_, "toml" | "properties" | "editorconfig" | "ini") => Self::Toml,
            _ => Self::Plain,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dart => "Dart",
            Self::Yaml => "YAML",
            Self::Json => "JSON",
            Self::Markdown => "Markdown",
            Self::Xml => "XML",
            Self::Kotlin => "Kotlin",
            Self::Swift => "Swift",
            Self::Shell => "Shell",
            Self::Toml => "TOML",
            Self::Plain => "Text",
        }
    }

    /// What opens and what closes a comment on one line.
    pub(crate) fn comment(self) -> (&'static str, &'static str) {
        match self {
            Self::Dart | Self::Json | Self::Kotlin | Self::Swift => ("//", ""),
            Self::Yaml | Self::Shell | Self::Toml | Self::Plain => ("#", ""),
            Self::Markdown | Self::Xml => ("<!--", "-->"),
        }
    }

    pub(crate) fn is_prose(self) -> bool {
        matches!(self, Self::Markdown | Self::Plain)
    }
}
