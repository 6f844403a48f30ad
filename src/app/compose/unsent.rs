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
        let mut all = Self::default();
        let composer = &app.composer;
        composer.in_flight.iter().for_each(|sent| all.add(sent));
        for (id, draft) in
            composer.other_drafts.iter().chain([(&composer.revised, &composer.draft)])
        {
            all.prompts.extend(draft.typed().map(|text| (*id, text.to_owned())));
        }
        for (id, comments) in &app.review.comments {
            all.comments.entry(*id).or_default().extend(comments.iter().cloned());
        }
        let is_of_use = |id: &TaskId| {
            let status = app.tasks.summaries.get(id).map(|task| task.status);
            status.is_none_or(|it| it.is_live() || matches!(it, Status::AwaitingApproval(_)))
        };
        all.prompts.retain(|(id, text)| id.as_ref().is_none_or(is_of_use) && !text.is_empty());
        all.prompts.sort_by_key(|(id, _)| *id);
        all.comments.retain(|id, comments| is_of_use(id) && !comments.is_empty());
        all
    }

    fn add(&mut self, more: &Self) {
        self.prompts.extend(more.prompts.iter().cloned());
        for (id, comments) in &more.comments {
            self.comments.entry(*id).or_default().extend(comments.iter().cloned());
        }
    }

    fn remove(&mut self, some: &Self) {
        self.prompts.retain(|prompt| !some.prompts.contains(prompt));
        self.comments.retain(|id, comments| {
            comments.retain(|it| some.comments.get(id).is_none_or(|gone| !gone.contains(it)));
            !comments.is_empty()
        });
    }

    fn give_back(&self, app: &mut App) {
        for (id, text) in self.prompts.iter().rev() {
            app.composer.put_back(*id, text);
        }
        for (id, comments) in &self.comments {
            app.review.comments.entry(*id).or_default().extend(comments.iter().cloned());
        }
    }
}

/// Takes the draft, and these comments on the task to revise, for sending. They stay on disk
/// until [`settle`] is told of the engine's answer.
pub(super) fn take(app: &mut App, comments: Vec<Comment>) -> Unsent {
    let (id, draft) = (app.composer.revised, std::mem::take(&mut app.composer.draft));
    let prompts = vec![(id, draft.field.text().to_owned())];
    let sent = Unsent { prompts, comments: id.map(|id| (id, comments)).into_iter().collect() };
    app.composer.in_flight.push(sent.clone());
    sent
}

/// What the engine did not take comes back.
pub(super) fn settle(app: &mut App, sent: &Unsent, is_taken: bool) {
    let in_flight = &mut app.composer.in_flight;
    in_flight.iter().position(|it| it == sent).map(|at| in_flight.remove(at));
    if !is_taken {
        sent.give_back(app);
    }
    store_soon(app);
}

fn path(app: &App) -> PathBuf {
    app.state_dir.join("unsent.json")
}

pub fn restore(app: &mut App) {
    let path = path(app);
    app.wait_for(
        move || read(&path).unwrap_or_default(),
        |app, unsent| {
            unsent.give_back(app);
            app.composer.stored = unsent;
        },
    );
}

/// Call when a prompt or a comment may have changed.
pub fn store_soon(app: &mut App) {
    if Unsent::of(app) != app.composer.stored {
        app.timers.within("unsent", DELAY, store);
    }
}

/// Replaces only what this window has stored or restored, and leaves other windows' text alone.
pub fn store(app: &mut App) {
    let (unsent, path) = (Unsent::of(app), path(app));
    if unsent != app.composer.stored {
        let before = std::mem::replace(&mut app.composer.stored, unsent.clone());
        app.disk.run(
            move || {
                let mut on_disk = read(&path).unwrap_or_default();
                [&before, &unsent].into_iter().for_each(|own| on_disk.remove(own));
                on_disk.add(&unsent);
                write(&path, &on_disk)
            },
            |app, written| {
                if let Err(error) = written {
                    app.complain(format!("Unsent prompts last only until you quit: {error}"));
                }
            },
        );
    }
}

fn read(path: &Path) -> Option<Unsent> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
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
