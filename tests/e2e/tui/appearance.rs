use cocode_testkit::pty::Color;
use cocode_testkit::pty::keys::*;

use super::*;

#[test]
fn controls_in_a_file_and_its_name_show_as_marks() {
    let project = project();
    let name = "a\x1b[2J\u{202e}.txt";
    project.write(name, "x\x1b]0;title\x07\0\u{202e}\u{9b}y\n");
    let mut pty = project.tui(&[name]);
    pty.wait_for("x␛]0;title␇␀<U+202E><U+009B>y").wait_for("a␛[2J<U+202E>.txt");
    pty.send([&ctrl('p')[..], ESC, F4, "absent"].concat()).wait_for("no match");
    let output = String::from_utf8_lossy(pty.received());
    assert!(!output.contains(['\0', '\x07', '\u{202e}', '\u{9b}']) && !output.contains("\x1b[2J"));
}

#[test]
fn each_terminal_gets_only_the_colours_that_it_has() {
    type Fits = fn(Color) -> bool;
    let depths: [(&str, &str, &str, Fits); 4] = [
        ("xterm-256color", "truecolor", "", |colour| matches!(colour, Color::Rgb(..))),
        ("xterm-256color", "", "", |colour| matches!(colour, Color::Idx(16..))),
        ("xterm", "", "", |colour| matches!(colour, Color::Idx(0..16))),
        ("xterm-256color", "truecolor", "1", |colour| colour == Color::Default),
    ];
    let project = project();
    project.write("a.dart", "class A {}\n");
    for (term, colorterm, no_color, fits) in depths {
        let program = project.tui_program(&["a.dart"]).env("TERM", term);
        let mut pty = program.env("COLORTERM", colorterm).env("NO_COLOR", no_color).start();
        let (row, column) = place(&mut pty, "class A");
        pty.wait_until("a keyword that stands out", |screen| {
            let [keyword, brace] = [0, 9].map(|by| screen.cell(row, column + by).unwrap());
            (keyword.fgcolor(), keyword.bold()) != (brace.fgcolor(), brace.bold())
        });
        let cells = (0..36).flat_map(|row| (0..140).map(move |column| (row, column)));
        let mut cells = cells.map(|(row, column)| pty.screen().cell(row, column).unwrap());
        assert!(
            cells.all(|cell| fits(cell.fgcolor()) && fits(cell.bgcolor())),
            "{term} {colorterm}"
        );
    }
}

#[test]
fn a_chosen_theme_lasts() {
    let is_light = |screen: &cocode_testkit::pty::Screen| {
        matches!(screen.cell(9, 70).unwrap().bgcolor(), Color::Rgb(200.., ..))
    };
    let (project, mut pty) = editing("a.txt", "");
    assert!(!is_light(pty.screen()));
    pty.command("Choose a theme").send("light\r").wait_until("light", is_light);
    quit(pty);
    project.tui(&[]).wait_until("light again", is_light);
}

#[test]
fn a_long_message_shows_to_its_end() {
    let project = project();
    project.write("a.txt", "");
    let mut pty = project.tui_program(&["a.txt"]).size(80, 24).start();
    pty.wait_for(" 1:1 ").send([&ctrl('g'), &"word ".repeat(20), ENTER].concat()).wait_for("42:7");
    pty.send(RIGHT).wait_for_no("word").wait_for(" 1:1 ");
}
