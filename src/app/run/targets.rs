//! Choosing what to run, on which device, and with which options.

use std::path::PathBuf;

use cocode_dart::launch::{self, Launch};

use super::{Mode, fail, session};
use crate::app::App;
use crate::app::dialog::{self, Field, Item, Picker};
use crate::app::language::Spot;
use crate::app::sdk::with_sdk;

/// Starts what was started last, or else asks.
pub fn start_usual(app: &mut App, mode: Mode) {
    match app.run.target.clone() {
        Some(target) => start(app, target, mode),
        None => choose(app, mode, false),
    }
}

pub fn choose(app: &mut App, mode: Mode, always_asks: bool) {
    let (root, open) = (app.workspace.clone(), Spot::here(app));
    let find = move || {
        let (configured, mut found) = launch::targets(&root, open.as_ref().map(|it| &*it.path));
        let is_new = |open: &Spot| found.iter().all(|target| target.program != open.path);
        let open = open.filter(|open| is_new(open) && open.text.to_string().contains("main("));
        found.extend(open.map(|open| Launch::of(&open.path)));
        (configured, found)
    };
    app.sender.spawn(find, move |app, (configured, found)| {
        let is_broken = configured.as_ref().inspect_err(|reason| app.complain(*reason)).is_err();
        let configured = configured.into_iter().flatten().map(|target| (target, "launch.json"));
        let mut all: Vec<_> =
            configured.chain(found.into_iter().map(|target| (target, ""))).collect();
        match all.len() {
            0 if is_broken => {}
            0 => app.complain("There is nothing to run: open a Dart file that has a `main`"),
            1 if !always_asks && !is_broken => start(app, all.remove(0).0, mode),
            _ => {
                let item = |(target, from): (Launch, _)| {
                    Item::new(target.name.clone(), from, move |app| start(app, target, mode))
                };
                Picker::new("What to run", all.into_iter().map(item).collect()).open(app);
            }
        }
    });
}

fn start(app: &mut App, mut target: Launch, mode: Mode) {
    if target.is_test {
        return super::testing::start(app, target, mode);
    }
    app.run.target = Some(target.clone());
    target.tool_args.extend(words(&app.run.options));
    start_on_a_device(app, target, mode);
}

/// Asks for a device first, if `launch` needs one and none has been chosen.
pub fn start_on_a_device(app: &mut App, mut launch: Launch, mode: Mode) {
    if launch.needs_device() {
        let Some(device) = &app.run.device else {
            let folder = launch.folder.clone();
            return with_device(app, folder, false, move |app| {
                start_on_a_device(app, launch, mode)
            });
        };
        launch.name += &format!(" on {}", device.name);
        launch.device = Some(device.id.clone());
    }
    session::start(app, launch, mode);
}

pub fn choose_device(app: &mut App) {
    let folder = app.run.target.as_ref().map_or(&app.workspace, |target| &target.folder).clone();
    with_device(app, folder, true, |app| app.say("The next start uses that device"));
}

fn with_device(
    app: &mut App,
    folder: PathBuf,
    always_asks: bool,
    then: impl FnOnce(&mut App) + Clone + Send + 'static,
) {
    app.say("Looking for devices…");
    with_sdk(
        app,
        move |found| launch::devices(&found.sdk, &folder),
        move |app, devices| {
            app.message = None;
            let take = move |app: &mut App, device| {
                app.run.device = Some(device);
                then(app);
            };
            match devices {
                Err(error) => fail(app, "Cannot list the devices", &error.to_string()),
                Ok(all) if all.is_empty() => {
                    app.complain("No device was found; connect one, or start an emulator")
                }
                Ok(mut all) if all.len() == 1 && !always_asks => take(app, all.remove(0)),
                Ok(all) => {
                    let item = |device: launch::Device| {
                        let take = take.clone();
                        Item::new(device.name.clone(), device.target_platform.clone(), move |app| {
                            take(app, device)
                        })
                    };
                    Picker::new("Device", all.into_iter().map(item).collect()).open(app);
                }
            }
        },
    );
}

pub fn ask_for_options(app: &mut App) {
    let title = "Options, such as --flavor dev --dart-define=NAME=value";
    dialog::prompt(app, title, Field::new(&*app.run.options), |app, options| {
        options.clone_into(&mut app.run.options);
        app.say("The next start uses these options");
    });
}

/// Split at blanks outside quotes. No shell sees them, and a backslash stays, as Windows' paths need.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    for c in line.chars() {
        match quote {
            None if c.is_whitespace() => words.push(std::mem::take(&mut word)),
            None if c == '"' || c == '\'' => quote = Some(c),
            Some(opening) if c == opening => quote = None,
            _ => word.push(c),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}
