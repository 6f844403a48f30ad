//! Lets the supervisor end processes that have left the child's process group.

use std::io;

use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};

pub fn adopt_orphans() -> io::Result<()> {
    // This also keeps the child from taking the lifeline through /proc.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

pub fn end_orphans() {
    let me = process::getpid();
    // The kernel does it when process 1 exits. Waiting fails once there is no child left.
    while !me.is_init() && process::wait(WaitOptions::NOHANG).is_ok() {
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let orphans = pids.filter_map(Pid::from_raw).filter(|&pid| parent_of(pid) == Some(me));
        let killed: Vec<_> =
            orphans.filter(|&pid| process::kill_process(pid, Signal::KILL).is_ok()).collect();
        if killed.is_empty() {
            return;
        }
        for pid in killed {
            let _ = process::waitpid(Some(pid), WaitOptions::empty());
        }
    }
}

fn parent_of(pid: Pid) -> Option<Pid> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    Pid::from_raw(after_name.split_whitespace().nth(1)?.parse().ok()?)
}
