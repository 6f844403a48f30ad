//! A listing of the files that Dart's tools read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cocode_core::path::WsPath;
use rayon::prelude::*;

/// A folder of the workspace, which may be its root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Folder(pub Option<WsPath>);

impl Folder {
    pub fn of(file: &WsPath) -> Self {
        Self(file.parent())
    }

    /// The folders above `file`, innermost first.
    pub fn above(file: &WsPath) -> impl Iterator<Item = Self> + use<> {
        file.folders().map(Some).chain([None]).map(Self)
    }

    /// The path that `relative` names from here, unless it leaves the workspace.
    pub fn reach(&self, relative: &str) -> Option<WsPath> {
        let mut names: Vec<_> = self.0.iter().flat_map(|path| path.as_str().split('/')).collect();
        for name in relative.trim_end_matches('/').split(['/', '\\']) {
            match name {
                "." => {}
                ".." => drop(names.pop()?),
                _ => names.push(name),
            }
        }
        WsPath::new(names.join("/")).ok()
    }

    /// The part of `file` below this folder.
    pub fn relative<'a>(&self, file: &'a WsPath) -> Option<&'a str> {
        match &self.0 {
            Some(folder) => file.as_str().strip_prefix(folder.as_str())?.strip_prefix('/'),
            None => Some(file.as_str()),
        }
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        self.0.as_ref().map_or_else(|| root.to_owned(), |folder| folder.under(root))
    }
}

/// Each file's size and time. Two that are equal mean that nobody edited a source in between.
pub type Stamp = Vec<(WsPath, Option<(u64, SystemTime)>)>;

pub struct Tree {
    root: PathBuf,
    /// Dart files and pubspecs outside hidden folders and tool output.
    sources: BTreeSet<WsPath>,
    /// Content that stands in for the disk's; `None` is an absent file.
    replaced: BTreeMap<WsPath, Option<Vec<u8>>>,
}

impl Tree {
    pub fn scan(root: &Path) -> Self {
        let sources = sources_in(root, &Folder::default()).into_iter().collect();
        Self { root: root.to_owned(), sources, replaced: BTreeMap::new() }
    }

    pub fn with(&self, replaced: BTreeMap<WsPath, Option<Vec<u8>>>) -> Self {
        let mut sources = self.sources.clone();
        for (path, content) in replaced.iter().filter(|(path, _)| is_source(path)) {
            match content {
                Some(_) => sources.insert(path.clone()),
                None => sources.remove(path),
            };
        }
        Self { root: self.root.clone(), sources, replaced }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sources(&self) -> impl Iterator<Item = &WsPath> {
        self.sources.iter()
    }

    /// Whether there is a regular file here. Reading anything else could block for ever.
    pub fn has(&self, path: &WsPath) -> bool {
        self.replaced.get(path).map_or_else(|| path.under(&self.root).is_file(), Option::is_some)
    }

    pub fn bytes(&self, path: &WsPath) -> Option<Vec<u8>> {
        match self.replaced.get(path) {
            Some(content) => content.clone(),
            None => self.has(path).then(|| fs::read(path.under(&self.root)).ok())?,
        }
    }

    pub fn text(&self, path: &WsPath) -> Option<String> {
        self.bytes(path).map(|bytes| text(&bytes))
    }

    pub fn stamp(&self) -> Stamp {
        let state = |path: &WsPath| {
            let metadata = fs::metadata(path.under(&self.root)).ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        };
        self.sources.par_iter().map(|path| (path.clone(), state(path))).collect()
    }
}

/// Dart's tools skip a byte order mark.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).into_owned()
}

fn is_source(path: &WsPath) -> bool {
    (path.name() == "pubspec.yaml" || path.name().ends_with(".dart"))
        && !path.as_str().split('/').any(is_passed_over)
}

/// The analyzer skips hidden folders too. A brick's templates are not yet Dart.
fn is_passed_over(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "node_modules" | "__brick__")
}

/// Ignore files are not obeyed, since a task could use one to hide a library.
fn sources_in(root: &Path, folder: &Folder) -> Vec<WsPath> {
    let (mut sources, mut folders) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(folder.under(root)).into_iter().flatten().flatten() {
        let Ok(path) = WsPath::child(folder.0.as_ref(), &entry.file_name()) else { continue };
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            sources.extend(is_source(&path).then_some(path));
        } else if !is_passed_over(path.name()) && !path.names_tool_output(root) {
            folders.push(Folder(Some(path)));
        }
    }
    sources.par_extend(folders.par_iter().flat_map_iter(|folder| sources_in(root, folder)));
    sources
}
