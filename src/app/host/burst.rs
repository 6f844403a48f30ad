//! The Windows console hands over a paste as keys, whose Enter would send a prompt.

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};

/// More characters at once than anyone types, or than an input method commits before an Enter.
pub const MOST_TYPED: usize = 16;

/// Turns events that came all at once into a paste, if that is what they look like.
pub fn gather(events: Vec<Event>) -> Vec<Event> {
    let presses = events.iter().filter(|event| match event {
        Event::Key(key) => key.kind != KeyEventKind::Release,
        _ => true,
    });
    let character = |event: &Event| {
        let key = event.as_key_event()?;
        match (key.code, key.modifiers) {
            // A lone line feed comes as Ctrl+Enter.
            (KeyCode::Enter, _) => Some('\n'),
            (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
            _ => crate::app::input::typed(key),
        }
    };
    let is_pasted =
        |text: &String| text.trim_end().contains(['\n', '\t']) || text.chars().count() > MOST_TYPED;
    match presses.map(character).collect::<Option<String>>().filter(is_pasted) {
        Some(text) => vec![Event::Paste(text)],
        None => events,
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyEvent;

    use super::*;

    fn keys(text: &str) -> Vec<Event> {
        let code = |c| if c == '\n' { KeyCode::Enter } else { KeyCode::Char(c) };
        let stroke = |c| {
            [KeyEventKind::Press, KeyEventKind::Release]
                .map(|kind| Event::Key(KeyEvent::new_with_kind(code(c), KeyModifiers::NONE, kind)))
        };
        text.chars().flat_map(stroke).collect()
    }

    #[test]
    fn lines_and_long_texts_are_pastes() {
        for text in ["a\nb", "#0 main (main.dart:3)\n"] {
            assert_eq!(gather(keys(text)), [Event::Paste(text.into())]);
        }
    }

    #[test]
    fn typing_stays_keys() {
        let with_a_shortcut = [keys("a\nb"), vec![Event::Key(KeyCode::F(1).into())]].concat();
        for events in [keys("a"), keys("\n"), keys("한글\n"), with_a_shortcut] {
            assert_eq!(gather(events.clone()), events);
        }
    }
}
