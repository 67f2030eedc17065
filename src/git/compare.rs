//! How a commit relates to another, and to the files on disk.

use git2::DiffOptions;

use super::{ObjectId, Repo, optional};
use crate::error::Result;

impl Repo {
    /// The newest commit that both descend from.
    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        Ok(optional(self.inner.merge_base(one.0, other.0))?.map(ObjectId))
    }

    /// Whether `folder` holds just what it does in `head`, the commit that is checked out. Ignored files do not count.
    pub fn matches_work_tree(&self, head: ObjectId, folder: &str) -> Result<bool> {
        let (tree, mut options) = (self.inner.find_commit(head.0)?.tree()?, DiffOptions::new());
        match self
            .inner
            .diff_tree_to_workdir(Some(&tree), Some(options.pathspec(folder)?.include_untracked(true)))
        {
            Ok(diff) => Ok(diff.deltas().len() == 0),
            // libgit2 reads neither a sparse index nor a split one.
            Err(_) => Ok(self
                .run_git(&["--no-optional-locks", "status", "--porcelain", "-unormal", "--", folder])?
                .is_empty()),
        }
    }
}
