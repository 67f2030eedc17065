//! Events that come through another agent's hook files, each of which brings the same event again.

use std::time::Duration;

use super::install::is_hooked;
use crate::agents::Agent;
use crate::agents::hook_io::{Moment, Payload};
use crate::error::Result;
use crate::files::{Lock, cache};
use crate::git::Repo;

/// Enough for the chats that run side by side in one clone.
const REMEMBERED: usize = 32;

/// True for the first delivery of an event, unless the agent's own hook file brings it too.
pub fn is_due(repo: &Repo, agent: &Agent, payload: &Payload, moment: Moment) -> Result<bool> {
    if is_hooked(repo.root(), agent.hooks) {
        return Ok(false);
    }
    let Some(occasion) = &payload.occasion else { return Ok(true) };
    let event = format!("{} {} {occasion}", payload.id, moment.name());
    let path = repo.cache_dir().join("borrowed-events");
    let _lock = Lock::acquire(&path.with_extension("lock"), Duration::from_secs(1))?;
    let mut seen: Vec<String> = cache::load(&path).unwrap_or_default();
    if seen.contains(&event) {
        return Ok(false);
    }
    seen.insert(0, event);
    seen.truncate(REMEMBERED);
    cache::save(&path, &seen).map(|()| true)
}
