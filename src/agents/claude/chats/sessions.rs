//! Which chats are open: each running Claude Code describes itself in `sessions/<pid>.json`.

use std::path::Path;

use serde::Deserialize;

use crate::agents::chats::Activity;
use crate::agents::process;
use crate::files;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    pid: u32,
    session_id: String,
    proc_start: Option<String>,
    status: Option<String>,
}

pub fn activity(home: &Path, id: &str) -> Activity {
    let paths = files::list(&home.join("sessions")).unwrap_or_default().into_iter().map(|entry| entry.path());
    let open = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|path| serde_json::from_str::<Session>(&files::read_text(&path).ok()??).ok())
        .find(|session| {
            session.session_id == id && process::is_running(session.pid, session.proc_start.as_deref())
        });
    match open {
        Some(session) if session.status.as_deref() == Some("idle") => Activity::Idle,
        Some(_) => Activity::Busy,
        None => Activity::Closed,
    }
}
