//! The `[editor]` table of `config.toml`, and the keymap and theme that it names.

use std::io;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::actions::Action;
use super::dialog::{Item, Picker};
use super::keymap::{self, Keymap};
use super::{App, editor};
use crate::config;
use crate::ui::theme::{self, Theme};

pub const ACTIONS: &[Action] = &[
    Action::new("settings.theme", "Choose a theme", |app| {
        choose(app, "theme", &theme::BUILT_IN, |settings| &mut settings.theme);
    }),
    Action::new("settings.keymap", "Choose a keymap", |app| {
        choose(app, "keymap", &keymap::BUILT_IN, |settings| &mut settings.keymap);
    }),
    Action::new("settings.open", "Open the settings file", |app| {
        editor::open(app, &config::user_file(&app.place()), None);
    }),
    Action::new("settings.wrap", "Toggle soft wrap", |app| {
        app.settings.soft_wrap ^= true;
        app.editor.reveal_all();
    }),
];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    theme: String,
    keymap: String,
    pub soft_wrap: bool,
    pub auto_pairs: bool,
    pub language_server: bool,
    pub format_on_save: bool,
    pub reload_on_save: bool,
    /// The terminal pane's program and its arguments. Empty means the user's shell.
    pub shell: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let (theme, keymap) = (theme::BUILT_IN[0].0.to_owned(), keymap::BUILT_IN[0].0.to_owned());
        Self {
            theme,
            keymap,
            soft_wrap: false,
            auto_pairs: true,
            language_server: true,
            format_on_save: true,
            reload_on_save: true,
            shell: Vec::new(),
        }
    }
}

/// What is wrong in a TOML file, and at which byte.
#[derive(Debug)]
pub struct Fault {
    pub offset: usize,
    pub message: String,
}

impl From<toml::de::Error> for Fault {
    fn from(error: toml::de::Error) -> Self {
        Self {
            offset: error.span().map_or(0, |span| span.start),
            message: error.message().to_owned(),
        }
    }
}

pub fn unknown<'a>(
    what: &str,
    name: &Spanned<String>,
    known: impl Iterator<Item = &'a str>,
) -> Fault {
    let nearest =
        known.min_by_key(|known| strsim::levenshtein(known, name.get_ref())).unwrap_or_default();
    Fault {
        offset: name.span().start,
        message: format!("no {what} `{name}`; did you mean `{nearest}`?"),
    }
}

/// A broken file is reported and the editor starts anyway, so that the file can be mended in it.
pub fn load(app: &mut App) {
    match config::load_editor(&app.place()) {
        Ok(settings) => app.settings = settings,
        Err(error) => {
            let folder = format!("{}{}", app.config_dir.display(), std::path::MAIN_SEPARATOR);
            app.complain(format!("{error:#}").trim_start_matches(&folder));
        }
    }
    apply(app);
}

impl Settings {
    /// Whether the keymap and the theme that they name can be loaded.
    pub fn check(&self, folder: &Path) -> anyhow::Result<()> {
        self.layers(folder).2.map_err(anyhow::Error::msg)
    }

    fn layers(&self, folder: &Path) -> (Keymap, theme::Sheet, Result<(), String>) {
        let (mut keymap, mut sheet) = (Keymap::default(), theme::Sheet::default());
        let keys = layer(&folder.join("keymaps"), &keymap::BUILT_IN, &self.keymap, |source| {
            keymap.add(source)
        });
        let colours = layer(&folder.join("themes"), &theme::BUILT_IN, &self.theme, |source| {
            sheet.add(source)
        });
        (keymap, sheet, keys.and(colours))
    }
}

fn apply(app: &mut App) {
    let (keymap, sheet, outcome) = app.settings.layers(&app.config_dir);
    (app.keymap, app.theme) = (keymap, Theme::new(&sheet, app.theme.depth));
    if let Err(error) = outcome {
        app.complain(error);
    }
}

/// Adds the first built-in file, then the built-in one called `name`, then the user's own.
fn layer(
    folder: &Path,
    built_in: &[(&str, &str)],
    name: &str,
    mut add: impl FnMut(&str) -> Result<(), Fault>,
) -> Result<(), String> {
    let name = name.to_lowercase();
    let found = built_in.iter().position(|known| known.0 == name);
    for index in [0].into_iter().chain(found.filter(|&index| index > 0)) {
        add(built_in[index].1).expect("the built-in files are valid");
    }
    let path = folder.join(format!("{name}.toml"));
    if read(&path, add)? || found.is_some() {
        return Ok(());
    }
    let names: Vec<_> = built_in.iter().map(|known| known.0).collect();
    Err(format!("`{name}` is not one of {}, and there is no {}", names.join(", "), path.display()))
}

/// Returns whether the file exists.
fn read(path: &Path, mut parse: impl FnMut(&str) -> Result<(), Fault>) -> Result<bool, String> {
    let source = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        read => read.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
    };
    parse(&source).map(|()| true).map_err(|fault| {
        let line = 1 + source.bytes().take(fault.offset).filter(|&byte| byte == b'\n').count();
        format!("{}:{line}: {}", super::shown_name(path), fault.message)
    })
}

fn choose(
    app: &mut App,
    key: &'static str,
    built_in: &[(&'static str, &str)],
    setting: fn(&mut Settings) -> &mut String,
) {
    let item = |&(name, _): &(&'static str, &str)| {
        Item::new(name, "", move |app| {
            *setting(&mut app.settings) = name.to_owned();
            apply(app);
            let (place, values) = (app.place(), [(key.to_owned(), name.into())]);
            app.disk.run(
                move || config::set(&place, config::Scope::User, &values),
                |app, stored| {
                    if let Err(error) = stored {
                        app.complain(format!("The choice lasts only until you quit: {error:#}"));
                    }
                },
            );
        })
    };
    Picker::new(&format!("Choose a {key}"), built_in.iter().map(item).collect()).open(app);
}
