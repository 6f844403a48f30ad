//! Clean-up that also happens when the engine is killed.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// A shell that runs its script once its input closes: on drop, or when this process dies.
pub struct Janitor(Option<Child>);

impl Janitor {
    pub fn new(script: &str, paths: &[&Path]) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("read _; {script}")).arg("cocode-janitor").args(paths);
        shell.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").current_dir("/");
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Self(Some(shell.spawn()?)))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some(mut shell) = self.0.take() {
            let _ = std::thread::Builder::new().spawn(move || shell.wait());
        }
    }
}
