//! From the store into the agents' storage.

mod arrivals;
mod orders;
pub(super) mod relocate;
mod restorer;

use serde::Serialize;

use super::history::StoredChat;
use super::{Progress, Workspace};
use crate::agents::chats::NativeChat;
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::words::count;
pub use arrivals::restore_arrivals;
pub(super) use orders::pending;
use orders::{Order, fulfil};

#[derive(Default, Serialize)]
pub struct Report {
    pub chats: Vec<Arrived>,
    /// Why each chat that has to wait does.
    pub pending: Vec<Error>,
    /// How many chats have turns by other people that were left in the store.
    pub by_others: usize,
    pub problems: Vec<Error>,
    /// How many chats were looked at.
    #[serde(skip)]
    pub tried: usize,
    /// The native chats that hold their endings now, each chat's latest first.
    #[serde(skip)]
    pub holders: Vec<NativeChat>,
}

impl Report {
    pub fn others_waiting(&self) -> impl Iterator<Item = String> {
        let lines = || {
            [
                format!("{} by others waiting for `ridealong chat restore`", count(self.by_others, "chat")),
                "If another address is yours too, add it: `git config --global --add ridealong.me ADDRESS`"
                    .to_owned(),
            ]
        };
        (self.by_others > 0).then(lines).into_iter().flatten()
    }

    /// What to say of each agent that got chats and will never list them.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let is_affected = |agent: &&&Agent| {
            agent.chats.never_lists() && self.chats.iter().any(|chat| chat.agent == agent.name)
        };
        agents::ALL.iter().filter(is_affected).map(|agent| {
            format!(
                "{}'s history panel will not list a restored chat; read it with `ridealong chat show ID`",
                agent.title
            )
        })
    }
}

#[derive(Serialize)]
pub struct Arrived {
    /// The id that the agent knows it by.
    pub id: String,
    pub agent: &'static str,
    pub stored_id: String,
    pub title: String,
    pub change: Change,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Created,
    Extended,
    /// Put beside a local chat that went on differently.
    Forked,
}

pub struct Request<'a> {
    /// Prefixes of the ids to take; none takes all.
    pub ids: &'a [String],
    pub agents: &'a [&'static Agent],
    /// Leave out the turns that other people added.
    pub only_mine: bool,
    pub dry_run: bool,
    pub progress: Progress<'a>,
}

/// Restores what the work tree holds.
pub fn restore(workspace: &Workspace<'_>, request: &Request<'_>) -> Result<Report> {
    let _lock = workspace.lock()?;
    let (mut report, mut orders) = (Report::default(), Vec::new());
    for agent in request.agents {
        match workspace.folder(agent).list() {
            Ok(listing) => {
                report.problems.extend(listing.problems);
                let named = listing.logs.into_iter().filter(|(id, _)| {
                    request.ids.is_empty() || request.ids.iter().any(|prefix| id.starts_with(prefix))
                });
                orders.extend(named.map(|(id, files)| Order {
                    agent: agent.name.into(),
                    id,
                    files,
                    only_mine: request.only_mine,
                }));
            }
            Err(problem) => report.problems.push(problem),
        }
    }
    let unknown =
        request.ids.iter().filter(|prefix| !orders.iter().any(|order| order.id.starts_with(*prefix)));
    report.problems.extend(unknown.map(|prefix| {
        Error::new(format!("no stored chat's id starts with {prefix:?}")).hint("see `ridealong chat list`")
    }));
    fulfil(workspace, orders, request.dry_run, request.progress, &mut report)?;
    Ok(report)
}

/// Restores one chat, whoever wrote it.
pub(super) fn restore_one(workspace: &Workspace<'_>, chat: &StoredChat, dry_run: bool) -> Result<Report> {
    let (_lock, mut report) = (workspace.lock()?, Report::default());
    let order = Order {
        agent: chat.agent.name.into(),
        id: chat.id.clone(),
        files: chat.files.clone(),
        only_mine: false,
    };
    fulfil(workspace, vec![order], dry_run, &|_, _| {}, &mut report).map(|()| report)
}
