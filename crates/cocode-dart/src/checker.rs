//! The [`Checker`] for Dart and Flutter.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cocode_core::path::WsPath;
use cocode_core::ports::{CheckRequest, CheckRun, Checker, CommandReport, Confined};
use cocode_core::settings::{Caller, Environment};
use cocode_core::verification::Method;

use crate::blame;
use crate::caches::Caches;
use crate::finding::{Finding, list};
use crate::methods::resolve::resolve;
use crate::methods::{analyze, configured};
use crate::round::Round;
use crate::sdk::find_sdk;
use crate::site::{Site, Sources, Toolchain};
use crate::workspace::{Package, Tree};

/// How often the checks start over because someone else changed the sources under them.
const RESTARTS: u32 = 3;
const DIAGNOSTICS: usize = 50;

/// Cheap to make: the SDK and the packages are looked for each time that it checks.
pub fn checker(root: &Path, caller: &Caller) -> Arc<dyn Checker> {
    Arc::new(DartChecker { root: root.to_owned(), caller: caller.clone() })
}

struct DartChecker {
    root: PathBuf,
    caller: Caller,
}

impl DartChecker {
    fn toolchain(&self) -> Toolchain {
        Toolchain {
            sdk: find_sdk(&self.root, &self.caller),
            cache: cache_folder(&self.caller.env).map(|cache| cache.join("cocode")),
            search_path: self.caller.env.get("PATH").map(str::to_owned),
        }
    }

    async fn sources(&self) -> Sources {
        let root = self.root.clone();
        let scan = tokio::task::spawn_blocking(move || Tree::scan(&root).into());
        scan.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}

fn cache_folder(env: &Environment) -> Option<PathBuf> {
    let named = env.get(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
    let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let named = named.map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(env.home()?.join(usual)))
}

#[async_trait]
impl Checker for DartChecker {
    async fn check(&self, request: &CheckRequest, run: &dyn CheckRun) {
        let tools = self.toolchain();
        let mut methods = request.methods.clone();
        for restarts_left in (0..=RESTARTS).rev() {
            let commands = &self.caller.settings.checks;
            let round = Round::new(request, run, &tools, commands, self.sources().await);
            methods = round.check(methods, restarts_left > 0).await;
            if methods.is_empty() {
                return;
            }
        }
    }

    fn judges(&self, path: &WsPath) -> bool {
        [".dart", ".yaml"].iter().any(|ending| path.name().ends_with(ending))
    }

    async fn prepare_commands(&self, confined: &dyn Confined) -> io::Result<()> {
        let (tools, sources) = (self.toolchain(), self.sources().await);
        let mut packages: Vec<_> = sources.packages.iter().collect();
        Caches::of(&self.root, tools.cache.as_deref(), &packages).discard_unsealed()?;
        // Pub writes its configuration anew. A command that needs a package that does not resolve
        // will say so itself.
        packages.retain(|package| package.resolver.under(&self.root).join(".dart_tool").is_dir());
        let resolved = &Default::default();
        resolve(&Site { confined, sources: &sources, tools: &tools, resolved }, &packages).await;
        Ok(())
    }

    async fn command(&self, line: &str, confined: &dyn Confined) -> CommandReport {
        let (tools, sources) = (&self.toolchain(), &self.sources().await);
        let site = Site { confined, sources, tools, resolved: &Default::default() };
        let finding = configured::shell(&site, line).await.unwrap_or_else(Finding::from);
        // A criterion is meant to fail without the task's edits, so there is nobody else to blame.
        let report = blame::judge(Method::Test, &finding, &Finding::default());
        let (outcome, exit_code) = (report.result.outcome, report.result.exit_code);
        CommandReport { outcome, exit_code, raw: finding.output, advice: report.advice }
    }

    async fn diagnostics(&self, paths: &[WsPath], confined: &dyn Confined) -> io::Result<String> {
        let (tools, sources) = (self.toolchain(), self.sources().await);
        let is_wanted =
            |file: &&WsPath| paths.iter().any(|path| path == *file || file.below(path).is_some());
        let files: Vec<_> = sources.tree.sources().filter(is_wanted).cloned().collect();
        let holds_one = |package: &&Package| {
            let mut owners = files.iter().filter_map(|file| sources.packages.owner(file));
            paths.is_empty() || owners.any(|owner| owner.folder == package.folder)
        };
        let packages: Vec<_> = sources.packages.iter().filter(holds_one).collect();
        if packages.is_empty() {
            return Ok("There is no Dart file of a package here to analyze.\n".into());
        }
        let site =
            Site { confined, sources: &sources, tools: &tools, resolved: &Default::default() };
        let finding = analyze::run(&site, &packages, (!paths.is_empty()).then_some(&files)).await;
        match (finding.problems.as_slice(), finding.obstacle) {
            ([], Some(_)) => Err(io::Error::other(finding.output)),
            ([], None) => Ok(finding.output),
            (problems, _) => Ok(list(problems, DIAGNOSTICS)),
        }
    }
}
