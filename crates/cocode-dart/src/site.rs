//! One place where tools run: the real workspace, or the copy without a task's edits.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use cocode_core::path::WsPath;
use cocode_core::ports::{Command, Confined};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Mutex;
use url::Url;

use crate::finding::Finding;
use crate::sdk::{ONE_TRY, Sdk};
use crate::workspace::{Folder, Packages, Tree};

const NO_SDK: &str = "No Dart SDK was found. Put `dart` or `flutter` on PATH, or pin one with FVM \
    or Puro (an SDK inside the repository needs `cocode trust`), then run `cocode task verify`.";
const NO_FLUTTER: &str = "This needs Flutter, and none was found. Put `flutter` on PATH, or pin \
    one with FVM or Puro, then run `cocode task verify`.";
/// A tool may print more than this, but the rest is dropped.
pub const OUTPUT_LIMIT: u64 = 64 << 20;

/// The files and packages on one side of a task's edits.
pub struct Sources {
    pub tree: Tree,
    pub packages: Packages,
}

impl From<Tree> for Sources {
    fn from(tree: Tree) -> Self {
        Self { packages: Packages::of(&tree), tree }
    }
}

impl Sources {
    /// The one name that Dart knows `file` by when the workspace is at `root`.
    pub fn library_uri(&self, root: &Path, file: &WsPath) -> Option<String> {
        let package = self.packages.owner(file)?;
        let uri = Url::from_file_path(file.under(root)).ok()?;
        let lib = Url::from_directory_path(package.folder.under(root).join("lib")).ok()?;
        Some(match (package.pubspec.name(), uri.as_str().strip_prefix(lib.as_str())) {
            (Some(name), Some(rest)) => format!("package:{name}/{rest}"),
            _ => uri.into(),
        })
    }
}

pub struct Toolchain {
    pub sdk: Option<Sdk>,
    /// cocode's own cache folder, which agents cannot write.
    pub cache: Option<PathBuf>,
    pub search_path: Option<String>,
}

impl Toolchain {
    pub fn sdk(&self) -> io::Result<&Sdk> {
        self.sdk.as_ref().ok_or_else(|| io::Error::other(NO_SDK))
    }
}

pub struct Site<'a> {
    pub confined: &'a dyn Confined,
    pub sources: &'a Sources,
    pub tools: &'a Toolchain,
    /// What `pub get` gave in each folder where it has run.
    pub resolved: &'a Mutex<BTreeMap<Folder, Finding>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Dart,
    Flutter,
}

impl Tool {
    pub fn for_flutter(flutter: bool) -> Self {
        if flutter { Self::Flutter } else { Self::Dart }
    }
}

pub struct Output {
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    pub fn text(&self) -> String {
        [&self.stdout, &self.stderr]
            .iter()
            .flat_map(|text| text.lines())
            .fold(String::new(), |all, line| all + line + "\n")
    }

    /// `finding`, with this run's exit code and text.
    pub fn behind(&self, finding: Finding) -> Finding {
        Finding { exit_code: self.exit_code, output: finding.output + &self.text(), ..finding }
    }
}

impl Site<'_> {
    /// Where children see `folder`.
    pub fn path(&self, folder: &Folder) -> PathBuf {
        folder.under(self.confined.root())
    }

    /// `text` without the workspace's location, which differs between the two sites.
    pub fn relative(&self, text: &str) -> String {
        let root = self.confined.root();
        let uri = Url::from_directory_path(root).map(String::from);
        let text = uri.map_or_else(|()| text.to_owned(), |uri| text.replace(&uri, ""));
        text.replace(root.join("").to_string_lossy().as_ref(), "")
    }

    /// A path that a tool printed, as a workspace path if it is one.
    pub fn file(&self, printed: &str) -> String {
        self.relative(printed).replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// A new folder for one tool's input and output.
    pub fn scratch(&self) -> io::Result<tempfile::TempDir> {
        tempfile::tempdir_in(self.confined.temp())
    }

    pub fn command<A: Into<OsString>>(
        &self,
        tool: Tool,
        folder: &Folder,
        args: impl IntoIterator<Item = A>,
    ) -> io::Result<Command> {
        let sdk = self.tools.sdk()?;
        let program = match tool {
            Tool::Dart => &sdk.dart,
            Tool::Flutter => sdk.flutter.as_ref().ok_or_else(|| io::Error::other(NO_FLUTTER))?,
        };
        let mut command = Command::new(program, args);
        command.folder = Some(self.path(folder));
        Ok(self.with_sdk(command))
    }

    /// Makes the chosen SDK the one that `command` and its children find.
    pub fn with_sdk(&self, mut command: Command) -> Command {
        let mut set = |name: &str, value: &str| command.env.push((name.into(), value.into()));
        set(ONE_TRY.0, ONE_TRY.1);
        set("DASH__SUPPRESS_ANALYTICS", "true");
        set("FLUTTER_SUPPRESS_ANALYTICS", "true");
        let Some(sdk) = &self.tools.sdk else { return command };
        let programs = sdk.flutter.iter().chain([&sdk.dart]);
        let folders = programs.filter_map(|program| program.parent()).map(Path::to_owned);
        let rest = self.tools.search_path.iter().flat_map(std::env::split_paths);
        if let Ok(path) = std::env::join_paths(folders.chain(rest)) {
            set("PATH", &path.to_string_lossy());
        }
        if let Some(flutter) = sdk.flutter_root().filter(|root| root.join("bin/cache").is_dir()) {
            set("FLUTTER_ROOT", &flutter.to_string_lossy());
            // Flutter keeps its lock and stamps here. The programs that the user runs stay as they are.
            let cache = flutter.join("bin").join("cache");
            command
                .grants
                .readable
                .extend(["dart-sdk", "flutter_tools.snapshot"].map(|name| cache.join(name)));
            command.grants.writable.push(cache);
        }
        command
    }

    pub async fn run(&self, command: Command) -> io::Result<Output> {
        let program = command.program.display().to_string();
        let mut child = (self.confined.spawn(command))
            .map_err(|error| io::Error::other(format!("Could not start {program}: {error}")))?;
        let (stdout, stderr, status) =
            tokio::try_join!(drain(child.stdout), drain(child.stderr), child.process.wait())?;
        Ok(Output { exit_code: status.code(), stdout, stderr })
    }
}

async fn drain(pipe: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut head = pipe.take(OUTPUT_LIMIT);
    head.read_to_end(&mut bytes).await?;
    tokio::io::copy(&mut head.into_inner(), &mut tokio::io::sink()).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
