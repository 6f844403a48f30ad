//! The wizard that makes a workspace from a brick, one dialog a question.

use std::path::{Path, PathBuf};

use cocode_dart::bricks::{self, Brick, Draft, Values, VariableKind};

use super::actions::Action;
use super::dialog::{self, Field, Item, Picker};
use super::{App, editor, shown, tree};

pub const ACTIONS: &[Action] = &[Action::new("project.new", "New Dart or Flutter project", start)];

struct Wizard {
    target: PathBuf,
    brick: Brick,
    /// One for each variable so far.
    answers: Values,
}

/// An empty workspace is filled. From any other, the project goes to a folder of its own.
pub fn start(app: &mut App) {
    let workspace = app.workspace.clone();
    app.wait_for(
        move || bricks::check_vacant(&workspace).is_ok(),
        |app, is_empty| match is_empty {
            true => choose_brick(app, app.workspace.clone()),
            false => ask_folder(app, "../my_app".into()),
        },
    );
}

/// On an error it is shown, and `again` puts the question once more.
fn attempt<T: Send + 'static>(
    app: &mut App,
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
    then: impl FnOnce(&mut App, T) + Send + 'static,
    again: impl FnOnce(&mut App) + Send + 'static,
) {
    app.wait_for(work, |app, outcome| match outcome {
        Ok(value) => then(app, value),
        Err(why) => {
            app.complain(why);
            again(app);
        }
    });
}

fn typed_path(app: &App, text: &str) -> PathBuf {
    let in_home = text.trim().strip_prefix("~/").zip(std::env::home_dir());
    in_home.map_or_else(|| app.workspace.join(text.trim()), |(rest, home)| home.join(rest))
}

fn ask_folder(app: &mut App, typed: String) {
    dialog::prompt(app, "The new project's folder", Field::new(typed), |app, text| {
        let (target, text) = (typed_path(app, text), text.to_owned());
        let check = move || bricks::check_vacant(&target).map(|()| target);
        attempt(app, check, choose_brick, |app| ask_folder(app, text));
    });
}

fn choose_brick(app: &mut App, target: PathBuf) {
    let built_in = Brick::built_in(&target).map(|brick| {
        let (label, detail) = (brick.description.clone(), brick.name.clone());
        let wizard = Wizard { target: target.clone(), brick, answers: Values::new() };
        Item::new(label, detail, |app| wizard.ask_next(app))
    });
    let mut items: Vec<_> = built_in.collect();
    items.push(Item::new("A Mason brick in a folder…", "", |app| {
        ask_brick(app, target, "".into())
    }));
    Picker::new("New project", items).open(app);
}

fn ask_brick(app: &mut App, target: PathBuf, typed: String) {
    dialog::prompt(app, "The folder with brick.yaml", Field::new(typed), |app, text| {
        let (folder, text, kept) = (typed_path(app, text), text.to_owned(), target.clone());
        attempt(
            app,
            move || Brick::at(&folder),
            |app, brick| Wizard { target, brick, answers: Values::new() }.ask_next(app),
            |app| ask_brick(app, kept, text),
        );
    });
}

impl Wizard {
    fn ask_next(self, app: &mut App) {
        match self.brick.variables.get(self.answers.len()).map(|next| next.default_text()) {
            Some(default) => self.ask(app, default.unwrap_or_default()),
            None => self.draft(app),
        }
    }

    fn ask(self, app: &mut App, offered: String) {
        let variable = &self.brick.variables[self.answers.len()];
        let (question, mut choices) = (variable.question().to_owned(), variable.choices());
        let title = match variable.kind {
            VariableKind::Boolean | VariableKind::Enum => {
                choices.sort_by_key(|choice| *choice != offered);
                let item = |choice: String| {
                    let (answers, brick) = (self.answers.clone(), self.brick.clone());
                    let wizard = Self { target: self.target.clone(), brick, answers };
                    Item::new(choice.clone(), "", move |app| wizard.answer(app, &choice))
                };
                return Picker::new(&question, choices.into_iter().map(item).collect()).open(app);
            }
            VariableKind::Array => format!("{question} ({})", choices.join(variable.separator())),
            VariableKind::List => format!("{question} (a{}b)", variable.separator()),
            VariableKind::String | VariableKind::Number => question,
        };
        dialog::prompt(app, title, Field::selected(offered), |app, text| self.answer(app, text));
    }

    fn answer(mut self, app: &mut App, text: &str) {
        let variable = &self.brick.variables[self.answers.len()];
        match self.brick.read(variable, &text.into()) {
            Ok(value) => {
                self.answers.insert(variable.name.clone(), value);
                self.ask_next(app);
            }
            Err(why) => {
                app.complain(why);
                self.ask(app, text.to_owned());
            }
        }
    }

    fn draft(self, app: &mut App) {
        let (Self { target, brick, mut answers }, folder) = (self, app.workspace.clone());
        // Enter on a default does not make it the user's own choice of a file to copy.
        for variable in &brick.variables {
            if variable.default_text().is_some_and(|text| answers[&variable.name] == text) {
                answers.remove(&variable.name);
            }
        }
        let confirm = |app: &mut App, draft: Draft| match draft.warning() {
            Some(warning) => {
                let go_on = Item::new("Run it", "", |app| create(app, draft, target));
                dialog::ask_warily(app, format!("Take care: {warning}."), vec![go_on]);
            }
            None => create(app, draft, target),
        };
        attempt(app, move || brick.draft(answers, &folder), confirm, |_| {});
    }
}

fn create(app: &mut App, mut draft: Draft, target: PathBuf) {
    app.say("Making the project…");
    let workspace = app.place();
    app.sender.spawn(
        move || {
            let caller = workspace.caller().map_err(|error| format!("{error:#}"))?;
            let folder = draft.create(&target)?;
            draft.resolve(&folder, &caller);
            Ok::<_, String>((draft, folder))
        },
        |app, made| match made {
            Ok((draft, folder)) => show(app, &draft, &folder),
            Err(why) => app.complain(why.replace('\n', " ")),
        },
    );
}

fn show(app: &mut App, draft: &Draft, folder: &Path) {
    let notes = draft.notes.iter().map(|note| format!(" Note: {note}.")).collect::<String>();
    if folder != app.workspace {
        return app.say(format!("Made it. Open it with `cocode {}`.{notes}", shown(folder)));
    }
    let first = folder.join(draft.first_file().unwrap_or("pubspec.yaml"));
    tree::reveal(app, &first);
    if draft.first_file().is_some() {
        editor::open(app, &first, None);
    }
    app.say(format!("Made the project from {}.{notes}", draft.brick().name));
}
