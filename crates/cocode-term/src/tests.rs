use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ratatui::layout::{Position, Size};

use super::*;

fn start(script: &str) -> (Terminal, Receiver<Notice>) {
    let (sender, notices) = mpsc::channel();
    let command = ["sh", "-c", script].map(str::to_owned);
    let notify = move |notice| _ = sender.send(notice);
    (Terminal::start(&command, Path::new("/"), Size::new(20, 5), notify).unwrap(), notices)
}

fn rows(terminal: &Terminal) -> Vec<String> {
    let cells = terminal.screen().cells;
    let row =
        |row: &[ratatui::buffer::Cell]| row.iter().map(|cell| cell.symbol()).collect::<String>();
    cells
        .content
        .chunks(cells.area.width.into())
        .map(|cells| row(cells).trim_end().to_owned())
        .collect()
}

fn wait_for(terminal: &Terminal, notices: &Receiver<Notice>, text: &str) {
    while !rows(terminal).iter().any(|row| row.contains(text)) {
        notices
            .recv_timeout(Duration::from_secs(60))
            .unwrap_or_else(|_| panic!("{:?}", rows(terminal)));
    }
}

#[test]
fn the_child_gets_an_answer_to_a_cursor_query() {
    let (terminal, notices) =
        start(r"stty raw -echo; printf 'ab\033[6n'; head -c 6 | tr '\033' E; cat");
    wait_for(&terminal, &notices, "abE[1;3R");
}

#[test]
fn lines_reflow_when_the_pane_grows() {
    let (mut terminal, notices) = start("echo 0123456789abcdefghijklmn; cat");
    wait_for(&terminal, &notices, "klmn");
    terminal.resize(Size::new(1, 1));
    terminal.resize(Size::new(30, 5));
    assert_eq!(rows(&terminal)[0], "0123456789abcdefghijklmn");
}

#[test]
fn the_scrollback_can_be_searched_copied_and_followed() {
    let (terminal, notices) = start("echo at a.dart:12:3; seq 100; cat");
    wait_for(&terminal, &notices, "100");
    assert!(terminal.find(r"\bdart\b", true, false) && !terminal.find(r"\bdar\b", true, false));
    assert!(terminal.find(r"a\.dart", true, false));
    assert_eq!(terminal.selected_text().unwrap(), "a.dart");
    let link = Link { path: "a.dart".to_owned(), line: 12, column: 3 };
    assert_eq!(terminal.link_at(Position::new(4, 0)), Some(link.clone()));
    assert_eq!(terminal.link_at(Position::new(0, 0)), None);
    assert_eq!(terminal.links(), [(link, "at a.dart:12:3".to_owned())]);
}
