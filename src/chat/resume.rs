//! Gets a stored chat ready to go on: in its own agent, or handed to another.

use std::path::PathBuf;

use super::history::StoredChat;
use super::restore::{self, Arrived};
use super::{Workspace, handoff};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::error::{Error, Result};

pub struct Wish {
    /// From 1, the latest first.
    pub ending: Option<usize>,
    pub target: Option<&'static Agent>,
    /// How many characters a hand-off may have.
    pub budget: usize,
    pub dry_run: bool,
}

pub struct Ready {
    /// The id that the agent knows the chat by.
    pub id: String,
    pub agent: &'static Agent,
    pub command: Vec<String>,
    pub cwd: PathBuf,
    /// For an agent that can only be told to read a document: that, and the prompt that tells it.
    pub document: Option<(PathBuf, String)>,
    /// How many turns a hand-off left out of the middle.
    pub turns_cut: usize,
    /// Which ending it is, and of how many.
    pub ending: (usize, usize),
    /// What had to be restored first.
    pub arrived: Vec<Arrived>,
    pub warnings: Vec<Error>,
}

pub fn prepare(workspace: &Workspace<'_>, chat: &StoredChat, wish: &Wish) -> Result<Ready> {
    let agent = wish.target.unwrap_or(chat.agent);
    if agent.name != chat.agent.name || agent.chats.never_lists() {
        return handoff::hand_off(workspace, chat, agent, wish);
    }
    let report = restore::restore_one(workspace, chat, wish.dry_run)?;
    let mut warnings = [report.problems, report.pending].concat();
    let ending = wish.ending.or(chat.ending).unwrap_or(1);
    let native = ending.checked_sub(1).and_then(|index| report.holders.get(index));
    let Some(NativeChat { id, cwd, .. }) = native else {
        let no_ending = || {
            Error::new(format!("chat {} has no such ending", chat.id))
                .hint(format!("choose from 1 to {}", report.holders.len()))
        };
        return Err(warnings.pop().unwrap_or_else(no_ending));
    };
    let Some(command) = native.and_then(agent.resume.open) else {
        return handoff::hand_off(workspace, chat, agent, wish);
    };
    let cwd = if cwd.is_dir() { cwd } else { workspace.root() };
    Ok(Ready {
        id: id.clone(),
        agent,
        command,
        cwd: cwd.to_owned(),
        document: None,
        turns_cut: 0,
        ending: (ending, report.holders.len()),
        arrived: report.chats,
        warnings,
    })
}
