//! Which commit last changed a line.

use std::path::Path;

use git2::{BlameOptions, Commit};
use jiff::Timestamp;

use super::{ObjectId, Repo};
use crate::error::{Context, Result};

pub struct Blamed {
    pub commit: ObjectId,
    pub committed: Timestamp,
    /// The file's name in that commit.
    pub path: String,
}

impl Repo {
    /// For a line of the work tree's file, counted from 1. `None` if it is not committed, or the history is out of reach.
    pub fn blame_line(&self, path: &str, line: usize) -> Result<Option<Blamed>> {
        let text = std::fs::read(self.root.join(path)).at(path)?;
        let blamed = || {
            let committed = self
                .inner
                .blame_file(Path::new(path), Some(BlameOptions::new().ignore_whitespace(true)))
                .ok()?;
            let current = committed.blame_buffer(&text).ok()?;
            let hunk = current.get_line(line)?;
            let commit = self.inner.find_commit(hunk.final_commit_id()).ok()?;
            Some(Blamed {
                commit: ObjectId(commit.id()),
                committed: committed_at(&commit)?,
                path: hunk.path().map_or(path.to_owned(), |old| old.to_string_lossy().into_owned()),
            })
        };
        Ok(blamed())
    }
}

pub(super) fn committed_at(commit: &Commit<'_>) -> Option<Timestamp> {
    Timestamp::from_second(commit.time().seconds()).ok()
}
