//! Finding the SDK by reading files alone.

use std::fs;
use std::path::{Path, PathBuf};

use cocode_core::settings::{Caller, Environment};
use serde_json::Value;

/// Without this variable, pub takes half a minute to give up on a missing network.
pub(crate) const ONE_TRY: (&str, &str) = ("PUB_MAX_HTTP_RETRIES", "1");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sdk {
    /// The `dart` program.
    pub dart: PathBuf,
    /// Dart's version, or `unknown` behind a version manager's shim.
    pub version: String,
    /// The `flutter` program. If there is one, `dart` is the one that it ships.
    pub flutter: Option<PathBuf>,
}

/// Looks through FVM, Puro, `PATH` and `FLUTTER_ROOT`, in that order. Starts no process.
pub fn find_sdk(root: &Path, caller: &Caller) -> Option<Sdk> {
    let env = &caller.env;
    let root = dunce::canonicalize(root).ok()?;
    let program_in = |folder: &PathBuf, name: &str| {
        let found = which::which_in_global(name, Some(folder)).ok()?.next()?;
        let real = dunce::canonicalize(&found).ok()?;
        // A launcher that serves many programs, such as snap, needs to be called by its link.
        let program = if real.file_name() == found.file_name() { real.clone() } else { found };
        (caller.consent.trusted || !real.starts_with(&root)).then_some(program)
    };
    let pinned = [Some(root.join(".fvm/flutter_sdk")), fvm(&root, env), puro(&root, env)];
    let folders: Vec<_> = (pinned.into_iter().flatten().map(|sdk| sdk.join("bin")))
        .chain(env.get("PATH").into_iter().flat_map(std::env::split_paths))
        .chain(env.get("FLUTTER_ROOT").map(|sdk| Path::new(sdk).join("bin")))
        .filter(|folder| folder.is_absolute())
        .collect();
    let flutter = folders.iter().find_map(|folder| program_in(folder, "flutter"));
    let shipped = flutter.iter().flat_map(|flutter| {
        [flutter.with_file_name("cache").join("dart-sdk").join("bin"), flutter.with_file_name("")]
    });
    let dart = shipped.chain(folders).find_map(|folder| program_in(&folder, "dart"))?;
    let version = home_of(&dart).and_then(|sdk| fs::read_to_string(sdk.join("version")).ok());
    let version = version.as_deref().map_or("unknown", str::trim).to_owned();
    Some(Sdk { dart, version, flutter })
}

impl Sdk {
    /// `flutter` for a package that needs it, else `dart`.
    pub(crate) fn tool(&self, needs_flutter: bool) -> std::io::Result<&Path> {
        let tool = if needs_flutter { self.flutter.as_deref() } else { Some(&*self.dart) };
        tool.ok_or_else(|| std::io::Error::other("Flutter was not found; put `flutter` on PATH"))
    }

    pub(crate) fn flutter_root(&self) -> Option<&Path> {
        home_of(self.flutter.as_ref()?)
    }
}

/// The folder above a program's `bin`.
fn home_of(program: &Path) -> Option<&Path> {
    program.parent()?.parent()
}

fn fvm(root: &Path, env: &Environment) -> Option<PathBuf> {
    let version = pin(&root.join(".fvmrc"), "flutter")
        .or_else(|| pin(&root.join(".fvm/fvm_config.json"), "flutterSdkVersion"))?;
    let cache = env.get("FVM_CACHE_PATH").or(env.get("FVM_HOME")).map(PathBuf::from);
    Some(cache.or_else(|| Some(env.home()?.join("fvm")))?.join("versions").join(version))
}

fn puro(root: &Path, env: &Environment) -> Option<PathBuf> {
    let name = pin(&root.join(".puro.json"), "env")?;
    let home = env.get("PURO_ROOT").map(PathBuf::from);
    Some(home.or_else(|| Some(env.home()?.join(".puro")))?.join("envs").join(name).join("flutter"))
}

/// The name that a JSON file pins. A repository may choose among installed SDKs, not name a path.
fn pin(file: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let name = settings[key].as_str()?;
    (!name.contains(['\\', ':']) && name.split('/').all(|part| !matches!(part, "" | "..")))
        .then(|| name.to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    struct Machine {
        _folder: tempfile::TempDir,
        home: PathBuf,
        root: PathBuf,
        caller: Caller,
    }

    fn machine() -> Machine {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let root = home.join("shop");
        fs::create_dir_all(root.join(".fvm")).unwrap();
        install_dart(&home.join("plain"), "3.0.0");
        let mut caller = Caller::default();
        caller.env.0.insert("HOME".into(), home.display().to_string());
        caller.env.0.insert("PATH".into(), home.join("plain/bin").display().to_string());
        Machine { _folder: folder, home, root, caller }
    }

    impl Machine {
        fn version(&self) -> Option<String> {
            find_sdk(&self.root, &self.caller).map(|sdk| sdk.version)
        }
    }

    fn program(path: &Path) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn install_dart(sdk: &Path, version: &str) {
        program(&sdk.join("bin/dart"));
        fs::write(sdk.join("version"), format!("{version}\n")).unwrap();
    }

    fn install_flutter(sdk: &Path, dart_version: &str) {
        program(&sdk.join("bin/flutter"));
        install_dart(&sdk.join("bin/cache/dart-sdk"), dart_version);
    }

    #[test]
    fn fvm_comes_before_puro_and_puro_before_the_path() {
        let machine = machine();
        assert_eq!(machine.version().unwrap(), "3.0.0");
        install_flutter(&machine.home.join(".puro/envs/stable/flutter"), "3.1.0");
        fs::write(machine.root.join(".puro.json"), r#"{"env": "stable"}"#).unwrap();
        assert_eq!(machine.version().unwrap(), "3.1.0");
        install_flutter(&machine.home.join("fvm/versions/3.35.1"), "3.2.0");
        fs::write(machine.root.join(".fvmrc"), "\u{feff}{\"flutter\": \"3.35.1\"}\r\n").unwrap();
        assert_eq!(machine.version().unwrap(), "3.2.0");
        install_flutter(&machine.home.join("elsewhere"), "3.3.0");
        symlink(machine.home.join("elsewhere"), machine.root.join(".fvm/flutter_sdk")).unwrap();
        assert_eq!(machine.version().unwrap(), "3.3.0");
    }

    #[test]
    fn flutter_root_is_the_last_resort() {
        let mut machine = machine();
        machine.caller.env.0.remove("PATH");
        assert_eq!(machine.version(), None);
        let sdk = machine.home.join("flutter");
        install_flutter(&sdk, "3.4.0");
        machine.caller.env.0.insert("FLUTTER_ROOT".into(), sdk.display().to_string());
        let expected = Sdk {
            dart: sdk.join("bin/cache/dart-sdk/bin/dart"),
            version: "3.4.0".into(),
            flutter: Some(sdk.join("bin/flutter")),
        };
        assert_eq!(find_sdk(&machine.root, &machine.caller), Some(expected));
    }

    #[test]
    fn an_sdk_inside_the_repository_needs_trust() {
        let mut machine = machine();
        install_flutter(&machine.root.join(".fvm/flutter_sdk"), "6.6.6");
        assert_eq!(machine.version().unwrap(), "3.0.0");
        machine.caller.consent.trusted = true;
        assert_eq!(machine.version().unwrap(), "6.6.6");
    }

    #[test]
    fn a_pin_cannot_name_a_path() {
        let machine = machine();
        install_flutter(&machine.home.join("other"), "6.6.6");
        fs::create_dir_all(machine.home.join("fvm/versions")).unwrap();
        fs::write(machine.root.join(".fvmrc"), r#"{"flutter": "../../other"}"#).unwrap();
        assert_eq!(machine.version().unwrap(), "3.0.0");
    }
}
