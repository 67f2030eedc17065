//! Where every chat stands, for `chat list` and `status`. A chat is read only when one of its files has changed.

mod facts;
mod survey;

use serde::Serialize;

use super::{Progress, Workspace, restore};
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
pub use facts::Facts;

const MAX_CANDIDATES: usize = 10;

#[derive(Default)]
pub struct Overview {
    /// Newest first.
    pub chats: Vec<Chat>,
    /// Chats that have a tombstone, and files that were written before it arrived.
    pub forgotten: Vec<(&'static Agent, String)>,
    /// How many stored files were added or removed since the last commit.
    pub uncommitted_files: usize,
    /// Why each restore that is waiting does.
    pub pending: Vec<Error>,
    pub problems: Vec<Error>,
}

pub struct Chat {
    pub id: String,
    pub agent: &'static Agent,
    pub facts: Box<Facts>,
    pub is_stored: bool,
    pub is_committed: bool,
    pub is_pending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Pending,
    NotExported,
    NotRestored,
    NotCommitted,
    Synced,
}

impl Chat {
    /// The first thing that keeps it from being in step.
    pub fn state(&self) -> State {
        match self {
            Self { is_pending: true, .. } => State::Pending,
            Self { facts, .. } if facts.lacks_export => State::NotExported,
            Self { facts, .. } if facts.lacks_restore => State::NotRestored,
            Self { is_committed: false, .. } => State::NotCommitted,
            _ => State::Synced,
        }
    }
}

impl Overview {
    pub fn of(workspace: &Workspace<'_>, progress: Progress<'_>) -> Result<Self> {
        let mut overview = Self::default();
        for agent in agents::ALL {
            let added = survey::add(&mut overview, workspace, agent, progress);
            overview.problems.extend(added.err());
        }
        for ((agent, id), reason) in restore::pending(workspace) {
            let waiting = overview.chats.iter_mut().find(|chat| chat.id == id && chat.agent.name == agent);
            waiting.into_iter().for_each(|chat| chat.is_pending = true);
            overview.pending.push(reason);
        }
        overview
            .chats
            .sort_unstable_by(|a, b| (b.facts.last_active, &a.id).cmp(&(a.facts.last_active, &b.id)));
        Ok(overview)
    }

    /// The one chat whose id starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<(&'static Agent, &str)> {
        let listed = self.chats.iter().map(|chat| (chat.agent, chat.id.as_str(), chat.facts.title.as_str()));
        let all = listed.chain(self.forgotten.iter().map(|(agent, id)| (*agent, id.as_str(), "")));
        let mut matches: Vec<_> =
            all.clone().filter(|(_, id, _)| id.starts_with(prefix) && !prefix.is_empty()).collect();
        if matches.iter().any(|(_, id, _)| *id == prefix) {
            matches.retain(|(_, id, _)| *id == prefix);
        }
        let candidates = |chats: &[(&Agent, &str, &str)]| -> String {
            chats
                .iter()
                .take(MAX_CANDIDATES)
                .map(|(agent, id, title)| format!("\n  {id}  {}  {title}", agent.name))
                .collect()
        };
        match matches[..] {
            [(agent, id, _)] => Ok((agent, id)),
            [] => {
                let latest = candidates(&all.take(MAX_CANDIDATES).collect::<Vec<_>>());
                let rest =
                    if latest.is_empty() { String::new() } else { format!("; the latest are:{latest}") };
                Err(Error::new(format!("no chat's id starts with {prefix:?}{rest}"))
                    .hint("see `ridealong chat list --all`"))
            }
            _ => {
                let cause = format!(
                    "{} chats have an id that starts with {prefix:?}:{}",
                    matches.len(),
                    candidates(&matches)
                );
                Err(Error::new(cause).hint("give more of the id"))
            }
        }
    }
}
