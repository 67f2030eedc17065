//! What a person agreed to by running `install` in a clone.
//!
//! It lies beside the cache in the git directory, not inside it, so that deleting the cache changes nothing.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::files::{self, Access};
use crate::git::Repo;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    Chat,
    Config,
    Plan,
    Remind,
}

impl Job {
    /// Also true before `install`. What publishes needs [`Consent::allows`] instead.
    pub fn is_not_refused(self, consent: Option<&Consent>) -> bool {
        consent.is_none_or(|consent| consent.allows(self))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consent {
    pub version: u32,
    /// Chats that have not grown since are the backlog, which only `chat export` publishes.
    pub since: Timestamp,
    /// The agents whose chats travel.
    pub agents: Vec<String>,
    pub without: Vec<Job>,
    /// Whether `pre-commit` exports and stages.
    pub stage: bool,
    /// The one remote that hooks restore from.
    pub remote: String,
    /// Every work tree that the clone is known to have had, so that chats outlive a removed one.
    pub worktrees: Vec<PathBuf>,
}

impl Consent {
    pub const VERSION: u32 = 1;

    pub fn path(repo: &Repo) -> PathBuf {
        repo.common_dir().join("ridealong.json")
    }

    pub fn load(repo: &Repo) -> Result<Option<Self>> {
        let path = Self::path(repo);
        files::read_versioned(&path, Self::VERSION).hint("delete it, then run `ridealong install`")
    }

    pub fn require(repo: &Repo) -> Result<Self> {
        Self::load(repo)?.ok_or_else(Self::missing)
    }

    pub fn missing() -> Error {
        Error::new("ridealong is not installed in this clone").hint("run `ridealong install`")
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        files::write(&Self::path(repo), &serde_json::to_vec_pretty(self)?, Access::Shared)
    }

    /// A clone may have had no remote when `install` ran, or have renamed it since.
    pub fn check_remote(&self, repo: &Repo) -> Result<()> {
        if repo.remote_names()?.contains(&self.remote) {
            return Ok(());
        }
        Err(Error::new(format!("no remote `{}`, so hooks restore nothing", self.remote))
            .hint("once the clone has a remote, run `ridealong install` again"))
    }

    /// Names the jobs that are off, if any is.
    pub fn jobs_off(&self) -> Option<String> {
        let names: Vec<_> = self.without.iter().map(|job| format!("{job:?}").to_lowercase()).collect();
        let way_back = "`ridealong uninstall`, then `install`, turns all on";
        (!names.is_empty()).then(|| format!("Off in this clone: {} ({way_back}).", names.join(", ")))
    }

    pub fn allows(&self, job: Job) -> bool {
        !self.without.contains(&job)
    }
}
