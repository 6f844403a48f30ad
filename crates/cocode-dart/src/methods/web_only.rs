//! Which libraries only a browser can run.

use std::collections::{HashMap, HashSet};
use std::fs;

use cocode_core::path::WsPath;
use serde_json::Value;
use url::Url;

use crate::site::Sources;
use crate::workspace::directives::Directives;
use crate::workspace::{Folder, text};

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
    let packages = package_roots(sources, resolver).unwrap_or_default();
    let mut importers = HashMap::<Url, Vec<Url>>::new();
    let mut pending: Vec<_> = libraries.iter().filter_map(|file| uri_of(file)).collect();
    let mut seen = HashSet::new();
    while let Some(library) = pending.pop() {
        if library.scheme() != "file" || !seen.insert(library.clone()) {
            continue;
        }
        for import in Directives::of(&source(sources, &library).unwrap_or_default()).uris {
            let target = match import.strip_prefix("package:").and_then(|uri| uri.split_once('/')) {
                Some((name, rest)) => packages.get(name).and_then(|lib| lib.join(rest).ok()),
                None => library.join(&import).ok(),
            };
            if let Some(target) = target {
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

/// Each package's `lib`, as pub resolved it.
fn package_roots(sources: &Sources, resolver: &Folder) -> Option<HashMap<String, Url>> {
    let file = resolver.reach(".dart_tool/package_config.json")?;
    let config: Value = serde_json::from_str(&sources.tree.text(&file)?).ok()?;
    let base = Url::from_file_path(file.under(sources.tree.root())).ok()?;
    let entry = |package: &Value| {
        let root = format!("{}/", package["rootUri"].as_str()?.trim_end_matches('/'));
        let lib = base.join(&root).ok()?.join(package["packageUri"].as_str()?).ok()?;
        Some((package["name"].as_str()?.to_owned(), lib))
    };
    Some(config["packages"].as_array()?.iter().filter_map(entry).collect())
}
