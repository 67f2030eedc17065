//! What hooks do for chats. Nothing here returns a job's error: each is kept for `status`.

use std::time::Duration;

use super::failures::{self, EXPORT, RESTORE};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::agents::hook_io::Payload;
use crate::chat::export::{self, Scope};
use crate::chat::{Workspace, restore, turn};
use crate::consent::{Consent, Job};
use crate::error::Result;
use crate::git::Repo;
use crate::machine::Machine;
use crate::words::count;

/// How long to wait for another ridealong, when someone is waiting for us and when no one is.
const PATIENCE: Duration = Duration::from_secs(1);
const DETACHED_PATIENCE: Duration = Duration::from_secs(60);

pub struct ChatHooks<'a> {
    workspace: Workspace<'a>,
    repo: &'a Repo,
}

impl<'a> ChatHooks<'a> {
    /// `None` unless the person has agreed to chats in this clone.
    pub fn for_git(machine: &'a Machine, repo: &'a Repo, consent: &'a Consent) -> Result<Option<Self>> {
        let workspace = || Workspace::new(machine, repo, Some(consent));
        consent
            .allows(Job::Chat)
            .then(|| Ok(Self { workspace: workspace()?.with_patience(PATIENCE), repo }))
            .transpose()
    }

    /// `None` unless the person has agreed to this agent's chats in this clone.
    pub fn new(
        machine: &'a Machine,
        repo: &'a Repo,
        consent: &'a Consent,
        agent: &Agent,
    ) -> Result<Option<Self>> {
        if consent.agents.iter().any(|name| name == agent.name) {
            Self::for_git(machine, repo, consent)
        } else {
            log::debug!("`ridealong install` did not take {} in this clone", agent.name);
            Ok(None)
        }
    }

    pub fn detached(self) -> Self {
        Self { workspace: self.workspace.with_patience(DETACHED_PATIENCE), ..self }
    }

    /// Without the note, half a turn may be exported, which is no reason to drop the reminder.
    pub fn begin_turn(&self, agent: &Agent, id: &str) {
        let _ = turn::begin(&self.workspace, agent, id);
    }

    /// Exports the turn that has just ended. False if it is worth trying again in a moment.
    pub fn end_turn(
        &self,
        agent: &'static Agent,
        payload: &Payload,
        chat: Result<Option<NativeChat>>,
    ) -> bool {
        let exported = chat.and_then(|chat| {
            log::debug!("transcript: {:?}", chat.as_ref().map(|chat| &chat.path));
            let Some(chat) = chat else { return Ok((payload.id.is_empty(), Vec::new())) };
            let reply = turn::last_reply(self.workspace.machine, agent, &chat, payload.reply.as_deref())?;
            let has_reply = reply.is_some();
            // With none of this turn on disk yet, a first export still finds the earlier ones.
            let times = reply.and_then(|reply| reply.time).zip(turn::begun(&self.workspace, agent, &chat.id));
            let is_earlier = times.is_some_and(|(said, begun)| said.as_second() < begun.as_second())
                && !export::has_begun(&self.workspace, &chat);
            if has_reply {
                turn::end(&self.workspace, agent, &chat.id)?;
            }
            let Some(report) = export::export_turn(&self.workspace, agent, &chat, has_reply)? else {
                log::debug!("the chat is another project's, or is kept out");
                return Ok((true, Vec::new()));
            };
            log::debug!("exported {}", count(report.chats.len(), "chat"));
            Ok((has_reply && !is_earlier && !report.chats.is_empty(), report.problems))
        });
        let (is_done, errors) = exported.unwrap_or_else(|error| (!error.is_busy(), vec![error]));
        // A second look finds nothing new, and must not wipe the note of a line that the first left out.
        if is_done || !errors.is_empty() {
            failures::record(self.repo, EXPORT, &payload.id, errors);
        }
        is_done
    }

    /// For a turn whose reply never came: what there is of it may now be exported. A later turn is left alone.
    pub fn give_up_on_turn(&self, agent: &Agent, id: &str) {
        if turn::begun(&self.workspace, agent, id).is_some_and(|begun| begun < self.workspace.machine.now) {
            let _ = turn::end(&self.workspace, agent, id);
        }
    }

    /// A turn that was interrupted has no stop event, and ends with the chat.
    pub fn end_chat(&self, agent: &'static Agent, id: &str, chat: Result<Option<NativeChat>>) {
        if turn::end(&self.workspace, agent, id) == Ok(true) {
            let report = chat.and_then(|chat| {
                chat.map_or(Ok(None), |chat| export::export_turn(&self.workspace, agent, &chat, true))
            });
            let errors =
                report.map_or_else(|error| vec![error], |report| report.unwrap_or_default().problems);
            failures::record(self.repo, EXPORT, id, errors);
        }
    }

    pub fn earlier_chats(&self, agent: &Agent, current: &str) -> Option<String> {
        agent.chats.never_lists().then(|| super::earlier_chats::note(&self.workspace, current))?
    }

    /// Exports whatever grew without a hook noticing.
    pub fn sweep(&self) {
        let agents = self.workspace.chosen_agents();
        let request = export::Request {
            agents: &agents,
            scope: Scope::Grown,
            ids: &[],
            dry_run: false,
            progress: &|_, _| {},
        };
        let errors = export::export(&self.workspace, &request)
            .map_or_else(|error| vec![error], |report| report.problems);
        failures::record(self.repo, EXPORT, "", errors);
    }

    /// Restores what has arrived, and returns what the person should hear of it.
    pub fn restore(&self) -> Vec<String> {
        let report = restore::restore_arrivals(&self.workspace, self.repo, &|_, _| {});
        let report =
            report.unwrap_or_else(|error| restore::Report { problems: vec![error], ..Default::default() });
        log::debug!("{} arrived, {} restored", count(report.tried, "chat"), report.chats.len());
        super::plans::after_arrivals(&self.workspace, self.repo, &report.chats);
        let mut lines = Vec::new();
        let mut say = |number: usize, rest: &str| {
            lines.extend((number > 0).then(|| format!("ridealong: {} {rest}", count(number, "chat"))))
        };
        say(report.chats.len(), "restored");
        say(report.pending.len(), "waiting to be restored; see `ridealong status`");
        lines
            .extend(report.others_waiting().chain(report.caveats()).map(|line| format!("ridealong: {line}")));
        if !report.problems.is_empty() {
            lines.push("ridealong: some chats could not be restored; see `ridealong status`".to_owned());
        }
        // Each arrival is looked at once, so a run that met none says nothing of an earlier failure.
        if !report.problems.is_empty() || report.tried > 0 {
            failures::record(self.repo, RESTORE, "", report.problems);
        }
        lines
    }
}
