//! Other processes: the agent that runs a hook, and the child that a hook leaves behind.

use std::process::{Command, Stdio};

use crate::machine::Machine;

/// `ridealong hook` with these arguments. It shares no output with us, since an agent waits for its hook's to close.
pub fn detached(machine: &Machine, args: &[&str]) -> Command {
    let mut command = Command::new(&machine.program);
    command.arg("hook").args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// The id and the start time of the agent that runs this hook: the shell between us has given way with `exec`.
pub fn parent() -> Option<(u32, Option<String>)> {
    #[cfg(unix)]
    let pid = Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let pid = None;
    pid.map(|pid| (pid, start_time(pid)))
}

fn start_time(pid: u32) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit(") ").next()?.split(' ').nth(19).map(str::to_owned)
}

/// `started` is the start time that Linux gives the process, which tells it from a later one with its id.
/// Where we cannot ask, the answer is yes: that only makes a restore wait.
pub fn is_running(pid: u32, started: Option<&str>) -> bool {
    started.and_then(|started| Some(start_time(pid)? == started)).unwrap_or_else(|| exists(pid))
}

#[cfg(unix)]
fn exists(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn exists(_pid: u32) -> bool {
    true
}
