//! The process between the engine and a child. Inside bubblewrap it is process 1.
//!
//! Its standard input is the lifeline. Over that it gets the child's real input and hands
//! back sockets that listen on the child's side of the wall, which the engine then serves.

use std::env::ArgsOs;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

use super::lifeline;

pub const MARK: &str = "--supervise-confined-child";
/// Stands for the proxy in the list of addresses to listen on.
pub const PROXY: &str = "proxy";

/// `main` calls this first, and exits with the code if there is one.
pub fn helper_main() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    (args.nth(1)? == MARK).then(|| {
        supervise(args).unwrap_or_else(|error| {
            eprintln!("cocode: {error}");
            ExitCode::from(127)
        })
    })
}

fn supervise(mut args: ArgsOs) -> io::Result<ExitCode> {
    let mut next = || args.next().ok_or(io::ErrorKind::InvalidInput);
    let (listeners, folder, program) = (next()?, next()?, next()?);
    let mut command = Command::new(&program);
    let input = lifeline::receive(&io::stdin())?.ok_or(io::ErrorKind::BrokenPipe)?;
    command.args(args).current_dir(&folder).env("PWD", &folder).stdin(input).process_group(0);
    for address in listeners.to_string_lossy().split_terminator(',') {
        let listener = if address == PROXY {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            command.envs(proxy_variables(listener.local_addr()?.port()));
            listener
        } else {
            // A port below 1024 cannot be bound; the proxy still reaches it.
            let Ok(listener) = TcpListener::bind(address) else { continue };
            listener
        };
        lifeline::send(&io::stdin(), listener.as_fd())?;
    }

    #[cfg(target_os = "linux")]
    crate::linux::adopt_orphans()?;
    let child = command.spawn().map_err(|error| {
        io::Error::other(format!(
            "cannot run {} in {}: {error}",
            program.display(),
            folder.display()
        ))
    })?;
    // The child alone must hold its input, so that the engine sees it close.
    drop(command);
    let child = Pid::from_child(&child);
    std::thread::spawn(move || {
        let _ = io::stdin().read(&mut [0]);
        let _ = kill_process(child, Signal::KILL);
    });
    let status = loop {
        if let Some((pid, status)) = rustix::io::retry_on_intr(|| wait(WaitOptions::empty()))?
            && pid == child
        {
            break status;
        }
    };
    let _ = kill_process_group(child, Signal::KILL);
    #[cfg(target_os = "linux")]
    crate::linux::end_orphans();
    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    Ok(ExitCode::from(code.unwrap_or(1) as u8))
}

fn proxy_variables(port: u16) -> Vec<(&'static str, String)> {
    let proxy = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
    let proxy = proxy.map(|name| (name, format!("http://127.0.0.1:{port}")));
    let direct = ["NO_PROXY", "no_proxy"].map(|name| (name, "localhost,127.0.0.1,::1".to_owned()));
    let java =
        ["http", "https"].map(|s| format!("-D{s}.proxyHost=127.0.0.1 -D{s}.proxyPort={port}"));
    let others = [("GRADLE_OPTS", java.join(" ")), ("NODE_USE_ENV_PROXY", "1".to_owned())];
    proxy.into_iter().chain(direct).chain(others).collect()
}
