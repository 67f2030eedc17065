//! From the agents' storage into the store.

mod exporter;
mod ledger;
mod stream;

use std::sync::OnceLock;

use serde::Serialize;

use super::catalog::{Catalog, Entry, Settled};
use super::local::Local;
use super::{Progress, Workspace, each_chat, env_files, forget, turn};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::error::{Error, Result};
use crate::store::{MAIN_STREAM, Tip};
use exporter::{Exporter, Outcome};
pub(super) use ledger::{Ledger, OwnSegments};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Whatever the work tree lacks, the backlog included.
    Everything,
    /// Whatever the work tree lacks, but for the backlog: chats that have had no turn since `install`.
    SinceInstall,
    /// Only this work tree's chats that have gained a turn. This is all that hooks publish.
    Grown,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub chats: Vec<Exported>,
    pub problems: Vec<Error>,
}

/// What one chat added to the store.
#[derive(Default, Serialize)]
pub struct Exported {
    pub id: String,
    pub agent: &'static str,
    pub turns: usize,
    pub records: usize,
    pub redactions: usize,
}

pub struct Request<'a> {
    pub agents: &'a [&'static Agent],
    pub scope: Scope,
    /// Prefixes of the ids to take; none takes all.
    pub ids: &'a [String],
    pub dry_run: bool,
    pub progress: Progress<'a>,
}

pub fn export(workspace: &Workspace<'_>, request: &Request<'_>) -> Result<Report> {
    let since = workspace.consent()?.since;
    let _lock = workspace.lock()?;
    let (kept_out, screen) = (forget::kept_out(workspace)?, OnceLock::new());
    let (mut report, mut unknown) = (Report::default(), request.ids.to_vec());
    for &agent in request.agents {
        let exporter = Exporter::new(workspace, agent, &screen, request.scope, request.dry_run);
        let wanted = |entry: &&Entry| {
            let unsettled = entry.root.as_deref() == Some(workspace.root())
                && entry.settled.is_none_or(|settled| settled.stamp != entry.stamp);
            (unsettled || request.scope != Scope::Grown)
                && (request.ids.is_empty() || request.ids.iter().any(|prefix| is_named(entry, prefix)))
                && !kept_out.has_chat(agent, &entry.chat)
        };
        let outcome = Catalog::load(workspace, agent).and_then(|mut catalog| {
            unknown.retain(|prefix| !catalog.ours().any(|entry| is_named(entry, prefix) && wanted(&entry)));
            // Two endings of one chat share their beginning, so one thread takes both.
            let families = catalog
                .families()
                .into_values()
                .map(|family| family.into_iter().rev().filter(wanted).collect());
            let mut families: Vec<Vec<&Entry>> =
                families.filter(|family: &Vec<_>| !family.is_empty()).collect();
            families.sort_by_key(|family| std::cmp::Reverse(family[0].stamp.len));
            let outcomes = each_chat(&families, request.progress, |family| exporter.family(family, since));
            for (entry, outcome) in outcomes.into_iter().flatten() {
                match outcome {
                    Ok(outcome) => report.add(outcome).into_iter().for_each(|tip| {
                        catalog.settle(entry.chat.clone(), Settled { stamp: entry.stamp, tip })
                    }),
                    Err(problem) if report.problems.contains(&problem) => {}
                    Err(problem) => report.problems.push(problem),
                }
            }
            report.problems.append(&mut catalog.problems);
            if request.dry_run { Ok(()) } else { catalog.save() }
        });
        report.problems.extend(outcome.err());
    }
    report.problems.extend(unknown.iter().map(|prefix| {
        Error::new(format!("this machine has no chat to export whose id starts with {prefix:?}"))
            .hint("see `ridealong chat list --all`; a chat that was forgotten or withheld stays out")
    }));
    report.chats.sort_by(|a, b| (a.agent, &a.id).cmp(&(b.agent, &b.id)));
    report.chats.dedup_by(|ending, chat| {
        let is_same = (ending.agent, &ending.id) == (chat.agent, &chat.id);
        if is_same {
            (chat.turns, chat.records) = (chat.turns + ending.turns, chat.records + ending.records);
            chat.redactions += ending.redactions;
        }
        is_same
    });
    Ok(report)
}

fn is_named(entry: &Entry, prefix: &str) -> bool {
    entry.chat.id.starts_with(prefix) || entry.chat.stored_id().starts_with(prefix)
}

/// Whether this clone knows how far the chat has been exported.
pub fn has_begun(workspace: &Workspace<'_>, chat: &NativeChat) -> bool {
    Ledger::load(workspace, chat).is_some()
}

/// Exports the chat in which a turn has just been taken, at the cost of that turn. `None` if it is not
/// this clone's to export.
pub fn export_turn(
    workspace: &Workspace<'_>,
    agent: &'static Agent,
    chat: &NativeChat,
    has_ended: bool,
) -> Result<Option<Report>> {
    workspace.consent()?;
    let (mut report, screen) = (Report::default(), OnceLock::new());
    if workspace.root_of_chat(&chat.cwd).is_none() || forget::kept_out(workspace)?.has_chat(agent, chat) {
        return Ok(None);
    }
    let _lock = workspace.lock()?;
    let whole_turns = !has_ended && turn::may_be_running(workspace, agent, chat);
    let exporter = Exporter::new(workspace, agent, &screen, Scope::Grown, false);
    report.add(exporter.chat(chat, Ledger::load(workspace, chat), whole_turns, &mut Vec::new())?);
    Ok(Some(report))
}

/// Records how long the chats from before `install` are, so that merely opening one does not publish it.
pub fn note_backlog(workspace: &Workspace<'_>, progress: Progress<'_>) -> Result<()> {
    let since = workspace.consent()?.since;
    let _lock = workspace.lock()?;
    for agent in workspace.chosen_agents() {
        let mut catalog = Catalog::load(workspace, agent)?;
        let backlog: Vec<Entry> = catalog
            .ours()
            .filter(|entry| entry.settled.is_none() && entry.stamp.time() <= since)
            .cloned()
            .collect();
        let read = each_chat(&backlog, progress, |entry| {
            Local::read(workspace, agent, &entry.chat, MAIN_STREAM).map(|local| local.tip)
        });
        for (entry, tip) in backlog.into_iter().zip(read) {
            tip.into_iter()
                .for_each(|tip| catalog.settle(entry.chat.clone(), Settled { stamp: entry.stamp, tip }));
        }
        catalog.save()?;
    }
    env_files::find(workspace, env_files::FOLDERS_IN_A_COMMAND).map(drop)
}

impl Report {
    fn add(&mut self, outcome: Outcome) -> Option<Tip> {
        self.chats.extend(Some(outcome.exported).filter(|exported| exported.records > 0));
        self.problems.extend(outcome.problems);
        outcome.settled_at
    }
}
