//! Packages, and which of them an edit can break.

use std::collections::{BTreeMap, BTreeSet};

use cocode_core::path::WsPath;
use serde_json::{Map, Value};

use super::{Folder, Tree};

/// A `pubspec.yaml`. One that does not parse is empty here, and pub says what is wrong with it.
#[derive(Clone, Default)]
pub struct Pubspec(Value);

impl Pubspec {
    pub fn parse(text: &str) -> Self {
        Self(serde_saphyr::from_str(text).unwrap_or_default())
    }

    pub fn name(&self) -> Option<&str> {
        self.0["name"].as_str()
    }

    pub fn section(&self, key: &str) -> &Value {
        &self.0[key]
    }

    fn names_in(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0[key].as_object().into_iter().flat_map(Map::keys).map(String::as_str)
    }

    /// Where the dependency `name` comes from, or null.
    pub fn dependency(&self, name: &str) -> &Value {
        let sections = ["dependency_overrides", "dev_dependencies", "dependencies"];
        sections.into_iter().find_map(|key| self.0[key].get(name)).unwrap_or(&Value::Null)
    }

    pub fn names_flutter(&self) -> bool {
        let from_flutter = |key| {
            self.0[key].as_object().is_some_and(|all| all.values().any(|on| on["sdk"] == "flutter"))
        };
        from_flutter("dependencies") || from_flutter("dev_dependencies")
    }

    fn is_member(&self) -> bool {
        self.0["resolution"] == "workspace"
    }
}

#[derive(Clone)]
pub struct Package {
    pub folder: Folder,
    pub pubspec: Pubspec,
    /// Where pub resolves it: the root of its pub workspace, or its own folder.
    pub resolver: Folder,
    /// Whether it needs Flutter, itself or through another package here.
    pub flutter: bool,
    /// Its Dart files, without those of packages nested in it.
    pub files: Vec<WsPath>,
}

impl Package {
    /// Whether `file` lies in the folder `name` at this package's top.
    pub fn holds_in(&self, name: &str, file: &WsPath) -> bool {
        let top = self.folder.relative(file).and_then(|rest| rest.split_once('/'));
        top.is_some_and(|(folder, _)| folder == name)
    }

    fn uses(&self, section: &str, names: &BTreeSet<String>) -> bool {
        self.pubspec.names_in(section).any(|name| names.contains(name))
    }
}

pub struct Packages(BTreeMap<Folder, Package>);

impl Packages {
    pub fn of(tree: &Tree) -> Self {
        let mut pubspecs: Vec<_> =
            tree.sources().filter(|at| at.name() == "pubspec.yaml").collect();
        pubspecs.sort_by_key(|path| path.as_str().len());
        let mut all = Self(BTreeMap::new());
        for path in pubspecs {
            // A pubspec among another package's sources is a fixture, and must not hide them.
            let is_fixture = |outer: &Package| {
                ["lib", "bin", "test"].iter().any(|name| outer.holds_in(name, path))
            };
            if !all.owner(path).is_some_and(is_fixture) {
                all.add(path, Pubspec::parse(&tree.text(path).unwrap_or_default()));
            }
        }
        for file in tree.sources().filter(|path| path.name().ends_with(".dart")) {
            let folder = all.owner(file).map(|package| package.folder.clone());
            if let Some(package) = folder.and_then(|folder| all.0.get_mut(&folder)) {
                package.files.push(file.clone());
            }
        }
        let on_flutter = all.iter().filter(|package| package.flutter);
        for folder in all.dependents(on_flutter.filter_map(|package| package.pubspec.name())) {
            all.0.entry(folder).and_modify(|package| package.flutter = true);
        }
        all
    }

    fn add(&mut self, path: &WsPath, pubspec: Pubspec) {
        let folder = Folder::of(path);
        let mut outer = Folder::above(path).filter_map(|folder| self.get(&folder));
        let workspace = outer.find(|outer| outer.pubspec.section("workspace").is_array());
        let resolver = match workspace {
            Some(workspace) if pubspec.is_member() => workspace.resolver.clone(),
            _ => folder.clone(),
        };
        let flutter = pubspec.names_flutter();
        self.0
            .insert(folder.clone(), Package { folder, pubspec, resolver, flutter, files: vec![] });
    }

    pub fn iter(&self) -> impl Iterator<Item = &Package> {
        self.0.values()
    }

    pub fn get(&self, folder: &Folder) -> Option<&Package> {
        self.0.get(folder)
    }

    pub fn owner(&self, file: &WsPath) -> Option<&Package> {
        Folder::above(file).find_map(|folder| self.get(&folder))
    }

    /// The packages that hold `edited`, and all that depend on them, now or `before` the edits.
    pub fn affected<'a>(
        &self,
        before: &Self,
        edited: impl Iterator<Item = &'a WsPath> + Clone,
    ) -> BTreeSet<Folder> {
        let mut folders = BTreeSet::new();
        let mut names = BTreeSet::new();
        for (all, file) in
            [self, before].into_iter().flat_map(|all| edited.clone().map(move |file| (all, file)))
        {
            let Some(owner) = all.owner(file) else { continue };
            folders.insert(owner.folder.clone());
            if !owner.holds_in("test", file) {
                names.extend(owner.pubspec.name());
            }
            if owner.folder.relative(file).is_some_and(|name| name.starts_with("pubspec")) {
                let members = all.iter().filter(|package| package.resolver == owner.folder);
                folders.extend(members.map(|member| member.folder.clone()));
            }
        }
        folders.extend(self.dependents(names.into_iter()));
        folders.retain(|folder| self.0.contains_key(folder));
        folders
    }

    /// Path dependencies, pub workspaces and Melos all link packages under their own names.
    fn dependents<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<Folder> {
        let mut names: BTreeSet<_> = names.map(str::to_owned).collect();
        loop {
            let reached = self.iter().filter(|package| package.uses("dependencies", &names));
            let reached: Vec<_> = reached.filter_map(|package| package.pubspec.name()).collect();
            if reached.iter().all(|name| names.contains(*name)) {
                break;
            }
            names.extend(reached.into_iter().map(str::to_owned));
        }
        let uses = |package: &&Package| {
            package.uses("dependencies", &names) || package.uses("dev_dependencies", &names)
        };
        self.iter().filter(uses).map(|package| package.folder.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packages(pubspecs: &[(&str, &str)]) -> Packages {
        let empty = tempfile::tempdir().unwrap();
        let file = |(path, text): &(&str, &str)| {
            (WsPath::new(*path).unwrap(), Some(text.as_bytes().to_vec()))
        };
        Packages::of(&Tree::scan(empty.path()).with(pubspecs.iter().map(file).collect()))
    }

    fn affected(now: &Packages, before: &Packages, edited: &str) -> String {
        let edited = [WsPath::new(edited).unwrap()];
        let folders = now.affected(before, edited.iter()).into_iter();
        let name = |folder: Folder| folder.0.map_or(".".into(), |path| path.to_string());
        folders.map(name).collect::<Vec<_>>().join(" ")
    }

    fn monorepo() -> Packages {
        packages(&[
            ("pubspec.yaml", "name: _\nworkspace: [core, ui]"),
            ("core/pubspec.yaml", "\u{feff}name: core\r\nresolution: workspace\r\n"),
            (
                "ui/pubspec.yaml",
                "name: ui\nresolution: workspace\ndependencies: {core: any, flutter: {sdk: flutter}}",
            ),
            ("app/pubspec.yaml", "name: app\ndependencies: {ui: {path: ../ui}}"),
            ("melos/pubspec.yaml", "name: kit\ndev_dependencies: {core: ^1.0.0}"),
            ("far/pubspec.yaml", "name: far\ndependencies: {kit: ^1.0.0}"),
            ("core/lib/src/pubspec.yaml", "name: decoy"),
        ])
    }

    #[test]
    fn an_edit_reaches_its_package_and_every_kind_of_dependent() {
        let all = monorepo();
        assert_eq!(affected(&all, &all, "core/lib/src/a.dart"), "app core melos ui");
        assert_eq!(affected(&all, &all, "app/lib/main.dart"), "app");
        assert_eq!(affected(&all, &all, "core/test/a_test.dart"), "core");
        assert_eq!(affected(&all, &all, "README.md"), ".");
        assert_eq!(affected(&all, &all, "pubspec.lock"), ". core ui");
    }

    #[test]
    fn members_resolve_at_the_root_and_flutter_spreads_to_dependents() {
        let all = monorepo();
        let owner = |file: &str| all.owner(&WsPath::new(file).unwrap()).unwrap();
        assert_eq!(owner("ui/a").resolver, Folder(None));
        assert_eq!(owner("app/a").resolver, owner("app/a").folder);
        assert_eq!([owner("core/a"), owner("app/a")].map(|one| one.flutter), [false, true]);
    }

    #[test]
    fn a_renamed_or_removed_package_still_reaches_its_dependents() {
        let app = ("app/pubspec.yaml", "name: app\ndependencies: {core: {path: ../core}}");
        let before = packages(&[app, ("core/pubspec.yaml", "name: core")]);
        let renamed = packages(&[app, ("core/pubspec.yaml", "name: base")]);
        assert_eq!(affected(&renamed, &before, "core/pubspec.yaml"), "app core");
        assert_eq!(affected(&packages(&[app]), &before, "core/pubspec.yaml"), "app");
    }
}
