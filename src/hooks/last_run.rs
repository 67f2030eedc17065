//! When each hook last ran, kept as the modification time of an empty file.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::Timestamp;

use crate::error::{Context, Result};
use crate::files::{self, Stamp};
use crate::git::Repo;

/// The caller of git's hooks. Any other caller is an agent's name.
pub const GIT: &str = "git";

/// `caller` and `event` become a file name, so they must be ones that we know.
pub fn record(repo: &Repo, caller: &str, event: &str) -> Result<()> {
    let path = path(repo, caller, event);
    // Truncating sets the time, even of an empty file.
    if files::optional(File::create(&path)).at(&path)?.is_none() {
        fs::create_dir_all(folder(repo)).and_then(|()| File::create(&path)).at(&path)?;
    }
    Ok(())
}

pub fn read(repo: &Repo, caller: &str, event: &str) -> Option<Timestamp> {
    Stamp::of(&path(repo, caller, event)).map(Stamp::time)
}

fn path(repo: &Repo, caller: &str, event: &str) -> PathBuf {
    folder(repo).join(format!("{caller}.{event}"))
}

fn folder(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("ran")
}
