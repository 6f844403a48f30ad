//! For each method: whether the edits give it a target, where it runs, and what is run again
//! without the edits when it finds a problem.

use std::collections::BTreeSet;

use cocode_core::path::WsPath;
use cocode_core::verification::{Method, Outcome};

use super::{DEFECT, Folders, Probe, Round, flat};
use crate::finding::{Finding, Kind};
use crate::methods::{analyze, build, configured, hot_reload, integrity, test};
use crate::side::Side;
use crate::site::{Site, Sources};
use crate::workspace::options::ANALYSIS_OPTIONS;

impl<'a> Round<'a> {
    fn any_edit(&self, matters: impl Fn(&Sources, &WsPath) -> bool) -> bool {
        let sides = [&self.now.sources, &self.before.sources];
        self.request.edited.iter().any(|file| sides.iter().any(|sources| matters(sources, file)))
    }

    /// The packages that were compiled, if the task broke the build.
    pub(super) async fn build(&self) -> Option<Folders> {
        if !self.begin(Method::Build) {
            return None;
        }
        if let Some(line) = &self.commands.build {
            return (self.configured(Method::Build, line).await == DEFECT)
                .then(|| self.affected.clone());
        }
        let mut built = &self.edited;
        let mut now = Finding::default();
        if self.any_edit(build::reads) {
            now = flat(self.compile(&self.now, self.site_now().await, built).await);
            if now.is_clean() {
                built = &self.affected;
                let dependents = &self.affected - &self.edited;
                now.absorb(flat(self.compile(&self.now, self.site_now().await, &dependents).await));
            }
        }
        let suspects = self.suspects(&now);
        let before =
            async { self.compile(&self.before, self.site_before().await, &suspects).await };
        (self.settle(Method::Build, now, before).await == DEFECT).then(|| built.clone())
    }

    async fn compile(
        &self,
        side: &Side<'_>,
        site: Result<Site<'_>, Finding>,
        folders: &Folders,
    ) -> Probe {
        let sources = &self.now.sources;
        let is_program = |file: &&WsPath| !file.in_test_folder() && analyze::covers(sources, file);
        let programs: Vec<_> = self.request.edited.iter().filter(is_program).cloned().collect();
        Ok(build::run(&site?, &side.packages(folders), &programs).await)
    }

    /// The packages that hold the problems of `finding`, or whose check met them.
    fn suspects(&self, finding: &Finding) -> Folders {
        let holder = |file: &str| self.now.sources.packages.owner(&WsPath::new(file).ok()?);
        let folders = finding.problems.iter().flat_map(|problem| {
            [holder(&problem.file).map(|package| &package.folder), Some(&problem.package)]
        });
        folders.flatten().cloned().collect()
    }

    async fn configured(&self, method: Method, line: &str) -> Outcome {
        let now = async {
            if self.request.edited.is_empty() {
                return Ok(Finding::default());
            }
            Ok(configured::run(&self.site_now().await?, &self.now.packages(&self.affected), line)
                .await)
        };
        let before = async {
            let packages = self.before.packages(&self.affected);
            Ok(configured::run(&self.site_before().await?, &packages, line).await)
        };
        self.settle(method, flat(now.await), before).await
    }

    pub(super) async fn test(&self) {
        if !self.begin(Method::Test) {
            return;
        }
        if let Some(line) = &self.commands.test {
            self.configured(Method::Test, line).await;
            return;
        }
        let packages = self.now.packages(&self.affected);
        let mut now = Finding::default();
        if packages.iter().any(|package| test::has_tests(&self.now.sources, package)) {
            now = match self.site_now().await {
                Ok(site) => test::run(&site, &packages, &self.request.edited).await,
                Err(blocked) => blocked,
            };
        }
        let failing = now.problems.iter().map(|problem| problem.package.clone()).collect();
        let old_errors = self.old_compiler_errors(&now);
        let before = async {
            let packages = self.before.packages(&failing);
            let mut before = test::run(&self.site_before().await?, &packages, &[]).await;
            before.absorb(old_errors.await?);
            Ok(before)
        };
        self.settle(Method::Test, now, before).await;
    }

    /// A new test may be the first to import a library that somebody else has broken.
    fn old_compiler_errors(&self, now: &Finding) -> impl Future<Output = Probe> + use<'_, 'a> {
        let compiled_badly = now.problems.iter().any(|problem| problem.kind == Kind::Compile);
        let suspects = self.suspects(now);
        async move {
            match compiled_badly {
                true => self.compile(&self.before, self.site_before().await, &suspects).await,
                false => Ok(Finding::default()),
            }
        }
    }

    /// The packages whose Dart files the analyzer has read.
    pub(super) async fn analyze(&self, folders: &Folders) -> Folders {
        if !self.begin(Method::Analyze) {
            return Folders::new();
        }
        let steers = |sources: &Sources, file: &WsPath| {
            sources.packages.owner(file).is_some()
                && (file.name().starts_with("pubspec") || file.name() == ANALYSIS_OPTIONS)
        };
        let is_dart = |sources: &Sources, file: &WsPath| {
            sources.packages.owner(file).is_some() && file.name().ends_with(".dart")
        };
        let mut now = Finding::default();
        if self.any_edit(steers) || self.any_edit(is_dart) {
            now = match self.site_now().await {
                Ok(site) => analyze::run(&site, &self.now.packages(folders), None).await,
                Err(blocked) => blocked,
            };
            // An excluded file can break those that use it, but their silence says little of it.
            let sources = &self.now.sources;
            now.had_target &= self.any_edit(steers)
                || self.any_edit(|side, file| {
                    analyze::covers(if sources.tree.has(file) { sources } else { side }, file)
                });
        }
        let ran =
            now.obstacle.is_none() && now.problems.iter().all(|one| one.kind != Kind::Unresolved);
        let files: BTreeSet<_> =
            now.problems.iter().filter_map(|one| WsPath::new(&*one.file).ok()).collect();
        let files: Vec<_> =
            files.into_iter().filter(|file| self.before.sources.tree.has(file)).collect();
        let suspects = self.suspects(&now);
        let before = async {
            if files.is_empty() {
                return Ok(Finding::default());
            }
            let packages = self.before.packages(&suspects);
            Ok(analyze::run(&self.site_before().await?, &packages, Some(&files)).await)
        };
        self.settle(Method::Analyze, now, before).await;
        if ran { folders.clone() } else { Folders::new() }
    }

    pub(super) async fn hot_reload(&self) {
        if !self.begin(Method::HotReload) {
            return;
        }
        let (now, mut earlier) = match &self.request.vm_service {
            Some(address) => {
                hot_reload::run(address, &self.now.sources, &self.request.edited).await
            }
            None => Default::default(),
        };
        let old_errors = self.old_compiler_errors(&now);
        let before = async {
            earlier.absorb(old_errors.await?);
            Ok(earlier)
        };
        self.settle(Method::HotReload, now, before).await;
    }

    pub(super) async fn integrity(&self, analyzed: Folders) {
        if !self.begin(Method::Integrity) {
            return;
        }
        let sources = &self.now.sources;
        let was_analyzed = |file: &&WsPath| {
            sources.packages.owner(file).is_some_and(|package| analyzed.contains(&package.folder))
                && analyze::covers(sources, file)
        };
        let files: Vec<_> =
            self.request.edited.iter().filter(|file| !was_analyzed(file)).cloned().collect();
        let before = async { Ok(integrity::run(&self.before.sources.tree, &files)) };
        self.settle(Method::Integrity, integrity::run(&sources.tree, &files), before).await;
    }
}
