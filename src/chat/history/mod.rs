//! Reading the store: any agent's chats, from the repository alone.

mod conversation;
mod matcher;
pub mod pending;
mod prefilter;
pub mod search;
mod sift;
pub mod why;

pub use conversation::{Conversation, Part, SideStream, Step, Turn};

use super::local::Local;
use super::overview::Overview;
use super::{Progress, Workspace};
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::store::{Log, MAIN_STREAM, Stored};
use crate::workspace::catalog::Catalog;
use crate::workspace::kept_out;

/// A chat's files in the work tree.
pub struct StoredChat {
    pub agent: &'static Agent,
    pub id: String,
    pub files: Vec<Stored>,
    /// From 1, the latest first, if it was named by the id that restore gave one of its endings.
    pub ending: Option<usize>,
}

/// The chats of `agents`, but for forgotten ones, and whatever is wrong with their folders.
pub fn all(workspace: &Workspace<'_>, agents: &[&'static Agent]) -> Result<(Vec<StoredChat>, Vec<Error>)> {
    let forgotten = kept_out::forgotten(workspace, None)?;
    let (mut chats, mut problems) = (Vec::new(), Vec::new());
    for &agent in agents {
        match workspace.folder(agent).list() {
            Ok(listing) => {
                let remembered = listing.logs.into_iter().filter(|(id, _)| !forgotten.has(agent, id));
                chats.extend(remembered.map(|(id, files)| StoredChat { agent, id, files, ending: None }));
                problems.extend(listing.problems);
            }
            Err(problem) => problems.push(problem),
        }
    }
    Ok((chats, problems))
}

/// The one stored chat whose id, in the store or in its agent here, starts with `prefix`.
pub fn find(workspace: &Workspace<'_>, prefix: &str, progress: Progress<'_>) -> Result<StoredChat> {
    let (mut chats, _) = all(workspace, agents::ALL)?;
    let mut matching =
        (0..chats.len()).filter(|&index| chats[index].id.starts_with(prefix) && !prefix.is_empty());
    let found = match (matching.next(), matching.next()) {
        (Some(only), None) => Some((only, None)),
        (None, _) if !prefix.is_empty() => restored_as(workspace, prefix, &chats),
        _ => None,
    };
    if let Some((index, ending)) = found {
        return Ok(StoredChat { ending, ..chats.swap_remove(index) });
    }
    // This is slower, and knows the titles that a message needs.
    let overview = Overview::of(workspace, progress)?;
    let (agent, id) = overview.find(prefix)?;
    let stored = chats.into_iter().find(|chat| chat.agent.name == agent.name && chat.id == id);
    stored.ok_or_else(|| {
        Error::new(format!("chat {id} is not in the store")).hint(format!("run `ridealong chat export {id}`"))
    })
}

/// Restore gives a second ending an id of its own, which is the one that the agent shows. Returns the chat's index and
/// that ending.
fn restored_as(
    workspace: &Workspace<'_>,
    prefix: &str,
    chats: &[StoredChat],
) -> Option<(usize, Option<usize>)> {
    let mut in_use =
        agents::ALL.iter().filter(|agent| chats.iter().any(|chat| chat.agent.name == agent.name));
    in_use.find_map(|agent| {
        let catalog = Catalog::load(workspace, agent).ok()?;
        let mut natives = catalog.ours().map(|entry| &entry.chat);
        let native = natives.find(|native| native.id.starts_with(prefix) && native.origin.is_some())?;
        let index =
            chats.iter().position(|chat| chat.agent.name == agent.name && chat.id == native.stored_id())?;

        let (folder, local) =
            (workspace.folder(agent), Local::read(workspace, agent, native, MAIN_STREAM).ok()?);
        let log = Log::skim(&folder, &chats[index].files);
        let endings = conversation::endings(agent, &log);
        let held =
            endings.iter().position(|(_, branch)| branch.passes(local.tip) || local.covers(branch.tip()));
        Some((index, held.map(|index| index + 1)))
    })
}
