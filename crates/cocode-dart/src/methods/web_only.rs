//! Which libraries only a browser can run.

use std::collections::{HashMap, HashSet};
use std::fs;

use cocode_core::path::WsPath;
use url::Url;

use crate::site::Sources;
use crate::workspace::directives::Directives;
use crate::workspace::{Folder, PACKAGE_CONFIG, Resolution, text};

const WEB_LIBRARIES: [&str; 10] = [
    "html",
    "indexed_db",
    "js",
    "js_interop",
    "js_interop_unsafe",
    "js_util",
    "svg",
    "ui_web",
    "web_audio",
    "web_gl",
];

/// Those of `libraries` that reach a web library through their imports, and the others.
pub fn partition<'a>(
    sources: &Sources,
    resolver: &Folder,
    libraries: &[&'a WsPath],
) -> (Vec<&'a WsPath>, Vec<&'a WsPath>) {
    let root = sources.tree.root();
    let uri_of = |file: &WsPath| Url::from_file_path(file.under(root)).ok();
    let packages = resolution(sources, resolver).unwrap_or_default();
    let mut importers = HashMap::<Url, Vec<Url>>::new();
    let mut pending: Vec<_> = libraries.iter().filter_map(|file| uri_of(file)).collect();
    let mut seen = HashSet::new();
    while let Some(library) = pending.pop() {
        if library.scheme() != "file" || !seen.insert(library.clone()) {
            continue;
        }
        for import in Directives::of(&source(sources, &library).unwrap_or_default()).uris {
            if let Some(target) = packages.locate(&import).or_else(|| library.join(&import).ok()) {
                importers.entry(target.clone()).or_default().push(library.clone());
                pending.push(target);
            }
        }
    }
    let mut web = HashSet::new();
    pending
        .extend(WEB_LIBRARIES.iter().filter_map(|name| Url::parse(&format!("dart:{name}")).ok()));
    while let Some(library) = pending.pop() {
        pending.extend(importers.remove(&library).unwrap_or_default());
        web.insert(library);
    }
    libraries.iter().partition(|file| uri_of(file).is_some_and(|uri| web.contains(&uri)))
}

fn source(sources: &Sources, library: &Url) -> Option<String> {
    let path = library.to_file_path().ok()?;
    match path.strip_prefix(sources.tree.root()) {
        Ok(inside) => sources.tree.text(&WsPath::from_relative(inside).ok()?),
        Err(_) => path.is_file().then(|| fs::read(path).ok())?.map(|bytes| text(&bytes)),
    }
}

fn resolution(sources: &Sources, resolver: &Folder) -> Option<Resolution> {
    let file = resolver.reach(PACKAGE_CONFIG)?;
    Some(Resolution::parse(&sources.tree.text(&file)?, &file.under(sources.tree.root())))
}
