//! Syntax colours for the parts of a diff that are on screen, worked out off the event loop.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use cocode_core::entry::Hash;
use cocode_text::Language;
use cocode_text::syntax::{Colourer, Span};
use parking_lot::Mutex;

use super::file::{File, Side};
use crate::app::App;

/// Text is coloured in blocks of this many bytes.
const BLOCK: usize = 4096;
const MOST_BLOCKS: usize = 512;

type Version = (Hash, Side, Language);
type Block = (Version, usize);

#[derive(Default)]
pub struct Colours {
    blocks: HashMap<Block, Vec<Span>>,
    /// Those of the versions last on screen, which remember what they have read.
    colourers: Arc<Mutex<HashMap<Version, Colourer>>>,
    is_busy: bool,
}

fn blocks(
    file: &File,
    side: Side,
    part: &std::ops::Range<usize>,
) -> impl Iterator<Item = Block> + use<> {
    let version = (file.fingerprint, side, Language::of(Path::new(file.path.name())));
    (part.start / BLOCK..=part.end / BLOCK).map(move |number| (version, number))
}

impl Colours {
    pub fn spans(&self, file: &File, side: Side, part: &std::ops::Range<usize>) -> Vec<Span> {
        let spans = blocks(file, side, part).filter_map(|block| self.blocks.get(&block)).flatten();
        spans
            .filter(|span| span.range.end > part.start && span.range.start < part.end)
            .cloned()
            .collect()
    }
}

pub fn request(app: &mut App) {
    let (sheet, colours) = (&app.review.sheet, &mut app.review.colours);
    let mut missing = HashMap::new();
    for shown in sheet.shown.iter().filter(|_| !colours.is_busy) {
        let file = &sheet.files[sheet.rows[shown.row].file];
        for (side, part) in [Side::Old, Side::New].into_iter().zip(&shown.parts) {
            let wanted = part.iter().flat_map(|part| blocks(file, side, part));
            let wanted = wanted.filter(|block| !colours.blocks.contains_key(block));
            missing.extend(wanted.map(|block| (block, file.texts[side as usize].clone())));
        }
    }
    if missing.is_empty() {
        return;
    }
    colours.is_busy = true;
    let colourers = colours.colourers.clone();
    let colour = move || {
        let (mut colourers, versions) =
            (colourers.lock(), HashSet::<Version>::from_iter(missing.keys().map(|it| it.0)));
        colourers.retain(|kept, _| versions.iter().any(|version| version.0 == kept.0));
        let colour = |((version, number), text): (Block, _)| {
            let colourer = colourers.entry(version).or_insert_with(|| Colourer::new(version.2));
            ((version, number), colourer.colour(&text, number * BLOCK..(number + 1) * BLOCK))
        };
        Vec::from_iter(missing.into_iter().map(colour))
    };
    app.sender.spawn(colour, |app, blocks| {
        let colours = &mut app.review.colours;
        if colours.blocks.len() > MOST_BLOCKS {
            colours.blocks.clear();
        }
        colours.blocks.extend(blocks);
        colours.is_busy = false;
    });
}
