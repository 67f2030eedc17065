//! Plan hashes in git notes: a line `<hash> <plan>` on the commit that the plan was written against.

use foldhash::HashSet;

use crate::error::{Context, Result};
use crate::git::{Person, Repo};
use crate::workspace::Workspace;

pub const REF: &str = "refs/notes/plan-sync";
/// Where a remote's notes are fetched to, so that they never overwrite ours.
const FETCHED: &str = "refs/ridealong/fetched-notes/plan-sync";
/// Each failed push means that someone else's got through.
const PUSH_ATTEMPTS: usize = 4;

#[derive(Default)]
pub struct Hashes {
    hashes: HashSet<String>,
    plans: HashSet<String>,
    new_lines: Vec<String>,
}

impl Hashes {
    pub fn load(workspace: &Workspace<'_>) -> Result<Self> {
        let lines = workspace.repo.with(|repo| repo.note_lines(REF))?;
        let pairs = lines.iter().filter_map(|line| line.split_once(' '));
        let (hashes, plans) = pairs.map(|(hash, plan)| (hash.to_owned(), plan.to_owned())).unzip();
        Ok(Self { hashes, plans, new_lines: Vec::new() })
    }

    pub fn has(&self, hash: &str) -> bool {
        self.hashes.contains(hash)
    }

    pub fn knows(&self, plan: &str) -> bool {
        self.plans.contains(plan)
    }

    pub fn add(&mut self, plan: &str, hash: &str) {
        if !self.has(hash) || !self.knows(plan) {
            self.new_lines.push(format!("{hash} {plan}"));
        }
    }

    /// Before the first commit there is nothing to put a note on.
    pub fn save(self, workspace: &Workspace<'_>) -> Result<()> {
        if self.new_lines.is_empty() {
            return Ok(());
        }
        let person = &workspace.me()?.person;
        workspace.repo.with(|repo| {
            repo.resolve("HEAD")?
                .map_or(Ok(()), |head| repo.add_note_lines(REF, head, &self.new_lines, person))
        })
    }
}

/// Merges the remote's notes into ours, and returns how many lines that added.
pub fn pull(repo: &Repo, remote: &str, person: &Person, dry_run: bool) -> Result<usize> {
    let ours = fetch(repo, remote)?;
    let new = repo.note_lines(FETCHED)?.difference(&ours).count();
    if let Some(theirs) = repo.resolve(FETCHED)?.filter(|_| !dry_run) {
        repo.merge_notes(REF, theirs, person)?;
    }
    Ok(new)
}

/// Returns how many lines the remote gained.
pub fn push(repo: &Repo, remote: &str, person: &Person, dry_run: bool) -> Result<usize> {
    let mut attempts = 0;
    loop {
        pull(repo, remote, person, dry_run)?;
        let new = repo.note_lines(REF)?.difference(&repo.note_lines(FETCHED)?).count();
        if new == 0 || dry_run {
            return Ok(new);
        }
        attempts += 1;
        match repo.run_git(&["push", "--quiet", "--", remote, &format!("{REF}:{REF}")]) {
            Err(_) if attempts < PUSH_ATTEMPTS => {}
            pushed => return pushed.map(|_| new).hint("check that you may push to the remote"),
        }
    }
}

/// Returns our own lines. The pattern spares an error where the remote has no notes yet.
fn fetch(repo: &Repo, remote: &str) -> Result<std::collections::BTreeSet<String>> {
    let refspec = format!("+{REF}*:{FETCHED}*");
    repo.run_git(&[
        "fetch",
        "--quiet",
        "--prune",
        "--no-tags",
        "--no-write-fetch-head",
        "--refmap=",
        "--",
        remote,
        &refspec,
    ])
    .hint("check the remote with `git remote -v`")?;
    repo.note_lines(REF)
}
