//! A repository for work on several threads.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::Repo;
use crate::error::Result;

/// Opens its own handle on first use, which a hook's usual run never reaches.
pub struct SharedRepo {
    root: PathBuf,
    index: PathBuf,
    cache_dir: PathBuf,
    repo: Mutex<Option<Repo>>,
}

impl SharedRepo {
    pub fn new(repo: &Repo) -> Self {
        Self {
            root: repo.root.clone(),
            index: repo.index_path(),
            cache_dir: repo.cache_dir(),
            repo: Mutex::new(None),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn index_path(&self) -> &Path {
        &self.index
    }

    pub fn cache_dir(&self) -> &Path {
        &self.cache_dir
    }

    /// Runs `work` with the repository to itself.
    pub fn with<T>(&self, work: impl FnOnce(&Repo) -> Result<T>) -> Result<T> {
        let mut slot = self.repo.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(repo) => work(repo),
            None => work(slot.insert(Repo::require(&self.root)?)),
        }
    }
}
