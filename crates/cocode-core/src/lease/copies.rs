//! Throwaway copies of the workspace, or of its test folders.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;

use crate::entry::{Entry, Kind};
use crate::history::{Blobs, Change, TEMP_DIR, materialise};
use crate::os;
use crate::path::{STATE_DIR, WsPath};
use crate::ports::{Op, Redirect};
use crate::tree::{Listing, Node, Tree, if_present, naming};

type Overlay = BTreeMap<WsPath, Option<Entry>>;

/// The workspace with `originals` in the place of those files.
pub fn copy_without_edits(tree: &Tree, blobs: &Blobs, originals: &Overlay) -> io::Result<TempDir> {
    let mut listing = tree.walk(None)?;
    // A package's resolution is needed in order to check it; build caches are not.
    for output in listing.outputs.iter().filter(|output| output.name() == ".dart_tool") {
        listing.folders.push((output.clone(), 0));
        for entry in tree.folder(Some(output))?.entries()? {
            let path =
                WsPath::child(Some(output), &entry?.file_name()).map_err(io::Error::other)?;
            if let Node::Leaf(_, stamp) = tree.node(&path)? {
                listing.leaves.push((path, stamp));
            }
        }
    }
    copy(tree, blobs, &listing, originals).map(|(folder, _)| folder)
}

/// Children under a lease write to these in the place of the real test folders. So they see
/// their own changes, and the real files wait for approval.
pub struct TestCopies {
    folder: TempDir,
    roots: Vec<WsPath>,
    files: BTreeMap<WsPath, Entry>,
    folders: BTreeSet<WsPath>,
}

impl TestCopies {
    pub fn new(
        tree: &Tree,
        blobs: &Blobs,
        roots: Vec<WsPath>,
        mut staged: Overlay,
    ) -> io::Result<Self> {
        let mut listing = Listing::default();
        for root in &roots {
            listing = listing.append(tree.walk(Some(root))?);
            listing.folders.push((root.clone(), 0));
        }
        staged.retain(|path, _| roots.iter().any(|root| path.below(root).is_some()));
        let (folder, files) = copy(tree, blobs, &listing, &staged)?;
        let folders = listing.folders.into_iter().map(|(path, _)| path).collect();
        Ok(Self { folder, roots, files, folders })
    }

    pub fn redirects(&self, root: &Path) -> Vec<Redirect> {
        let redirect = |path: &WsPath| Redirect {
            copy: path.under(self.folder.path()),
            shown_at: path.under(root),
        };
        self.roots.iter().map(redirect).collect()
    }

    /// Takes these of its [`Self::differences`] as handed on.
    pub fn accept(&mut self, changes: &[Change]) {
        for Change { path, result, .. } in changes {
            match result {
                Some(entry) => self.files.insert(path.clone(), *entry),
                None => self.files.remove(path),
            };
        }
    }

    /// Shows children a change that the agent made with its own tools.
    pub fn follow(&mut self, blobs: &Blobs, change: &Change) -> io::Result<()> {
        let path = &change.path;
        if self.roots.iter().all(|root| path.below(root).is_none()) {
            return Ok(());
        }
        let tree = Tree::open(self.folder.path())?;
        let above: PathBuf = path.parent().iter().flat_map(WsPath::os_names).collect();
        tree.folder(None)?.create_dir_all(above)?;
        let (folder, name) = (tree.parent(path)?, path.os_name());
        match change.result {
            Some(entry) => materialise(blobs, entry, (&folder, &name), None)?,
            None => drop(if_present(folder.remove_file(&name))?),
        }
        self.accept(std::slice::from_ref(change));
        Ok(())
    }

    /// The changed files, with their new contents stored, and the new empty folders.
    pub fn differences(&self, blobs: &Blobs) -> io::Result<(Vec<Change>, Vec<Op>)> {
        let tree = Tree::open(self.folder.path())?;
        let listing = tree.walk(None)?;
        let mut paths: BTreeSet<_> = listing.leaves.iter().map(|(path, _)| path).collect();
        paths.extend(self.files.keys());
        let change = |path: &WsPath| {
            let base = self.files.get(path).copied();
            if tree.entry(path)? == base {
                return Ok(None);
            }
            Ok(Some(Change::new(path.clone(), base, blobs.capture(&tree, path)?)))
        };
        let changes: io::Result<Vec<_>> = paths.par_iter().map(|path| change(path)).collect();
        let filled: BTreeSet<_> = paths.iter().flat_map(|path| path.folders()).collect();
        let is_new = |path: &WsPath| {
            path.in_test_folder() && !self.folders.contains(path) && !filled.contains(path)
        };
        let folders = listing.folders.iter().filter(|(path, _)| is_new(path));
        let folders =
            folders.map(|(path, mode)| Op::MakeFolder { path: path.clone(), mode: *mode });
        Ok((changes?.into_iter().flatten().collect(), folders.collect()))
    }
}

/// Returns the copy's folder and what each file in it holds.
fn copy(
    tree: &Tree,
    blobs: &Blobs,
    listing: &Listing,
    overlay: &Overlay,
) -> io::Result<(TempDir, BTreeMap<WsPath, Entry>)> {
    let folder = TempDir::with_prefix_in("copy-", tree.root().join(STATE_DIR).join(TEMP_DIR))?;
    let target = Tree::open(folder.path())?;
    let overlaid = || overlay.iter().filter_map(|(path, entry)| Some((path, (*entry)?)));
    let is_replaced = |path: &WsPath| overlay.get(path).is_some_and(Option::is_some);
    let wanted =
        |path: &WsPath| !is_replaced(path) && !path.folders().any(|above| is_replaced(&above));
    let real = listing.folders.iter().map(|(path, _)| path.clone()).filter(wanted);
    // No link exists yet, so these paths cannot lead out of the copy.
    for path in real.chain(overlaid().filter_map(|(path, _)| path.parent())) {
        std::fs::create_dir_all(path.under(folder.path()))?;
    }
    let real =
        listing.leaves.par_iter().filter(|(path, _)| !overlay.contains_key(path) && wanted(path));
    let copied = real.map(|(path, _)| {
        let entry = copy_file(tree, &target, path).map_err(naming(path))?;
        Ok(entry.map(|entry| (path.clone(), entry)))
    });
    let mut files: BTreeMap<_, _> =
        copied.collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect();
    for (path, entry) in overlaid() {
        materialise(blobs, entry, (&target.parent(path)?, &path.os_name()), None)
            .map_err(naming(path))?;
        files.insert(path.clone(), entry);
    }
    Ok((folder, files))
}

fn copy_file(from: &Tree, to: &Tree, path: &WsPath) -> io::Result<Option<Entry>> {
    let Some(file) = from.opened(path)? else { return Ok(None) };
    let (Some(folder), name) = (if_present(to.parent(path))?, path.os_name()) else {
        return Ok(None);
    };
    let (kind, stamp) = (file.kind, file.stamp);
    let write = |content: &mut dyn io::Read| {
        if kind == Kind::Symlink {
            let mut target = Vec::new();
            let hash = crate::entry::copy_hashing(content, &mut target)?;
            return os::make_link(&folder, &name, os::name_from_bytes(target).as_ref())
                .map(|()| hash);
        }
        let mut copy = folder.create(&name)?.into_std();
        let hash = crate::entry::copy_hashing(content, &mut copy)?;
        // Tools key their caches on this time.
        copy.set_modified(
            std::time::UNIX_EPOCH
                + std::time::Duration::from_nanos(stamp.modified_ns.max(0) as u64),
        )?;
        os::set_mode(&copy, stamp.mode).map(|()| hash)
    };
    file.entry_by(write).map(Some)
}
