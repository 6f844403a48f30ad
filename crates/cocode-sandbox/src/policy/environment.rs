//! The variables that a child inherits. Names are exact, since a prefix would let keys through.

use std::path::Path;

use cocode_core::settings::Environment;

const PASSED: &str = "PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES TZ CI \
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NIX_LD NIX_LD_LIBRARY_PATH \
    PUB_CACHE PUB_HOSTED_URL PUB_MAX_HTTP_RETRIES DASH__SUPPRESS_ANALYTICS \
    ANALYZER_STATE_LOCATION_OVERRIDE FLUTTER_ROOT FLUTTER_STORAGE_BASE_URL FVM_CACHE_PATH PURO_ROOT \
    JAVA_HOME ANDROID_HOME ANDROID_SDK_ROOT GRADLE_USER_HOME DEVELOPER_DIR CHROME_EXECUTABLE";

const PASSED_ON_WINDOWS: &str = "PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR OS USERNAME \
    USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) \
    PROGRAMW6432 PSMODULEPATH PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS";

/// A confined child gets cocode's proxy in their place.
const PROXY: &str = "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy";

pub fn scrubbed(caller: &Environment, temp: &Path, confined: bool) -> Vec<(String, String)> {
    let lists = [(PASSED, true), (PASSED_ON_WINDOWS, cfg!(windows)), (PROXY, !confined)];
    let names = lists.iter().filter(|(_, wanted)| *wanted).flat_map(|(l, _)| l.split_whitespace());
    let inherited = names.filter_map(|name| Some((name, caller.get(name)?.to_owned())));
    let temp = ["TMPDIR", "TMP", "TEMP"].map(|name| (name, temp.display().to_string()));
    let all = inherited.chain(temp).chain([("TERM", "dumb".to_owned())]);
    all.map(|(name, value)| (name.to_owned(), value)).collect()
}
