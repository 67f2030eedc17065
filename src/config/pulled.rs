//! Applies by itself what a pull or a switch brought, as far as that is safe without the person.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::ledger::Ledger;
use super::plan::{Item, Plan};
use super::slot::{Kind, Origin};
use super::{Checked, FOLDER, Scope, apply};
use crate::error::{Error, Result};
use crate::files::{self, Access};
use crate::git::{ObjectId, Repo};
use crate::machine::Machine;

const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default, Serialize)]
pub struct Report {
    pub applied: BTreeSet<Origin>,
    /// Left for `config apply`.
    pub waiting: BTreeSet<Origin>,
    pub faults: Vec<Error>,
}

/// For git hooks. It ends at once unless the tree in `HEAD` is another than at the last call.
pub fn after_change(machine: &Machine, repo: &Repo, remote: &str) -> Option<Report> {
    settle(if_changed(machine, repo, remote))
}

/// The same whatever has changed. `None` for a project without a source tree.
pub fn sync(machine: &Machine, repo: &Repo, remote: &str, dry_run: bool) -> Option<Report> {
    let scope = Scope::at(machine, repo.root()).map_err(Vec::from);
    settle(
        scope.and_then(|scope| {
            scope.map(|scope| catch_up(machine, repo, &scope, remote, dry_run)).transpose()
        }),
    )
}

fn settle(outcome: Checked<Option<Report>>) -> Option<Report> {
    outcome.unwrap_or_else(|faults| Some(Report { faults, ..Report::default() }))
}

fn if_changed(machine: &Machine, repo: &Repo, remote: &str) -> Checked<Option<Report>> {
    if !repo.root().join(FOLDER).exists() {
        return Ok(None);
    }
    let Some(tree) = committed_tree(repo)?.map(|(_, tree)| String::from(tree)) else { return Ok(None) };
    let seen = seen_path(repo);
    if fs::read(&seen).is_ok_and(|seen| seen == tree.as_bytes()) {
        return Ok(None);
    }
    // First, so that a tree with a mistake in it is reported once, not by every commit.
    files::write(&seen, tree.as_bytes(), Access::Shared)?;
    match Scope::at(machine, repo.root())? {
        Some(scope) if Ledger::load(&scope)?.applied_by_hand => {
            catch_up(machine, repo, &scope.waiting_at_most(PATIENCE), remote, false).map(Some)
        }
        _ => Ok(None),
    }
}

/// Applies what needs nobody's say, and names the rest.
fn catch_up(machine: &Machine, repo: &Repo, scope: &Scope, remote: &str, dry_run: bool) -> Checked<Report> {
    let _lock = (!dry_run).then(|| scope.lock()).transpose()?;
    let (_, mut plan) = Plan::load(machine, scope, &[])?;
    let open: Vec<_> = plan.items.iter().filter(|item| item.needs_attention()).collect();
    let is_trusted = plan.ledger.applied_by_hand && !open.is_empty() && came_from(repo, remote)?;
    let mut held = BTreeSet::new();
    for item in &open {
        if !is_trusted
            || item.class.is_hand_made()
            || needs_approval(&plan, item)
            || meets_git(repo, &plan, item)?
        {
            held.insert(item.slot.clone());
        }
    }
    let mut waiting: BTreeSet<_> =
        open.iter().filter(|item| held.contains(&item.slot)).map(|item| item.origin.clone()).collect();
    waiting.extend(plan.unapproved.iter().map(|news| news.after.origin.clone()));
    // A skill's page and its scripts belong together.
    let unready: BTreeSet<_> =
        open.iter().filter(|item| needs_approval(&plan, item)).map(|item| item.origin.clone()).collect();
    let is_due =
        |item: &Item| item.needs_attention() && !held.contains(&item.slot) && !unready.contains(&item.origin);
    let applied = open.iter().filter(|item| is_due(item)).map(|item| item.origin.clone()).collect();
    let mut faults = std::mem::take(&mut plan.faults);
    if !dry_run && plan.ledger.applied_by_hand {
        faults.extend(apply::write(machine, scope, &mut plan, "sync", false, is_due)?.faults);
    }
    Ok(Report { applied, waiting, faults })
}

fn seen_path(repo: &Repo) -> PathBuf {
    repo.cache_dir().join(format!("config-{:016x}", xxh3_64(repo.root().as_os_str().as_encoded_bytes())))
}

fn committed_tree(repo: &Repo) -> Result<Option<(ObjectId, ObjectId)>> {
    let Some(head) = repo.resolve("HEAD")? else { return Ok(None) };
    Ok(repo.subtree(head, FOLDER)?.map(|tree| (head, tree)))
}

/// Whether the files on disk are those of the last commit that `HEAD` shares with the remote's branch.
fn came_from(repo: &Repo, remote: &str) -> Result<bool> {
    let (Some((head, tree)), Some(followed)) = (committed_tree(repo)?, repo.followed(remote)?) else {
        return Ok(false);
    };
    let Some(shared) = repo.merge_base(head, followed.commit)? else { return Ok(false) };
    Ok(repo.subtree(shared, FOLDER)? == Some(tree) && repo.matches_work_tree(head, FOLDER)?)
}

/// Taking something away can grant as much as adding: a hook may be a guard, and `tools` a restriction.
fn needs_approval(plan: &Plan, item: &Item) -> bool {
    match &item.target {
        // A pull can change which vault a value would come from.
        Some(target) if target.needs_secrets => true,
        Some(target) if plan.ledger.is_approved(target) => false,
        Some(target) => {
            target.acts || item.found.as_ref().is_some_and(|found| target.form.acts(&item.origin, found))
        }
        None => matches!(item.origin.kind, Kind::Hook | Kind::Plugin),
    }
}

/// Whether writing would dirty a tracked file, or put an untracked one where a later pull will bring its own.
fn meets_git(repo: &Repo, plan: &Plan, item: &Item) -> Result<bool> {
    let relative =
        |item: &Item| item.slot.path.strip_prefix(repo.root()).unwrap_or(&item.slot.path).to_owned();
    let is_tracked = |item: &Item| {
        repo.staged_blob(&relative(item).to_string_lossy().replace('\\', "/")).map(|blob| blob.is_some())
    };
    if is_tracked(item)? {
        return Ok(true);
    }
    let is_sibling = |other: &&Item| {
        other.found.is_some() && other.origin.kind == item.origin.kind && other.agents == item.agents
    };
    match plan.items.iter().find(is_sibling).filter(|_| item.found.is_none()) {
        Some(sibling) => Ok(is_tracked(sibling)? && !repo.is_ignored(&relative(item))?),
        None => Ok(false),
    }
}
