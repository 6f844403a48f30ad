//! Which key runs which action, in each context.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;
use toml::Spanned;

use super::actions::{self, Action};
use super::settings::{Fault, unknown};

pub const BUILT_IN: [(&str, &str); 2] = [
    ("default", include_str!("../../keymaps/default.toml")),
    ("vim", include_str!("../../keymaps/vim.toml")),
];

const MODIFIERS: [(&str, KeyModifiers); 4] = [
    ("Ctrl", KeyModifiers::CONTROL),
    ("Alt", KeyModifiers::ALT),
    ("Shift", KeyModifiers::SHIFT),
    ("Cmd", KeyModifiers::SUPER),
];
const NAMED: [(&str, KeyCode); 15] = [
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("Space", KeyCode::Char(' ')),
    ("Backspace", KeyCode::Backspace),
    ("Delete", KeyCode::Delete),
    ("Insert", KeyCode::Insert),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
];

/// Undoes what terminals and input methods do to a key with Ctrl or Alt.
pub fn normalised(mut event: KeyEvent) -> KeyEvent {
    let KeyCode::Char(c) = event.code else { return event };
    if event.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
        event.code = KeyCode::Char(match c {
            '4' if event.modifiers == KeyModifiers::CONTROL => '\\',
            '5' if event.modifiers == KeyModifiers::CONTROL => ']',
            '7' if event.modifiers == KeyModifiers::CONTROL => '/',
            _ => cocode_text::hangul::key_of(c),
        });
    }
    event
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl From<KeyEvent> for Key {
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        let shifted = |code| Self { code, modifiers: modifiers | KeyModifiers::SHIFT };
        match code {
            KeyCode::BackTab => shifted(KeyCode::Tab),
            KeyCode::Char(c) if c.is_ascii_uppercase() => {
                shifted(KeyCode::Char(c.to_ascii_lowercase()))
            }
            KeyCode::Char(c) if c.is_ascii_punctuation() => {
                Self { code, modifiers: modifiers - KeyModifiers::SHIFT }
            }
            _ => Self { code, modifiers },
        }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let (mut rest, mut modifiers) = (lower.trim(), KeyModifiers::NONE);
        while let Some((name, after)) = rest.split_once('+')
            && let Some((_, modifier)) =
                MODIFIERS.iter().find(|known| known.0.eq_ignore_ascii_case(name.trim()))
        {
            (rest, modifiers) = (after.trim(), modifiers | *modifier);
        }
        let named =
            NAMED.iter().find(|known| known.0.eq_ignore_ascii_case(rest)).map(|known| known.1);
        let function = || rest.strip_prefix('f')?.parse().ok().map(KeyCode::F);
        let code = named.or_else(function).or_else(|| rest.parse().ok().map(KeyCode::Char));
        let code = code.ok_or_else(|| {
            format!("`{text}` is not a key; write it like `ctrl+s` or `shift+f3`")
        })?;
        Ok(Self { code, modifiers })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (name, _) in MODIFIERS.iter().filter(|known| self.modifiers.contains(known.1)) {
            write!(formatter, "{name}+")?;
        }
        match NAMED.iter().find(|known| known.1 == self.code) {
            Some((name, _)) => formatter.write_str(name),
            None => formatter.write_str(&self.code.to_string().to_uppercase()),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a key such as \"ctrl+s\", or a list of keys")]
enum Keys {
    One(String),
    Many(Vec<String>),
}

#[derive(Default)]
pub struct Keymap {
    contexts: BTreeMap<String, Vec<(Key, &'static Action)>>,
}

impl Keymap {
    /// Lays a keymap file over this one. An action that it names loses its earlier keys.
    pub fn add(&mut self, source: &str) -> Result<(), Fault> {
        let file: BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, Keys>> =
            toml::from_str(source)?;
        let is_first = self.contexts.is_empty();
        for (context, entries) in file {
            if !is_first && !self.contexts.contains_key(context.get_ref()) {
                return Err(unknown("context", &context, self.contexts.keys().map(String::as_str)));
            }
            let bindings = self.contexts.entry(context.into_inner()).or_default();
            for (name, keys) in entries {
                let action = actions::named(name.get_ref()).ok_or_else(|| {
                    unknown("action", &name, actions::all().map(|action| action.name))
                })?;
                let keys = match keys {
                    Keys::One(key) => vec![key],
                    Keys::Many(keys) => keys,
                };
                let keys: Result<Vec<Key>, _> = keys.iter().map(|key| key.parse()).collect();
                let keys = keys.map_err(|message| Fault { offset: name.span().start, message })?;
                bindings.retain(|(key, bound)| bound.name != action.name && !keys.contains(key));
                bindings.extend(keys.into_iter().map(|key| (key, action)));
            }
        }
        Ok(())
    }

    pub fn action(&self, contexts: &[&str], key: Key) -> Option<&'static Action> {
        self.bindings(contexts).find(|binding| binding.0 == key).map(|binding| binding.1)
    }

    /// The first key that runs `action` in `contexts`.
    pub fn key(&self, contexts: &[&str], action: &str) -> Option<Key> {
        let runs_it =
            |key: &Key| self.action(contexts, *key).is_some_and(|found| found.name == action);
        self.bindings(contexts)
            .filter(|binding| binding.1.name == action)
            .map(|binding| binding.0)
            .find(runs_it)
    }

    /// The keys of `action` in any context, each once.
    pub fn keys_anywhere(&self, action: &str) -> Vec<Key> {
        let mut keys = Vec::new();
        for (key, _) in self.contexts.values().flatten().filter(|binding| binding.1.name == action)
        {
            if !keys.contains(key) {
                keys.push(*key);
            }
        }
        keys
    }

    pub fn contexts_of(&self, action: &str) -> impl Iterator<Item = &str> {
        let binds_it = move |bindings: &[(Key, &Action)]| {
            bindings.iter().any(|binding| binding.1.name == action)
        };
        self.contexts
            .iter()
            .filter(move |context| binds_it(context.1))
            .map(|context| context.0.as_str())
    }

    fn bindings(&self, contexts: &[&str]) -> impl Iterator<Item = &(Key, &'static Action)> {
        contexts.iter().filter_map(|context| self.contexts.get(*context)).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mangled_keymap_crashes_the_reader() {
        let default = include_str!("../../keymaps/default.toml");
        let sample: String = default
            .lines()
            .filter(|line| !line.starts_with('#'))
            .take(12)
            .flat_map(|line| [line, "\n"])
            .collect();
        cocode_testkit::fuzz::texts(&sample, 2000)
            .for_each(|text| drop(Keymap::default().add(&text)));
    }
}
