//! The editor, tree and terminal, driven through a real pty.

mod appearance;
mod disk;
mod editing;
mod finding;
mod recovery;
mod terminal;
mod vim;

use cocode_testkit::project::Project;
use cocode_testkit::pty::keys::ctrl;
use cocode_testkit::pty::{Pty, find};

use crate::project;

/// A workspace with one file, which is open and on show.
fn editing(name: &str, content: impl AsRef<[u8]>) -> (Project, Pty) {
    let project = project();
    project.write(name, content);
    let mut pty = project.tui(&[name]);
    pty.wait_for(" 1:1 ");
    (project, pty)
}

#[track_caller]
fn save(pty: &mut Pty) {
    pty.send(ctrl('s')).wait_for("Saved ");
}

#[track_caller]
fn quit(mut pty: Pty) {
    assert_eq!(pty.send(ctrl('q')).wait_for_exit(), 0);
}

#[track_caller]
fn place(pty: &mut Pty, text: &str) -> (u16, u16) {
    find(pty.wait_for(text).screen(), text).unwrap()
}

fn commit(project: &Project) {
    project
        .shell("git init -qb trunk; git add -A; git -c user.name=a -c user.email=a@b commit -qm a");
}
