//! Keeps the server's copy of each open Dart file equal to its buffer. It watches the others itself.

use std::path::PathBuf;
use std::time::Duration;

use cocode_text::{Edit, Language, Rope, Text};

use super::marks::{self, Marks};
use super::spot;
use crate::app::App;
use crate::app::editor::{Content, Document};

/// Half-typed code is not marked as wrong until typing pauses for this long.
const PAUSE: Duration = Duration::from_millis(100);
const LARGEST_FILE: usize = 32 << 20;

pub struct Synced {
    pub path: PathBuf,
    /// What the server has.
    pub text: Rope,
    pub marks: Marks,
}

pub fn is_served(document: &Document) -> bool {
    document.conventions.language == Language::Dart
        && document.content == Content::Text
        && document.text().len_bytes() <= LARGEST_FILE
}

pub fn schedule(app: &mut App) {
    if app.language.link.server().is_none() {
        return;
    }
    let synced = &app.language.synced;
    let served = || app.editor.documents().filter(|document| is_served(document));
    let is_open = |document: &Document| {
        synced.get(&document.id).is_some_and(|it| it.path == document.real_path)
    };
    if served().count() != synced.len() || !served().all(is_open) {
        flush(app);
    } else if served().any(|document| !synced[&document.id].text.is_instance(document.text())) {
        app.timers.after_pause("tell the language server", PAUSE, flush);
    }
}

pub fn flush(app: &mut App) {
    let super::Language { link, synced, .. } = &mut app.language;
    let Some(server) = link.server() else { return };
    let served = || app.editor.documents().filter(|document| is_served(document));
    let is_gone =
        |id: &_, old: &mut Synced| !served().any(|it| it.id == *id && it.real_path == old.path);
    synced.extract_if(.., is_gone).for_each(|(_, old)| server.close(&old.path));
    let mut opened = Vec::new();
    for document in served() {
        let (path, text) = (&document.real_path, document.text());
        let known = synced.entry(document.id).or_insert_with(|| {
            server.open(path, text.into());
            opened.push(path.clone());
            Synced { path: path.clone(), text: text.clone(), marks: Marks::default() }
        });
        if let Some(edit) = difference(&known.text, text) {
            server.change(path, spot::positions(&known.text, edit.range), &edit.text);
        }
        known.text = text.clone();
    }
    opened.iter().for_each(|path| marks::place_problems(app, path));
}

/// One edit that turns `old` into `new`. It splits no character and no CRLF.
pub fn difference(old: &Rope, new: &Rope) -> Option<Edit> {
    if old.is_instance(new) {
        return None;
    }
    let (old_length, new_length) = (old.len_bytes(), new.len_bytes());
    let skipped = shared(old.chunks(), new.chunks());
    let head = skipped + alike(old.bytes_at(skipped), new.bytes_at(skipped));
    if head == old_length && head == new_length {
        return None;
    }
    let mut start = old.floor_char(head);
    start -= usize::from(old.char_before(start) == Some('\r'));
    let backwards = |text| Rope::chunks_at_byte(text, Rope::len_bytes(text)).0.reversed();
    let skipped = shared(backwards(old), backwards(new));
    let rest = |text, length: usize| Rope::bytes_at(text, length - skipped).reversed();
    let tail = skipped + alike(rest(old, old_length), rest(new, new_length));
    let mut end = old_length - tail.min(old_length.min(new_length) - start);
    while old.floor_char(end) != end
        || old.get_byte(end) == Some(b'\n') && old.char_before(end) == Some('\r')
    {
        end += 1;
    }
    Some(Edit::replace(start..end, new.string(start..new_length - (old_length - end))))
}

/// The length of the leading pieces that two ropes hold in the same memory.
fn shared<'a>(a: impl Iterator<Item = &'a str>, b: impl Iterator<Item = &'a str>) -> usize {
    a.zip(b).take_while(|(a, b)| std::ptr::eq(*a, *b)).map(|(a, _)| a.len()).sum()
}

fn alike(a: impl Iterator<Item = u8>, b: impl Iterator<Item = u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use cocode_text::Transaction;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_change_as_the_server_counts_it_gives_the_new_text(
            piece in "[a한할😀😁\r\n]{0,12}",
            times in prop_oneof![1..3usize, 200..300usize],
            at in any::<prop::sample::Index>(),
            removed in 0..9usize,
            added in "[a한할😀😁\r\n]{0,3}",
        ) {
            let old = Rope::from(piece.repeat(times));
            let (mut new, mut copy) = (old.clone(), old.clone());
            let start = old.floor_char(at.index(old.len_bytes() + 1));
            Transaction::new([Edit::replace(start..old.floor_char(start + removed), added)]).apply(&mut new);
            if let Some(edit) = difference(&old, &new) {
                let range = spot::offsets(&old, spot::positions(&old, edit.range));
                Transaction::new([Edit::replace(range, edit.text)]).apply(&mut copy);
            }
            prop_assert_eq!(copy, new);
        }
    }
}
