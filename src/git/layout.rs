//! A clone's remotes and work trees.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git2::Repository;

use super::{Repo, optional};
use crate::error::Result;

impl Repo {
    pub fn remote_names(&self) -> Result<Vec<String>> {
        let names = self.inner.remotes()?;
        Ok(names.iter_bytes().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    /// The current branch's remote, else `origin`, else the only one.
    pub fn usual_remote(&self) -> Result<Option<String>> {
        let names = self.remote_names()?;
        let head = self.inner.find_reference("HEAD")?;
        let branch = head.symbolic_target_bytes().and_then(|target| target.strip_prefix(b"refs/heads/"));
        let followed = match branch {
            Some(branch) => self.config(&format!("branch.{}.remote", String::from_utf8_lossy(branch)))?,
            None => None,
        };
        let only = names.first().filter(|_| names.len() == 1).cloned();
        Ok([followed, Some("origin".to_owned()), only]
            .into_iter()
            .flatten()
            .find(|name| names.contains(name)))
    }

    /// The top of each work tree that the clone has now, this one first.
    pub fn worktree_roots(&self) -> Result<Vec<PathBuf>> {
        let mut others: Vec<PathBuf> = Vec::new();
        if self.inner.is_worktree() {
            others.extend(
                Repository::open(self.common_dir())?.workdir().map(|root| root.components().collect()),
            );
        }
        for name in self.inner.worktrees()?.iter_bytes() {
            let found = optional(self.inner.find_worktree(&String::from_utf8_lossy(name)))?;
            others.extend(found.map(|worktree| worktree.path().components().collect()));
        }
        others.retain(|root| *root != self.root && root.join(".git").exists());
        Ok([vec![self.root.clone()], others].concat())
    }

    /// Makes a sparse checkout include `folders`. Any other checkout has them already.
    pub fn widen_sparse_checkout<'a>(&self, folders: impl Iterator<Item = &'a str>) -> Result<()> {
        if optional(self.inner.config()?.get_bool("core.sparseCheckout"))? != Some(true) {
            return Ok(());
        }
        let included = String::from_utf8_lossy(&self.run_git(&["sparse-checkout", "list"])?).into_owned();
        let missing: BTreeSet<&str> =
            folders.filter(|folder| !included.lines().any(|line| line == *folder)).collect();
        if !missing.is_empty() {
            self.run_git(&["sparse-checkout", "add"].into_iter().chain(missing).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Whether the current commit holds `path`, which is relative to the root.
    pub fn is_committed(&self, path: &Path) -> bool {
        self.inner.head().and_then(|head| head.peel_to_tree()?.get_path(path)).is_ok()
    }
}
