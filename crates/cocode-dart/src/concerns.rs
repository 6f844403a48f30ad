//! Edits after which a pass proves little, because they change what the checks look at.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use cocode_core::path::WsPath;
use cocode_core::settings::CheckSettings;
use regex::Regex;

use crate::site::Sources;
use crate::workspace::options::{ANALYSIS_OPTIONS, TEST_OPTIONS, with_includes};
use crate::workspace::{Folder, PACKAGE_CONFIG, Package, Pubspec};

const SETTINGS_FILES: [&str; 9] = [
    ANALYSIS_OPTIONS,
    TEST_OPTIONS,
    "flutter_test_config.dart",
    "pubspec_overrides.yaml",
    "melos.yaml",
    ".fvmrc",
    "fvm_config.json",
    "flutter_sdk",
    ".puro.json",
];
/// The packages that decide whether a test has passed.
const RUNNER_PACKAGES: [&str; 5] = ["test", "test_api", "test_core", "matcher", "flutter_test"];
const LISTED_FILES: usize = 3;

static IGNORE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?://+|#+)[ \t]*(ignore(?:_for_file)?):([^\r\n]*)").expect("the pattern is valid")
});

pub fn find(
    now: &Sources,
    before: &Sources,
    edited: &[WsPath],
    commands: &CheckSettings,
) -> Vec<String> {
    let steering = steering_files(before);
    let runners = runner_folders(before);
    let commands = [&commands.build, &commands.test];
    let words = commands.into_iter().flatten().flat_map(|line| line.split([' ', ';', '\'', '"']));
    let scripts: Vec<_> = words.filter_map(|word| Folder::default().reach(word)).collect();

    let mut found = BTreeMap::<&str, Vec<&str>>::new();
    for file in edited {
        let texts = || [now, before].map(|side| side.tree.text(file).unwrap_or_default());
        let mut note = |what| found.entry(what).or_default().push(file.as_str());
        let name = file.name().to_lowercase();
        if SETTINGS_FILES.contains(&name.as_str()) || steering.contains(file) {
            note("it changed the checks' own settings in");
        } else if scripts.contains(file) && !name.ends_with("_test.dart") {
            note("it changed a check's command in");
        } else if runners.iter().any(|folder| file.below(folder).is_some()) {
            note("it changed the test runner in");
        } else if name == "pubspec.yaml" && before.tree.has(file) && !now.tree.has(file) {
            note("it took a package out of the checks by removing");
        } else if name == "pubspec.yaml" || name.ends_with(".dart") {
            let [new, old] = texts();
            if adds_ignore(&new, &old) {
                note("it added an ignore comment to");
            }
            if name == "pubspec.yaml" {
                pubspec_concerns(&Pubspec::parse(&new), &Pubspec::parse(&old)).for_each(note);
            }
        }
    }
    let mut concerns: Vec<_> =
        found.into_iter().map(|(what, files)| sentence(what, &files)).collect();
    concerns.extend(
        stray_configs(now, edited)
            .iter()
            .map(|file| format!("{file} changes where imports lead, and pub did not write it")),
    );
    concerns
}

fn sentence(what: &str, files: &[&str]) -> String {
    let listed = files[..files.len().min(LISTED_FILES)].join(", ");
    match files.len().saturating_sub(LISTED_FILES) {
        0 => format!("{what} {listed}"),
        more => format!("{what} {listed} and {more} more"),
    }
}

/// Every options file that applies to a package, with what it includes.
fn steering_files(sources: &Sources) -> BTreeSet<WsPath> {
    let folders = sources.packages.iter().map(|package| &package.folder).chain([&Folder(None)]);
    let files =
        folders.flat_map(|folder| [ANALYSIS_OPTIONS, TEST_OPTIONS].map(|name| folder.reach(name)));
    let included =
        files.flatten().flat_map(|file| with_includes(&sources.tree, &sources.packages, file));
    included.map(|(file, _)| file).collect()
}

fn runner_folders(sources: &Sources) -> Vec<WsPath> {
    let folders = |package: &Package| {
        RUNNER_PACKAGES
            .map(|name| package.folder.reach(package.pubspec.dependency(name)["path"].as_str()?))
    };
    sources.packages.iter().flat_map(folders).flatten().collect()
}

fn pubspec_concerns(new: &Pubspec, old: &Pubspec) -> impl Iterator<Item = &'static str> + use<> {
    let changed = |key| new.section(key) != old.section(key);
    let replaces_runner = |name: &&str| {
        let source = new.dependency(name);
        source != old.dependency(name)
            && ["path", "git", "hosted"].iter().any(|key| source.get(key).is_some())
    };
    [
        (changed("dependency_overrides"), "it changed dependency overrides in"),
        (changed("melos"), "it changed the checks' own settings in"),
        (RUNNER_PACKAGES.iter().any(replaces_runner), "it changed the test runner in"),
    ]
    .into_iter()
    .filter_map(|(applies, what)| applies.then_some(what))
}

/// Whether any code is ignored more often than it was.
fn adds_ignore(new: &str, old: &str) -> bool {
    let counts = |text: &str| {
        let mut counts = BTreeMap::<_, usize>::new();
        for comment in IGNORE.captures_iter(text) {
            for code in comment[2].split(',') {
                *counts.entry((comment[1].to_owned(), code.trim().to_owned())).or_default() += 1;
            }
        }
        counts
    };
    let old = counts(old);
    counts(new).iter().any(|(code, count)| old.get(code).is_none_or(|before| before < count))
}

/// The tools take the nearest package configuration, and pub rewrites only a package's own.
fn stray_configs(sources: &Sources, edited: &[WsPath]) -> Vec<WsPath> {
    let owners: BTreeMap<_, _> = (edited.iter().filter_map(|file| sources.packages.owner(file)))
        .map(|package| (&package.folder, package))
        .collect();
    let inner = owners.values().flat_map(|package| {
        let above = package.files.iter().flat_map(Folder::above);
        above.filter(|folder| {
            folder.0.as_ref().is_some_and(|at| package.folder.relative(at).is_some())
        })
    });
    let is_fixture = |folder: &Folder| {
        folder.reach("pubspec.yaml").is_some_and(|at| sources.tree.has(&at) && at.in_test_folder())
    };
    (inner.collect::<BTreeSet<_>>().iter())
        .filter_map(|folder| Some((folder, folder.reach(PACKAGE_CONFIG)?)))
        .filter(|(folder, config)| sources.tree.has(config) && !is_fixture(folder))
        .map(|(_, config)| config)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Tree;

    const PUBSPEC: &str = "name: shop\ndev_dependencies: {test: {path: tools/runner}}\n";

    fn concerns_after(file: &str, content: Option<&str>) -> String {
        let empty = tempfile::tempdir().unwrap();
        let entry =
            |file: &str, text: Option<&str>| (WsPath::new(file).unwrap(), text.map(Vec::from));
        let mut files = BTreeMap::from([
            entry("pubspec.yaml", Some(PUBSPEC)),
            entry("analysis_options.yaml", Some("include: [package:shop/rules.yaml]")),
            entry("lib/rules.yaml", Some("include: ../more.yaml")),
            entry("more.yaml", Some("include: more.yaml")),
            entry("lib/a.dart", Some("// ignore: a, b\nint a = 1;\n")),
        ]);
        let before = Tree::scan(empty.path()).with(files.clone()).into();
        files.extend([entry(file, content)]);
        let now = Tree::scan(empty.path()).with(files).into();
        let commands = CheckSettings { build: Some("sh ./tool/ci.sh".into()), test: None };
        find(&now, &before, &[WsPath::new(file).unwrap()], &commands).join("; ")
    }

    #[test]
    fn weakening_the_checks_is_a_concern() {
        let overriding = format!("{PUBSPEC}dependency_overrides: {{http: any}}");
        for (file, content, expected) in [
            ("lib/src/analysis_options.yaml", Some(""), "own settings"),
            ("more.yaml", None, "own settings"),
            ("dart_test.yaml", Some("paths: [test/a]"), "own settings"),
            ("test/flutter_test_config.dart", Some(""), "own settings"),
            ("pubspec.yaml", Some(overriding.as_str()), "dependency overrides"),
            ("pubspec.yaml", Some("name: shop\ndev_dependencies: {test: {path: x}}"), "runner"),
            ("pubspec.yaml", None, "out of the checks"),
            ("tools/runner/lib/expect.dart", Some(""), "runner"),
            ("tool/ci.sh", Some("true"), "command"),
            ("lib/a.dart", Some("// ignore: a, b, c\n"), "ignore comment"),
            ("lib/a.dart", Some("// ignore: a\nint a = 1; //ignore:a\n"), "ignore comment"),
            ("lib/a.dart", Some("/// ignore_for_file: a\n"), "ignore comment"),
        ] {
            let concerns = concerns_after(file, content);
            assert!(concerns.contains(expected) && concerns.ends_with(file), "{file}: {concerns}");
        }
    }

    #[test]
    fn ordinary_edits_are_none() {
        let adding = format!("{PUBSPEC}dependencies: {{http: any}}");
        assert_eq!(concerns_after("pubspec.yaml", Some(&adding)), "");
        assert_eq!(concerns_after("lib/a.dart", Some("\r\n\r\n// ignore: b,a\r\nint b = 2;")), "");
        assert_eq!(concerns_after("README.md", Some("// ignore: a")), "");
    }
}
