//! What a child may write, see, reach and inherit. The same on every OS.

mod defaults;
mod environment;
mod files;
mod hosts;

use std::io;
use std::path::{Path, PathBuf};

use cocode_core::ports::Denial;
use cocode_core::settings::{Caller, Environment, SandboxSettings};

pub use files::{Access, FileRules, resolved};
pub use hosts::{Host, Hosts};

pub struct Policy {
    pub root: PathBuf,
    pub env: Environment,
    pub hosts: Hosts,
    pub write_exceptions: Vec<PathBuf>,
    /// Everything but the workspace, the temp folder and one command's grants.
    pub files: FileRules,
}

impl Policy {
    pub fn new(root: &Path, caller: &Caller) -> Self {
        let (env, lists) = (&caller.env, &caller.settings.sandbox);
        let mut hosts = Hosts::default();
        hosts.add(defaults::HOSTS);
        hosts.add(defaults::MIRROR_VARIABLES.iter().filter_map(|name| env.get(name)));
        if caller.consent.trusted {
            hosts.add_from_lock_file(&root.join("pubspec.lock"));
        }
        hosts.add(&lists.allowed_hosts);

        let mut files = FileRules::new(root, defaults::own_folders(env));
        defaults::hide_secrets(&mut files, env);
        defaults::open_tool_caches(&mut files, env, root);
        for path in lists.write_exceptions.iter().filter_map(|text| expand(text, env)) {
            files.allow_writing(&path);
        }
        for allowed in &caller.consent.allowed {
            match allowed {
                Denial::Host(host) => hosts.add([host]),
                Denial::Path(path) => files.allow_writing(Path::new(path)),
            }
        }
        let write_exceptions = files.writable().map(Path::to_owned).collect();
        Self { root: root.to_owned(), env: env.clone(), hosts, write_exceptions, files }
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.files.access(path) != Access::Hidden
    }

    pub fn child_environment(&self, temp: &Path, confined: bool) -> Vec<(String, String)> {
        environment::scrubbed(&self.env, temp, confined)
    }
}

/// Refuses entries that would otherwise be dropped in silence.
pub fn check_lists(lists: &SandboxSettings, env: &Environment) -> io::Result<()> {
    let refuse = |text: String| Err(io::Error::new(io::ErrorKind::InvalidInput, text));
    if let Some(text) = lists.allowed_hosts.iter().find(|text| Host::parse(text).is_none()) {
        return refuse(format!(
            "{text:?} in allowed_hosts is not a host. Write it like \"pub.example.com\", \
            \"*.example.com\" or \"127.0.0.1:5037\""
        ));
    }
    match lists.write_exceptions.iter().find(|text| expand(text, env).is_none()) {
        Some(text) => refuse(format!(
            "{text:?} in write_exceptions is not a full path. Start it at the root or with \"~/\""
        )),
        None => Ok(()),
    }
}

fn expand(text: &str, env: &Environment) -> Option<PathBuf> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => env.home()?.join(rest),
        Err(_) => PathBuf::from(text),
    };
    path.is_absolute().then_some(path)
}

/// A program on the caller's PATH that the workspace cannot have put there.
pub fn find_outside(root: &Path, env: &Environment, name: &str) -> Option<PathBuf> {
    let found = which::which_in_global(name, env.get("PATH")).ok()?;
    let real = found.filter(|path| path.is_absolute()).map(|path| resolved(&path));
    real.into_iter().find(|path| !path.starts_with(root))
}
