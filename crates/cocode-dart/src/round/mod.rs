//! One pass over the methods: their order, and how each finding becomes a report.

mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use cocode_core::ports::{CheckRequest, CheckRun};
use cocode_core::settings::CheckSettings;
use cocode_core::verification::{FailureClass, Method, Outcome};
use parking_lot::Mutex;

use crate::caches::Caches;
use crate::finding::Finding;
use crate::methods::integrity;
use crate::side::Side;
use crate::site::{Site, Sources, Toolchain};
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
}

fn flat(probe: Probe) -> Finding {
    probe.unwrap_or_else(|blocked| blocked)
}
