//! What the Dart language server adds to the editor.
//!
//! A key only notes what it would like. Telling the server and asking it happen in
//! [`after_frame`], and an answer counts only if the text that it was for still stands.

pub mod completion;
mod edits;
pub mod info;
pub mod marks;
mod navigation;
mod placeholders;
mod refactoring;
mod server;
mod spot;
mod sync;

use std::collections::BTreeMap;

use cocode_text::Transaction;

pub use self::edits::format_for_save;
pub use self::navigation::{go_to, open_at};
pub use self::spot::Spot;
use super::App;
use super::actions::Action;
use super::editor::DocumentId;
use super::events::{Sender, Worker};

pub const ACTIONS: &[Action] = &[
    Action::new("code.complete", "Dart: complete the word", completion::ask_now),
    Action::new("code.hover", "Dart: show the type, documentation and problems here", info::hover),
    Action::new(
        "code.signature",
        "Dart: show the parameters of this call",
        info::ask_for_signature,
    ),
    Action::new("code.definition", "Dart: go to the definition", |app| {
        navigation::find(app, "definition")
    }),
    Action::new("code.references", "Dart: list the references", |app| {
        navigation::find(app, "references")
    }),
    Action::new("code.implementations", "Dart: list the implementations", |app| {
        navigation::find(app, "implementation")
    }),
    Action::new("code.back", "Dart: go back to where the last jump started", navigation::go_back),
    Action::new("code.file_symbols", "Dart: go to a symbol in this file", navigation::file_symbols),
    Action::new(
        "code.symbols",
        "Dart: go to a symbol in the workspace",
        navigation::workspace_symbols,
    ),
    Action::new("code.rename", "Dart: rename the symbol", refactoring::rename),
    Action::new("code.actions", "Dart: fix, wrap, extract or refactor", refactoring::list_actions),
    Action::new(
        "code.organise_imports",
        "Dart: organise the imports",
        refactoring::organise_imports,
    ),
    Action::new("code.format", "Dart: format the file", edits::format),
    Action::new("code.restart", "Dart: restart the language server", server::restart),
    Action::key("completion.next", "Choose the next completion", |app| completion::step(app, 1)),
    Action::key("completion.previous", "Choose the previous completion", |app| {
        completion::step(app, -1)
    }),
    Action::key("completion.accept", "Insert the completion", completion::accept),
    Action::key(
        "completion.enter",
        "Insert the completion, or a new line if it is typed out",
        completion::enter,
    ),
    Action::key("completion.close", "Close the completions", completion::dismiss),
    Action::key("placeholder.next", "Go to the snippet's next place", placeholders::advance),
    Action::key("info.close", "Close the documentation or the parameters", info::dismiss),
    Action::key("info.down", "Scroll the documentation down", |app| info::scroll(app, 1)),
    Action::key("info.up", "Scroll the documentation up", |app| info::scroll(app, -1)),
];

pub struct Language {
    link: server::Link,
    /// The documents that the server has open.
    synced: BTreeMap<DocumentId, sync::Synced>,
    pub completion: completion::Completion,
    pub info: info::Info,
    placeholders: Option<placeholders::Placeholders>,
    navigation: navigation::Navigation,
    /// Turns positions into offsets, of which a large file has thousands.
    worker: Worker,
}

impl Language {
    pub fn new(sender: &Sender) -> Self {
        Self {
            link: server::Link::default(),
            synced: BTreeMap::new(),
            completion: completion::Completion::default(),
            info: info::Info::default(),
            placeholders: None,
            navigation: navigation::Navigation::default(),
            worker: Worker::new(sender),
        }
    }

    pub fn marks(&self, id: DocumentId) -> Option<&marks::Marks> {
        self.synced.get(&id).map(|synced| &synced.marks)
    }
}

/// The sections of the keymap that come before the editor's own for the next key.
pub fn contexts(app: &mut App) -> Vec<&'static str> {
    drop_what_is_outdated(app);
    let Language { completion, info, placeholders, .. } = &app.language;
    let open = [
        ("completion", completion.shown().is_some()),
        ("snippet", placeholders.is_some()),
        ("hover", info.hover.is_some()),
        ("info", info.hover.is_some() || info.signature.is_some()),
    ];
    open.into_iter().filter_map(|(name, is_open)| is_open.then_some(name)).collect()
}

fn drop_what_is_outdated(app: &mut App) {
    completion::keep_up(app);
    placeholders::keep_up(app);
    info::keep_up(app);
}

pub fn on_typed(app: &mut App, c: char) {
    if app.language.link.is_wanted() {
        completion::on_typed(app, c);
        info::on_typed(app, c);
    }
}

pub fn on_edit(language: &mut Language, id: DocumentId, transaction: &Transaction) {
    if let Some(synced) = language.synced.get_mut(&id) {
        synced.marks.on_edit(transaction);
    }
    if let Some(placeholders) = &mut language.placeholders {
        placeholders.on_edit(id, transaction);
    }
}

pub fn after_frame(app: &mut App) {
    server::start_in_a_package(app);
    sync::schedule(app);
    drop_what_is_outdated(app);
    completion::ask_if_wanted(app);
    info::follow_the_caret(app);
    navigation::follow_the_query(app);
}

/// For a change made after a frame.
fn redraw(app: &mut App) {
    app.timers.within("redraw", std::time::Duration::ZERO, |_| {});
}
