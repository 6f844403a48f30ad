//! Keeps unsent prompts and review comments on disk, so that closing the window loses none.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cocode_core::task::{Status, TaskId};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::app::review::comments::Comment;

/// So much typing is lost if the process is killed outright.
const DELAY: Duration = Duration::from_millis(500);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unsent {
    /// Of a new task, or of the task to revise.
    prompts: Vec<(Option<TaskId>, String)>,
    comments: BTreeMap<TaskId, Vec<Comment>>,
}

impl Unsent {
    fn of(app: &App) -> Self {
        let is_of_use = |id: &TaskId| {
            let status = app.tasks.summaries.get(id).map(|task| task.status);
            status.is_none_or(|it| it.is_live() || matches!(it, Status::AwaitingApproval(_)))
        };
        let composer = &app.composer;
        let drafts = composer.other_drafts.iter().chain([(&composer.revised, &composer.draft)]);
        let mut prompts: Vec<_> = drafts
            .filter(|(id, draft)| {
                id.as_ref().is_none_or(is_of_use) && !draft.field.text().is_empty()
            })
            .map(|(id, draft)| (*id, draft.field.text().to_owned()))
            .collect();
        prompts.sort();
        let comments =
            app.review.comments.iter().filter(|(id, all)| is_of_use(id) && !all.is_empty());
        Self { prompts, comments: comments.map(|(id, all)| (*id, all.clone())).collect() }
    }
}

fn path(app: &App) -> PathBuf {
    app.state_dir.join("unsent.json")
}

pub fn restore(app: &mut App) {
    let path = path(app);
    let read = move || serde_json::from_slice::<Unsent>(&fs::read(path).ok()?).ok();
    app.wait_for(read, |app, unsent| {
        let Some(unsent) = unsent else { return };
        for (id, text) in &unsent.prompts {
            app.composer.put_back(*id, text);
        }
        app.review.comments.extend(unsent.comments.clone());
        app.composer.stored = unsent;
    });
}

/// Call when a prompt or a comment may have changed.
pub fn store_soon(app: &mut App) {
    if Unsent::of(app) != app.composer.stored {
        app.timers.within("unsent", DELAY, store);
    }
}

/// A window in which nothing has changed leaves another window's text alone.
pub fn store(app: &mut App) {
    let (unsent, path) = (Unsent::of(app), path(app));
    if unsent != app.composer.stored {
        app.composer.stored = unsent.clone();
        app.disk.run(
            move || write(&path, &unsent),
            |app, written| {
                if let Err(error) = written {
                    app.complain(format!("Unsent prompts last only until you quit: {error}"));
                }
            },
        );
    }
}

/// Only the user can read the file, as a prompt may quote anything.
fn write(path: &Path, unsent: &Unsent) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(unsent)?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
