//! Installs hooks, and turns their events into calls of the jobs.

pub mod agent_event;
mod borrowed;
mod chats;
pub mod config;
mod earlier_chats;
pub mod failures;
pub mod git_event;
pub mod install;
pub mod last_run;
pub mod plans;
pub mod reminder;

use crate::chat;
use crate::consent::{Consent, Job};
use crate::git::Repo;

/// The folders that ridealong writes on its own, and that `--stage` and `sync --commit` take.
pub fn stores(repo: &Repo, consent: &Consent) -> Vec<&'static str> {
    let stores = [(Job::Chat, chat::STORE), (Job::Plan, crate::plan::STORE)].into_iter();
    stores
        .filter(|(job, store)| consent.allows(*job) && repo.root().join(store).is_dir())
        .map(|(_, store)| store)
        .collect()
}
