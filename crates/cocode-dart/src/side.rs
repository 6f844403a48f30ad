//! The workspace on one side of a task's edits, whose boundary opens when a tool first needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use cocode_core::ports::Confined;
use tokio::sync::{Mutex, OnceCell};

use crate::finding::Finding;
use crate::site::{Site, Sources, Toolchain};
use crate::workspace::{Folder, Package};

pub struct Side<'a> {
    pub sources: Sources,
    tools: &'a Toolchain,
    boundary: OnceCell<io::Result<Box<dyn Confined>>>,
    resolved: Mutex<BTreeMap<Folder, Finding>>,
}

impl<'a> Side<'a> {
    pub fn new(sources: Sources, tools: &'a Toolchain) -> Self {
        Self { sources, tools, boundary: OnceCell::new(), resolved: Mutex::default() }
    }

    /// Those of `folders` that are packages on this side.
    pub fn packages(&self, folders: &BTreeSet<Folder>) -> Vec<&Package> {
        folders.iter().filter_map(|folder| self.sources.packages.get(folder)).collect()
    }

    /// `confine` is awaited by the first call only.
    pub async fn enter(
        &self,
        confine: impl Future<Output = io::Result<Box<dyn Confined>>>,
    ) -> Result<Site<'_>, Finding> {
        let boundary = self.boundary.get_or_init(|| confine).await.as_ref();
        let confined =
            boundary.map_err(|error| Finding::no_tool(format!("No check could start: {error}")))?;
        let Self { sources, tools, resolved, .. } = self;
        Ok(Site { confined: confined.as_ref(), sources, tools, resolved })
    }

    /// Whether tools ran here. They have all ended by then.
    pub async fn close(self) -> io::Result<bool> {
        match self.boundary.into_inner() {
            Some(Ok(confined)) => confined.finish().await.map(|()| true),
            _ => Ok(false),
        }
    }
}
