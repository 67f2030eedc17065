//! Whether a turn is running. Half a turn is not exported: resumed elsewhere, it would become a fork.

use std::ops::ControlFlow;
use std::path::PathBuf;

use jiff::SignedDuration;

use super::Workspace;
use crate::agents::Agent;
use crate::agents::chats::{Activity, NativeChat};
use crate::agents::conversation::What;
use crate::error::{Context, Result};
use crate::files::{self, Stamp, cache};
use crate::machine::Machine;
use crate::store;

/// A turn that has written nothing for this long, in an agent that shows no sign of life, has died.
const SILENCE: SignedDuration = SignedDuration::from_mins(10);

fn marker(workspace: &Workspace<'_>, agent: &Agent, id: &str) -> Result<PathBuf> {
    store::check_id(id).map(|()| workspace.cache("running").join(format!("{}.{id}", agent.name)))
}

pub fn begin(workspace: &Workspace<'_>, agent: &Agent, id: &str) -> Result<()> {
    let path = marker(workspace, agent, id)?;
    cache::open(&path)?.set_modified(workspace.machine.now.into()).at(path)
}

/// Returns whether a turn had begun.
pub fn end(workspace: &Workspace<'_>, agent: &Agent, id: &str) -> Result<bool> {
    files::remove(&marker(workspace, agent, id)?)
}

pub(super) fn may_be_running(workspace: &Workspace<'_>, agent: &Agent, chat: &NativeChat) -> bool {
    match agent.chats.activity(workspace.machine, chat) {
        Activity::Busy => true,
        Activity::Idle => false,
        Activity::Closed => {
            marker(workspace, agent, &chat.id).ok().and_then(|path| Stamp::of(&path)).is_some_and(|begun| {
                let last_sign = begun.time().max(Stamp::of(&chat.path).unwrap_or_default().time());
                workspace.machine.now.duration_since(last_sign) < SILENCE
            })
        }
    }
}

/// Whether the chat ends in a reply, and in `expected` if that is given. Transcripts lag the stop event.
pub fn has_reply(
    machine: &Machine,
    agent: &Agent,
    chat: &NativeChat,
    expected: Option<&str>,
) -> Result<bool> {
    let mut found = false;
    agent.chats.look_back(machine, chat, &mut |event| {
        if let What::Reply(text) = &event.what {
            let (text, expected) = (text.trim(), expected.map(str::trim));
            found = expected.is_none_or(|expected| text.ends_with(expected) || expected.ends_with(text));
        }
        ControlFlow::Break(())
    })?;
    Ok(found)
}
