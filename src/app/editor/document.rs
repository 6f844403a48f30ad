//! An open file.

use std::path::PathBuf;
use std::sync::Arc;

use cocode_text::file::{Encoding, Loaded};
use cocode_text::{Buffer, Conventions, Editing, Language, Revision, Rope, Selection};
use parking_lot::Mutex;

use super::colours::Colours;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DocumentId(pub(super) u64);

#[derive(PartialEq, Eq)]
pub enum Content {
    /// The buffer may hold the start of the file, to look at.
    Loading,
    Text,
    /// Holds the reason. The file is never written.
    Unreadable(String),
}

pub struct Document {
    pub id: DocumentId,
    pub path: PathBuf,
    /// With symbolic links followed.
    pub real_path: PathBuf,
    pub content: Content,
    pub buffer: Buffer,
    pub conventions: Conventions,
    pub encoding: Encoding,
    pub colours: Colours,
    /// The revision that the file on disk holds.
    pub(super) saved: Revision,
    /// The file as it was last read or written. The disk worker updates it as it saves, so a
    /// second save need not wait to hear of the first. It is locked only to be copied or set.
    pub(super) on_disk: Arc<Mutex<Loaded>>,
    /// The file changed on disk while there was unsaved text.
    pub has_clash: bool,
    pub is_deleted: bool,
    /// A guess at the lines of a file that is loading, so that the gutter need not widen later.
    pub(super) expected_lines: usize,
}

impl Document {
    pub(super) fn new(id: DocumentId, path: PathBuf) -> Self {
        let language = Language::of(&path);
        Self {
            id,
            real_path: path.clone(),
            path,
            content: Content::Loading,
            buffer: Buffer::default(),
            conventions: Conventions::detect(language, &Rope::new()),
            encoding: Encoding::default(),
            colours: Colours::new(language),
            saved: Revision::default(),
            on_disk: Arc::default(),
            has_clash: false,
            is_deleted: false,
            expected_lines: 0,
        }
    }

    pub fn text(&self) -> &Rope {
        self.buffer.text()
    }

    pub fn is_unsaved(&self) -> bool {
        self.buffer.revision() != self.saved
    }

    pub fn editing<'a>(&'a self, selection: &'a Selection, auto_pairs: bool) -> Editing<'a> {
        Editing { text: self.text(), selection, conventions: &self.conventions, auto_pairs }
    }

    pub(super) fn set_path(&mut self, path: PathBuf) {
        let language = Language::of(&path);
        if language != self.conventions.language {
            self.conventions.language = language;
            self.colours = Colours::new(language);
        }
        (self.real_path, self.path) = (path.clone(), path);
    }
}
