//! The inode numbers that the kernel knows. A node stands for a path, and keeps its number when
//! the gate replaces the real file.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::SystemTime;

use cocode_core::entry::Entry;
use cocode_core::path::WsPath;
use fuser::{Errno, FileType, INodeNo};
use parking_lot::Mutex;

use super::draft::Draft;
use super::{Result, inside};

/// Tells whether a file is still the one that was seen.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Real { inode: u64, size: u64, mode: u32, modified: (i64, i64) },
    Staged(Entry),
}

impl Version {
    pub fn is_real(self) -> bool {
        matches!(self, Self::Real { .. })
    }
}

impl From<&Metadata> for Version {
    fn from(real: &Metadata) -> Self {
        let modified = (real.mtime(), real.mtime_nsec());
        Self::Real { inode: real.ino(), size: real.size(), mode: real.mode(), modified }
    }
}

/// All who have a node open share its content, as they share the kernel's cache of it.
#[derive(Clone)]
pub enum Body {
    Real(Arc<File>),
    Draft(Arc<Mutex<Draft>>),
}

impl From<Draft> for Body {
    fn from(draft: Draft) -> Self {
        Self::Draft(Arc::new(Mutex::new(draft)))
    }
}

pub struct Node {
    /// `None` for the root, and once the file is removed or replaced.
    pub path: Option<WsPath>,
    pub kind: FileType,
    /// Present while the node is open or pending.
    pub body: Option<Body>,
    /// What the body was loaded from, or else what the kernel was last told about.
    pub version: Option<Version>,
    /// The first that the kernel was told about. While it stands, the kernel's size is right.
    pub first_version: Option<Version>,
    /// The time that the task gave this version. Tools take a later one for someone's edit.
    pub modified: Option<(Version, SystemTime)>,
    pub opens: u32,
    pub writers: u32,
}

impl Node {
    fn new(path: Option<WsPath>, kind: FileType) -> Self {
        let (version, first_version) = (None, None);
        Self {
            path,
            kind,
            body: None,
            version,
            first_version,
            modified: None,
            opens: 0,
            writers: 0,
        }
    }

    /// Whether someone else has replaced the file that is open here.
    pub fn is_outdated_by(&self, now: Option<Version>) -> bool {
        match (&self.body, self.version, now) {
            (None, ..) | (.., None) => false,
            (Some(Body::Draft(_)), ..) => self.writers == 0 && self.version != now,
            (_, Some(Version::Real { inode: a, .. }), Some(Version::Real { inode: b, .. })) => {
                a != b
            }
            _ => true,
        }
    }
}

pub struct Nodes {
    by_number: HashMap<INodeNo, Node>,
    by_path: BTreeMap<WsPath, INodeNo>,
    last: u64,
}

impl Default for Nodes {
    fn default() -> Self {
        let by_number = HashMap::from([(INodeNo::ROOT, Node::new(None, FileType::Directory))]);
        Self { by_number, by_path: BTreeMap::new(), last: INodeNo::ROOT.0 }
    }
}

impl Nodes {
    /// `ESTALE` makes the kernel look the path up again.
    pub fn get(&mut self, number: INodeNo) -> Result<&mut Node> {
        self.by_number.get_mut(&number).ok_or(Errno::ESTALE)
    }

    pub fn at(&self, path: &WsPath) -> Option<INodeNo> {
        self.by_path.get(path).copied()
    }

    /// `None` is the workspace root.
    pub fn folder(&mut self, number: INodeNo) -> Result<Option<WsPath>> {
        Ok(self.get(number)?.path.clone())
    }

    pub fn find_or_add(&mut self, path: &WsPath, kind: FileType) -> INodeNo {
        match self.at(path) {
            Some(number) if self.by_number[&number].kind == kind => number,
            _ => self.add(path, kind),
        }
    }

    pub fn add(&mut self, path: &WsPath, kind: FileType) -> INodeNo {
        self.detach(path);
        self.last += 1;
        self.by_number.insert(INodeNo(self.last), Node::new(Some(path.clone()), kind));
        self.by_path.insert(path.clone(), INodeNo(self.last));
        INodeNo(self.last)
    }

    /// Takes the path from its node, which lives on only while it is open.
    pub fn detach(&mut self, path: &WsPath) {
        if let Some(number) = self.by_path.remove(path) {
            self.by_number.entry(number).and_modify(|node| node.path = None);
            self.unload_if_closed(number);
        }
    }

    pub fn unload_if_closed(&mut self, number: INodeNo) {
        match self.by_number.get_mut(&number) {
            Some(Node { opens: 0, path: None, .. }) => drop(self.by_number.remove(&number)),
            Some(Node { opens: 0, body, .. }) => *body = None,
            _ => {}
        }
    }

    /// Returns the new paths.
    pub fn rename(&mut self, from: &WsPath, to: &WsPath) -> Vec<(WsPath, INodeNo)> {
        let below = inside(&self.by_path, Some(from));
        let below = below.filter_map(|(path, _)| Some((path.clone(), to.join(&path.below(from)?))));
        let moves: Vec<_> = below.chain([(from.clone(), to.clone())]).collect();
        let mut moved = Vec::new();
        for (old, new) in moves {
            self.detach(&new);
            if let Some(number) = self.by_path.remove(&old) {
                self.by_number.entry(number).and_modify(|node| node.path = Some(new.clone()));
                self.by_path.insert(new.clone(), number);
                moved.push((new, number));
            }
        }
        moved
    }
}
