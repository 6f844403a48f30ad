//! Going to definitions, references and symbols, and back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cocode_dart::Answer;
use cocode_dart::lsp::{Location, Position, Symbol};
use cocode_text::file::{self, Encoding};
use cocode_text::{Rope, Selection, Text};
use serde_json::json;

use super::{Spot, server, spot};
use crate::app::App;
use crate::app::dialog::{Dialog, Item, Picker};
use crate::app::editor::{self, Place};

const SYMBOLS: &str = "Symbols in the workspace";

#[derive(Default)]
pub struct Navigation {
    /// Where each jump started.
    trail: Vec<(PathBuf, Position)>,
    /// What symbols were last asked for.
    query: String,
    is_awaited: bool,
}

pub fn go_to(app: &mut App, path: &Path, position: Position) {
    app.language
        .navigation
        .trail
        .extend(Spot::here(app).map(|spot| (spot.path.clone(), spot.position())));
    open_at(app, path, position);
}

pub fn go_back(app: &mut App) {
    match app.language.navigation.trail.pop() {
        Some((path, position)) => open_at(app, &path, position),
        None => app.say("There is no jump to go back from"),
    }
}

pub fn open_at(app: &mut App, path: &Path, position: Position) {
    editor::open(app, path, Some(Place::line(position.line)));
    // UTF-16 units can be counted only once the file is read.
    app.wait_for(
        || (),
        move |app, ()| {
            if let Some((view, document)) = app.editor.current() {
                view.jump_to(Selection::at(spot::offset(document.text(), position)));
            }
        },
    );
}

/// Goes to the one place that the request `textDocument/METHOD` finds, or lists them.
pub fn find(app: &mut App, method: &'static str) {
    let Some(spot) = Spot::needed(app) else { return };
    let mut params = spot.params();
    params["context"] = json!({"includeDeclaration": true});
    let nothing = "Nothing was found";
    server::ask(
        app,
        &format!("textDocument/{method}"),
        params,
        nothing,
        move |app, places: Vec<Location>| match &places[..] {
            _ if !spot.is_current(app) => {}
            [] => app.say(nothing),
            [one] if method != "references" => go_to(app, &one.path, one.range.start),
            _ => list(app, spot, places),
        },
    );
}

fn list(app: &mut App, spot: Spot, mut places: Vec<Location>) {
    let open = app.editor.documents().map(|it| (it.real_path.clone(), it.text().clone()));
    let mut texts: BTreeMap<_, Rope> = open.collect();
    let with_lines = move || {
        places.sort_by(|a, b| (&a.path, a.range.start).cmp(&(&b.path, b.range.start)));
        let with_line = |place: Location| {
            let read =
                || file::load(&place.path, Encoding::default(), |_| {}).unwrap_or_default().text;
            let text = texts.entry(place.path.clone()).or_insert_with(read);
            let line = text.string(text.line_around(spot::offset(text, place.range.start)));
            (line.trim().chars().take(200).collect::<String>(), place)
        };
        places.into_iter().map(with_line).collect::<Vec<_>>()
    };
    app.sender.spawn(with_lines, move |app, places| {
        let entry = |(line, place): (String, Location)| {
            let label =
                format!("{}:{}  {line}", app.relative(&place.path), place.range.start.line + 1);
            Item::new(label, "", move |app| go_to(app, &place.path, place.range.start))
        };
        if spot.is_current(app) {
            Picker::new("Places", places.into_iter().map(entry).collect()).open(app);
        }
    });
}

pub fn file_symbols(app: &mut App) {
    let Some(spot) = Spot::needed(app) else { return };
    server::ask(
        app,
        "textDocument/documentSymbol",
        spot.params(),
        "No symbols",
        move |app, symbols: Vec<Symbol>| {
            if spot.is_current(app) {
                let items = symbols.into_iter().map(|symbol| symbol_item(symbol, "")).collect();
                Picker::new("Symbols in the file", items).open(app);
            }
        },
    );
}

fn symbol_item(Symbol { name, container_name, location }: Symbol, file: &str) -> Item {
    let detail = format!("{}  {file}", container_name.unwrap_or_default());
    Item::new(name, detail.trim(), move |app| go_to(app, &location.path, location.range.start))
}

pub fn workspace_symbols(app: &mut App) {
    app.language.navigation.query.clear();
    Picker::new(SYMBOLS, Vec::new()).open(app);
}

fn symbol_picker(dialog: &mut Option<Dialog>) -> Option<&mut Picker> {
    if let Some(Dialog::Picker(picker)) = dialog
        && picker.title == SYMBOLS
    {
        Some(picker)
    } else {
        None
    }
}

/// The server finds symbols only for a query, so the list is fetched again as that changes.
pub fn follow_the_query(app: &mut App) {
    let (Some(picker), navigation) = (symbol_picker(&mut app.dialog), &mut app.language.navigation)
    else {
        return;
    };
    if navigation.is_awaited || navigation.query == picker.field.text() {
        return;
    }
    (navigation.is_awaited, navigation.query) = (true, picker.field.text().to_owned());
    let params = json!({"query": navigation.query});
    server::request(app, "workspace/symbol", params, |app, symbols: Answer<Vec<Symbol>>| {
        app.language.navigation.is_awaited = false;
        let mut symbols = symbols.unwrap_or_default();
        symbols.sort_by_key(|symbol| !symbol.location.path.starts_with(&app.workspace));
        let entry = |symbol: Symbol| {
            let file = crate::app::shown_name(&symbol.location.path);
            symbol_item(symbol, &file)
        };
        if let Some(picker) = symbol_picker(&mut app.dialog) {
            let field = std::mem::take(&mut picker.field);
            *picker = Picker::new(SYMBOLS, symbols.into_iter().map(entry).collect());
            picker.field = field;
        }
    });
}
