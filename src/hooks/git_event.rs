//! Turns one of git's events into calls of the jobs. Each is only a prompt to compare, not a record of what happened.

use super::chats::ChatHooks;
use super::{failures, install, last_run};
use crate::consent::{Consent, Job};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::machine::Machine;
use crate::plan::agenda::Agenda;

const AFTER_A_CHANGE: [&str; 4] = ["post-checkout", "post-commit", "post-merge", "post-rewrite"];
const PRE_COMMIT: &str = "pre-commit";

/// Returns the lines to show the person.
pub fn handle(machine: &Machine, hook: &str) -> Result<Vec<String>> {
    if machine.is_off() || !(hook == PRE_COMMIT || AFTER_A_CHANGE.contains(&hook)) {
        return Ok(Vec::new());
    }
    let Some(repo) = Repo::discover(&machine.cwd)? else { return Ok(Vec::new()) };
    let Some(mut consent) = Consent::load(&repo)? else { return Ok(Vec::new()) };
    // A full disk must not keep the jobs from trying, and from reporting it.
    let _ = last_run::record(&repo, last_run::GIT, hook);
    if !consent.worktrees.iter().any(|root| root == repo.root()) {
        consent.worktrees.push(repo.root().to_owned());
        consent.save(&repo)?;
    }
    if hook == "post-checkout" {
        install::prepare_worktree(&repo, &consent)?;
    }

    let chats = ChatHooks::for_git(machine, &repo, &consent)?;
    if hook != PRE_COMMIT {
        let mut lines = chats.map_or(Vec::new(), |chats| chats.restore());
        lines.extend(super::config::after_change(machine, &repo, &consent));
        if hook == "post-commit" && failures::has(&repo, failures::EXPORT) {
            lines.push("ridealong: some chats could not be saved; see `ridealong status`".to_owned());
        }
        if consent.allows(Job::Plan) {
            // So that the next prompt need not read the tasks that have just arrived. It meets any error again.
            let _ = Agenda::of(&repo);
        }
        return Ok(lines);
    }
    // `git commit <path>` takes those paths alone, through an index of its own.
    if consent.stage && !machine.var("GIT_INDEX_FILE").is_some_and(|index| index.contains("next-index-")) {
        chats.inspect(ChatHooks::sweep);
        repo.stage_new_files(&super::stores(&repo, &consent))?;
    }
    Ok(Vec::new())
}

/// Keeps an error of the hook itself for `status`, if there is a repository to keep it in.
pub fn note_failure(machine: &Machine, error: Error) {
    if let Ok(Some(repo)) = Repo::discover(&machine.cwd) {
        failures::record(&repo, failures::HOOK, last_run::GIT, vec![error]);
    }
}
