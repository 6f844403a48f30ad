//! Compiles an entry file that imports every library. The compiler obeys neither `// ignore` nor
//! `exclude:`, and so it also reaches a library that nothing else imports.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use cocode_core::path::WsPath;
use rayon::prelude::*;

use super::resolve::{obstacle, resolve};
use super::{compiler_errors, web_only};
use crate::finding::{Finding, Kind, Problem};
use crate::site::{Site, Sources, Tool};
use crate::workspace::directives::Directives;
use crate::workspace::{Folder, Package};

const OTHER_PLATFORM: &str = "is not available on this platform";

#[derive(Clone, Copy)]
enum Compiler {
    Vm,
    Web,
    Flutter,
}

/// Whether a change to `file` can change what a build gives.
pub fn reads(sources: &Sources, file: &WsPath) -> bool {
    sources.packages.owner(file).is_some_and(|package| {
        let is_code = file.name().ends_with(".dart") && !package.holds_in("test", file);
        is_code || file.name().starts_with("pubspec") || package.flutter && is_asset(package, file)
    })
}

fn is_asset(package: &Package, file: &WsPath) -> bool {
    let assets = package.pubspec.section("flutter")["assets"].as_array().into_iter().flatten();
    let mut paths = assets.filter_map(|asset| asset.as_str().or(asset["path"].as_str()));
    let relative = package.folder.relative(file).unwrap_or_default();
    paths.any(|path| relative.starts_with(path))
}

/// Builds `lib` and `bin` of each package, and those of `also` that lie elsewhere in it.
pub async fn run(site: &Site<'_>, packages: &[&Package], also: &[WsPath]) -> Finding {
    let packages: Vec<_> = packages.iter().copied().filter(|one| !one.files.is_empty()).collect();
    let (ready, mut finding) = resolve(site, &packages).await;
    // Dart packages that resolve together compile together. Flutter bundles one at a time.
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for package in ready {
        let folder = if package.flutter { &package.folder } else { &package.resolver };
        groups.entry((folder, package.flutter)).or_default().push(package);
    }
    for group in groups.into_values() {
        finding.absorb(build(site, &group, also).await.unwrap_or_else(Finding::from));
    }
    finding
}

async fn build(site: &Site<'_>, group: &[&Package], also: &[WsPath]) -> io::Result<Finding> {
    let is_library = |package: &Package, file: &WsPath| {
        (package.holds_in("lib", file) || package.holds_in("bin", file) || also.contains(file))
            && site.sources.tree.text(file).is_some_and(|text| !Directives::of(&text).is_part)
    };
    let libraries: Vec<_> = (group.par_iter())
        .flat_map(|package| package.files.par_iter().filter(|file| is_library(package, file)))
        .collect();
    let package = group[0];
    let native = if package.flutter { Compiler::Flutter } else { Compiler::Vm };
    let finding = compile(site, native, package, &libraries).await?;
    if !finding.problems.iter().any(|problem| problem.message.contains(OTHER_PLATFORM)) {
        return Ok(finding);
    }
    let (web, others) = web_only::partition(site.sources, &package.resolver, &libraries);
    let mut finding = compile(site, native, package, &others).await?;
    // Only `flutter build web` knows Flutter's web libraries; the analyzer covers those files.
    if !package.flutter {
        finding.absorb(compile(site, Compiler::Web, package, &web).await?);
    }
    Ok(finding)
}

async fn compile(
    site: &Site<'_>,
    compiler: Compiler,
    package: &Package,
    libraries: &[&WsPath],
) -> io::Result<Finding> {
    if libraries.is_empty() {
        return Ok(Finding::default());
    }
    let scratch = site.scratch()?;
    let entry = scratch.path().join("every_library.dart");
    fs::write(&entry, entry_source(site, libraries))?;
    let in_scratch = |option: &str, name: &str| joined(option, &scratch.path().join(name));
    let (tool, folder, words) = match compiler {
        Compiler::Vm => {
            (Tool::Dart, Folder::default(), "compile kernel --no-link-platform --no-embed-sources")
        }
        Compiler::Web => (Tool::Dart, Folder::default(), "compile js --cfe-only"),
        Compiler::Flutter => {
            (Tool::Flutter, package.folder.clone(), "build bundle --debug --no-pub")
        }
    };
    let mut command = site.command(tool, &folder, words.split(' '))?;
    let config = site.path(&package.resolver).join(".dart_tool").join("package_config.json");
    command.args.extend(match tool {
        Tool::Dart => {
            [joined("--packages=", &config), in_scratch("--output=", "out"), entry.into()]
        }
        Tool::Flutter => [
            joined("--target=", &entry),
            in_scratch("--asset-dir=", "assets"),
            in_scratch("--depfile=", "inputs.d"),
        ],
    });
    let output = site.run(command).await?;
    if output.succeeded() {
        let output = format!("Compiled {} libraries.\n", libraries.len());
        return Ok(Finding { exit_code: Some(0), output, ..Finding::of(Vec::new()) });
    }
    let text = output.text();
    let locate =
        |file: &str| folder.reach(file).map_or_else(|| site.file(file), |at| at.to_string());
    let mut problems = compiler_errors::parse(&text, &package.folder, locate);
    if problems.is_empty() {
        if let Some(class) = obstacle(&text) {
            return Ok(output.behind(Finding::blocked(class, "The build could not finish:")));
        }
        let problem = Problem::new(&package.folder, Kind::Command, "", "the build failed");
        problems.push(problem.with_detail(&site.relative(&output.stderr)));
    }
    Ok(output.behind(Finding::of(problems)))
}

fn joined(option: &str, path: &Path) -> OsString {
    let mut word = OsString::from(option);
    word.push(path);
    word
}

fn entry_source(site: &Site<'_>, libraries: &[&WsPath]) -> String {
    let uri = |file: &WsPath| site.sources.library_uri(site.confined.root(), file);
    // A URI never holds a double quote, so a file's name cannot become code.
    let imports = libraries.iter().filter_map(|file| uri(file)).enumerate();
    let imports = imports.map(|(index, uri)| format!("import r\"{uri}\" as library{index};\n"));
    imports.chain(["void main() {}\n".to_owned()]).collect()
}
