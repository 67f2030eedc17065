//! What `status` says of plans and tasks.

use serde::Serialize;

use super::archive::Archive;
use super::tasks::journal;
use crate::error::{Error, Result};
use crate::git::{Repo, SharedRepo};

#[derive(Default, Serialize)]
pub struct Tally {
    pub stored: usize,
    pub open_tasks: usize,
    /// Files that are new, or gone, since the last commit.
    pub not_committed: usize,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

impl Tally {
    pub fn of(repo: &Repo) -> Self {
        Self::read(repo).unwrap_or_else(|problem| Self { problems: vec![problem], ..Self::default() })
    }

    fn read(repo: &Repo) -> Result<Self> {
        let (shared, head) = (SharedRepo::new(repo), repo.resolve("HEAD")?);
        let (archive, board) = (Archive::open(&shared, None)?, journal::read(&shared)?);
        let mut not_committed = 0;
        for folder in [&archive.folder, &journal::folder(&shared)] {
            let present = folder.list()?.logs.into_values().flatten().map(|file| file.name).collect();
            not_committed += folder.names_in(head)?.symmetric_difference(&present).count();
        }
        Ok(Self {
            stored: archive.plans.len(),
            open_tasks: board.tasks().iter().filter(|task| task.is_open()).count(),
            not_committed,
            problems: [archive.problems, board.cycle_warnings(), board.problems].concat(),
        })
    }
}
