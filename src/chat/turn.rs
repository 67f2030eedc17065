//! Whether a turn is running. Half a turn is not exported: resumed elsewhere, it would become a fork.

use std::ops::ControlFlow;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::Workspace;
use crate::agents::Agent;
use crate::agents::chats::{Activity, NativeChat};
use crate::agents::conversation::{Event, What};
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

/// When the turn that has not ended began.
pub fn begun(workspace: &Workspace<'_>, agent: &Agent, id: &str) -> Option<Timestamp> {
    Stamp::of(&marker(workspace, agent, id).ok()?).map(Stamp::time)
}

/// Returns whether a turn had begun.
pub fn end(workspace: &Workspace<'_>, agent: &Agent, id: &str) -> Result<bool> {
    files::remove(&marker(workspace, agent, id)?)
}

pub(super) fn may_be_running(workspace: &Workspace<'_>, agent: &Agent, chat: &NativeChat) -> bool {
    match agent.chats.activity(workspace.machine, chat) {
        Activity::Busy => true,
        Activity::Idle => false,
        Activity::Closed => begun(workspace, agent, &chat.id).is_some_and(|begun| {
            let last_sign = begun.max(Stamp::of(&chat.path).unwrap_or_default().time());
            workspace.machine.now.duration_since(last_sign) < SILENCE
        }),
    }
}

/// The reply in which the chat ends, if that is `expected` or none is. Transcripts lag the stop event.
pub fn last_reply(
    machine: &Machine,
    agent: &Agent,
    chat: &NativeChat,
    expected: Option<&str>,
) -> Result<Option<Event>> {
    let mut last = None;
    agent.chats.look_back(machine, chat, &mut |event| {
        last = Some(event);
        ControlFlow::Break(())
    })?;
    let is_expected = |text: &str| {
        expected.map(str::trim).is_none_or(|expected| text.ends_with(expected) || expected.ends_with(text))
    };
    Ok(last.filter(|event| matches!(&event.what, What::Reply(text) if is_expected(text.trim()))))
}
