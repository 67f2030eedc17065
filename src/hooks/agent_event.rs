//! Turns an agent's event into calls of the jobs.

use std::time::Instant;

use super::chats::ChatHooks;
use super::{borrowed, failures, last_run, plans, reminder};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::agents::hook_io::{Answer, Moment, Payload};
use crate::chat::{self, forget, turn};
use crate::consent::{Consent, Job};
use crate::error::{Error, Result};
use crate::files::{Stamp, cache};
use crate::git::Repo;
use crate::machine::Machine;

/// How many times the detached child looks for a reply that has yet to reach the transcript.
const POLLS: u32 = 300;

const INVITATION: &str = "This repository carries its chats with ridealong. Yours stay on this machine unless you run `ridealong install`.";

pub struct AgentEvent<'a> {
    pub machine: &'a Machine,
    pub agent: &'static Agent,
    pub payload: &'a Payload,
}

#[derive(Default)]
pub struct Handled {
    pub answer: Answer,
    /// The turn is not all exported yet: the caller is to run [`AgentEvent::settle`] in a detached child.
    pub lags: bool,
}

impl AgentEvent<'_> {
    /// `named` is the agent whose hook file held the command.
    pub fn handle(&self, moment: Moment, named: &Agent) -> Result<Handled> {
        let Self { machine, agent, payload } = *self;
        let mut handled = Handled::default();
        log::debug!("fired by {}, for chat {:?}", agent.name, payload.id);
        if machine.is_off() {
            log::debug!("RIDEALONG=off, so the chat stays out");
            return forget::withhold(machine, agent, &payload.id).map(|()| handled);
        }
        // A subagent's prompt and stop are steps of its parent's turn.
        if payload.has("parent_agent_id") {
            return Ok(handled);
        }
        let chat = if matches!(moment, Moment::Stop | Moment::End) { self.chat() } else { Ok(None) };
        let Some((repo, consent)) = self.repository(chat.as_ref().ok().and_then(Option::as_ref))? else {
            log::debug!("not in a repository");
            if moment == Moment::Prompt {
                reminder::add(&mut handled.answer, machine, agent, payload, None);
            }
            return Ok(handled);
        };
        if named.hooks.path != agent.hooks.path && !borrowed::is_due(&repo, agent, payload, moment)? {
            log::debug!("left to the agent's own hook file");
            return Ok(handled);
        }
        // A full disk must not keep the jobs from trying, and from reporting it.
        let _ = last_run::record(&repo, agent.name, moment.name());
        if moment == Moment::Prompt {
            self.remind(&mut handled.answer, &repo, consent.as_ref(), false);
        }
        let Some(consent) = consent else {
            log::debug!("`ridealong install` has not been run in this clone");
            handled.answer.messages.extend(invitation(&repo, moment)?);
            return Ok(handled);
        };

        if let Ok(Some(chat)) = &chat {
            handled.lags = !plans::end_turn(machine, &repo, &consent, agent, chat);
        }
        if let Some(chats) = ChatHooks::new(machine, &repo, &consent, agent)? {
            // Without this record the chat only counts as closed, which is no reason to lose its turn.
            let _ = agent.chats.attend(machine, payload, moment);
            match moment {
                Moment::Start => {
                    handled.answer.messages.extend(chats.restore());
                    chats.sweep();
                    handled.answer.context.extend(chats.earlier_chats(agent, &payload.id));
                }
                Moment::Prompt => chats.begin_turn(agent, &payload.id),
                Moment::Stop => handled.lags |= !chats.end_turn(agent, payload, chat),
                Moment::End => {
                    chats.end_chat(agent, &payload.id, chat);
                    chats.sweep();
                    chats.restore();
                }
            }
        }
        Ok(handled)
    }

    /// The plugin gives the reminder alone, in any folder.
    pub fn remind_for_plugin(&self) -> Result<Answer> {
        let mut answer = Answer::default();
        match self.repository(None)? {
            _ if self.machine.is_off() || self.payload.has("parent_agent_id") => {}
            Some((repo, consent)) => self.remind(&mut answer, &repo, consent.as_ref(), true),
            None => reminder::add(&mut answer, self.machine, self.agent, self.payload, None),
        }
        Ok(answer)
    }

    /// It publishes nothing, so it needs no consent, and only a refusal stops it.
    fn remind(&self, answer: &mut Answer, repo: &Repo, consent: Option<&Consent>, by_plugin: bool) {
        let Self { machine, agent, payload } = *self;
        if Job::Remind.is_not_refused(consent)
            && reminder::is_first(machine, repo, payload, by_plugin) != Ok(false)
        {
            reminder::add(answer, machine, agent, payload, Some(repo));
        }
    }

    /// Waits for the reply that a stop event announced, and exports the turn.
    pub fn settle(&self) -> Result<()> {
        let Self { machine, agent, payload } = *self;
        let (started, mut seen) = (Instant::now(), None);
        loop {
            let is_late = started.elapsed() > agent.chats.lag() || !machine.cwd.exists();
            let stamp = self.path().as_deref().map(Stamp::of);
            if is_late || stamp != seen {
                seen = stamp;
                let chat = self.chat()?;
                let has_reply = |chat| {
                    matches!(turn::last_reply(machine, agent, chat, payload.reply.as_deref()), Ok(Some(_)))
                };
                if is_late || chat.as_ref().is_some_and(has_reply) {
                    let Some((repo, Some(consent))) = self.repository(chat.as_ref())? else { return Ok(()) };
                    if let Some(chat) = &chat {
                        plans::end_turn(machine, &repo, &consent, agent, chat);
                    }
                    let Some(chats) =
                        ChatHooks::new(machine, &repo, &consent, agent)?.map(ChatHooks::detached)
                    else {
                        return Ok(());
                    };
                    if is_late {
                        chats.give_up_on_turn(agent, &payload.id);
                    }
                    if chats.end_turn(agent, payload, Ok(chat)) || is_late {
                        return Ok(());
                    }
                }
            }
            std::thread::sleep(agent.chats.lag() / POLLS);
        }
    }

    /// Has the agent take in the chats that a hook restored, without holding up other hooks meanwhile.
    pub fn import(&self) -> Result<()> {
        let Self { machine, agent, .. } = *self;
        // The restore that follows meets any failure again, and keeps it for `status`.
        let _ = agent.chats.importer().map(|importer| (importer.run)(machine));
        if let Some((repo, Some(consent))) = self.repository(None)? {
            ChatHooks::for_git(machine, &repo, &consent)?.map(|chats| chats.detached().restore());
        }
        Ok(())
    }

    fn path(&self) -> Option<std::path::PathBuf> {
        self.agent.chats.locate(self.machine, &self.payload.id, self.payload.transcript.as_deref())
    }

    fn chat(&self) -> Result<Option<NativeChat>> {
        self.path().map_or(Ok(None), |path| chat::identify(self.machine, self.agent, &path))
    }

    /// Where the agent is working; or where the chat began, if it has wandered out of that clone.
    fn repository(&self, chat: Option<&NativeChat>) -> Result<Option<(Repo, Option<Consent>)>> {
        let cwd = self.payload.cwd.as_deref().filter(|cwd| cwd.is_dir()).unwrap_or(&self.machine.cwd);
        let mut repo = Repo::discover(cwd)?;
        if let Some(chat) = chat.filter(|chat| chat.cwd != cwd && chat.cwd.is_dir())
            && let Some(home) = Repo::discover(&chat.cwd)?
            && repo.as_ref().is_none_or(|repo| repo.common_dir() != home.common_dir())
        {
            repo = Some(home);
        }
        repo.map(|repo| Consent::load(&repo).map(|consent| (repo, consent))).transpose()
    }

    /// Keeps an error of the hook itself for `status`, if there is a repository to keep it in.
    pub fn note_failure(&self, error: Error) {
        if let Ok(Some(repo)) = Repo::discover(self.payload.cwd.as_deref().unwrap_or(&self.machine.cwd)) {
            failures::record(&repo, failures::HOOK, self.agent.name, vec![error]);
        }
    }
}

/// Committed hooks publish nothing for someone who has not run `install`. They say so once in each clone.
fn invitation(repo: &Repo, moment: Moment) -> Result<Option<String>> {
    let marker = repo.cache_dir().join("invited");
    if moment == Moment::End || marker.exists() || !repo.root().join(chat::STORE).is_dir() {
        return Ok(None);
    }
    cache::open(&marker).map(|_| Some(INVITATION.to_owned()))
}
