//! Whether the agent that left its process id in a file is still there.

/// `started` is the start time that Linux gives the process, which tells it from a later one with its id.
/// Where we cannot ask, the answer is yes: that only makes a restore wait.
pub fn is_running(pid: u32, started: Option<&str>) -> bool {
    if let (Some(started), Ok(stat)) = (started, std::fs::read_to_string(format!("/proc/{pid}/stat"))) {
        return stat.rsplit(") ").next().and_then(|fields| fields.split(' ').nth(19)) == Some(started);
    }
    exists(pid)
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
