//! Work that needs the Dart SDK, away from the event loop.

use std::io;

use cocode_core::settings::{Caller, Environment};
use cocode_dart::{Sdk, find_sdk};

use super::App;
use crate::config::consent;
use crate::workspace::Workspace;

pub struct Found {
    pub sdk: Sdk,
    pub workspace: Workspace,
    pub is_trusted: bool,
}

/// Looks afresh each time, so that a newly installed, pinned or trusted SDK is used at once.
pub fn with_sdk<T: Send + 'static>(
    app: &App,
    work: impl FnOnce(Found) -> io::Result<T> + Send + 'static,
    then: impl FnOnce(&mut App, io::Result<T>) + Send + 'static,
) {
    let workspace = Workspace { root: app.workspace.clone(), config_dir: app.config_dir.clone() };
    let find_and_work = move || {
        let consent = consent::read(&workspace).map_err(io::Error::other)?;
        let caller = Caller { consent, env: Environment::of_this_process(), ..Caller::default() };
        let sdk = find_sdk(&workspace.root, &caller).ok_or_else(|| {
            io::Error::other("no Dart SDK was found; put `dart` or `flutter` on PATH")
        })?;
        work(Found { sdk, workspace, is_trusted: caller.consent.trusted })
    };
    app.sender.spawn(find_and_work, then);
}
