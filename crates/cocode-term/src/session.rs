//! One child, its pty and the threads that serve them.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Instant;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::{Dimensions, Scroll};
use alacritty_terminal::index::{Boundary, Column, Direction, Point, Side};
use alacritty_terminal::selection::{Selection, SelectionType};
use alacritty_terminal::sync::FairMutex;
use alacritty_terminal::term::search::RegexSearch;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Osc52, Term, TermMode, viewport_to_point};
use alacritty_terminal::vte::ansi::Processor;
use portable_pty::{ChildKiller, CommandBuilder, MasterPty, PtySize, native_pty_system};
use ratatui::layout::{Position, Size};

use crate::{Input, Link, Screen};

/// Output waiting to be parsed, in reads. It is short, so that Ctrl+C shows at once.
const BACKLOG: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The screen has changed since it was last taken.
    Output,
    Exited,
}

/// How much a click selects.
#[derive(Clone, Copy)]
pub enum Pick {
    Cells,
    Words,
    Lines,
}

/// Sends the emulator's answers to the child's queries.
pub(crate) struct Replies(Sender<Vec<u8>>);

impl EventListener for Replies {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(text) = event {
            let _ = self.0.send(text.into_bytes());
        }
    }
}

struct Shared {
    term: FairMutex<Term<Replies>>,
    is_announced: AtomicBool,
}

/// Dropping it hangs up on the child.
pub struct Terminal {
    shared: Arc<Shared>,
    input: Sender<Vec<u8>>,
    pty: Box<dyn MasterPty + Send>,
    killer: Box<dyn ChildKiller + Send + Sync>,
    has_exited: Arc<AtomicBool>,
    size: Size,
    name: String,
}

impl Terminal {
    /// Starts `command`, or the user's shell if that is empty.
    pub fn start(
        command: &[String],
        folder: &Path,
        size: Size,
        notify: impl Fn(Notice) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let mut builder = match command {
            [] => CommandBuilder::new_default_prog(),
            words => CommandBuilder::from_argv(words.iter().map(Into::into).collect()),
        };
        builder.cwd(folder);
        for (name, value) in
            [("TERM", "xterm-256color"), ("COLORTERM", "truecolor"), ("TERM_PROGRAM", "cocode")]
        {
            builder.env(name, value);
        }
        let program = command.first().cloned().unwrap_or_else(|| builder.get_shell());
        let name =
            Path::new(&program).file_stem().unwrap_or_default().to_string_lossy().into_owned();

        let size = usable(size);
        let pair = native_pty_system().openpty(pty_size(size)).map_err(io::Error::other)?;
        #[cfg(unix)]
        erase_whole_characters(&*pair.master)?;
        let reader = pair.master.try_clone_reader().map_err(io::Error::other)?;
        let mut writer = pair.master.take_writer().map_err(io::Error::other)?;
        let mut child = pair.slave.spawn_command(builder).map_err(io::Error::other)?;
        let killer = child.clone_killer();

        let (input, typed) = mpsc::channel::<Vec<u8>>();
        let (output, backlog) = mpsc::sync_channel(BACKLOG);
        // A file that is merely shown with `cat` must not be able to fill the clipboard.
        let config = Config { osc52: Osc52::Disabled, ..Config::default() };
        let term = FairMutex::new(Term::new(config, &term_size(size), Replies(input.clone())));
        let shared = Arc::new(Shared { term, is_announced: AtomicBool::new(false) });
        let has_exited = Arc::new(AtomicBool::new(false));

        thread::spawn(move || typed.iter().try_for_each(|bytes| writer.write_all(&bytes)));
        thread::spawn(move || read(reader, &output));
        thread::spawn({
            let (shared, notify) = (shared.clone(), notify.clone());
            move || parse(&backlog, &shared, notify)
        });
        thread::spawn({
            let has_exited = has_exited.clone();
            move || {
                let _ = child.wait();
                has_exited.store(true, Ordering::SeqCst);
                notify(Notice::Exited);
            }
        });
        Ok(Self { shared, input, pty: pair.master, killer, has_exited, size, name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn resize(&mut self, size: Size) {
        // A window that shrinks to nothing for a moment must not shred the scrollback.
        if size != self.size && size == usable(size) {
            self.size = size;
            self.shared.term.lock().resize(term_size(size));
            let _ = self.pty.resize(pty_size(size));
        }
    }

    /// What is on show now.
    pub fn screen(&self) -> Screen {
        self.shared.is_announced.store(false, Ordering::SeqCst);
        Screen::of(&self.shared.term.lock())
    }

    /// Returns false if the child has not asked for this kind of input.
    pub fn send(&self, input: Input) -> bool {
        let mut term = self.shared.term.lock();
        let Some(bytes) = input.encode(*term.mode()) else { return false };
        term.selection = None;
        term.scroll_display(Scroll::Bottom);
        self.input.send(bytes).is_ok()
    }

    /// Whether a full-screen program such as Vim is showing.
    pub fn is_full_screen(&self) -> bool {
        self.shared.term.lock().mode().contains(TermMode::ALT_SCREEN)
    }

    /// Scrolls `lines` back into the history, or forward if negative.
    pub fn scroll(&self, lines: i32) {
        self.shared.term.lock().scroll_display(Scroll::Delta(lines));
    }

    pub fn start_selection(&self, at: Position, pick: Pick) {
        let kind = match pick {
            Pick::Cells => SelectionType::Simple,
            Pick::Words => SelectionType::Semantic,
            Pick::Lines => SelectionType::Lines,
        };
        let mut term = self.shared.term.lock();
        term.selection = Some(Selection::new(kind, point_at(&term, at), Side::Left));
    }

    pub fn extend_selection(&self, to: Position) {
        let mut term = self.shared.term.lock();
        let point = point_at(&term, to);
        if let Some(selection) = &mut term.selection {
            selection.update(point, Side::Right);
            selection.include_all();
        }
    }

    /// Selects the whole scrollback.
    pub fn select_all(&self) {
        let mut term = self.shared.term.lock();
        let (first, last) = (Point::new(term.topmost_line(), Column(0)), term.grid().cursor.point);
        select(&mut term, first, last);
    }

    pub fn selected_text(&self) -> Option<String> {
        self.shared.term.lock().selection_to_string().filter(|text| !text.is_empty())
    }

    /// Selects and shows a match of `regex`: the nearest, or with `step` the next older or newer.
    pub fn find(&self, regex: &str, older: bool, step: bool) -> bool {
        // The emulator's matcher knows the edges of ASCII words only.
        let Ok(mut regex) = RegexSearch::new(&regex.replace(r"\b", r"(?-u:\b)")) else {
            return false;
        };
        let mut term = self.shared.term.lock();
        let selected = term.selection.as_ref().and_then(|selection| selection.to_range(&term));
        let origin = match selected {
            Some(range) if step && older => range.start.sub(&*term, Boundary::None, 1),
            Some(range) if step => range.end.add(&*term, Boundary::None, 1),
            _ => Point::new(term.bottommost_line(), term.last_column()),
        };
        let direction = if older { Direction::Left } else { Direction::Right };
        let found = term.search_next(&mut regex, origin, direction, Side::Left, None);
        term.selection = None;
        let Some(found) = found else { return false };
        select(&mut term, *found.start(), *found.end());
        term.scroll_to_point(*found.start());
        true
    }

    /// The `file:line` under a cell.
    pub fn link_at(&self, at: Position) -> Option<Link> {
        let term = self.shared.term.lock();
        let point = point_at(&term, at);
        let start = term.line_search_left(point);
        let clicked = term.bounds_to_string(start, point).len();
        let line = term.bounds_to_string(start, term.line_search_right(point));
        Link::all_in(&line)
            .find(|(range, _)| range.start < clicked && clicked <= range.end)
            .map(|found| found.1)
    }

    /// Every `file:line` in the scrollback with the line that holds it, newest first.
    pub fn links(&self) -> Vec<(Link, String)> {
        let term = self.shared.term.lock();
        let last = Point::new(term.bottommost_line(), term.last_column());
        let text = term.bounds_to_string(Point::new(term.topmost_line(), Column(0)), last);
        let in_line =
            |line| Link::all_in(line).map(move |(_, link)| (link, line.trim().to_owned()));
        text.lines().rev().flat_map(in_line).collect()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Once the child is reaped, its process id may be someone else's.
        if !self.has_exited.load(Ordering::SeqCst) {
            let _ = self.killer.kill();
        }
    }
}

fn read(mut pty: impl Read, output: &SyncSender<Vec<u8>>) {
    let mut block = vec![0; 1 << 14];
    loop {
        match pty.read(&mut block) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(length @ 1..) if output.send(block[..length].to_vec()).is_ok() => {}
            _ => return,
        }
    }
}

fn parse(backlog: &Receiver<Vec<u8>>, shared: &Shared, notify: impl Fn(Notice)) {
    let mut parser: Processor = Processor::new();
    loop {
        // A child that starts a synchronized update and never ends it must not freeze the screen.
        let next = match parser.sync_timeout().sync_timeout() {
            Some(deadline) => {
                backlog.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            }
            None => backlog.recv().map_err(RecvTimeoutError::from),
        };
        match next {
            Ok(bytes) => parser.advance(&mut *shared.term.lock(), &bytes),
            Err(RecvTimeoutError::Timeout) => parser.stop_sync(&mut *shared.term.lock()),
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if !shared.is_announced.swap(true, Ordering::SeqCst) {
            notify(Notice::Output);
        }
    }
}

fn select(term: &mut Term<Replies>, first: Point, last: Point) {
    let mut selection = Selection::new(SelectionType::Simple, first, Side::Left);
    selection.update(last, Side::Right);
    term.selection = Some(selection);
}

fn point_at(term: &Term<Replies>, at: Position) -> Point {
    let line = usize::from(at.y).min(term.screen_lines() - 1);
    let column = Column(at.x.into()).min(term.last_column());
    viewport_to_point(term.grid().display_offset(), Point::new(line, column))
}

fn usable(size: Size) -> Size {
    Size::new(size.width.max(10), size.height.max(2))
}

fn term_size(size: Size) -> TermSize {
    TermSize::new(size.width.into(), size.height.into())
}

/// Without this, Backspace in a program that reads lines takes one byte off a Hangul syllable.
#[cfg(unix)]
fn erase_whole_characters(master: &dyn MasterPty) -> io::Result<()> {
    use rustix::termios::{InputModes, OptionalActions, tcgetattr, tcsetattr};
    let raw = master.as_raw_fd().ok_or(io::ErrorKind::Unsupported)?;
    // SAFETY: `master` keeps the descriptor open for as long as it is borrowed.
    let descriptor = unsafe { std::os::fd::BorrowedFd::borrow_raw(raw) };
    let mut modes = tcgetattr(descriptor)?;
    modes.input_modes |= InputModes::IUTF8;
    Ok(tcsetattr(descriptor, OptionalActions::Now, &modes)?)
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.height, cols: size.width, ..PtySize::default() }
}
