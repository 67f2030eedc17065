//! Syncs the plans of the turn that has just ended, at the cost of that turn.

use jiff::Timestamp;

use super::cache_of;
use super::find::Candidate;
use super::mentions::Reader;
use super::sync::{self, Options, Report};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::error::Result;
use crate::files::{Stamp, cache};
use crate::store::Key;
use crate::workspace::{Workspace, kept_out};

/// `None` if no plan has changed, or if the chat is not this clone's to publish. Plans from before `since` stay out.
pub fn sync(
    workspace: &Workspace<'_>,
    agent: &Agent,
    chat: &NativeChat,
    since: Timestamp,
) -> Result<Option<Report>> {
    let reader = Reader { workspace, agent, chat };
    let (mentions, written) = reader.read(true)?;
    let marker = |candidate: &Candidate| {
        let name = format!("synced/{:x}", Key::of(&[&candidate.path.to_string_lossy()]).0);
        cache_of(workspace.repo.cache_dir(), workspace.root(), &name)
    };
    // The chat's own plan may have changed in a turn that was interrupted, or in an editor.
    let (mut changed, mut stamps) = (Vec::new(), Vec::new());
    for candidate in reader.candidates(&mentions) {
        let Some(stamp) = candidate.stamp.filter(|stamp| stamp.len > 0) else { continue };
        let (before, is_written) =
            (cache::load::<Stamp>(&marker(&candidate)), written.contains(&candidate.path));
        if candidate.is_since(since) && (candidate.shown_at.is_some() || before != Some(stamp)) {
            stamps.push((marker(&candidate), stamp));
            changed.push(Candidate { is_current: is_written && before.is_some(), ..candidate });
        }
    }
    if changed.is_empty()
        || workspace.root_of_chat(&chat.cwd).is_none()
        || kept_out::kept_out(workspace)?.has_chat(agent, chat)
    {
        return Ok(None);
    }
    let _lock = workspace.lock()?;
    let report = sync::sync(workspace, &changed, Options { in_hook: true, ..Options::default() })?;
    if report.results.iter().all(|outcome| outcome.error.is_none()) {
        stamps.iter().try_for_each(|(marker, stamp)| cache::save(marker, stamp))?;
    }
    Ok(Some(report))
}
