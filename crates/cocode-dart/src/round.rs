//! One pass over the methods: in which order they run, on which packages, and what each is
//! compared with.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use cocode_core::path::WsPath;
use cocode_core::ports::{CheckRequest, CheckRun};
use cocode_core::settings::CheckSettings;
use cocode_core::verification::{FailureClass, Method, Outcome};
use parking_lot::Mutex;

use crate::caches::Caches;
use crate::finding::{Finding, Kind};
use crate::methods::{analyze, build, configured, integrity, test};
use crate::side::Side;
use crate::site::{Site, Sources, Toolchain};
use crate::workspace::options::ANALYSIS_OPTIONS;
use crate::workspace::{Folder, Stamp, Tree};
use crate::{blame, concerns};

type Folders = BTreeSet<Folder>;
/// An error is a finding too, made before any tool could run.
type Probe = Result<Finding, Finding>;

const DEFECT: Outcome = Outcome::Failed(FailureClass::CodeDefect);

pub struct Round<'a> {
    request: &'a CheckRequest,
    run: &'a dyn CheckRun,
    commands: &'a CheckSettings,
    now: Side<'a>,
    before: Side<'a>,
    /// The packages that hold an edited file.
    edited: Folders,
    /// Those, and their dependents.
    affected: Folders,
    caches: Caches,
    /// The sources as the round began, if it may start over.
    stamp: Option<Stamp>,
    unreadable_history: Option<io::Error>,
    unreported: Mutex<Vec<Method>>,
    overtaken: Mutex<bool>,
}

impl<'a> Round<'a> {
    pub fn new(
        request: &'a CheckRequest,
        run: &'a dyn CheckRun,
        tools: &'a Toolchain,
        commands: &'a CheckSettings,
        now: Sources,
    ) -> Self {
        let files = request.edited.iter();
        let originals: io::Result<BTreeMap<_, _>> = (files.clone())
            .filter(|file| integrity::has_parser(file))
            .map(|file| Ok((file.clone(), run.original(file)?)))
            .collect();
        let (originals, unreadable_history) = match originals {
            Ok(originals) => (originals, None),
            Err(error) => (BTreeMap::new(), Some(error)),
        };
        let before = Sources::from(now.tree.with(originals));
        let affected = now.packages.affected(&before.packages, files.clone());
        let edited =
            files.filter_map(|file| Some(now.packages.owner(file)?.folder.clone())).collect();
        let now = Side::new(now, tools);
        Self {
            caches: Caches::of(run.root(), tools.cache.as_deref(), &now.packages(&affected)),
            before: Side::new(before, tools),
            stamp: None,
            unreported: Mutex::default(),
            overtaken: Mutex::default(),
            request,
            run,
            commands,
            now,
            edited,
            affected,
            unreadable_history,
        }
    }

    /// Reports on `methods`, and returns those that must run again on the latest sources.
    pub async fn check(mut self, methods: Vec<Method>, may_restart: bool) -> Vec<Method> {
        self.stamp = may_restart.then(|| self.now.sources.tree.stamp());
        *self.unreported.get_mut() = methods;
        let (now, before) = (&self.now.sources, &self.before.sources);
        for concern in concerns::find(now, before, &self.request.edited, self.commands) {
            self.run.concern(concern);
        }
        if let Some(error) = &self.unreadable_history {
            self.run.concern(format!("its history could not be read: {error}"));
        }

        // A build takes a fraction of the others' time, and code that fails it needs no more.
        let broken = self.build().await;
        let analyzed = broken.as_ref().unwrap_or(&self.affected);
        let ((), analysis) = tokio::join!(
            async {
                if broken.is_none() {
                    self.test().await;
                }
            },
            self.analyze(analyzed)
        );
        self.hot_reload().await;
        self.integrity(analysis).await;

        match tokio::join!(self.now.close(), self.before.close()).0 {
            Ok(true) => self.caches.seal(),
            Ok(false) => {}
            Err(error) => {
                self.run.concern(format!("what the checks wrote was not recorded: {error}"))
            }
        }
        if self.overtaken.into_inner() { self.unreported.into_inner() } else { Vec::new() }
    }

    fn begin(&self, method: Method) -> bool {
        let wanted = self.unreported.lock().contains(&method);
        if wanted {
            self.run.begin(method);
        }
        wanted
    }

    async fn site_now(&self) -> Result<Site<'_>, Finding> {
        let confine = async {
            self.caches.discard_unsealed()?;
            self.run.confine().await
        };
        self.now.enter(confine).await
    }

    async fn site_before(&self) -> Result<Site<'_>, Finding> {
        self.before.enter(async { self.run.confine_without_edits().await }).await
    }

    /// Judges and reports. `before` is awaited only if there is a problem to place.
    async fn settle(
        &self,
        method: Method,
        now: Finding,
        before: impl Future<Output = Probe>,
    ) -> Outcome {
        let before = if now.problems.is_empty() { Finding::default() } else { flat(before.await) };
        let report = blame::judge(method, &now, &before);
        let outcome = report.result.outcome;
        // Someone else's half-finished edit may have been there for one run and not the other.
        let moved = |stamp: &Stamp| *stamp != Tree::scan(self.run.root()).stamp();
        if outcome == DEFECT && self.stamp.as_ref().is_some_and(moved) {
            *self.overtaken.lock() = true;
        } else {
            self.unreported.lock().retain(|other| *other != method);
            now.concerns.into_iter().for_each(|concern| self.run.concern(concern));
            self.run.report(report);
        }
        outcome
    }

    fn any_edit(&self, matters: impl Fn(&Sources, &WsPath) -> bool) -> bool {
        let sides = [&self.now.sources, &self.before.sources];
        self.request.edited.iter().any(|file| sides.iter().any(|sources| matters(sources, file)))
    }

    /// The packages that were compiled, if the task broke the build.
    async fn build(&self) -> Option<Folders> {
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
            if now.problems.is_empty() && now.obstacle.is_none() {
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

    async fn test(&self) {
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
    async fn analyze(&self, folders: &Folders) -> Folders {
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

    async fn hot_reload(&self) {
        if self.begin(Method::HotReload) {
            let now = match &self.request.vm_service {
                Some(_) => Finding::no_tool("This version cannot hot reload."),
                None => Finding::default(),
            };
            self.settle(Method::HotReload, now, async { Ok(Finding::default()) }).await;
        }
    }

    async fn integrity(&self, analyzed: Folders) {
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

fn flat(probe: Probe) -> Finding {
    probe.unwrap_or_else(|blocked| blocked)
}
