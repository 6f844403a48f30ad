//! Steps in the TUI, on a real pty.

use std::path::Path;

use cocode_testkit::project::{eventually, run};
use cocode_testkit::pty::{Pty, Screen, find, keys};
use cucumber::{given, then, when};
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthStr;

use crate::world::{World, quoted};

const FILE: &str = "sample.dart";

fn pty(world: &mut World) -> &mut Pty {
    world.pty.as_mut().expect("cocode has been started")
}

fn dart_line(number: usize) -> String {
    format!("const value{number} = 1;")
}

/// The bytes for a key's name, `KEY N times`, or text in quotes.
fn bytes_of(name: &str) -> String {
    if let Some((key, count)) = name.strip_suffix(" times").and_then(|rest| rest.rsplit_once(' ')) {
        return bytes_of(key).repeat(count.parse().unwrap());
    }
    let key = match name {
        "Enter" => keys::ENTER,
        "Backspace" => keys::BACKSPACE,
        "Up" => keys::UP,
        "Down" => keys::DOWN,
        "Left" => keys::LEFT,
        "End" => keys::END,
        "PageUp" => keys::PAGE_UP,
        "Ctrl+Home" => keys::CTRL_HOME,
        "Ctrl+End" => keys::CTRL_END,
        "Ctrl+Shift+Down" => "\x1b[1;6B",
        _ => match name.strip_prefix("Ctrl+").map(|key| key.parse::<char>().unwrap()) {
            Some(letter) if letter.is_ascii() => return keys::ctrl(letter),
            Some(jamo) => return format!("\x1b[{};5u", u32::from(jamo)),
            None => quoted(name)[0],
        },
    };
    key.to_owned()
}

#[when("the user starts cocode")]
fn start(world: &mut World) {
    world.pty = Some(world.project.tui(&[]));
}

#[given(expr = "the user has opened a Dart file of {int} lines")]
fn open_large(world: &mut World, lines: usize) {
    world
        .project
        .write(FILE, (1..=lines).map(|number| dart_line(number) + "\n").collect::<String>());
    world.pty = Some(world.project.tui(&[FILE]));
}

#[given(
    regex = "^the user is in (the editor|the terminal|the find bar|the palette|the workspace search|the task prompt)$"
)]
fn be_in(world: &mut World, place: String) {
    world.project.configure("[editor]\nshell = ['env', 'PS1=ready', 'bash', '--norc']");
    let pty = world.pty.insert(world.project.tui(&[FILE]));
    match &*place {
        "the terminal" => pty.send(keys::ctrl('t')).wait_for("ready"),
        "the find bar" => pty.send(keys::ctrl('f')),
        "the task prompt" => pty.send(keys::ctrl('n')),
        "the palette" => pty.send(keys::F1),
        "the workspace search" => pty.command("Search the workspace"),
        _ => pty,
    };
}

#[given(expr = "the user has opened a file whose name and text are {string} in decomposed form")]
fn open_decomposed(world: &mut World, text: String) {
    let text: String = text.nfd().collect();
    let name = format!("{text}.txt");
    world.pty = Some(world.project.write(&name, text).tui(&[&name]));
}

#[when(regex = "^the (?:user presses|terminal sends) (.*)$")]
fn press(world: &mut World, list: String) {
    pty(world).send(list.replace(" and ", ", ").split(", ").map(bytes_of).collect::<String>());
}

#[when(expr = "the user types {string}")]
fn type_text(world: &mut World, text: String) {
    pty(world).send(text);
}

#[when(expr = "the terminal reports a press, a repeat and a release of {string}")]
fn press_repeat_release(world: &mut World, key: char) {
    pty(world).send([1, 2, 3].map(|kind| format!("\x1b[{};1:{kind}u", u32::from(key))).concat());
}

#[when("the user zooms in on the problems")]
fn zoom_problems(world: &mut World) {
    pty(world).command("Focus the problems").command("Zoom the focused pane");
    pty(world).wait_until("the pane alone", |screen| {
        find(screen, "Problems").is_some_and(|at| at.0 == 0)
    });
}

#[when(expr = "the user clicks on {string}")]
fn click(world: &mut World, text: String) {
    let place = find(pty(world).wait_for(&text).screen(), &text).unwrap();
    pty(world).send(keys::click(place));
}

#[when("the user saves")]
fn save(world: &mut World) {
    pty(world).send(keys::ctrl('s')).wait_for("Saved");
}

#[when(expr = "the user goes to line {int}")]
fn go_to_line(world: &mut World, line: usize) {
    pty(world).send(format!("{}{line}\r", keys::ctrl('g')));
}

#[when(expr = "the user scrolls {int} notches down and {int} up")]
fn scroll(world: &mut World, down: usize, up: usize) {
    pty(world)
        .wait_for("value1 ")
        .send("\x1b[<65;70;9M".repeat(down) + &"\x1b[<64;70;9M".repeat(up));
}

#[then(expr = "the screen shows {string}")]
fn shows(world: &mut World, text: String) {
    pty(world).wait_for(&text);
}

#[then(expr = "the first line on screen is line {int}, in colour")]
fn first_line(world: &mut World, line: usize) {
    pty(world).wait_until("that line at the top, in colour", |screen| {
        let Some((1, column)) = find(screen, &dart_line(line)) else { return false };
        let [keyword, name] = [0, 6].map(|by| screen.cell(1, column + by).unwrap().fgcolor());
        keyword != name
    });
}

#[then(expr = "the cursor shows just after {string}")]
fn cursor_after(world: &mut World, text: String) {
    pty(world).wait_until("the cursor after the text", |screen: &Screen| {
        let end = find(screen, &text).map(|(row, column)| (row, column + text.width() as u16));
        !screen.hide_cursor() && end == Some(screen.cursor_position())
    });
}

/// A blinking or spinning screen would never be still for this long.
#[then("the screen comes to rest")]
fn at_rest(world: &mut World) {
    let (mut length, mut since) = (0, std::time::Instant::now());
    eventually(|| {
        let now = pty(world).catch_up().received().len();
        if now != length {
            (length, since) = (now, std::time::Instant::now());
        }
        (since.elapsed().as_secs_f32() > 1.2).then_some(())
    });
}

fn changed_lines(world: &World) -> Vec<(usize, String)> {
    let text = world.project.read(FILE);
    (1..)
        .zip(text.lines().map(str::to_owned))
        .filter(|(number, line)| *line != dart_line(*number))
        .collect()
}

#[then(expr = "only line {int} has changed, to {string}")]
fn one_line_changed(world: &mut World, number: usize, line: String) {
    assert_eq!(changed_lines(world), [(number, line)]);
}

#[then(expr = "only lines {int} to {int} have changed, and start with {string}")]
fn lines_changed(world: &mut World, first: usize, last: usize, start: String) {
    let expected =
        (first..=last).map(|number| (number, dart_line(number).replace("const ", &start)));
    assert!(changed_lines(world).into_iter().eq(expected));
}

#[then(expr = "the file holds the lines {string} and {string}")]
fn holds_lines(world: &mut World, first: String, second: String) {
    assert_eq!(world.project.read(FILE), format!("{first}\n{second}\n"));
}

#[then(expr = "that file holds {string} in decomposed form")]
fn holds_decomposed(world: &mut World, text: String) {
    let names: Vec<_> = world.project.tree().into_keys().collect();
    let [name] = &names[..] else { panic!("one file was opened: {names:?}") };
    assert_eq!(world.project.read(name.to_str().unwrap()), text.nfd().collect::<String>());
}

#[then("each action with keys is in the palette, or has one that always arrives")]
fn reachable(world: &mut World) {
    let always_arrives = |key: &str| {
        let last = key.rsplit('+').next().unwrap();
        let is_letter = last.len() == 1 && last.chars().all(|c| c.is_ascii_alphabetic());
        let needs_protocol = is_letter && key.contains("Shift+") || key.ends_with("+Enter");
        let is_bare_letter = is_letter && key == last;
        !(key.contains("Alt+")
            || ["Ctrl+B", "Ctrl+Space", "Shift+Space"].contains(&key)
            || needs_protocol
            || is_bare_letter)
    };
    for action in world.project.cocode(&["keys", "--json"]).json().as_array().unwrap() {
        let keys = action["keys"].as_array().unwrap();
        // An action with no key at all is a button's.
        let arrives =
            keys.is_empty() || keys.iter().filter_map(|key| key.as_str()).any(always_arrives);
        assert!(action["in_palette"] == true || arrives, "{action}");
    }
}

#[when(regex = "^the user types (.*) through fcitx5$")]
fn through_fcitx5(world: &mut World, list: String) {
    let project = &world.project;
    project.configure("[editor]\nshell = ['sh', '-c', 'exec cat > terminal.txt']");
    let mut command = project.command("xvfb-run");
    command
        .args(["-a", "dbus-run-session"])
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/type-in-hangul"));
    command.arg(project.binary()).args(list.split(", ").map(|part| match part {
        "Backspace" => "key BackSpace".to_owned(),
        "Space" => "key space".to_owned(),
        "Left" => "key Left".to_owned(),
        text => format!("type {}", quoted(text)[0]),
    }));
    world.last = run(&mut command).expect_code(0);
}

#[then(expr = "a task has the prompt {string}")]
fn has_prompt(world: &mut World, text: String) {
    let prompt = || {
        world.project.cocode(&["task", "list", "--json"]).json()[0]["prompt"]
            .as_str()
            .map(str::to_owned)
    };
    assert_eq!(eventually(prompt), text);
}

#[then(expr = "the {word} has received {string}")]
fn received(world: &mut World, place: String, text: String) {
    assert_eq!(world.project.read(&format!("{place}.txt")).trim_end(), text.replace('←', "\x1b[D"));
}
