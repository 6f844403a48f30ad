//! Turns settings files into [`Settings`], with an error's file, line and likely cure.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow};
use cocode_core::settings::Settings;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, Deserializer};

/// The keys of these tables are names that the user chose, so their case is kept.
pub const NAMED: [&str; 4] = ["agents", "mcp_servers", "env", "headers"];
/// The values of these keys are words of cocode's, so their case is ignored.
const WORDS: [&str; 2] = ["kind", "level"];
/// A later file adds to these lists.
const ADDED_TO: [&str; 2] = ["allowed_hosts", "write_exceptions"];

/// The table that only the TUI reads.
pub const EDITOR: &str = "editor";
/// These keys of that table may also stand outside it.
pub const ALSO_AT_TOP: [&str; 2] = ["theme", "keymap"];

pub struct File {
    pub path: PathBuf,
    pub text: String,
}

/// The editor's settings. A mistake among the engine's does not matter here, nor the reverse.
pub fn editor<T: DeserializeOwned + Default>(files: &[File]) -> Result<T> {
    let (mut merged, mut settings) = (DeTable::new(), T::default());
    for file in files {
        let mut own = file.table()?;
        merge(&mut merged, take_editors(&mut own));
        settings = file.deserialize(&merged)?;
    }
    Ok(settings)
}

fn take_editors<'a>(table: &mut DeTable<'a>) -> DeTable<'a> {
    let is_table = table.get(EDITOR).is_some_and(|value| value.get_ref().is_table());
    let mut taken = match is_table.then(|| table.remove(EDITOR)).flatten().map(Spanned::into_inner)
    {
        Some(DeValue::Table(own)) => own,
        _ => DeTable::new(),
    };
    taken.extend(ALSO_AT_TOP.iter().filter_map(|key| table.remove_entry(*key)));
    taken
}

/// Later files win, key by key.
pub fn settings(files: &[File]) -> Result<Settings> {
    let (mut merged, mut settings) = (DeTable::new(), Settings::default());
    for file in files {
        let mut own = file.table()?;
        take_editors(&mut own);
        merge(&mut merged, own.clone());
        settings = file.deserialize(&merged)?;
        for (name, agent) in &settings.agents {
            if let Err(invalid) = cocode_agent::validate(agent) {
                let table = own.get("agents").and_then(|agents| agents.get_ref().get(name));
                let span =
                    table.map(|table| table.get_ref().get(invalid.key).unwrap_or(table).span());
                return Err(file.error(span, &format!("agent `{name}`: {invalid}")));
            }
        }
    }
    Ok(settings)
}

impl File {
    /// A missing file is an empty one.
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            other => {
                other.with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?
            }
        };
        Ok(Self { path, text })
    }

    fn table(&self) -> Result<DeTable<'_>> {
        let table = DeTable::parse(&self.text)
            .map_err(|error| self.error(error.span(), error.message()))?;
        Ok(ignoring_case(table.into_inner(), false))
    }

    /// All that came before this file was sound, so a new error lies in it.
    fn deserialize<T: DeserializeOwned>(&self, merged: &DeTable) -> Result<T> {
        T::deserialize(Deserializer::from(Spanned::new(0..0, merged.clone())))
            .map_err(|error| self.error(error.span(), error.message()))
    }

    pub fn error(&self, span: Option<Range<usize>>, message: &str) -> Error {
        let before = span.and_then(|span| self.text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        anyhow!(
            "{}:{line}: {message}{}",
            self.path.display(),
            suggestion(message).unwrap_or_default()
        )
    }
}

/// serde quotes the unknown word first, and the known ones after it.
fn suggestion(message: &str) -> Option<String> {
    if message.contains("duration") {
        return Some("; write a time with its unit, such as \"90s\" or \"10m\"".into());
    }
    let mut words = message.strip_prefix("unknown ")?.split('`').skip(1).step_by(2);
    let unknown = words.next()?;
    let scored = words.map(|known| (strsim::jaro_winkler(unknown, known), known));
    let (score, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.7).then(|| format!("; did you mean `{nearest}`?"))
}

fn ignoring_case<'a>(table: DeTable<'a>, keys_are_names: bool) -> DeTable<'a> {
    let lower = |(mut key, mut value): (Spanned<DeString<'a>>, Spanned<DeValue<'a>>)| {
        let name = if keys_are_names { String::new() } else { key.get_ref().to_lowercase() };
        match value.get_mut() {
            DeValue::Table(inner) => {
                *inner = ignoring_case(std::mem::take(inner), NAMED.contains(&&*name))
            }
            DeValue::String(word) if WORDS.contains(&&*name) => *word = word.to_lowercase().into(),
            _ => {}
        }
        if !keys_are_names {
            *key.get_mut() = name.into();
        }
        (key, value)
    };
    table.into_iter().map(lower).collect()
}

fn merge<'a>(into: &mut DeTable<'a>, from: DeTable<'a>) {
    for (key, mut value) in from {
        match (into.remove(&key).map(Spanned::into_inner), value.get_mut()) {
            (Some(DeValue::Table(mut old)), DeValue::Table(new)) => {
                merge(&mut old, std::mem::take(new));
                *new = old;
            }
            (Some(DeValue::Array(old)), DeValue::Array(new))
                if ADDED_TO.contains(&&**key.get_ref()) =>
            {
                *new = old.into_iter().chain(new.clone()).collect();
            }
            _ => {}
        }
        into.insert(key, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: &str = "[agents.Local]\nkind = \"openai\"\nmodel = \"m\"\n";

    fn read(texts: &[&str]) -> Result<Settings> {
        let file = |(n, text): (usize, &&str)| File {
            path: format!("{n}.toml").into(),
            text: text.to_string(),
        };
        settings(&texts.iter().enumerate().map(file).collect::<Vec<_>>())
    }

    #[test]
    fn a_file_reads_the_same_as_people_save_it() {
        let saved = "\u{feff}\r\n[Agents.Local]\r\nKIND = \"OpenAI\"\r\n\r\nModel = \"m\"\r\n";
        assert_eq!(read(&[saved]).unwrap(), read(&[LOCAL]).unwrap());
    }

    #[test]
    fn the_editor_and_the_engine_share_a_file() {
        let text = format!("Theme = \"light\"\n{LOCAL}[Editor]\nkeymap = \"vim\"");
        assert_eq!(read(&[&text]).unwrap(), read(&[LOCAL]).unwrap());
        let own: toml::Table = editor(&[File { path: "a".into(), text }]).unwrap();
        assert_eq!(own, "theme = 'light'\nkeymap = 'vim'".parse().unwrap());
    }

    #[test]
    fn a_later_file_overrides_keys_and_adds_to_lists() {
        let user = format!("{LOCAL}[sandbox]\nallowed_hosts = [\"a.example\"]");
        let project = "agents.Local.model = \"n\"\nsandbox.allowed_hosts = [\"b.example\"]";
        let settings = read(&[&user, project]).unwrap();
        assert_eq!(settings.agents["Local"].model.as_deref(), Some("n"));
        assert_eq!(settings.sandbox.allowed_hosts, ["a.example", "b.example"]);
    }

    #[test]
    fn an_error_has_its_file_line_and_cure() {
        for (text, start, end) in [
            ("\n[limits]\nidel = \"1m\"", "1.toml:3: unknown field", "did you mean `idle`?"),
            ("[sandbox]\nlevel = \"gate\"", "1.toml:2: unknown variant", "did you mean `gated`?"),
            ("[limits]\nidle = 5", "1.toml:2: invalid type", "or \"10m\""),
            ("[limits]\nidle = \"0s\"", "1.toml:2: expected a time", "under a year"),
            ("\n\n[agents.x]\nkind = \"acp\"", "1.toml:3: agent `x`: `command`", ""),
        ] {
            let error = read(&[LOCAL, text]).unwrap_err().to_string();
            assert!(error.starts_with(start) && error.ends_with(end), "{error}");
        }
    }

    #[test]
    fn a_mangled_file_is_read_or_refused_by_name() {
        let sample = format!(
            "{LOCAL}[limits]\nidle = '5m' # 한\ntasks = 2\n[sandbox]\nallowed_hosts = ['a.test']\n"
        );
        for text in cocode_testkit::fuzz::texts(&sample, 2000) {
            if let Err(error) = read(&[&text]) {
                assert!(format!("{error:#}").contains("0.toml"), "{error:#} for {text:?}");
            }
        }
    }
}
