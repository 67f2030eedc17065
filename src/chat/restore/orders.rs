//! Carries out restores, and keeps those that have to wait for a later hook.

use serde::{Deserialize, Serialize};

use super::Report;
use super::restorer::{self, Restorer};
use crate::agents::chats::{Activity, NativeChat, Restored};
use crate::agents::{self, Agent};
use crate::chat::catalog::{Catalog, Settled};
use crate::chat::{Progress, Workspace, each_chat, forget};
use crate::error::{Error, Result};
use crate::files::{self, Stamp, cache};
use crate::store::Stored;

/// How often hooks try a restore that failed before they leave it to the person.
const MAX_ATTEMPTS: u8 = 3;

/// A chat to restore, from exactly these files: a retry must not take what was checked out since.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub agent: String,
    pub id: String,
    pub files: Vec<Stored>,
    pub only_mine: bool,
}

#[derive(Serialize, Deserialize)]
struct Pending {
    order: Order,
    reason: Error,
    /// While the agent has this open, there is no point in trying.
    blocked_by: Option<NativeChat>,
    failures: u8,
}

/// Why each waiting chat waits, by agent and id.
pub fn pending(workspace: &Workspace<'_>) -> Vec<((String, String), Error)> {
    load_pending(workspace)
        .into_iter()
        .map(|Pending { order, reason, .. }| ((order.agent, order.id), reason))
        .collect()
}

fn load_pending(workspace: &Workspace<'_>) -> Vec<Pending> {
    cache::load(&workspace.cache("pending")).unwrap_or_default()
}

/// The pending restores that are worth another try.
pub fn retries(workspace: &Workspace<'_>) -> Vec<Order> {
    let is_due = |pending: &Pending| match (agents::named(&pending.order.agent), &pending.blocked_by) {
        (Some(agent), Some(chat)) => {
            agent.chats.activity(workspace.machine, chat) == Activity::Closed
                && agent.chats.importer().is_none_or(|importer| (importer.is_ready)(workspace.machine))
        }
        _ => pending.failures < MAX_ATTEMPTS,
    };
    load_pending(workspace).into_iter().filter(is_due).map(|pending| pending.order).collect()
}

/// The caller holds the workspace's lock.
pub fn fulfil(
    workspace: &Workspace<'_>,
    orders: Vec<Order>,
    dry_run: bool,
    progress: Progress<'_>,
    report: &mut Report,
) -> Result<()> {
    report.tried += orders.len();
    let forgotten = forget::forgotten(workspace, None)?;
    let same = |a: &Order, b: &Order| a.agent == b.agent && a.id == b.id && (a.only_mine || !b.only_mine);
    let before = load_pending(workspace);
    let had_pending = !before.is_empty();
    let (retried, mut pending): (Vec<_>, Vec<_>) =
        before.into_iter().partition(|old| orders.iter().any(|order| same(&old.order, order)));
    let kept = pending.len();
    for &agent in agents::ALL {
        let orders: Vec<&Order> = orders
            .iter()
            .filter(|order| order.agent == agent.name && !forgotten.has(agent, &order.id))
            .collect();
        if !orders.is_empty()
            && let Err(problem) =
                fulfil_for(workspace, agent, &orders, (dry_run, progress), report, &mut pending)
        {
            pending.extend(orders.iter().map(|&order| Pending::failed(order, problem.clone())));
            report.problems.push(problem);
        }
    }
    for new in pending[kept..].iter_mut().filter(|new| new.failures > 0) {
        new.failures = new.failures.saturating_add(
            retried.iter().find(|old| same(&old.order, &new.order)).map_or(0, |old| old.failures),
        );
    }
    report
        .pending
        .extend(pending[kept..].iter().filter(|new| new.failures == 0).map(|new| new.reason.clone()));
    if dry_run || (pending.is_empty() && !had_pending) {
        Ok(())
    } else {
        cache::save(&workspace.cache("pending"), &pending)
    }
}

impl Pending {
    fn failed(order: &Order, reason: Error) -> Self {
        Self { order: order.clone(), reason, blocked_by: None, failures: 1 }
    }
}

fn fulfil_for(
    workspace: &Workspace<'_>,
    agent: &'static Agent,
    orders: &[&Order],
    (dry_run, progress): (bool, Progress<'_>),
    report: &mut Report,
    pending: &mut Vec<Pending>,
) -> Result<()> {
    let mut catalog = Catalog::load(workspace, agent)?;
    let restorer = Restorer::new(workspace, agent, &catalog, dry_run);
    let outcomes = each_chat(orders, progress, |order| restorer.chat(order));

    let (mut restored, mut sources): (Vec<Restored>, Vec<_>) = (Vec::new(), Vec::new());
    for (&order, outcome) in orders.iter().zip(outcomes) {
        report.chats.extend(outcome.arrived);
        report.by_others += usize::from(outcome.has_others);
        report.problems.extend(outcome.problems);
        if let Some(failure) = outcome.failure {
            pending.push(Pending::failed(order, failure.clone()));
            report.problems.push(failure);
        } else if let Some(chat) = outcome.blocked_by {
            let reason = Error::new(format!(
                "{} has chat {} open, so its new turns have to wait",
                agent.title, chat.id
            ));
            let reason =
                reason.hint("close it; the next hook restores them, as does `ridealong chat restore`");
            pending.push(Pending { order: order.clone(), reason, blocked_by: Some(chat), failures: 0 });
        }
        for (chat, tip) in outcome.present {
            report.holders.push(chat.chat.clone());
            restored.push(chat);
            sources.push((order, tip));
        }
    }
    if dry_run {
        return Ok(());
    }

    let unlisted = agent.chats.register(workspace.machine, &restored);
    for (Restored { chat, .. }, (_, tip)) in
        restored.iter().zip(&sources).filter(|(restored, _)| restored.written)
    {
        catalog.settle(chat.clone(), Settled { stamp: Stamp::of(&chat.path).unwrap_or_default(), tip: *tip });
        if unlisted.is_ok() {
            files::remove(&restorer::unregistered(workspace, chat))?;
        }
    }
    catalog.save()?;
    for unlisted in unlisted? {
        if agent.chats.importer().is_some() {
            report.chats.retain(|arrived| arrived.id != unlisted.id);
        }
        if let Some(index) = restored.iter().position(|restored| restored.chat.id == unlisted.id) {
            let blocked_by = Some(restored[index].chat.clone());
            pending.push(Pending {
                order: sources[index].0.clone(),
                reason: unlisted.reason,
                blocked_by,
                failures: 0,
            });
        }
    }
    Ok(())
}
