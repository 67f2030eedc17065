//! Takes chats out of the store for good.

use super::Workspace;
use crate::agents::Agent;
use crate::error::Result;
use crate::workspace::kept_out::bury;
pub use crate::workspace::kept_out::{Marked, forgotten, kept_out, remember, withhold};
use crate::{files, store};

/// Takes a chat out of the store, and returns how many files it had. The agent's own copy stays.
pub fn forget(workspace: &Workspace<'_>, agent: &Agent, id: &str, dry_run: bool) -> Result<usize> {
    store::check_id(id)?;
    let _lock = workspace.lock()?;
    let folder = workspace.folder(agent);
    let stored = folder.list()?.logs.remove(id).unwrap_or_default();
    if dry_run {
        return Ok(stored.len());
    }
    bury(workspace, agent, id)?;
    stored.iter().try_for_each(|file| files::remove(&folder.path(&file.name)).map(drop))?;
    Ok(stored.len())
}
