//! Runs a script without root's rights, also where the tests have them.

use crate::dart;
use crate::project::{Project, Ran, run};

/// Root becomes `nobody` in a private mount namespace, with a FUSE device that is open to all
/// and with the Dart SDK, which may lie in root's home, shown beside the workspace.
const DROP_RIGHTS: &str = r#"
    [ "$(id -u)" = 0 ] || PATH=$1/bin:/usr/bin:/bin exec sh -ec "$0"
    cd ..; mkdir -p dev sdk; chown -R 65534:65534 .
    exec unshare --mount sh -ec '
        mount -t tmpfs dev dev; mknod -m 666 dev/fuse c 10 229; mount --bind dev/fuse /dev/fuse
        mount --bind "$1" sdk; PATH=$PWD/sdk/bin:/usr/bin:/bin; cd "$2"
        exec setpriv --reuid 65534 --regid 65534 --clear-groups sh -ec "$0"' "$0" "$1" "$OLDPWD"
"#;

/// Runs `script` in the workspace, with only the system's programs and `dart` on PATH.
pub fn shell(project: &Project, script: &str) -> Ran {
    let mut shell = project.command("sh");
    run(shell.env_remove("XDG_CACHE_HOME").args(["-ec", DROP_RIGHTS, script]).arg(dart::sdk()))
}
