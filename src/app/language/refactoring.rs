//! Renaming, and the fixes and refactorings that the server offers at the caret.

use cocode_dart::lsp::{CodeAction, RenameTarget, ServerCommand};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Spot, edits, server, spot};
use crate::app::App;
use crate::app::dialog::{self, Field, Item, Picker};

pub fn rename(app: &mut App) {
    let Some(spot) = Spot::needed(app) else { return };
    let nothing = "This cannot be renamed";
    server::ask(
        app,
        "textDocument/prepareRename",
        spot.params(),
        nothing,
        move |app, target: RenameTarget| {
            if !spot.is_current(app) {
                return;
            }
            dialog::prompt(
                app,
                "Rename to",
                Field::selected(target.placeholder),
                move |app, name| {
                    if !spot.is_current(app) {
                        return app.complain(edits::OUTDATED);
                    }
                    let mut params = spot.params();
                    params["newName"] = name.trim().into();
                    server::ask(app, "textDocument/rename", params, nothing, |app, edit| {
                        edits::apply(app, edit, |_, _| {})
                    });
                },
            );
        },
    );
}

pub fn list_actions(app: &mut App) {
    with_actions(app, None, |app, mut actions| {
        // What mends the code comes first, and what only silences a problem last.
        actions.sort_by_key(|action| match &action.kind {
            kind if kind.starts_with("quickfix.ignore") => 3,
            kind if kind.starts_with("source") => 2,
            kind => u8::from(!kind.starts_with("quickfix")),
        });
        let item =
            |action: CodeAction| Item::new(action.title.clone(), "", |app| perform(app, action));
        Picker::new("Code actions", actions.into_iter().map(item).collect()).open(app);
    });
}

pub fn organise_imports(app: &mut App) {
    with_actions(app, Some("source.organizeImports"), |app, actions| {
        actions.into_iter().for_each(|action| perform(app, action));
    });
}

fn with_actions(app: &mut App, only: Option<&str>, then: fn(&mut App, Vec<CodeAction>)) {
    let Some(spot) = Spot::needed(app) else { return };
    let mut params = spot.params();
    params["range"] = json!(spot::positions(&spot.text, spot.cursor.range()));
    params["context"] = json!({"diagnostics": [], "only": only.map(|kind| [kind])});
    server::ask(app, "textDocument/codeAction", params, "No actions here", move |app, actions| {
        if spot.is_current(app) {
            then(app, actions);
        }
    });
}

fn perform(app: &mut App, action: CodeAction) {
    // Beside an edit, the command only feeds the SDK's analytics.
    if let Some(edit) = action.edit {
        return edits::apply(app, edit, |_, _| {});
    }
    let Some(mut command) = action.command else { return };
    let Some((usual, _)) = command.new_name() else { return execute(app, command) };
    dialog::prompt(app, format!("{} as", action.title), Field::selected(usual), |app, name| {
        command.new_name().into_iter().for_each(|(_, slot)| *slot = name.trim().into());
        execute(app, command);
    });
}

/// The server then asks for the edits to be made.
pub fn execute(app: &mut App, command: ServerCommand) {
    server::ask(app, "workspace/executeCommand", json!(command), "", |_, _: IgnoredAny| {});
}
