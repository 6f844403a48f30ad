//! The one way in which cocode changes a settings file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, Item, Key, Table, TableLike, Value};

use super::file::{ALSO_AT_TOP, EDITOR, File, NAMED};

const BOM: &str = "\u{feff}";

/// Gives dotted keys their values, if `validate` accepts the whole new text. All else in the file
/// stays as it is. Returns the backup, unless there was no file or nothing to change.
pub fn set(
    path: &Path,
    values: &[(String, Value)],
    validate: impl FnOnce(File) -> Result<()>,
) -> Result<Option<PathBuf>> {
    let cannot_write = || format!("cannot write {}", path.display());
    let _turn = take_turn(path).with_context(cannot_write)?;
    let old = File::read(path.to_owned())?;
    let mut document: DocumentMut = (old.text.parse())
        .map_err(|error: toml_edit::TomlError| old.error(error.span(), error.message()))?;
    for (name, value) in values {
        let keys = Key::parse(name).ok().with_context(|| format!("`{name}` is not a key"))?;
        let keys = placed(&document, keys);
        put(document.as_table_mut(), &keys, false, value.clone())
            .with_context(|| format!("cannot set `{name}`"))?;
    }
    let text = saved_like(&old.text, &document.to_string());
    validate(File { path: path.to_owned(), text: text.clone() }).context("nothing was changed")?;
    if text == old.text {
        return Ok(None);
    }
    let backup = path.exists().then(|| back_up(path, &old.text)).transpose();
    backup.and_then(|backup| replace(path, &text).map(|()| backup)).with_context(cannot_write)
}

/// Two cocodes that change the file at once must not lose one of the changes.
fn take_turn(path: &Path) -> io::Result<fs::File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let lock = fs::File::options().create(true).append(true).open(path.with_file_name(".lock"))?;
    lock.lock().map(|()| lock)
}

/// A key that may stand at the top is changed there if it does, since that one wins.
fn placed(document: &Table, keys: Vec<Key>) -> Vec<Key> {
    let key = match &keys[..] {
        [key] => key,
        [table, key] if table.eq_ignore_ascii_case(EDITOR) => key,
        _ => return keys,
    };
    match ALSO_AT_TOP.into_iter().find(|name| key.eq_ignore_ascii_case(name)) {
        Some(name) if document.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) => {
            vec![name.into()]
        }
        Some(name) => vec![EDITOR.into(), name.into()],
        None => keys,
    }
}

fn put(table: &mut dyn TableLike, keys: &[Key], are_names: bool, mut value: Value) -> Result<()> {
    let Some((key, rest)) = keys.split_first() else { bail!("it is empty") };
    let is_same =
        |known: &&str| *known == key.get() || !are_names && known.eq_ignore_ascii_case(key);
    let name = table.iter().map(|(known, _)| known).find(is_same).unwrap_or(key).to_owned();
    if !table.contains_key(&name) {
        let mut inner = Table::new();
        inner.set_implicit(true);
        table.insert(&name, if rest.is_empty() { value.clone().into() } else { inner.into() });
    }
    match (table.get_mut(&name), rest) {
        (Some(Item::Value(old)), []) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
            Ok(())
        }
        (_, []) => bail!("it is a table; name one of its keys"),
        (item, _) => {
            let inner = item.and_then(Item::as_table_like_mut);
            let are_names = !are_names && NAMED.contains(&name.to_lowercase().as_str());
            put(inner.with_context(|| format!("`{name}` is no table"))?, rest, are_names, value)
        }
    }
}

/// Gives `new` the byte order mark and the line ends of `old`.
fn saved_like(old: &str, new: &str) -> String {
    let bom = if old.starts_with(BOM) { BOM } else { "" };
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    bom.to_owned() + &new.trim_start_matches(BOM).replace("\r\n", "\n").replace('\n', line_end)
}

fn back_up(path: &Path, text: &str) -> io::Result<PathBuf> {
    let time = chrono::Local::now().format("%Y-%m-%dT%H-%M-%S%.3f");
    let backup = path.with_added_extension(format!("{time}.bak"));
    beside(path, text)?.persist_noclobber(&backup)?;
    Ok(backup)
}

/// A link stays a link, as into a repository of dotfiles, and the file keeps its mode.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let real = if path.is_symlink() { dunce::canonicalize(path)? } else { path.to_owned() };
    let file = beside(&real, text)?;
    if let Ok(old) = real.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file.persist(real).map(drop)?)
}

/// Only the user can read it, since settings may hold keys.
fn beside(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all().map(|()| file)
}
