//! The default lists.

use std::path::{Path, PathBuf};

use cocode_core::settings::Environment;

use super::{FileRules, find_outside, resolved};

pub const HOSTS: &[&str] = &[
    "pub.dev",
    "pub.dartlang.org",
    "storage.googleapis.com",
    "github.com",
    "api.github.com",
    "codeload.github.com",
    "*.githubusercontent.com",
    "dl.google.com",
    "maven.google.com",
    "repo.maven.apache.org",
    "repo1.maven.org",
    "services.gradle.org",
    "plugins.gradle.org",
    "plugins-artifacts.gradle.org",
    "cdn.cocoapods.org",
    "cdn.jsdelivr.net",
];

pub const MIRROR_VARIABLES: [&str; 2] = ["PUB_HOSTED_URL", "FLUTTER_STORAGE_BASE_URL"];

/// Shell start-up files are here because people export keys in them.
const SECRETS_IN_HOME: &str = ".ssh .gnupg .password-store .pki .netrc .git-credentials \
    .aws .azure .kube .docker .oci .terraform.d .vault-token .fly .fastlane .appstoreconnect \
    .npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml \
    .m2/settings.xml .gradle/gradle.properties .pub-cache/credentials.json .android/adbkey \
    .claude .claude.json .codex .gemini .qwen .copilot .cursor .continue .aider.conf.yml \
    .env .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history \
    .mozilla .thunderbird .var/app .Xauthority Library/Keychains Library/Cookies Library/Mail";

const SECRETS_IN_APP_FOLDERS: &str = "dart gcloud gh hub glab-cli git/credentials configstore \
    shorebird op 1Password rclone containers/auth.json github-copilot opencode anthropic fish \
    keyrings kwalletd google-chrome Google/Chrome chromium BraveSoftware Firefox Code Cursor Slack";

const GRADLE_CACHES: &str = "caches wrapper daemon native workers notifications .tmp";

fn variable_or(env: &Environment, name: &str, in_home: &str) -> Option<PathBuf> {
    let named = env.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(env.home()?.join(in_home)))
}

/// Dart's tools keep their caches in the home folder, except on Windows.
fn dart_cache(env: &Environment, name: &str, in_home: &str, on_windows: &str) -> Option<PathBuf> {
    match env.get("LOCALAPPDATA").filter(|_| cfg!(windows) && env.get(name).is_none()) {
        Some(local) => Some(Path::new(local).join(on_windows)),
        None => variable_or(env, name, in_home),
    }
}

/// Where programs keep their settings and data, on any OS.
fn app_folders(env: &Environment) -> Vec<PathBuf> {
    let named = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA"];
    let usual = [".config", ".local/share", "Library/Application Support"];
    let named = named.iter().filter_map(|name| env.get(name).map(PathBuf::from));
    named.chain(usual.iter().filter_map(|folder| Some(env.home()?.join(folder)))).collect()
}

/// The engine's socket and cocode's settings. No list can open these.
pub fn own_folders(env: &Environment) -> Vec<PathBuf> {
    let settings = app_folders(env).into_iter().map(|folder| folder.join("cocode"));
    let all = settings.chain(env.get("COCODE_HOME").map(PathBuf::from));
    all.chain([cocode_core::engine::runtime_dir()]).map(|path| resolved(&path)).collect()
}

pub fn hide_secrets(files: &mut FileRules, env: &Environment) {
    if cfg!(unix) {
        // Sockets live in these, and the engine's own keys can be read in /proc.
        ["/tmp", "/run", "/proc", "/dev"].iter().for_each(|path| files.hide(Path::new(path)));
    }
    if let Some(home) = env.home() {
        files.reveal(home);
        SECRETS_IN_HOME.split_whitespace().for_each(|name| files.hide(&home.join(name)));
    }
    for folder in app_folders(env) {
        SECRETS_IN_APP_FOLDERS.split_whitespace().for_each(|name| files.hide(&folder.join(name)));
    }
    let sockets = ["XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"].iter().filter_map(|name| env.get(name));
    sockets.for_each(|path| files.hide(Path::new(path)));
}

pub fn open_tool_caches(files: &mut FileRules, env: &Environment, root: &Path) {
    let searched = std::env::split_paths(env.get("PATH").unwrap_or_default());
    let tools = ["dart", "flutter"].iter().filter_map(|name| find_outside(root, env, name));
    searched.chain(tools).chain([root.to_owned()]).for_each(|path| files.reveal(&path));

    if let Some(cache) = dart_cache(env, "PUB_CACHE", ".pub-cache", r"Pub\Cache") {
        files.allow_writing(&cache);
        // Globally activated programs run later with no boundary.
        files.keep_read_only(&cache.join("bin"));
        files.keep_read_only(&cache.join("global_packages"));
    }
    let analyzer =
        dart_cache(env, "ANALYZER_STATE_LOCATION_OVERRIDE", ".dartServer", ".dartServer");
    let telemetry = env.home().map(|home| home.join(".dart-tool"));
    analyzer.iter().chain(&telemetry).for_each(|path| files.allow_writing(path));

    let launcher = find_outside(root, env, "flutter");
    let beside_launcher = launcher.as_deref().and_then(Path::parent).map(|bin| bin.join("cache"));
    let in_named_sdk = env.get("FLUTTER_ROOT").map(|sdk| Path::new(sdk).join("bin/cache"));
    for cache in beside_launcher.iter().chain(&in_named_sdk).filter(|cache| cache.is_dir()) {
        // Flutter takes a lock and writes stamps here on every run.
        files.allow_writing(cache);
        let programs = ["dart-sdk", "flutter_tools.snapshot"].map(|name| cache.join(name));
        programs.iter().filter(|path| path.exists()).for_each(|path| files.keep_read_only(path));
    }
    if let Some(gradle) = variable_or(env, "GRADLE_USER_HOME", ".gradle").filter(|p| p.is_dir()) {
        GRADLE_CACHES.split_whitespace().for_each(|name| files.allow_writing(&gradle.join(name)));
    }
    let flutter_state = variable_or(env, "XDG_CONFIG_HOME", ".config")
        .map(|settings| settings.join("flutter/tool_state"));
    let if_present = [
        ".flutter",
        ".flutter_tool_state",
        ".cocoapods/repos",
        "Library/Caches/CocoaPods",
        "Library/Developer/Xcode/DerivedData",
    ];
    let if_present = if_present.iter().filter_map(|name| Some(env.home()?.join(name)));
    let present = if_present.chain(flutter_state).filter(|path| path.exists());
    present.for_each(|path| files.allow_writing(&path));
}
