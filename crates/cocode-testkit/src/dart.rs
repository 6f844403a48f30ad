//! Small, real Dart packages that resolve with no network.
//!
//! ```no_run
//! # use cocode_testkit::dart::Package;
//! Package::new("shop")
//!     .file("lib/cart.dart", "int total() => 3;\n")
//!     .test("cart", "test('adds up', () => expect(total(), 3));")
//!     .write("workspace".as_ref());
//! ```

use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::project::write_file;

/// A path package named `test` that runs test functions and speaks the real runner's protocol.
const RUNNER: [(&str, &str); 3] = [
    ("pubspec.yaml", include_str!("../dart/test/pubspec.yaml")),
    ("lib/test.dart", include_str!("../dart/test/lib/test.dart")),
    ("bin/test.dart", include_str!("../dart/test/bin/test.dart")),
];
/// Hidden, so that it is no package of the workspace, and inside it, so that a sandbox shows it.
const RUNNER_FOLDER: &str = ".vendor/test";

#[derive(Clone, Default)]
pub struct Package {
    name: String,
    folder: String,
    pubspec: String,
    dependencies: String,
    files: Vec<(String, String)>,
    has_runner: bool,
}

impl Package {
    /// A package at the workspace's root.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Puts the package in this folder of the workspace.
    pub fn in_folder(self, folder: &str) -> Self {
        Self { folder: format!("{folder}/"), ..self }
    }

    /// A top-level line for `pubspec.yaml`, such as `resolution: workspace`.
    pub fn pubspec(mut self, line: &str) -> Self {
        self.pubspec += &format!("{line}\n");
        self
    }

    /// `source` is YAML, such as `any` or `{path: ../core}`.
    pub fn depends_on(mut self, name: &str, source: &str) -> Self {
        self.dependencies += &format!("  {name}: {source}\n");
        self
    }

    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.files.push((path.into(), text.into()));
        self
    }

    /// Depends on the runner, which gives `test`, `group`, `expect(actual, value)` and `skip:`.
    pub fn with_runner(self) -> Self {
        Self { has_runner: true, ..self }
    }

    /// `test/NAME_test.dart`, which imports `lib/NAME.dart` and has `body` as its `main`.
    pub fn test(self, name: &str, body: &str) -> Self {
        let imports = format!(
            "import 'package:{}/{name}.dart';\nimport 'package:test/test.dart';",
            self.name
        );
        let source = format!("{imports}\n\nvoid main() {{\n  {body}\n}}\n");
        self.with_runner().file(&format!("test/{name}_test.dart"), &source)
    }

    pub fn write(&self, workspace: &Path) {
        let put = |path: String, text: &str| write_file(&workspace.join(path), text.as_bytes());
        let Self { name, folder, pubspec, dependencies, .. } = self;
        let mut pubspec =
            format!("name: {name}\npublish_to: none\nenvironment:\n  sdk: ^3.6.0\n{pubspec}");
        if !dependencies.is_empty() {
            pubspec += &format!("dependencies:\n{dependencies}");
        }
        if self.has_runner {
            let up = "../".repeat(folder.matches('/').count());
            pubspec += &format!("dev_dependencies:\n  test:\n    path: {up}{RUNNER_FOLDER}\n");
            RUNNER.iter().for_each(|(path, text)| put(format!("{RUNNER_FOLDER}/{path}"), text));
        }
        put(format!("{folder}pubspec.yaml"), &pubspec);
        self.files.iter().for_each(|(path, text)| put(format!("{folder}{path}"), text));
    }
}

/// The `dart` on this process's PATH.
pub fn program() -> PathBuf {
    which::which("dart").expect("`dart` is not on PATH; scripts/test installs it")
}

/// The folder of the SDK that [`program`] belongs to.
pub fn sdk() -> PathBuf {
    let dart = program().canonicalize().expect("find the Dart SDK");
    dart.ancestors().nth(2).expect("dart lies in the SDK's bin").to_owned()
}

/// Variables that keep Dart's tools quiet and off the network. Add PATH and a scratch HOME.
pub fn environment() -> [(&'static str, String); 4] {
    // Tests share the analyzer's summary of the SDK, which takes it seconds to make.
    let cache = std::env::current_exe().expect("find the test binary").with_file_name("dart-cache");
    [
        ("CI", "true".into()),
        ("DASH__SUPPRESS_ANALYTICS", "true".into()),
        ("PUB_HOSTED_URL", format!("http://127.0.0.1:{}", closed_port())),
        ("XDG_CACHE_HOME", cache.display().to_string()),
    ]
}

/// A loopback port that this process holds and never listens on, so connecting is refused.
pub fn closed_port() -> u16 {
    use std::net::{TcpListener, TcpStream};
    static HELD: std::sync::LazyLock<(TcpStream, TcpListener)> = std::sync::LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").expect("bind a loopback port");
        let address = listener.local_addr().expect("read the port");
        (TcpStream::connect(address).expect("connect on loopback"), listener)
    });
    HELD.0.local_addr().expect("read the port").port()
}

/// A Dart program that runs with its VM service on until this is dropped.
pub struct RunningApp {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    pub vm_service: String,
}

impl RunningApp {
    /// Returns once `entry`, a file of a package in `folder`, has printed `ready`.
    pub fn start(folder: &Path, home: &Path, entry: &str) -> Self {
        let mut process = Command::new(program())
            .args(["run", "--enable-vm-service=0/127.0.0.1", "--no-serve-devtools", entry])
            .current_dir(folder)
            .env_clear()
            .envs(environment())
            .env("HOME", home)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("start dart");
        let lines = BufReader::new(process.stdout.take().expect("stdout is piped")).lines();
        let mut app = Self { process, lines, vm_service: String::new() };
        app.vm_service = app.wait_for("The Dart VM service is listening on ");
        app.wait_for("ready");
        app
    }

    /// Waits for a line that starts with `start`, and gives the rest of it.
    pub fn wait_for(&mut self, start: &str) -> String {
        let mut lines = self.lines.by_ref().map_while(Result::ok);
        let rest = lines.find_map(|line| Some(line.strip_prefix(start)?.to_owned()));
        rest.unwrap_or_else(|| panic!("the app ended without printing {start:?}"))
    }
}

impl Drop for RunningApp {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Installs at `sdk` a stand-in for Flutter, built on the real Dart SDK. It takes the commands
/// and options that flutter_tools takes, and has a `flutter` package with one function, `text`.
#[cfg(unix)]
pub fn install_flutter(sdk: &Path) {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};
    Package::new("flutter")
        .in_folder("packages/flutter")
        .file("lib/widgets.dart", "String text(String data) => data;\n")
        .file("../../bin/flutter", include_str!("../dart/flutter.sh"))
        .file("../../bin/adapter.dart", include_str!("../dart/flutter_adapter.dart"))
        .file("../../bin/cache/flutter.version.json", r#"{"flutterVersion": "3.44.0"}"#)
        .write(sdk);
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(sdk.join("bin/flutter"), executable).expect("make it executable");
    symlink(self::sdk(), sdk.join("bin/cache/dart-sdk")).expect("link the Dart SDK");
}
