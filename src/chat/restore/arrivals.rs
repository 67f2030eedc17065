//! What hooks restore: the person's own chats, as they arrive on the remote that `install` saw.
//!
//! They are read from git's objects and never from the work tree, so checking out a stranger's branch plants nothing.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};

use super::Report;
use super::orders::{Order, fulfil, retries};
use crate::agents::Agent;
use crate::chat::export::OwnSegments;
use crate::chat::{Progress, STORE, Workspace, forget};
use crate::error::Result;
use crate::files::cache;
use crate::git::{ObjectId, Repo};
use crate::store::Stored;

#[derive(Default, Serialize, Deserialize)]
struct Seen {
    /// Of the person's identities and agents. When they change, every chat is looked at again.
    audience: u64,
    /// The store's tree on each remote branch, when it was last dealt with.
    trees: BTreeMap<String, ObjectId>,
    last_commit: Option<ObjectId>,
}

pub fn restore_arrivals(workspace: &Workspace<'_>, repo: &Repo, progress: Progress<'_>) -> Result<Report> {
    let mut report = Report::default();
    let (path, agents) = (workspace.cache("seen"), workspace.chosen_agents());
    let audience = xxhash_rust::xxh3::Xxh3DefaultBuilder::new()
        .hash_one((workspace.me_in(repo)?, &workspace.consent()?.agents));
    let load = || {
        cache::load(&path)
            .filter(|seen: &Seen| seen.audience == audience)
            .unwrap_or(Seen { audience, ..Seen::default() })
    };

    let (mut news, followed) = (None, repo.followed(&workspace.consent()?.remote)?);
    log::debug!("following {:?}", followed.as_ref().map(|followed| &followed.name));
    if let Some(followed) = followed
        && let Some(tree) = repo.subtree(followed.commit, STORE)?
        && load().trees.get(&followed.name) != Some(&tree)
    {
        news = Some((followed, tree));
    }
    if news.is_none() && retries(workspace).is_empty() {
        return Ok(report);
    }

    let _lock = workspace.lock()?;
    let (mut seen, mut orders) = (load(), Vec::new());
    if let Some((followed, tree)) = news {
        let forgotten = forget::forgotten(workspace, Some(followed.commit))?;
        forget::remember(workspace, &forgotten)?;
        let mut is_complete = true;
        for agent in agents {
            let arrived = arrived(workspace, agent, seen.last_commit, followed.commit, &mut report)?;
            for order in arrived.into_iter().filter(|order| !forgotten.has(agent, &order.id)) {
                match is_fetched(repo, &order.files)? {
                    true => orders.push(order),
                    false => is_complete = false,
                }
            }
        }
        if is_complete {
            seen.trees.insert(followed.name, tree);
            seen.last_commit = Some(followed.commit);
        }
    }
    let is_superseded = |old: &Order| {
        old.only_mine && orders.iter().any(|new| (&new.agent, &new.id) == (&old.agent, &old.id))
    };
    let (older, wider): (Vec<_>, Vec<_>) =
        retries(workspace).into_iter().filter(|old| !is_superseded(old)).partition(|old| old.only_mine);
    orders.extend(older);
    // Apart, so that two orders for one chat never run at once.
    for orders in [wider, orders].into_iter().filter(|orders| !orders.is_empty()) {
        fulfil(workspace, orders, false, progress, &mut report)?;
    }
    cache::save(&path, &seen)?;
    Ok(report)
}

/// The chats that have a file in `commit` which neither was in `before` nor was written here.
fn arrived(
    workspace: &Workspace<'_>,
    agent: &Agent,
    before: Option<ObjectId>,
    commit: ObjectId,
    report: &mut Report,
) -> Result<Vec<Order>> {
    let folder = workspace.folder(agent);
    // The earlier commit may have been collected since.
    let (old, new) = (folder.list_in(before).unwrap_or_default(), folder.list_in(Some(commit))?);
    report.problems.extend(new.problems.into_iter().filter(|problem| !old.problems.contains(problem)));
    let own = OwnSegments::load(workspace);
    let is_new = |id: &String, file: &Stored| {
        !own.contains(&file.name) && old.logs.get(id).is_none_or(|files| !files.contains(file))
    };
    let changed = new.logs.into_iter().filter(|(id, files)| files.iter().any(|file| is_new(id, file)));
    Ok(changed.map(|(id, files)| Order { agent: agent.name.into(), id, files, only_mine: true }).collect())
}

/// A partial clone gets the blobs only when it checks them out.
fn is_fetched(repo: &Repo, files: &[Stored]) -> Result<bool> {
    for blob in files.iter().filter_map(|file| file.blob) {
        if repo.blob_size(blob)?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}
