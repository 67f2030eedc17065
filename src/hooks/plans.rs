//! What hooks do for plans. Nothing here returns a job's error: each is kept for `status`.

use std::time::Duration;

use super::failures::{self, PLANS};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::chat::restore::Arrived;
use crate::consent::{Consent, Job};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::machine::Machine;
use crate::plan::{restore, turn};
use crate::workspace::Workspace;

/// How long to wait for another ridealong, when someone is waiting for us and when no one is.
const PATIENCE: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(1)];

/// Syncs the plans of the turn that has just ended. False if it is worth trying again in a moment.
pub fn end_turn(machine: &Machine, repo: &Repo, consent: &Consent, agent: &Agent, chat: &NativeChat) -> bool {
    if !consent.allows(Job::Plan) || !consent.agents.iter().any(|name| name == agent.name) {
        return true;
    }
    let synced = Workspace::new(machine, repo, Some(consent)).and_then(|workspace| {
        turn::sync(
            &workspace.with_patience(PATIENCE[usize::from(machine.is_awaited)]),
            agent,
            chat,
            consent.since,
        )
    });
    let errors: Vec<_> = match synced {
        Ok(None) => return true,
        Ok(Some(report)) => {
            report.results.into_iter().filter_map(|outcome| outcome.error).chain(report.problems).collect()
        }
        Err(error) => vec![error],
    };
    let is_done = !errors.iter().any(|error| error.is_busy());
    failures::record(repo, PLANS, &chat.id, errors);
    is_done
}

/// Gives the chats that a hook has restored their plans, from the branch that the chats came from.
pub fn after_arrivals(workspace: &Workspace<'_>, repo: &Repo, chats: &[Arrived]) {
    let Some(consent) =
        workspace.consent().ok().filter(|consent| consent.allows(Job::Plan) && !chats.is_empty())
    else {
        return;
    };
    let restored = repo.followed(&consent.remote).and_then(|followed| {
        followed.map_or(Ok(()), |followed| after_restore(workspace, chats, Some(followed.commit)))
    });
    failures::record(repo, PLANS, "", restored.err().into_iter().collect());
}

/// Gives restored chats their plans, from `commit`, or with none, from the work tree.
pub fn after_restore(workspace: &Workspace<'_>, chats: &[Arrived], commit: Option<ObjectId>) -> Result<()> {
    restore::restore(workspace, &chats.iter().map(|chat| (chat.agent, &*chat.id)).collect::<Vec<_>>(), commit)
}
