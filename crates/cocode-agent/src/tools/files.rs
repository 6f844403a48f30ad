//! The tools that read or change one path.

use std::path::{Path, PathBuf};

use cocode_core::path::WsPath;
use cocode_core::ports::{Applied, GateError, Link, Op, Turn};
use serde::Deserialize;

use super::{Context, Outcome, edit};
use crate::place::Place;
use crate::text;

#[derive(Deserialize)]
pub struct Read {
    path: PathBuf,
    offset: Option<usize>,
    limit: Option<usize>,
}

pub fn read(Read { path, offset, limit }: Read, context: &Context) -> Outcome {
    let bytes = Place::find(&*context.turn, &path)?.read(&*context.turn)?;
    if bytes.contains(&0) {
        return Err(format!("{} is a binary file of {} bytes", path.display(), bytes.len()).into());
    }
    let mut shown =
        excerpt(&text::plain(&bytes), offset.unwrap_or(1).max(1), limit, context.limit)?;
    if str::from_utf8(&bytes).is_err() {
        shown += "\n[This file is not UTF-8. Only its ASCII parts can be edited.]";
    }
    Ok(shown)
}

fn excerpt(text: &str, first: usize, lines: Option<usize>, room: usize) -> Result<String, String> {
    let total = text.lines().count();
    if total == 0 {
        return Ok("[The file is empty.]".into());
    }
    if first > total {
        return Err(format!("the file has only {total} lines"));
    }
    let (mut shown, mut last) = (String::new(), first - 1);
    for line in text.split_inclusive('\n').skip(last).take(lines.unwrap_or(usize::MAX).max(1)) {
        if !shown.is_empty() && shown.len() + line.len() > room {
            break;
        }
        shown += &text::head(line, room);
        last += 1;
    }
    if first > 1 || last < total {
        shown += &format!("\n[Lines {first} to {last} of {total}. Use `offset` for others.]");
    }
    Ok(shown)
}

#[derive(Deserialize)]
pub struct Edit {
    path: PathBuf,
    old: String,
    new: String,
    replace_all: Option<bool>,
}

pub fn edit(Edit { path, old, new, replace_all }: Edit, context: &Context) -> Outcome {
    rewrite(&path, &*context.turn, |before| {
        let before = before.ok_or("the file does not exist; create it with write_file")?;
        edit::replace(before, &old, &new, replace_all.unwrap_or(false))
    })
}

#[derive(Deserialize)]
pub struct Write {
    path: PathBuf,
    content: String,
}

pub fn write(Write { path, content }: Write, context: &Context) -> Outcome {
    write_text(&path, &content, &*context.turn)
}

pub fn write_text(path: &Path, content: &str, turn: &dyn Turn) -> Outcome {
    rewrite(path, turn, |before| edit::overwrite(before.unwrap_or_default(), content))
}

fn rewrite(
    path: &Path,
    turn: &dyn Turn,
    change: impl FnOnce(Option<&[u8]>) -> Result<Vec<u8>, String>,
) -> Outcome {
    let gate = turn.gate();
    let path = gate.resolve(path, Link::Follow)?;
    // The read below would make the file fresh, though the model has not seen what changed.
    gate.claim(&path, true)?;
    let before = match Place::Inside(path.clone()).read(turn) {
        Err(GateError::NotFound(_)) => None,
        found => Some(found?),
    };
    let after = change(before.as_deref()).map_err(|why| format!("{path} is unchanged: {why}"))?;
    let done = match &before {
        Some(before) if *before == after => return Ok(format!("{path} already has that content.")),
        Some(_) => format!("Changed {path}."),
        None => format!("Created {path}."),
    };
    Ok(report(done, &gate.write(&path, &after)?))
}

#[derive(Deserialize)]
pub struct Rename {
    from: PathBuf,
    to: PathBuf,
}

pub fn rename(Rename { from, to }: Rename, context: &Context) -> Outcome {
    let gate = context.turn.gate();
    let (from, to) = (gate.resolve(&from, Link::Keep)?, gate.resolve(&to, Link::Keep)?);
    let is_taken = match gate.staged().get(&to) {
        Some(staged) => staged.is_some(),
        None => is_listed(&to, gate.root()),
    };
    if is_taken {
        return Err(GateError::Exists(to).into());
    }
    let done = format!("Moved {from} to {to}.");
    Ok(report(done, &gate.apply(vec![Op::Rename { from, to }])?))
}

/// By exact name, so that a rename that only changes case is not taken for a clash.
fn is_listed(path: &WsPath, root: &Path) -> bool {
    let folder = path.parent().map_or(root.to_owned(), |folder| folder.under(root));
    let name = path.os_name();
    folder.read_dir().is_ok_and(|all| all.flatten().any(|entry| entry.file_name() == name))
}

#[derive(Deserialize)]
pub struct Delete {
    path: PathBuf,
}

pub fn delete(Delete { path }: Delete, context: &Context) -> Outcome {
    let gate = context.turn.gate();
    let path = gate.resolve(&path, Link::Keep)?;
    let done = format!("Deleted {path}.");
    Ok(report(done, &gate.apply(vec![Op::Remove { path }])?))
}

fn report(done: String, applied: &Applied) -> String {
    if applied.staged.is_empty() {
        return done;
    }
    done + " The change to an existing test is staged until the developer approves it. You see \
            your version, so carry on."
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_comes_in_whole_lines_and_says_where_it_stops() {
        let text = "하나\n둘\n셋\n";
        assert_eq!(excerpt(text, 1, None, 100).unwrap(), text);
        let part = |lines| format!("\n[Lines {lines} of 3. Use `offset` for others.]");
        assert_eq!(excerpt(text, 1, None, 12).unwrap(), format!("하나\n둘\n{}", part("1 to 2")));
        assert_eq!(excerpt(text, 2, Some(1), 100).unwrap(), format!("둘\n{}", part("2 to 2")));
        assert_eq!(excerpt(text, 1, None, 4).unwrap(), format!("하…{}", part("1 to 1")));
        assert!(excerpt(text, 4, None, 100).is_err());
    }
}
