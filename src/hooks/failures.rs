//! A hook never fails out loud. What went wrong waits here for `status`, until the same work succeeds.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{self, cache};
use crate::git::Repo;
use crate::store::Key;

/// One bad folder can yield thousands, and the first few say it all.
const MAX_KEPT: usize = 10;

pub const EXPORT: &str = "export";
pub const RESTORE: &str = "restore";
pub const PLANS: &str = "plans";
/// The hook itself, whatever it was to do.
pub const HOOK: &str = "hook";

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub work: String,
    pub time: Timestamp,
    pub errors: Vec<Error>,
}

fn folder(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("failures")
}

/// Notes how some work went for one subject, such as a chat. With no errors, it clears an earlier note.
pub fn record(repo: &Repo, work: &str, subject: &str, mut errors: Vec<Error>) {
    let path = folder(repo).join(format!("{work}.{:x}", Key::of(&[subject]).0));
    if !errors.is_empty() {
        log::warn!("{work} failed; `ridealong status` says why");
    }
    errors.truncate(MAX_KEPT);
    // If even this cannot be written, `status` still shows what is left undone.
    let _ = match errors.is_empty() {
        true => files::remove(&path).map(drop),
        false => cache::save(&path, &Failure { work: work.to_owned(), time: Timestamp::now(), errors }),
    };
}

/// Newest first.
pub fn list(repo: &Repo) -> Result<Vec<Failure>> {
    let mut failures: Vec<Failure> =
        files::list(&folder(repo))?.iter().filter_map(|entry| cache::load(&entry.path())).collect();
    failures.sort_by_key(|failure| std::cmp::Reverse(failure.time));
    Ok(failures)
}

/// For a command that has done the work afresh, and has shown its own errors.
pub fn clear(repo: &Repo, work: &str) -> Result<()> {
    notes_of(repo, work)?.iter().try_for_each(|path| files::remove(path).map(drop))
}

pub fn has(repo: &Repo, work: &str) -> bool {
    notes_of(repo, work).is_ok_and(|notes| !notes.is_empty())
}

fn notes_of(repo: &Repo, work: &str) -> Result<Vec<PathBuf>> {
    let entries = files::list(&folder(repo))?.into_iter();
    Ok(entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(work))
        .map(|entry| entry.path())
        .collect())
}
