//! What differs between Unix terminals and the Windows console.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::io::{self, Write};
    use std::thread;
    use std::time::Duration;

    use crossterm::event::{self, Event};
    pub use crossterm::terminal::enable_raw_mode;
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGUSR2};
    use signal_hook::iterator::Signals;

    use crate::app::events::Sender;
    use crate::app::host::Exit;

    /// How long an orderly exit may take, should the terminal or the disk hang.
    const PATIENCE: Duration = Duration::from_secs(20);

    /// Mouse buttons and drags but not bare motion, and the kitty protocol's unambiguous keys.
    pub fn set_input_modes(on: bool) -> io::Result<()> {
        let modes = if on {
            "\x1b[?1000h\x1b[?1002h\x1b[?1006h\x1b[>5u"
        } else {
            "\x1b[<u\x1b[?1006l\x1b[?1002l\x1b[?1000l"
        };
        io::stdout().write_all(modes.as_bytes())?;
        io::stdout().flush()
    }

    pub fn read_input() -> io::Result<[Event; 1]> {
        Ok([event::read()?])
    }

    pub fn listen_for_signals(sender: Sender) -> io::Result<()> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR2])?;
        thread::spawn(move || {
            for signal in &mut signals {
                if signal == SIGTSTP {
                    sender.send(|app| app.host.suspend = true);
                } else if cfg!(debug_assertions) && signal == SIGUSR2 {
                    // The tests of crash recovery need a real panic.
                    sender.send(|_| panic!("asked to by a signal"));
                } else {
                    sender.send(move |app| app.host.exit = Some(Exit::Signal(signal)));
                    thread::sleep(PATIENCE);
                    std::process::exit(128 + signal);
                }
            }
        });
        Ok(())
    }

    /// Returns when the shell resumes the program.
    pub fn suspend() -> io::Result<()> {
        signal_hook::low_level::raise(SIGSTOP)
    }
}

#[cfg(not(unix))]
mod imp {
    use std::io;
    use std::time::Duration;

    use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event};
    use crossterm::execute;

    use crate::app::events::Sender;
    use crate::app::host::burst;

    /// A long paste comes in pieces.
    const PASTE_GAP: Duration = Duration::from_millis(20);

    pub fn enable_raw_mode() -> io::Result<()> {
        // Asking also turns escape sequences on, which the classic console starts without.
        if !crossterm::ansi_support::supports_ansi() {
            return Err(io::Error::other("this console is too old; use Windows Terminal"));
        }
        crossterm::terminal::enable_raw_mode()
    }

    pub fn read_input() -> io::Result<Vec<Event>> {
        let mut events = vec![event::read()?];
        let gap = |count| if count > burst::MOST_TYPED { PASTE_GAP } else { Duration::ZERO };
        while matches!(events.last(), Some(Event::Key(_))) && event::poll(gap(events.len()))? {
            events.push(event::read()?);
        }
        Ok(burst::gather(events))
    }

    pub fn set_input_modes(on: bool) -> io::Result<()> {
        if on {
            execute!(io::stdout(), EnableMouseCapture)
        } else {
            execute!(io::stdout(), DisableMouseCapture)
        }
    }

    pub fn listen_for_signals(_: Sender) -> io::Result<()> {
        Ok(())
    }

    /// Windows has no job control.
    pub fn suspend() -> io::Result<()> {
        Ok(())
    }
}
