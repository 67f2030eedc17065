//! Which chats are open, for an agent that keeps no record of it. Its hooks keep one.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::chats::Activity;
use super::hook_io::Moment;
use super::process;
use crate::error::Result;
use crate::files::{self, cache};
use crate::machine::Machine;
use crate::store;

/// How long a chat counts as open after its last hook, where the agent's process cannot be asked for.
const PATIENCE: SignedDuration = SignedDuration::from_hours(12);

#[derive(Serialize, Deserialize)]
struct Presence {
    agent: Option<(u32, Option<String>)>,
    is_busy: bool,
    seen: Timestamp,
}

fn path(home: &Path, id: &str) -> PathBuf {
    home.join("ridealong/open").join(id)
}

/// `home` is the agent's own folder.
pub fn note(machine: &Machine, home: &Path, id: &str, moment: Moment) -> Result<()> {
    store::check_id(id)?;
    if moment == Moment::End {
        return files::remove(&path(home, id)).map(drop);
    }
    let presence =
        Presence { agent: process::parent(), is_busy: moment == Moment::Prompt, seen: machine.now };
    cache::save(&path(home, id), &presence)
}

pub fn activity(machine: &Machine, home: &Path, id: &str) -> Activity {
    let is_there = |presence: &Presence| match &presence.agent {
        Some((pid, started)) => process::is_running(*pid, started.as_deref()),
        None => machine.now.duration_since(presence.seen) < PATIENCE,
    };
    match cache::load(&path(home, id)).filter(is_there) {
        Some(Presence { is_busy: true, .. }) => Activity::Busy,
        Some(_) => Activity::Idle,
        None => Activity::Closed,
    }
}
