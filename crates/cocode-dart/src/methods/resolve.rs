//! `pub get`, which every tool needs first: on unresolved packages they report false errors.

use std::collections::BTreeSet;
use std::io;

use cocode_core::verification::FailureClass;

use crate::finding::{Finding, Kind, Problem};
use crate::site::{Site, Tool};
use crate::workspace::{Folder, Package};

/// Pub's exit code does not tell a missing network from a misspelt package; only its text does.
const NETWORK_SIGNS: [&str; 15] = [
    // Dart ends the text of every broken HTTP exchange with this.
    ", uri=http",
    "Connection reset by peer",
    "Got socket error",
    "Got TLS error",
    "Proxy failed to establish tunnel",
    "(authorization failed)",
    "ClientException",
    "Connection closed",
    "Internal Server Error",
    "403 Forbidden",
    "Bad Gateway",
    "Service Unavailable",
    "Gateway Timeout",
    "Too Many Requests",
    "fatal: unable to access",
];
const TOOL_SIGNS: [&str; 7] = [
    "the Flutter SDK is not available",
    "Android SDK could not be found",
    "Android NDK Clang could not be found",
    "Cannot find a Git executable",
    "Read-only file system",
    "Permission denied",
    "No space left on device",
];

/// The packages that resolve, and a finding for those that do not.
pub async fn resolve<'p>(site: &Site<'_>, packages: &[&'p Package]) -> (Vec<&'p Package>, Finding) {
    let mut resolved = site.resolved.lock().await;
    let mut failures = Finding::default();
    let mut reported = BTreeSet::new();
    let mut ready = Vec::new();
    for &package in packages {
        let folder = &package.resolver;
        if !resolved.contains_key(folder) {
            resolved
                .insert(folder.clone(), pub_get(site, folder).await.unwrap_or_else(Finding::from));
        }
        let mut finding = resolved[folder].clone();
        if finding.is_clean() {
            ready.push(package);
            continue;
        }
        finding.problems.iter_mut().for_each(|problem| problem.package = package.folder.clone());
        if !reported.insert(folder) {
            finding.output.clear();
        }
        failures.absorb(finding);
    }
    (ready, failures)
}

async fn pub_get(site: &Site<'_>, folder: &Folder) -> io::Result<Finding> {
    let mut members = site.sources.packages.iter().filter(|package| package.resolver == *folder);
    let tool = Tool::for_flutter(members.any(|package| package.flutter));
    let get = ["pub", "get", "--no-example"];
    if folder.reach("pubspec.lock").is_some_and(|lock| site.sources.tree.has(&lock)) {
        let from_cache = get.iter().chain(&["--offline", "--enforce-lockfile"]);
        if site.run(site.command(tool, folder, from_cache)?).await?.succeeded() {
            return Ok(Finding::default());
        }
    }
    let output = site.run(site.command(tool, folder, get)?).await?;
    if output.succeeded() {
        return Ok(Finding::default());
    }
    Ok(output.behind(match obstacle(&output.text()) {
        Some(class) => Finding::blocked(class, "pub get could not finish:"),
        None => {
            let pubspec = folder.reach("pubspec.yaml").map(|path| path.to_string());
            let problem = Problem::new(
                folder,
                Kind::Unresolved,
                &pubspec.unwrap_or_default(),
                "pub get failed",
            );
            Finding::of(vec![problem.with_detail(&site.relative(&output.stderr))])
        }
    }))
}

/// The fault of the environment that pub's `text` shows, if it shows one.
pub fn obstacle(text: &str) -> Option<FailureClass> {
    let shows = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let not_cached = text.contains("could not find package") && text.contains(" in cache");
    if shows(&NETWORK_SIGNS) || not_cached {
        Some(FailureClass::NetworkUnreachable)
    } else {
        shows(&TOOL_SIGNS).then_some(FailureClass::ToolUnavailable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_tells_the_environment_from_the_code() {
        let network = Some(FailureClass::NetworkUnreachable);
        for (text, expected) in [
            ("Got socket error trying to find package http at https://pub.dev.", network),
            ("Proxy failed to establish tunnel (403 Forbidden)", network),
            ("Broken pipe, uri=https://pub.dev/api/packages/http", network),
            ("503 Service Unavailable trying to find package a", network),
            ("a any which doesn't exist (authorization failed)", network),
            ("(could not find package a in cache)", network),
            ("(the Flutter SDK is not available)", Some(FailureClass::ToolUnavailable)),
            ("which doesn't exist (could not find package htpp at https://pub.dev)", None),
            ("Error on line 2, column 1 of pubspec.yaml: Expected ':'.", None),
            ("Because shop requires SDK version ^9.0.0, version solving failed.", None),
        ] {
            assert_eq!(obstacle(text), expected, "{text}");
        }
    }
}
