//! Creating, moving and deleting. None of them overwrites anything.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::reveal;
use crate::app::dialog::{self, Field, Item};
use crate::app::panes::Pane;
use crate::app::tasks::link::as_the_person;
use crate::app::{App, editor};

/// The entry selected in the tree, or from another pane the file being edited.
fn subject(app: &App) -> Option<(PathBuf, bool)> {
    if app.panes.focused() == Pane::Tree {
        app.tree.current().map(|row| (row.path.clone(), row.is_folder))
    } else {
        app.editor.document().map(|document| (document.path.clone(), false))
    }
}

fn typed_form(app: &App, path: &Path) -> String {
    path.strip_prefix(&app.workspace).unwrap_or(path).to_string_lossy().into_owned()
}

pub fn create(app: &mut App) {
    let folder = subject(app).and_then(|(path, is_folder)| {
        path.ancestors().nth(usize::from(!is_folder)).map(|folder| typed_form(app, folder))
    });
    let start =
        folder.filter(|folder| !folder.is_empty()).map(|folder| folder + "/").unwrap_or_default();
    dialog::prompt(app, "New file (end with / for a folder)", Field::new(start), |app, name| {
        let (path, is_folder) =
            (app.workspace.join(name.trim()), name.trim().ends_with(std::path::is_separator));
        let (made, root) = (path.clone(), app.workspace.clone());
        let make = move || {
            make_parent(&made)?;
            as_the_person(&root, &[&made], || {
                if is_folder { fs::create_dir(&made) } else { File::create_new(&made).map(drop) }
            })
        };
        app.wait_for(make, move |app, result| match result {
            Err(error) => app.complain(format!("Cannot create {}: {error}", app.relative(&path))),
            Ok(()) if is_folder => reveal(app, &path),
            Ok(()) => {
                reveal(app, &path);
                editor::open(app, &path, None);
            }
        });
    });
}

pub fn rename(app: &mut App) {
    let Some((from, _)) = subject(app) else { return };
    dialog::prompt(
        app,
        "Rename or move to",
        Field::new(typed_form(app, &from)),
        move |app, name| {
            let mut to = app.workspace.join(name.trim());
            if name.trim().ends_with(std::path::is_separator) {
                to.extend(from.file_name());
            }
            let (old, new, root) = (from.clone(), to.clone(), app.workspace.clone());
            app.wait_for(
                move || as_the_person(&root, &[&old, &new], || move_path(&old, &new)),
                move |app, result| match result {
                    Err(error) => {
                        app.complain(format!("Cannot move to {}: {error}", app.relative(&to)))
                    }
                    Ok(()) => {
                        editor::follow_move(app, &from, &to);
                        super::reread(app, from.parent().unwrap_or(&from));
                        reveal(app, &to);
                    }
                },
            );
        },
    );
}

fn move_path(from: &Path, to: &Path) -> io::Result<()> {
    // Where case does not count, a name that differs only in case is the same file.
    let is_respelling = !to.is_symlink()
        && !from.is_symlink()
        && to.canonicalize().ok() == from.canonicalize().ok();
    if to.symlink_metadata().is_ok() && !is_respelling {
        return Err(io::Error::other("it exists already"));
    }
    make_parent(to)?;
    fs::rename(from, to)
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

pub fn delete(app: &mut App) {
    let Some((path, is_folder)) = subject(app) else { return };
    let what = if is_folder { " and all that it holds" } else { "" };
    let question = format!("Delete {}{what}? This cannot be undone.", app.relative(&path));
    let remove = move |app: &mut App| {
        let (doomed, root) = (path.clone(), app.workspace.clone());
        let remove = move || {
            as_the_person(&root, &[&doomed], || {
                if is_folder { fs::remove_dir_all(&doomed) } else { fs::remove_file(&doomed) }
            })
        };
        app.wait_for(remove, move |app, result| match result {
            Err(error) => app.complain(format!("Cannot delete {}: {error}", app.relative(&path))),
            Ok(()) => editor::close_saved_under(app, &path),
        });
    };
    dialog::ask_warily(app, question, vec![Item::new("Delete", "", remove)]);
}
